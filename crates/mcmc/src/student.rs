//! The standard multivariate Student distribution, as a proposal with heavier tails than a normal's.

use std::f64::consts::PI;

use mixwell_numerics::special::ln_gamma;
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};

use crate::ChainRng;

/// A Student distribution about zero whose scale matrix is the identity.
#[derive(Clone, Copy, Debug)]
pub struct Student {
    power: f64,
    freedom: f64,
    log_constant: f64,
}

impl Student {
    /// One in `dim` dimensions, whose degrees of `freedom` must be positive.
    pub fn new(dim: usize, freedom: f64) -> Self {
        let power = freedom + dim as f64;
        let gammas = ln_gamma(power / 2.0) - ln_gamma(freedom / 2.0);
        Self { power, freedom, log_constant: gammas - dim as f64 / 2.0 * (freedom * PI).ln() }
    }

    /// One whose degrees of freedom grow with the dimension, so that the spread of the distance from
    /// its centre stays close to a normal's.
    pub fn near_normal(dim: usize) -> Self {
        Self::new(dim, dim as f64 + 5.0)
    }

    /// The log density at a point whose coordinates' squares have this sum.
    pub fn log_density(&self, squares: f64) -> f64 {
        self.log_constant - self.power / 2.0 * (squares / self.freedom).ln_1p()
    }

    /// The multiple of such a point that is the gradient of the log density.
    pub fn slope(&self, squares: f64) -> f64 {
        -self.power / (self.freedom + squares)
    }

    /// Overwrites `z` with a draw.
    pub fn draw(&self, z: &mut [f64], rng: &mut ChainRng) {
        let squares = ChiSquared::new(self.freedom).expect("the degrees of freedom are positive");
        let scale = (self.freedom / rng.sample(squares)).sqrt();
        z.fill_with(|| scale * rng.sample::<f64, _>(StandardNormal));
    }
}
