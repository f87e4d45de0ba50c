//! One chain's part in a warm-up: where it is, and what it has seen.

use serde::{Deserialize, Serialize};

use super::StepSize;
use crate::ChainRng;
use crate::auto::geometry::{Phase, Whitened};
use crate::auto::policy::warmup::STUCK;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Walker {
    pub(super) state: Phase,
    pub(super) step: StepSize,
    pub(super) stretch: Stretch,
    /// The log weight of each draw since the last refit.
    pub(super) log_weights: Vec<f64>,
    /// What the windows have taken so far.
    pub(super) gradients: u64,
    /// The share of recent trajectories that had to halve a step.
    pub(super) halved: f64,
}

/// What a walker has done since the tuning last changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Stretch {
    pub iterations: usize,
    pub gradients: u64,
    /// The steps in its trees, which leaves out those that were halved or thrown away.
    pub tree_steps: u64,
    /// The proposals that it could expect to have lost.
    pub lost: f64,
    /// The positions that it kept, of which the last is where the stretch ended.
    pub points: Vec<Vec<f64>>,
}

impl Walker {
    pub(super) fn new(state: Phase, step: StepSize) -> Self {
        let (stretch, log_weights, gradients, halved) = Default::default();
        Self { state, step, stretch, log_weights, gradients, halved }
    }

    pub fn gradients(&self) -> u64 {
        self.gradients
    }

    pub fn is_stuck(&self) -> bool {
        self.step.settled() < STUCK
    }

    /// The mean log weight of the latest draws, or NaN if there are none. It exceeds the log mass of
    /// the region that they are from by that region's divergence from the fitted normal.
    pub fn most_log_mass(&self) -> f64 {
        mixwell_stats::mean(&self.log_weights)
    }
}

/// A draw of the standard normal, drawn in towards the centre until its density is not far too low.
pub fn dispersed(space: &mut Whitened, rng: &mut ChainRng) -> Phase {
    let dim = space.metric.dim();
    let mut centre = Phase::zeros(dim);
    space.evaluate(&mut centre);
    let usable = |spread: f64| {
        let mut trial = Phase::random(dim, spread, rng);
        (space.evaluate(&mut trial) && centre.log_density - trial.log_density < 10.0 + dim as f64)
            .then_some(trial)
    };
    [1.0, 0.5, 0.1].into_iter().find_map(usable).unwrap_or(centre)
}
