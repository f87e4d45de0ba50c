//! The one random number behind each acceptance test and slice level.
//!
//! A uniform `u` lets the energy rise by up to `-T ln u`. Under `slevel`, `u` is part of the state:
//! it drifts between uses, and a move rescales it so that `u` times the density stays the same
//! (Neal 2020, "Non-reversibly updating a uniform value for Metropolis accept/reject decisions").

use rand::RngExt;
use rand_distr::Exp1;

use super::Level;
use super::mover::Mover;
use crate::Drift;

impl Mover<'_> {
    pub(super) fn keep_level(&mut self, drift: Option<Drift>) {
        let rng = &mut self.state.rng;
        let value = self.state.level.map_or_else(|| rng.random_range(-1.0..1.0), |old| old.value);
        self.state.level = Some(Level { value, drift });
    }

    /// The next uniform variate.
    #[inline]
    fn uniform(&mut self) -> f64 {
        let rng = &mut self.state.rng;
        let Some(level) = &mut self.state.level else { return rng.random() };
        level.value = match level.drift {
            None => rng.random(),
            Some(Drift { shift, noise }) => {
                let moved = level.value + shift + noise * rng.random_range(-1.0..1.0);
                (moved + 1.0).rem_euclid(2.0) - 1.0
            }
        };
        level.value.abs().max(f64::MIN_POSITIVE)
    }

    /// How far the energy may rise in the next move.
    #[inline]
    pub(super) fn allowance(&mut self) -> f64 {
        // A variate that is not kept can be drawn as its logarithm, which is quicker.
        let surprise = match self.state.level {
            None => self.state.rng.sample(Exp1),
            Some(_) => -self.uniform().ln(),
        };
        self.temperature * surprise
    }

    /// Keeps the level's variate in step with a move that changed the energy by `change`.
    #[inline]
    pub(super) fn spend(&mut self, change: f64) {
        if let Some(level) = &mut self.state.level {
            let rescaled = level.value * (change / self.temperature).exp();
            if rescaled.abs() <= 1.0 {
                level.value = rescaled;
            }
        }
    }

    /// The Metropolis or Barker test of a proposal that would change the energy by `change`.
    #[inline]
    pub(super) fn accepts(&mut self, change: f64, barker: bool) -> bool {
        let accepted = if barker {
            self.uniform() * (1.0 + (change / self.temperature).exp()) < 1.0
        } else {
            change < self.allowance()
        };
        self.conclude(accepted, change);
        accepted
    }

    /// Records the result of a test.
    #[inline]
    pub(super) fn conclude(&mut self, accepted: bool, change: f64) {
        self.state.report.judge(accepted, change);
        self.state.report.extend_streak(accepted);
        if self.state.level.is_some() && accepted {
            self.spend(change);
        }
    }

    /// Starts a slice update: the current energy, and the highest that is inside the slice.
    pub(super) fn open_slice(&mut self) -> (f64, f64) {
        let energy = self.energy();
        (energy, (energy + self.allowance()).min(f64::MAX))
    }
}
