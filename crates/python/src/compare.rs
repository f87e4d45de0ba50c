//! Leave-one-out comparison, in steps, so that Python can send the refits elsewhere.

use mixwell::prediction::{self, Comparison, Refit};
use pyo3::prelude::*;

use crate::error::{detached, raise};
use crate::frame::{Columns, columns};
use crate::run::Run;
use crate::warning::{Warnings, worded};

/// Rows that are left out together, and their scores once they are refitted.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Fold(prediction::Fold);

#[pymethods]
impl Fold {
    /// Restores one that was pickled.
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(bytes).map(Self).map_err(raise)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((postcard::to_stdvec(&self.0).map_err(raise)?,))
    }

    fn score(&self, py: Python, run: &Run) -> PyResult<Self> {
        detached(py, || self.0.clone().score(&run.fit).map(Self))
    }
}

/// How well a run predicts each row that it is denied.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Loo(prediction::Loo);

#[pymethods]
impl Loo {
    #[new]
    fn new(py: Python, run: &Run, groups: Option<Vec<u32>>) -> PyResult<Self> {
        detached(py, || Ok(Self(prediction::Loo::new(&run.fit)?.by_groups(groups))))
    }

    /// A fold for each group, or `count` folds of every row, or one for each row that importance
    /// sampling cannot score.
    fn folds(&self, count: usize, every_row: bool) -> Vec<Fold> {
        let refit = match every_row {
            _ if self.0.groups.is_some() => Refit::Groups(""),
            true => Refit::All(count),
            false => Refit::Unreliable,
        };
        self.0.folds(refit).into_iter().map(Fold).collect()
    }
}

/// Refuses runs that do not observe the same rows. Gives each row's level of `column`, if one is named.
#[pyfunction]
pub fn check_comparable(
    py: Python,
    runs: Vec<(String, Py<Run>)>,
    column: Option<&str>,
) -> PyResult<Option<Vec<u32>>> {
    let runs: Vec<_> = runs.iter().map(|(name, run)| (name.as_str(), &run.get().fit)).collect();
    detached(py, || {
        prediction::check_comparable(&runs)?;
        column.map(|column| prediction::groups_of(&runs, column)).transpose()
    })
}

/// The table, remarks and warnings for runs, each given by its name, its figures and its scored folds.
#[pyfunction]
pub fn compare(
    runs: Vec<(String, PyRef<Loo>, Vec<PyRef<Fold>>)>,
) -> (Columns, Vec<String>, Warnings) {
    let scored = runs.into_iter().map(|(name, loo, folds)| {
        let mut loo = loo.0.clone();
        folds.iter().for_each(|fold| loo.absorb(&fold.0));
        (name, loo)
    });
    let comparison = Comparison::new(scored.collect());
    (columns(comparison.table()), comparison.remarks(), worded(&comparison.warnings()))
}
