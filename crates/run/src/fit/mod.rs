//! A run in memory: what was asked for, and the draws so far.

mod chain;
mod model;
mod modes;
mod parameters;
mod roles;
mod variable;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mixwell_data::Table;
use mixwell_language::Model;
use mixwell_stats::Summary;
use mixwell_system::parallel;
use serde::{Deserialize, Serialize};

use crate::{Error, Options, Result};

pub use chain::Chain;
pub use chain::{Checkpoint, Identity, OperatorTally};
pub use modes::{ListedMode, ModeList};
pub use parameters::{FamilyParameter, PARAMETERS_NOTE};
pub use roles::ROLES_NOTE;
pub use variable::{Dimension, Variable};

/// The sampler's statistics for each draw, under Stan's names.
pub const STATISTICS: [&str; 7] = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
];

/// The note that marks draws as those of a classic log, which has no model in mixwell's language.
pub const CLASSIC_NOTE: &str = "classic";

/// Draws that a chain keeps before they are first judged.
pub const DEFAULT_DRAWS: usize = 1_000;

/// What a run is of. It is fixed before the first draw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Specification {
    /// The model's text.
    pub model: String,
    /// Whether the observed lines were left out of the density.
    pub prior_only: bool,
    /// Whether rows with a missing cell were left out.
    pub drop_missing: bool,
    /// How it was sampled, with the seed filled in.
    pub options: Options,
    /// Free text by name, such as the formula that the model came from.
    pub notes: BTreeMap<String, String>,
    /// The parameters and saved values, whose elements are the first columns of each chain.
    pub variables: Vec<Variable>,
    /// The names of the remaining columns.
    pub statistics: Vec<String>,
}

impl Specification {
    /// The number of columns in each chain.
    pub fn width(&self) -> usize {
        self.variables.iter().map(Variable::size).fold(self.statistics.len(), usize::saturating_add)
    }
}

/// What the chains are working towards.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// Draws in each chain.
    pub draws: usize,
    /// Times that the chains have been retuned, each of which discards the draws before it.
    pub retunes: usize,
    /// Whether the draws are then judged, and a new goal set if they fail.
    pub automatic: bool,
    /// Whether the goal was reached, and no other set.
    pub finished: bool,
    /// Whether the draws were judged then, and passed. That spares later questions the diagnostics.
    #[serde(default)]
    pub passed: bool,
}

/// A run, in memory: its model, data and options, and the draws of each chain.
///
/// A column is one element of a variable, or one of the sampler's statistics.
#[derive(Debug)]
pub struct Fit {
    #[doc(hidden)]
    pub specification: Specification,
    #[doc(hidden)]
    pub table: Option<Table>,
    #[doc(hidden)]
    pub chains: Vec<Chain>,
    #[doc(hidden)]
    pub goal: Goal,
    #[doc(hidden)]
    pub path: Option<PathBuf>,
    #[doc(hidden)]
    pub torn: bool,
    /// The most threads to use on it, if not one for each core.
    #[doc(hidden)]
    pub threads: Option<usize>,
    #[doc(hidden)]
    pub model: OnceLock<Model>,
    #[doc(hidden)]
    pub diagnostics: OnceLock<Vec<Summary>>,
    names: OnceLock<Vec<String>>,
}

impl Fit {
    /// A finished run whose draws were made elsewhere.
    ///
    /// # Panics
    /// If a chain's width is not the specification's.
    pub fn from_draws(
        specification: Specification,
        table: Option<Table>,
        chains: Vec<Chain>,
    ) -> Self {
        assert!(chains.iter().all(|chain| chain.width() == specification.width()));
        let draws = chains.iter().map(Chain::len).min().unwrap_or(0);
        let goal = Goal { draws, retunes: 0, automatic: false, finished: true, passed: false };
        Self {
            specification,
            table,
            chains,
            goal,
            path: None,
            torn: false,
            threads: None,
            model: OnceLock::new(),
            diagnostics: OnceLock::new(),
            names: OnceLock::new(),
        }
    }

    /// What the run is of.
    pub fn specification(&self) -> &Specification {
        &self.specification
    }

    /// How it was sampled, with the seed filled in.
    pub fn options(&self) -> &Options {
        &self.specification.options
    }

    /// The note called `name`, if one was stored with the run.
    pub fn note(&self, name: &str) -> Option<&str> {
        self.specification.notes.get(name).map(String::as_str)
    }

    /// Whether the run was read from a classic log.
    pub fn is_classic(&self) -> bool {
        self.note(CLASSIC_NOTE).is_some()
    }

    /// The columns of the data that the model uses, with any rows that it dropped.
    pub fn table(&self) -> Option<&Table> {
        self.table.as_ref()
    }

    /// The file that holds the run, if any.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The parameters, then the saved values.
    pub fn variables(&self) -> &[Variable] {
        &self.specification.variables
    }

    /// The names of the sampler's statistics, whose columns follow the variables'.
    pub fn statistics(&self) -> &[String] {
        &self.specification.statistics
    }

    /// The column of the statistic called `name`, such as `divergent__`.
    pub fn statistic(&self, name: &str) -> Option<usize> {
        let place = self.statistics().iter().position(|own| own == name)?;
        Some(self.specification.width() - self.statistics().len() + place)
    }

    /// The chains that have any draws, in order. In a partial run their lengths differ.
    pub fn chains(&self) -> Vec<&Chain> {
        self.chains.iter().filter(|chain| !chain.is_empty()).collect()
    }

    /// The length of the shortest of [`chains`](Self::chains), or zero.
    pub fn draws_per_chain(&self) -> usize {
        self.chains.iter().map(Chain::len).filter(|&len| len > 0).min().unwrap_or(0)
    }

    /// The number of draws in all chains together.
    pub fn total_draws(&self) -> usize {
        self.chains.iter().map(Chain::len).sum()
    }

    /// The threads to use for work on this run that would keep `worthwhile` of them busy.
    #[doc(hidden)]
    pub fn threads_for(&self, worthwhile: usize) -> usize {
        self.threads.map_or_else(|| parallel::threads_for(worthwhile), |most| most.min(worthwhile))
    }

    /// One column's draws by chain, each [`draws_per_chain`](Self::draws_per_chain) long.
    pub fn draws(&self, column: usize) -> Vec<&[f64]> {
        let len = self.draws_per_chain();
        let started = self.chains.iter().filter(|chain| !chain.is_empty());
        started.map(|chain| &chain.column(column)[..len]).collect()
    }

    /// Whether the run was stopped short, or is still going.
    pub fn is_partial(&self) -> bool {
        !self.goal.finished
    }

    /// Whether the run's file ends in part of a record, which was left out.
    pub fn is_torn(&self) -> bool {
        self.torn
    }

    /// Says how far a partial run has got and how to finish it.
    pub fn shortfall(&self) -> Option<String> {
        if !self.is_partial() {
            return self
                .torn
                .then(|| "The run's file ends in a torn record, which was left out.".into());
        }
        let made = self.total_draws();
        let wanted = self.goal.draws.saturating_mul(self.chains.len());
        let torn = if self.torn { ", and its file ends in a torn record" } else { "" };
        let advice = match self.path() {
            Some(path) => format!("`{}` finishes it", crate::text::command("resume", path)),
            None => "Resume it to finish".into(),
        };
        Some(format!("The run is partial: it has {made} of {wanted} draws{torn}. {advice}."))
    }

    /// Fails if there is no draw to work with.
    pub fn require_draws(&self) -> Result<()> {
        if self.draws_per_chain() > 0 {
            return Ok(());
        }
        let why = self.shortfall().map(|shortfall| format!(". {shortfall}")).unwrap_or_default();
        Err(Error::invalid(format!("there are no draws yet{why}")))
    }
}
