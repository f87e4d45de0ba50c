//! Tuning a sampler to one mode, from a normal approximation of it.
//!
//! A costly target that is all but that normal needs nothing more. Any other has NUTS run in ever
//! longer `windows`, after each of which the target may recentre itself and the metric is `refit`,
//! until that changes little. Short trials then pick the kernel.
//!
//! The `tuner` makes these choices from what one `walker` has seen, or several side by side.

mod autocorrelation;
mod refit;
mod step_size;
mod tuner;
mod walker;
mod windows;

use serde::{Deserialize, Serialize};

pub use self::refit::stretch_significant;
pub use self::step_size::StepSize;
pub use self::tuner::Tuner;
pub use self::walker::{Walker, dispersed};
use super::Settings;
use super::geometry::{Coordinates, Phase};
use super::kernels::{Memory, Tuned};
use crate::{ChainRng, LogDensity};

/// The warm-up of a chain on its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warmup {
    pub tuner: Tuner,
    pub walker: Walker,
}

impl Warmup {
    pub fn new(
        target: &mut dyn LogDensity,
        coordinates: Coordinates,
        settings: Settings,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) -> Self {
        let tuner = Tuner::new(target, coordinates, settings, 1);
        Self { walker: tuner.walker(target, memory, rng), tuner }
    }

    /// Takes a sampler back to a long window, to come out with a higher rate of acceptance.
    pub fn again(tuned: Tuned, state: Phase) -> Self {
        let (tuner, step) = Tuner::again(tuned);
        Self { tuner, walker: Walker::new(state, step) }
    }

    /// One iteration.
    pub fn step(&mut self, target: &mut dyn LogDensity, memory: &mut Memory, rng: &mut ChainRng) {
        if !self.tuner.has_ended_stretch(&self.walker) {
            self.tuner.advance(&mut self.walker, target, memory, rng);
        }
        if self.tuner.has_ended_stretch(&self.walker) {
            self.tuner.conclude(std::slice::from_mut(&mut self.walker), target, memory, rng);
        }
    }

    /// The sampler as it is tuned so far, and the chain's state.
    pub fn finish(self) -> (Tuned, Phase) {
        (self.tuner.finish(&self.walker.step), self.walker.state)
    }
}
