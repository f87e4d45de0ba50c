//! Gibbs updates of one coordinate, whose conditional distribution is taken on trust to be of a
//! given form and is read off the energy at two or three points.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::Fault;
use super::mover::{Mover, Outcome};

impl Mover<'_> {
    pub(super) fn binary_gibbs(&mut self, k: usize) -> Result<Outcome, Fault> {
        let point = &mut self.state.phase.point;
        let energies = [0.0, 1.0].map(|value| point.energy_with(&mut self.landscape, k, value));
        let odds_against = ((energies[1] - energies[0]) / self.temperature).exp();
        let one = self.state.rng.random::<f64>() * (1.0 + odds_against) < 1.0;
        point.move_to(k, f64::from(one), energies[usize::from(one)]);
        Ok(Outcome::of(true))
    }

    pub(super) fn gaussian_gibbs(&mut self, k: usize) -> Result<Outcome, Fault> {
        let point = &mut self.state.phase.point;
        let [below, at_zero, above] =
            [-1.0, 0.0, 1.0].map(|value| point.energy_with(&mut self.landscape, k, value));
        let precision = below - 2.0 * at_zero + above;
        if !(precision > 0.0 && precision.is_finite()) {
            return Err(Fault(format!(
                "`gaussian-gibbs` cannot update coordinate {k}: its conditional distribution is \
                 not Gaussian, since its energies at -1, 0 and 1 are {below}, {at_zero} and {above}"
            )));
        }
        let noise: f64 = self.state.rng.sample(StandardNormal);
        let mean = (below - above) / (2.0 * precision);
        point.position_mut()[k] = mean + noise * (self.temperature / precision).sqrt();
        Ok(Outcome::of(true))
    }
}
