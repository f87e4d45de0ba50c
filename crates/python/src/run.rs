//! A run, and all that can be asked of it.

use std::path::PathBuf;

use mixwell::export::{self, Extras};
use mixwell::prediction::{self, Predictor};
use mixwell::prelude::*;
use mixwell::{Fit, Frame, Interval, Sampler, Style};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::effects::{Asked, EffectsRequest};
use crate::error::{detached, made};
use crate::frame::{Array, Columns, columns, of_table, pickled};
use crate::sampling::{Destination, Session};
use crate::table::{Reader, Table};
use crate::warning::{Warnings, with_warnings, worded};

/// An array's name, its dimensions with their lengths, and its cells.
type Labelled = (String, Vec<(String, usize)>, Array);

/// A group's name, its coordinates and its arrays.
type Group = (&'static str, Vec<Labelled>, Vec<Labelled>);

/// The table of scores, each response's confusion matrices by name, and any warnings.
type Evaluation = (Columns, Vec<Vec<(&'static str, Columns)>>, Warnings);

/// Which rows to ask about, and how: a new table, the response, the most draws, and a seed.
#[derive(FromPyObject)]
struct Rows(Option<Py<Table>>, Option<String>, Option<usize>, Option<u64>);

/// The interval, and whether to exponentiate.
#[derive(FromPyObject)]
pub struct Styled(f64, bool);

impl Styled {
    fn get(&self) -> mixwell::Result<Style> {
        Ok(Style { interval: Interval::new(self.0)?, exponentiate: self.1 })
    }
}

/// A run in memory. It never changes, so threads may share it.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Run {
    pub fit: Fit,
}

impl From<Fit> for Run {
    fn from(fit: Fit) -> Self {
        Self { fit }
    }
}

impl Run {
    fn copy(&self) -> mixwell::Result<Fit> {
        Fit::from_bytes(&self.fit.to_bytes())
    }

    /// Does `work` on the run's draws without the GIL, or fails if it has none.
    fn with_draws<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Fit) -> mixwell::Result<T> + Send,
    ) -> PyResult<T> {
        detached(py, || self.fit.require_draws().and_then(|()| work(&self.fit)))
    }

    fn with_rows<T: Send>(
        &self,
        py: Python,
        rows: &Rows,
        work: impl FnOnce(Predictor) -> mixwell::Result<T> + Send,
    ) -> PyResult<T> {
        let Rows(new, response, draws, seed) = rows;
        self.with_draws(py, |fit| {
            let predictor = Predictor::new(fit, new.as_ref().map(|new| &new.get().0));
            work(predictor.response(response.as_deref()).draws(*draws).seed(*seed))
        })
    }
}

#[pymethods]
impl Run {
    /// Restores one that was pickled, from the bytes of its run file.
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        detached(py, || mixwell::open_bytes(bytes).map(Self::from))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        pickled(py, &made(py, || self.fit.to_bytes())?)
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || mixwell::open(path).map(Self::from))
    }

    fn save(&self, py: Python, to: Destination) -> PyResult<()> {
        detached(py, || to.output()?.write(|out| out.write_all(&self.fit.to_bytes())).map(drop))
    }

    fn enlarged(&self, py: Python, larger: Vec<(String, PyRef<Table>)>) -> PyResult<Self> {
        let larger =
            Vec::from_iter(larger.iter().map(|(name, it)| (name.clone(), it.0.named(name))));
        detached(py, || prediction::enlarged(&self.fit, &larger).map(Self::from))
    }

    fn resume(&self, py: Python, draws: Option<usize>, session: Session) -> PyResult<Self> {
        session.run(py, draws, || self.copy().map(Sampler::resume))
    }

    #[getter]
    fn model(&self) -> &str {
        &self.fit.specification().model
    }

    #[getter]
    fn seed(&self) -> Option<u64> {
        self.fit.options().seed
    }

    #[getter]
    fn partial(&self) -> bool {
        self.fit.is_partial()
    }

    #[getter]
    fn shape(&self) -> (usize, usize) {
        (self.fit.chains().len(), self.fit.draws_per_chain())
    }

    fn note(&self, name: &str) -> Option<&str> {
        self.fit.note(name)
    }

    fn shortfall(&self) -> Option<String> {
        self.fit.shortfall()
    }

    /// What is observed and what is sampled, if the run has a model.
    fn description(&self, py: Python) -> PyResult<Option<String>> {
        made(py, || self.fit.model().ok().map(|model| model.description()))
    }

    /// Whether the run passes its checks, and the verdict in words.
    fn verdict(&self, py: Python) -> PyResult<(bool, String)> {
        let verdict = made(py, || self.fit.verdict())?;
        Ok((verdict.converged(), verdict.to_string()))
    }

    fn summary(
        &self,
        py: Python,
        patterns: Vec<String>,
        centred: bool,
        style: Styled,
    ) -> PyResult<Columns> {
        let summary =
            |fit: &Fit| Ok(columns(fit.summary_in(&fit.select(&patterns)?, style.get()?)));
        self.with_draws(
            py,
            |fit| if centred { summary(&fit.centred_by_class()?) } else { summary(fit) },
        )
    }

    /// About `rows` rows of the summary as the command prints them, and how many there are in all.
    fn highlights(&self, py: Python, rows: usize) -> PyResult<(String, Vec<Vec<String>>, usize)> {
        self.with_draws(py, |fit| {
            let headline = fit.headline().filter(|columns| columns.len() <= 2 * rows);
            let frame = fit.summary_of(&headline.unwrap_or_else(|| fit.highlights(rows)));
            let header = frame.columns().iter().map(|(name, _)| name.clone()).collect();
            let line = |row| frame.columns().iter().map(|(_, values)| values.show(row)).collect();
            let cells = std::iter::once(header).chain((0..frame.rows()).map(line)).collect();
            Ok((frame.to_string(), cells, fit.names().len()))
        })
    }

    fn operators(&self) -> Option<Columns> {
        self.fit.operators().map(columns)
    }

    fn estimate(
        &self,
        py: Python,
        expression: &str,
        style: Styled,
    ) -> PyResult<(Columns, Warnings)> {
        self.with_draws(py, |fit| fit.estimate_in(expression, style.get()?).map(with_warnings))
    }

    fn prior_note(&self, py: Python) -> PyResult<Option<String>> {
        made(py, || self.fit.prior_note())
    }

    fn sensitivity(&self, py: Python, patterns: Vec<String>) -> PyResult<(Columns, Warnings)> {
        self.with_draws(py, |fit| mixwell::sensitivity::of_run(fit, &patterns).map(with_warnings))
    }

    fn draws(&self, py: Python) -> PyResult<Columns> {
        made(py, || columns(self.fit.draws_frame()))
    }

    /// A reader of new rows.
    fn reader(&self, all_columns: bool) -> Reader {
        Reader(if all_columns { self.fit.reader_of_all_columns() } else { self.fit.reader() })
    }

    /// Reasons to doubt the draws, in which the run is called `name`.
    fn warnings(&self, py: Python, name: &str) -> PyResult<Warnings> {
        self.with_draws(py, |fit| Ok(worded(&fit.warnings(Some(name)))))
    }

    /// Reasons to doubt any answer about `rows`.
    fn warnings_about(&self, py: Python, rows: Rows) -> PyResult<Warnings> {
        self.with_rows(py, &rows, |rows| Ok(worded(&rows.warnings()?)))
    }

    fn predict(
        &self,
        py: Python,
        rows: Rows,
        asked: Asked,
        interval: f64,
        per_draw: bool,
    ) -> PyResult<(Columns, Warnings)> {
        self.with_rows(py, &rows, |rows| {
            let rows = rows.estimand(asked.estimand()?).interval(Interval::new(interval)?);
            if per_draw { rows.predict_draws() } else { rows.predict() }.map(with_warnings)
        })
    }

    fn effects(&self, py: Python, request: EffectsRequest) -> PyResult<(Columns, Warnings)> {
        self.with_draws(py, |fit| request.table(fit).map(with_warnings))
    }

    /// The log marginal likelihood, its standard error, the temperatures and the effective runs.
    fn evidence(
        &self,
        py: Python,
        runs: usize,
        seed: Option<u64>,
    ) -> PyResult<(f64, f64, usize, f64)> {
        let found = self.with_draws(py, |fit| fit.evidence(runs, seed))?;
        Ok((found.log_evidence, found.error, found.temperatures, found.effective_runs))
    }

    fn evaluate(&self, py: Python, rows: Rows, interval: f64) -> PyResult<Evaluation> {
        self.with_rows(py, &rows, |rows| {
            let all = rows.interval(Interval::new(interval)?).evaluate_each()?;
            let classified = all.iter().filter(|it| !it.classes.is_empty());
            let matrices = classified.map(|own| {
                let each = own.scores.iter().map(|it| (it.name, columns(own.confusion_table(it))));
                each.collect()
            });
            let (scores, warnings) = with_warnings(prediction::Evaluation::joined(&all, false));
            Ok((scores, matrices.collect(), warnings))
        })
    }

    fn simulate(&self, py: Python, rows: Rows) -> PyResult<(Columns, Warnings)> {
        self.with_rows(py, &rows, |rows| {
            let (simulator, mut frame) = (rows.simulator()?, Frame::new());
            for index in 0..simulator.count() {
                frame.append(of_table(&simulator.table(index)?));
            }
            Ok(with_warnings(frame.warned(simulator.warnings())))
        })
    }

    fn groups(&self, py: Python, log_likelihood: bool, predictions: bool) -> PyResult<Vec<Group>> {
        let groups =
            detached(py, || export::groups(&self.fit, Extras { log_likelihood, predictions }))?;
        let labelled = |arrays: Vec<export::Array>| {
            arrays
                .into_iter()
                .map(|array| (array.name, array.dimensions, Array(array.cells)))
                .collect()
        };
        Ok(groups
            .into_iter()
            .map(|group| (group.name, labelled(group.coordinates), labelled(group.arrays)))
            .collect())
    }

    fn export(
        &self,
        py: Python,
        to: Destination,
        log_likelihood: bool,
        predictions: bool,
    ) -> PyResult<()> {
        detached(py, || {
            to.output()
                .and_then(|_| self.fit.export(&to.0, Extras { log_likelihood, predictions }, to.1))
        })
    }

    fn report(
        &self,
        py: Python,
        to: Destination,
        title: Option<&str>,
        interval: f64,
    ) -> PyResult<()> {
        self.with_draws(py, |fit| {
            let (output, page) =
                (to.output()?, mixwell::report_within(fit, title, Interval::new(interval)?)?);
            output.write(|out| out.write_all(page.as_bytes())).map(drop)
        })
    }
}

/// Joins the chains of several runs.
#[pyfunction]
pub fn merge(py: Python, runs: Vec<Py<Run>>) -> PyResult<Run> {
    detached(py, || {
        mixwell::merge(runs.iter().map(|run| run.get().copy()).collect::<Result<_, _>>()?)
            .map(Run::from)
    })
}

/// The medians and intervals of named runs, with a column for each.
#[pyfunction]
pub fn side_by_side(
    py: Python,
    runs: Vec<(String, Py<Run>)>,
    patterns: Vec<String>,
    style: Styled,
) -> PyResult<Columns> {
    let runs: Vec<_> = runs.iter().map(|(name, run)| (name.as_str(), &run.get().fit)).collect();
    detached(py, || mixwell::side_by_side(&runs, &patterns, style.get()?).map(columns))
}
