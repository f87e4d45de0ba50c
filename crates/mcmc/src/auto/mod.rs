//! The default sampler: Hamiltonian Monte Carlo that tunes itself.
//!
//! A chain climbs to the bulk of the target (`start`) and measures its curvature (`curvature`). A
//! costly target that is all but normal is then drawn by `independent` proposals. Any other has NUTS
//! (`nuts`) run in ever longer windows (`warmup`), after each of which the target may recentre
//! itself and the metric is refitted (`learn`, `warp`), until that changes little. If the target then
//! looks normal, most draws are made by the cheaper `quarter` turn; if not, `mixing` decides how many
//! trajectories each takes, and a `sweep` may go before each. Nothing is tuned after the first draw.

mod chain;
mod curvature;
mod dynamics;
mod independent;
mod learn;
mod metric;
mod mixing;
mod nuts;
mod optimise;
mod quarter;
mod start;
pub(crate) mod step_size;
mod sweep;
#[cfg(test)]
mod tests;
mod walker;
mod warmup;
mod warp;

use serde::{Deserialize, Serialize};

pub use self::chain::AutoChain;
use self::dynamics::{Integrator, Outcome, Phase};
pub use self::nuts::Nuts;
pub use self::start::random_point;

/// What a user may fix. The sampler chooses whatever is left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The number of warm-up iterations.
    pub warmup: Option<usize>,
    /// The mean acceptance probability that step sizes are tuned towards.
    pub target_accept: Option<f64>,
}

/// What one call of [`AutoChain::step`] did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Some tuning.
    Warmup,
    /// A transition whose result is a draw.
    Draw(DrawStats),
}

/// A report on one transition, under Stan's names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DrawStats {
    /// The log density of the draw, in the coordinates that were sampled.
    pub lp: f64,
    /// The mean acceptance probability of the states that could have been chosen.
    pub accept_stat: f64,
    /// The step size.
    pub step_size: f64,
    /// How often the trajectory was doubled; 0 if its length was fixed.
    pub tree_depth: u32,
    /// How many gradients it took.
    pub n_leapfrog: u32,
    /// Whether it ended because the energy could not be kept.
    pub divergent: bool,
    /// The Hamiltonian at the draw.
    pub energy: f64,
}

/// No point with a finite log density and gradient was found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("found no starting point with a finite log density and gradient")]
pub struct StartError {
    /// A point that has none, for the model to explain.
    pub point: Vec<f64>,
}

/// The running account of one trajectory.
#[derive(Clone, Copy)]
struct Tally {
    /// The energy at its start.
    start: f64,
    steps: f64,
    acceptance: f64,
    divergent: bool,
}

impl Tally {
    fn new(start: f64) -> Self {
        Self { start, steps: 0.0, acceptance: 0.0, divergent: false }
    }

    /// Counts a step, and gives its state's probability relative to the start's, if it may be used.
    fn add(&mut self, outcome: Outcome, energy: f64) -> Option<f64> {
        // Far from the bulk the energy can fall without limit, and the weight must stay finite.
        let weight = (self.start - energy).min(500.0).exp();
        self.steps += 1.0;
        // A step that had to be refined was too long, however well it then did.
        self.acceptance += if outcome == Outcome::Whole { weight.min(1.0) } else { 0.0 };
        self.divergent |= outcome == Outcome::Diverged;
        outcome.is_usable().then_some(weight)
    }

    fn stats(self, draw: &Phase, by: Integrator, tree_depth: u32, n_leapfrog: u32) -> DrawStats {
        DrawStats {
            lp: draw.log_density - draw.log_jacobian,
            accept_stat: self.acceptance / self.steps.max(1.0),
            step_size: by.size(),
            tree_depth,
            n_leapfrog,
            divergent: self.divergent,
            energy: draw.energy,
        }
    }
}
