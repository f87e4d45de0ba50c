//! Hamiltonian Monte Carlo for a target that is close to normal: a quarter of a turn, and no tree.
//!
//! A quarter turn of a standard normal's motion swaps position and momentum, so it gives an
//! independent draw. NUTS has to go more than half way round to find that out.

use std::f64::consts::FRAC_PI_2;

use rand::RngExt;

use super::Tally;
use crate::ChainRng;
use crate::auto::DrawStats;
use crate::auto::geometry::{Integrator, Outcome, Phase, Whitened};

/// The ends of the trajectory being built.
#[derive(Clone, Debug, Default)]
pub struct QuarterTurn([Phase; 2]);

impl QuarterTurn {
    pub fn new(dim: usize) -> Self {
        Self([Phase::zeros(dim), Phase::zeros(dim)])
    }

    /// Replaces `current` by the end of `steps` steps, if the Metropolis test accepts it.
    pub fn transition(
        &mut self,
        space: &mut Whitened,
        steps: u32,
        current: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        current.refresh(rng);
        let by = Integrator::split(FRAC_PI_2 / f64::from(steps)).refining();
        let mut tally = Tally::new(current.energy);
        let [end, previous] = &mut self.0;
        let mut outcome = Outcome::Whole;
        for step in 0..steps {
            std::mem::swap(end, previous);
            outcome = space.advance(by, if step == 0 { current } else { previous }, end);
            if !outcome.is_usable() {
                break;
            }
        }
        let weight = tally.add(outcome, end.energy);
        if rng.random::<f64>() < weight.unwrap_or(0.0) {
            std::mem::swap(current, end);
        }
        tally.stats(current, by, 0, space.evaluations)
    }
}
