//! The default sampler: Hamiltonian Monte Carlo that finds the target's modes and tunes itself.
//!
//! | Folder | Job |
//! |---|---|
//! | `modes` | Searches for the modes once for all chains, and weighs them |
//! | `warmup` | Fits coordinates and a step size to one mode, and picks a kernel |
//! | `kernels` | The moves within a mode and between modes |
//! | `geometry` | The coordinates, and the dynamics in them |
//!
//! Each uses only those below it, and `chain` takes one chain through them. `policy` makes every
//! choice on the way, and is the place to start reading. Nothing is tuned after the first draw.
//! A linear model with normal errors may go to [`gibbs`] instead, which stands apart from these.

mod chain;
mod geometry;
pub mod gibbs;
mod kernels;
mod modes;
mod policy;
mod warmup;

use serde::{Deserialize, Serialize};

pub use self::chain::AutoChain;
pub use self::kernels::Nuts;
pub use self::modes::{Marginal, Mode, ModeDensity, Modes, Workers, random_point};
pub use self::policy::kernels::MAX_DEPTH;
pub(crate) use self::warmup::StepSize;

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
