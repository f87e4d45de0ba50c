//! Hamiltonian Monte Carlo along a path whose steps are chosen beforehand.
//!
//! NUTS draws from all along its tree, so it moves about half as far for its gradients. Where its trees
//! are much alike, a path somewhat shorter does better.

use rand::RngExt;

use super::Tally;
use crate::ChainRng;
use crate::auto::DrawStats;
use crate::auto::geometry::{Integrator, Outcome, Phase, Whitened};

/// The ends of the trajectory being built.
#[derive(Clone, Debug, Default)]
pub struct FixedPath([Phase; 2]);

impl FixedPath {
    pub fn new(dim: usize) -> Self {
        Self([Phase::zeros(dim), Phase::zeros(dim)])
    }

    /// Replaces `current` by the end of the `steps`, if the Metropolis test accepts it. They must read
    /// the same backwards, and `typical` stands for them in the statistics.
    pub fn transition(
        &mut self,
        space: &mut Whitened,
        (steps, typical): (impl Iterator<Item = Integrator>, Integrator),
        current: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        current.refresh(rng);
        let mut tally = Tally::new(current.energy);
        let [end, previous] = &mut self.0;
        let mut outcome = Outcome::Whole;
        for (done, by) in steps.enumerate() {
            std::mem::swap(end, previous);
            outcome = space.advance(by.refining(), if done == 0 { current } else { previous }, end);
            if !outcome.is_usable() {
                break;
            }
        }
        let weight = tally.add(outcome, end.energy, 0.0);
        if rng.random::<f64>() < weight.unwrap_or(0.0) {
            std::mem::swap(current, end);
        }
        tally.stats(current, typical, 0, space.evaluations)
    }
}

/// About `mean` leapfrog steps. Their number varies, so that no coordinate always comes full circle.
pub fn leapfrog_steps(
    size: f64,
    mean: f64,
    rng: &mut ChainRng,
) -> (impl Iterator<Item = Integrator> + use<>, Integrator) {
    let (by, count) = (Integrator::leapfrog(size), mean * rng.random_range(0.5..1.5));
    (std::iter::repeat_n(by, count.round().max(1.0) as usize), by)
}
