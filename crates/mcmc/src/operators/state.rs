//! Everything that a chain carries from one iteration to the next.

use serde::{Deserialize, Serialize};

use super::Tuning;
use super::point::Phase;
use crate::{ChainRng, Drift};

/// A chain's complete state. Saving and restoring it does not change the chain's path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub(super) phase: Phase,
    /// The chain's random numbers.
    pub rng: ChainRng,
    /// Where the chain is on the ladder, once an operator has moved it there.
    pub temperature: Option<Temperature>,
    /// The uniform variate behind the last decision, once `slevel` has asked for it to be kept.
    pub level: Option<Level>,
    /// The `auto` step sizes.
    pub tuning: Tuning,
    /// What the operators have done lately.
    pub report: Report,
}

/// A place on the ladder of temperatures.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Temperature {
    /// The rung, from 0 for the hottest.
    pub index: usize,
    /// Whether simulated tempering will next propose a colder rung.
    pub cooling: bool,
}

/// The persistent variate of `slevel`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Level {
    /// From -1 to 1. Decisions use its absolute value.
    pub value: f64,
    /// How it changes before each decision; `None` draws it afresh.
    pub drift: Option<Drift>,
}

/// What the operators have done. The four counts grow until [`Report::reset_counts`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Proposals made.
    pub proposals: u64,
    /// Proposals rejected.
    pub rejections: u64,
    /// Slice updates made.
    pub slices: u64,
    /// The energy evaluations that those updates call for.
    pub slice_evaluations: u64,
    /// The step size factor last used in this iteration.
    pub step_factor: f64,
    /// The change in total energy that the last proposal would make.
    pub energy_change: f64,
    /// How far along its trajectory the last update moved.
    pub moved: i64,
    /// Acceptances in a row; after a rejection, minus the number that it ended.
    pub streak: i64,
    /// Where the last spiral started, and where it turned from expanding to contracting.
    pub spiral: (u32, u32),
    /// Log estimates of Z(hottest) / Z(1) from this iteration's last tempered transition: from its
    /// first half, and from both halves.
    pub log_ratio: Option<(f64, f64)>,
    /// The log importance weight of an annealing run.
    pub log_weight: f64,
    /// The factor that `^` applies to a step size and `-a` steers.
    pub adaptive_factor: f64,
    /// The steps taken along trajectories in this iteration.
    pub steps: u64,
    /// The depth of the last tree that `nuts` built in this iteration.
    pub tree_depth: u32,
    /// Whether one of those trees diverged.
    pub divergent: bool,
    /// The total energy that the last of them ended with.
    pub hamiltonian: Option<f64>,
}

impl Default for Report {
    fn default() -> Self {
        Self {
            proposals: 0,
            rejections: 0,
            slices: 0,
            slice_evaluations: 0,
            step_factor: 1.0,
            energy_change: 0.0,
            moved: 0,
            streak: 0,
            spiral: (0, 0),
            log_ratio: None,
            log_weight: 0.0,
            adaptive_factor: 1.0,
            steps: 0,
            tree_depth: 0,
            divergent: false,
            hamiltonian: None,
        }
    }
}

impl Report {
    /// Starts counting proposals and slice updates afresh.
    pub fn reset_counts(&mut self) {
        (self.proposals, self.rejections, self.slices, self.slice_evaluations) = (0, 0, 0, 0);
    }

    pub(super) fn start_iteration(&mut self) {
        (self.step_factor, self.energy_change, self.moved) = (1.0, 0.0, 0);
        (self.steps, self.tree_depth, self.divergent) = (0, 0, false);
        (self.log_ratio, self.hamiltonian) = (None, None);
    }

    /// Counts a proposal.
    #[inline]
    pub(super) fn count(&mut self, accepted: bool) {
        self.proposals += 1;
        self.rejections += u64::from(!accepted);
    }

    /// Counts a proposal that would change the energy by `energy_change`.
    #[inline]
    pub(super) fn judge(&mut self, accepted: bool, energy_change: f64) {
        self.count(accepted);
        (self.energy_change, self.moved) = (energy_change, i64::from(accepted));
    }

    #[inline]
    pub(super) fn extend_streak(&mut self, accepted: bool) {
        let run = self.streak.max(0);
        self.streak = if accepted { run + 1 } else { -run };
    }
}

impl State {
    /// A chain at `position`, at inverse temperature one, with no momentum yet.
    pub fn new(position: Vec<f64>, rng: ChainRng) -> Self {
        let (tuning, report) = Default::default();
        Self { phase: Phase::new(position), rng, temperature: None, level: None, tuning, report }
    }

    /// The same state with a momentum, which must be empty or as long as the position.
    pub fn with_momentum(mut self, momentum: Vec<f64>) -> Self {
        self.phase.momentum = momentum;
        self
    }

    /// The current point.
    pub fn position(&self) -> &[f64] {
        self.phase.point.position()
    }

    /// The momentum; empty unless an operator has needed one.
    pub fn momentum(&self) -> &[f64] {
        &self.phase.momentum
    }
}
