//! Pictures.

use mixwell::Interval;
use mixwell::plot::{self as library, Request, Terminal};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::effects::{Settings, is_link};
use crate::error::{detached, made, raise};
use crate::frame::{Columns, columns};
use crate::run::Run;
use crate::sampling::Destination;

/// A picture that has yet to be put in a format.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Figure(library::Figure);

#[pymethods]
impl Figure {
    fn svg(&self, py: Python) -> PyResult<String> {
        made(py, || self.0.svg())
    }

    fn png(&self, py: Python) -> PyResult<Vec<u8>> {
        made(py, || self.0.png())
    }

    fn text(&self, py: Python, columns: usize) -> PyResult<String> {
        made(py, || self.0.text(Terminal { columns, colour: false }))
    }

    fn numbers(&self, py: Python) -> PyResult<Columns> {
        made(py, || columns(library::numbers(&self.0)))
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
            "at" => request.at = value.extract::<Settings>()?.get().map_err(raise)?,
            "by" => request.by = value.extract()?,
            "caption" => request.look.bare = !value.extract::<bool>()?,
            "data" => request.data = value.extract()?,
            "exponentiate" => request.exponentiate = value.extract()?,
            "groups" => request.groups = Some(value.extract::<&str>()?.parse().map_err(raise)?),
            "interval" => request.interval = Interval::new(value.extract()?).map_err(raise)?,
            "log" => {
                request.look.log = match value.extract()? {
                    axes @ ("x" | "y" | "xy") => ['x', 'y'].map(|axis| axes.contains(axis)),
                    other => return Err(raise(format!("log is `x`, `y` or `xy`, not `{other}`"))),
                }
            }
            "parameter" => request.parameter = value.extract()?,
            "scale" => request.link = is_link(value.extract()?).map_err(raise)?,
            "size" => request.look.size = Some(value.extract::<&str>()?.parse().map_err(raise)?),
            "stat" => request.statistics = value.extract()?,
            "title" => request.look.title = value.extract()?,
            "x_label" => request.look.labels[0] = value.extract()?,
            "y_label" => request.look.labels[1] = value.extract()?,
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
) -> PyResult<Figure> {
    let runs: Vec<_> = runs.iter().map(|(name, run)| (name.as_str(), &run.get().fit)).collect();
    let request = request(variables, options)?;
    detached(options.py(), || library::draw(kind.parse()?, &runs, &request).map(Figure))
}

/// Draws the densities of distributions that are given as text.
#[pyfunction]
pub fn plot_distributions(
    py: Python,
    texts: Vec<String>,
    range: Option<(f64, f64)>,
    options: &Bound<PyDict>,
) -> PyResult<Figure> {
    let look = request(Vec::new(), options)?.look;
    let named: Vec<_> = texts.iter().map(|text| (text.as_str(), text.as_str())).collect();
    detached(py, || look.apply(library::distributions(&named, range)?).map(Figure))
}
