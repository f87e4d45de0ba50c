//! Updates that leave the momentum's Gaussian distribution invariant and the position alone.

use rand::RngExt;
use rand_distr::{ChiSquared, Distribution, StandardNormal};

use super::mover::Mover;

impl Mover<'_> {
    pub(super) fn heatbath(&mut self, decay: f64) {
        self.perturb_momentum(decay, (self.temperature * (1.0 - decay * decay)).sqrt());
    }

    /// Redraws the kinetic energy, keeping the direction.
    pub(super) fn radial_heatbath(&mut self) {
        if let Ok(squared_length) = ChiSquared::new(self.step_sizes.len() as f64) {
            let kinetic = self.temperature * squared_length.sample(&mut self.state.rng) / 2.0;
            self.set_kinetic_energy(kinetic);
        }
    }

    /// Perturbs the direction, keeping the kinetic energy.
    pub(super) fn mix_momentum(&mut self, amount: f64) {
        let kinetic = self.state.phase.kinetic_energy();
        let typical = (2.0 * kinetic / self.step_sizes.len() as f64).sqrt();
        self.perturb_momentum(1.0, amount * typical);
        self.set_kinetic_energy(kinetic);
    }

    fn perturb_momentum(&mut self, kept: f64, noise: f64) {
        for p in &mut self.state.phase.momentum {
            // A momentum that has overflowed must not survive a full refresh as NaN.
            let old = if kept == 0.0 { 0.0 } else { kept * *p };
            *p = old + noise * self.state.rng.sample::<f64, _>(StandardNormal);
        }
    }

    fn set_kinetic_energy(&mut self, kinetic: f64) {
        let current = self.state.phase.kinetic_energy();
        if current > 0.0 {
            self.state.phase.scale_momentum((kinetic / current).sqrt());
        }
    }
}
