//! Pictures.

use mixwell::plot::{self as library, Request, Terminal};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{detached, raise};
use crate::run::Run;
use crate::sampling::Destination;

/// A picture that has yet to be put in a format.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Figure(library::Figure);

impl Figure {
    fn titled(figure: library::Figure, title: Option<&str>) -> Self {
        Self(title.into_iter().fold(figure, library::Figure::with_title))
    }
}

#[pymethods]
impl Figure {
    fn svg(&self, py: Python) -> String {
        py.detach(|| self.0.svg())
    }

    fn png(&self, py: Python) -> Vec<u8> {
        py.detach(|| self.0.png())
    }

    fn text(&self, py: Python, columns: usize) -> String {
        py.detach(|| self.0.text(Terminal { columns, colour: false }))
    }

    fn save(&self, py: Python, to: Destination) -> PyResult<()> {
        detached(py, || library::save(&self.0, to.output()?).map(drop))
    }
}

/// The request with the given options, whose names the caller has checked, in place of its defaults.
fn request(variables: Vec<String>, options: &Bound<PyDict>) -> PyResult<Request> {
    let mut request = Request::of(variables);
    for (name, value) in options {
        match name.extract()? {
            "chains" => request.chains = value.extract()?,
            "contrasts" => request.contrasts = value.extract()?,
            "draws" => request.draws = value.extract::<&str>()?.parse().map_err(raise)?,
            "lags" => request.lags = value.extract()?,
            "margins" => request.margins = value.extract()?,
            "most" => request.most = value.extract()?,
            "prior" => request.prior = value.extract()?,
            "response" => request.response = value.extract()?,
            "rows" => request.rows = value.extract()?,
            "thin" => request.thin = value.extract()?,
            _ => {}
        }
    }
    Ok(request)
}

/// Draws named runs over each other.
#[pyfunction]
pub fn plot(
    kind: &str,
    runs: Vec<(String, Py<Run>)>,
    variables: Vec<String>,
    options: &Bound<PyDict>,
    title: Option<&str>,
) -> PyResult<Figure> {
    let runs: Vec<_> = runs.iter().map(|(name, run)| (name.as_str(), &run.get().fit)).collect();
    let request = request(variables, options)?;
    detached(options.py(), || {
        Ok(Figure::titled(library::draw(kind.parse()?, &runs, &request)?, title))
    })
}

/// Draws the densities of distributions that are given as text.
#[pyfunction]
pub fn plot_distributions(
    py: Python,
    texts: Vec<String>,
    range: Option<(f64, f64)>,
    title: Option<&str>,
) -> PyResult<Figure> {
    let named: Vec<_> = texts.iter().map(|text| (text.as_str(), text.as_str())).collect();
    detached(py, || Ok(Figure::titled(library::distributions(&named, range)?, title)))
}
