//! Slice sampling that keeps going in one direction and bounces off the slice's boundary: section 7
//! of Neal (2003), "Slice sampling". Both forms end by negating the momentum, and so are reversible.

use std::mem::swap;

use super::mover::{Mover, Outcome, Scratch};
use super::point::{Phase, Point};

impl Mover<'_> {
    /// Reflects at the last point inside the slice, provided that the reverse path would have too.
    pub(super) fn slice_inside(&mut self, steps: u32) -> Outcome {
        let (energy, ceiling) = self.open_slice();
        let mut outcome = Outcome::default();
        for _ in 0..steps {
            let Phase { point, momentum } = &mut self.state.phase;
            let Scratch { trial, widths, low: reflected, .. } = &mut *self.scratch;
            place(trial, point, momentum, widths, 1.0);
            let mut accepted = trial.energy(&mut self.landscape) <= ceiling;
            if accepted {
                swap(point, trial);
            } else {
                reflected.copy_from_slice(momentum);
                accepted = reflect(reflected, point.force(&mut self.landscape), widths) && {
                    place(trial, point, reflected, widths, -1.0);
                    trial.energy(&mut self.landscape) > ceiling
                };
                if accepted {
                    momentum.copy_from_slice(reflected);
                } else {
                    self.state.phase.scale_momentum(-1.0);
                }
            }
            self.state.report.count(accepted);
            outcome += Outcome::of(accepted);
        }
        self.finish_bouncing(energy, steps);
        outcome
    }

    /// Reflects at every point outside the slice, and is accepted if it ends inside.
    pub(super) fn slice_outside(&mut self, steps: u32, max_inside: u32) -> Outcome {
        let (energy, ceiling) = self.open_slice();
        self.scratch.start.copy_from(&self.state.phase);
        let (mut taken, mut inside, mut accepted) = (0, 0, true);
        while taken < steps && inside < max_inside {
            let Phase { point, momentum } = &mut self.state.phase;
            let Scratch { trial, widths, .. } = &mut *self.scratch;
            if !accepted {
                reflect(momentum, point.force(&mut self.landscape), widths);
            }
            place(trial, point, momentum, widths, 1.0);
            swap(point, trial);
            accepted = point.energy(&mut self.landscape) <= ceiling;
            taken += 1;
            inside += u32::from(accepted);
        }
        self.state.report.count(accepted);
        if accepted {
            self.finish_bouncing(energy, taken);
        } else {
            self.return_to_start();
        }
        Outcome::of(accepted)
    }

    fn finish_bouncing(&mut self, energy_before: f64, steps: u32) {
        self.state.phase.scale_momentum(-1.0);
        self.state.report.steps += u64::from(steps);
        let change = self.energy() - energy_before;
        self.spend(change);
    }
}

/// Puts `trial` one step from `origin` along `momentum`, or against it.
fn place(trial: &mut Point, origin: &Point, momentum: &[f64], widths: &[f64], sign: f64) {
    let steps = momentum.iter().zip(widths).map(|(p, h)| sign * h * p);
    for ((x, origin), step) in trial.position_mut().iter_mut().zip(origin.position()).zip(steps) {
        *x = origin + step;
    }
}

/// Mirrors `momentum` in the contour, in coordinates scaled by `widths`. Says whether there is one.
fn reflect(momentum: &mut [f64], force: &[f64], widths: &[f64]) -> bool {
    let normal = || force.iter().zip(widths).map(|(f, h)| f * h);
    let along: f64 = normal().zip(&*momentum).map(|(n, p)| n * p).sum();
    let squared_length: f64 = normal().map(|n| n * n).sum();
    if !squared_length.is_normal() {
        return false;
    }
    momentum.iter_mut().zip(normal()).for_each(|(p, n)| *p -= 2.0 * n * along / squared_length);
    true
}
