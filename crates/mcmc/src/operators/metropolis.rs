//! Random-walk and random-grid Metropolis updates, of all coordinates at once or of one.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::mover::{Mover, Outcome};
use crate::ChainRng;

impl Mover<'_> {
    #[inline]
    pub(super) fn metropolis(&mut self, on: &[usize], grid: bool, barker: bool) -> Outcome {
        let energy = self.energy();
        let current = self.state.phase.point.position();
        let trial = self.scratch.trial.position_mut();
        if on.len() < current.len() {
            trial.copy_from_slice(current);
        }
        for &k in on {
            trial[k] = propose(current[k], self.scratch.widths[k], grid, &mut self.state.rng);
        }
        let change = self.scratch.trial.energy(&mut self.landscape) - energy;
        let accepted = self.accepts(change, barker);
        if accepted {
            std::mem::swap(&mut self.state.phase.point, &mut self.scratch.trial);
        }
        Outcome::of(accepted)
    }

    #[inline]
    pub(super) fn metropolis_axis(&mut self, k: usize, grid: bool, barker: bool) -> Outcome {
        let energy = self.energy();
        let point = &mut self.state.phase.point;
        let value = propose(point.position()[k], self.scratch.widths[k], grid, &mut self.state.rng);
        let proposed = point.energy_with(&mut self.landscape, k, value);
        let accepted = self.accepts(proposed - energy, barker);
        if accepted {
            self.state.phase.point.move_to(k, value, proposed);
        }
        Outcome::of(accepted)
    }
}

/// A symmetric proposal. On a grid it is uniform within `width` of `x`, and nearby points that use
/// the same random number get exactly the same proposal, which lets coupled chains meet.
#[inline]
fn propose(x: f64, width: f64, grid: bool, rng: &mut ChainRng) -> f64 {
    if grid {
        let (cell, offset) = (2.0 * width, rng.random::<f64>());
        cell * (offset + (x / cell - offset).round())
    } else {
        x + width * rng.sample::<f64, _>(StandardNormal)
    }
}
