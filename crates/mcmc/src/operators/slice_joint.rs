//! Slice sampling of several coordinates at once: section 5 of Neal (2003), "Slice sampling".

use rand::RngExt;
use rand_distr::StandardNormal;

use super::mover::{Mover, Outcome, Scratch};
use crate::SliceAxes;

/// An update that has found no point after this many trials stays where it is, which is exact.
const MAX_TRIALS: u32 = 1_000_000;

impl Mover<'_> {
    /// Draws from a randomly placed box, which each rejected point shrinks.
    pub(super) fn slice_box(&mut self, on: &[usize], axes: SliceAxes) -> Outcome {
        let (energy, ceiling) = self.open_joint_slice();
        let Scratch { low, high, widths, .. } = &mut *self.scratch;
        for &k in on {
            low[k] = self.state.position()[k] - widths[k] * self.state.rng.random::<f64>();
            high[k] = low[k] + widths[k];
        }
        for _ in 0..trials_from(energy) {
            let Scratch { low, high, trial, .. } = &mut *self.scratch;
            let position = trial.position_mut();
            for &k in on {
                position[k] = low[k] + (high[k] - low[k]) * self.state.rng.random::<f64>();
            }
            if axes != SliceAxes::All {
                trial.force(&mut self.landscape);
            }
            if let Some(outcome) = self.try_trial(on, energy, ceiling) {
                return outcome;
            }
            self.shrink_box(on, axes);
        }
        Outcome::of(false)
    }

    fn shrink_box(&mut self, on: &[usize], axes: SliceAxes) {
        let Scratch { low, high, trial, .. } = &mut *self.scratch;
        // The least change in energy across the box that marks an axis for shrinking. Where the
        // rejected point has no density its force is zero, and every axis shrinks.
        let mut least = 0.0;
        if axes != SliceAxes::All {
            let force = trial.force(&mut self.landscape);
            let most =
                on.iter().fold(0.0, |most, &k| (force[k] * (high[k] - low[k])).abs().max(most));
            least = if axes == SliceAxes::Steepest { most } else { most / 2.0 };
        }
        for &k in on {
            if least > 0.0
                && (trial.force(&mut self.landscape)[k] * (high[k] - low[k])).abs() < least
            {
                continue;
            }
            let x = trial.position()[k];
            *(if x > self.state.position()[k] { &mut high[k] } else { &mut low[k] }) = x;
        }
    }

    /// Drops Gaussian crumbs around the current point, and draws each trial from what they reveal.
    pub(super) fn slice_gaussian(&mut self, on: &[usize], by_energy: bool) -> Outcome {
        let (energy, ceiling) = self.open_joint_slice();
        // Crumbs are offsets from the current point, in units of the widths.
        let (mut precision, mut total) = (1.0_f64, 0.0_f64);
        self.scratch.low.fill(0.0);
        for _ in 0..trials_from(energy) {
            let Scratch { low: weighted_sum, widths, trial, .. } = &mut *self.scratch;
            total += precision;
            let (weight, spread) = (precision.sqrt(), total.sqrt().recip());
            let position = trial.position_mut();
            for &k in on {
                let [crumb, noise]: [f64; 2] =
                    [(); 2].map(|()| self.state.rng.sample(StandardNormal));
                weighted_sum[k] += weight * crumb;
                let offset = weighted_sum[k] / total + spread * noise;
                position[k] = self.state.position()[k] + widths[k] * offset;
            }
            if let Some(outcome) = self.try_trial(on, energy, ceiling) {
                return outcome;
            }
            if by_energy {
                let excess = self.scratch.trial.energy(&mut self.landscape) - ceiling;
                precision = precision.max(total * (excess - 1.0).min(1e12));
            }
        }
        Outcome::of(false)
    }

    fn open_joint_slice(&mut self) -> (f64, f64) {
        self.state.report.slices += 1;
        self.scratch.trial.position_mut().copy_from_slice(self.state.position());
        self.open_slice()
    }

    /// Moves to the trial point if it is in the slice.
    fn try_trial(&mut self, on: &[usize], energy: f64, ceiling: f64) -> Option<Outcome> {
        self.state.report.slice_evaluations += 1;
        let Scratch { trial, widths, .. } = &mut *self.scratch;
        let proposed = trial.energy(&mut self.landscape);
        if proposed > ceiling {
            return None;
        }
        let offset = |k: usize| (trial.position()[k] - self.state.position()[k]) / widths[k];
        let mean_square = on.iter().map(|&k| offset(k).powi(2)).sum::<f64>() / on.len() as f64;
        std::mem::swap(&mut self.state.phase.point, trial);
        self.state.report.energy_change = proposed - energy;
        self.spend(proposed - energy);
        Some(Outcome::scored(true, mean_square > 1.0 / 16.0))
    }
}

/// Shrinking towards a point of no density is futile, so from there an update makes one trial.
fn trials_from(energy: f64) -> u32 {
    if energy == f64::INFINITY { 1 } else { MAX_TRIALS }
}
