//! Models that are ready to be sampled, here or in another process.

use mixwell::calibrate::Calibrator;
use mixwell::memory::{self, Buffer};
use mixwell::regression::{self, Regression};
use mixwell::{Frame, Model, ModelOptions, Sampler, Warning};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{attached, detached, made, raise};
use crate::frame::{Columns, columns, pickled};
use crate::run::Run;
use crate::sampling::{Session, Settings};
use crate::table::Table;
use crate::warning::{Warnings, worded};

/// What a formula leaves open: the family, the priors, `prior_only` and `drop_missing`.
#[derive(FromPyObject)]
pub struct Choices(Option<String>, Vec<String>, bool, bool);

impl From<Choices> for regression::Choices {
    fn from(Choices(family, priors, prior_only, drop_missing): Choices) -> Self {
        Self { family, priors, prior_only, drop_missing }
    }
}

/// A model with its data, and the notes that its runs keep.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Problem {
    model: Model,
    notes: Vec<(String, String)>,
    /// What a formula's data leave to its priors. A worker has no need of them.
    cautions: Vec<Warning>,
}

impl Problem {
    fn of(regression: &Regression) -> mixwell::Result<Self> {
        let notes = regression.notes().map(|(name, text)| (name.into(), text)).into();
        Ok(Self { model: regression.model()?, notes, cautions: regression.warnings() })
    }
}

#[pymethods]
impl Problem {
    /// Restores one that was pickled.
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        attached(|| memory::require::<u8>(bytes.len().saturating_mul(2)))?;
        let (text, table, options, notes): (String, Option<mixwell::Table>, _, _) =
            postcard::from_bytes(bytes).map_err(raise)?;
        detached(py, || {
            Ok(Self {
                model: Model::new(&text, table.as_ref(), &options)?,
                notes,
                cautions: Vec::new(),
            })
        })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        let Self { model, notes, .. } = self;
        let parts = (model.text(), model.source_table(), model.options(), notes);
        pickled(py, &made(py, || postcard::to_io(&parts, Buffer::default()))?.map_err(raise)?.0)
    }

    #[staticmethod]
    fn from_text(
        py: Python,
        text: &str,
        table: Option<&Table>,
        prior_only: bool,
        drop_missing: bool,
    ) -> PyResult<Self> {
        let options = ModelOptions { prior_only, drop_missing, ..ModelOptions::default() };
        detached(py, || {
            Ok(Self {
                model: Model::new(text, table.map(|table| &table.0), &options)?,
                notes: Vec::new(),
                cautions: Vec::new(),
            })
        })
    }

    #[staticmethod]
    fn from_formula(py: Python, formula: &str, table: &Table, choices: Choices) -> PyResult<Self> {
        detached(py, || Self::of(&Regression::new(formula, &table.0, &choices.into())?))
    }

    #[staticmethod]
    fn read_text(py: Python, path: std::path::PathBuf) -> PyResult<String> {
        detached(py, || mixwell::read_model(&path))
    }

    #[getter]
    fn text(&self) -> &str {
        self.model.text()
    }

    /// Warnings about the data.
    fn warnings(&self, py: Python) -> PyResult<Warnings> {
        made(py, || {
            worded(&[self.cautions.clone(), Warning::of_table(self.model.table())].concat())
        })
    }

    /// What a formula's data leave to its priors.
    fn cautions(&self) -> Warnings {
        worded(&self.cautions)
    }

    /// The table of a calibration, whether it passed, and its verdict in words.
    fn calibrate(
        &self,
        py: Python,
        generator: &Self,
        settings: Settings,
        simulations: usize,
        threads: Option<usize>,
    ) -> PyResult<(Columns, bool, String)> {
        detached(py, || {
            let calibrator = Calibrator::new(&self.model, settings.into())
                .simulate_from(&generator.model)
                .simulations(simulations);
            let found = threads.into_iter().fold(calibrator, Calibrator::threads).run(|| {})?;
            Ok((columns(found.table()), found.passed(), found.to_string()))
        })
    }

    fn sample(&self, py: Python, settings: Settings, session: Session) -> PyResult<Run> {
        session.run(py, None, || {
            let sampler = Sampler::new(self.model.clone(), settings.into());
            Ok(self.notes.iter().fold(sampler, |sampler, (name, text)| sampler.note(name, text)))
        })
    }
}

/// A formula, and a table that is split by one column.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Groups(regression::Groups);

/// A group's run, or why it has none.
#[derive(FromPyObject)]
enum Outcome<'py> {
    Run(PyRef<'py, Run>),
    Failure(String),
}

#[pymethods]
impl Groups {
    #[new]
    fn new(
        py: Python,
        formula: &str,
        table: &Table,
        choices: Choices,
        column: &str,
    ) -> PyResult<Self> {
        detached(py, || {
            regression::Groups::new(formula, &table.0, &choices.into(), column).map(Self)
        })
    }

    fn labels(&self) -> Vec<&str> {
        self.0.labels().collect()
    }

    fn warnings(&self, py: Python) -> PyResult<Warnings> {
        made(py, || worded(&self.0.warnings()))
    }

    fn problem(&self, py: Python, group: usize) -> PyResult<Problem> {
        detached(py, || Problem::of(&self.0.regression(group)?))
    }

    /// The joint table, from an outcome for each group.
    fn table(&self, py: Python, outcomes: Vec<Outcome>) -> PyResult<Columns> {
        let fits: Vec<_> = (outcomes.iter())
            .map(|outcome| match outcome {
                Outcome::Run(run) => Ok(&run.fit),
                Outcome::Failure(why) => Err(why.clone()),
            })
            .collect();
        made(py, || {
            let mut table = Frame::new();
            fits.into_iter()
                .enumerate()
                .for_each(|(group, fit)| table.append(self.0.outcome(group, fit).table));
            columns(table)
        })
    }
}
