//! The priors of effects, each given by a lower Cholesky factor among the [spreads](super::Scales).

use std::ops::Range;

use mixwell_numerics::Dense;
use rand::RngExt;
use rand_distr::Gamma;

use crate::ChainRng;

/// A scale that underflows is taken to be this, whose square still has a reciprocal.
const LEAST_SCALE: f64 = 1e-140;

/// The prior of some neighbouring shared effects. One that has none has a flat prior.
#[derive(Clone, Debug)]
pub struct SharedPrior {
    /// Their places among the shared effects.
    pub effects: Range<usize>,
    /// Where its factor is among the spreads.
    pub factor: Range<usize>,
    /// The degrees of freedom of a single effect with a Student prior. That is a normal one whose
    /// precision is multiplied by a gamma variable, its *stiffness*.
    pub freedom: Option<f64>,
}

impl SharedPrior {
    /// Adds its precision to `matrix`, and gives the logarithm of its factor's determinant.
    pub(super) fn add_precision(&self, spreads: &[f64], stiffness: f64, matrix: &mut Dense) -> f64 {
        let (factor, first) = (&spreads[self.factor.clone()], self.effects.start);
        if let [scale] = factor {
            let scale = scale.max(LEAST_SCALE);
            matrix.row_mut(first)[first] += stiffness / (scale * scale);
            return scale.ln();
        }
        let size = self.effects.len();
        let (precision, log_determinant) = precision(factor, size);
        for (i, row) in precision.chunks(size).enumerate() {
            matrix.row_mut(first + i)[first..]
                .iter_mut()
                .zip(row)
                .for_each(|(x, p)| *x += stiffness * p);
        }
        log_determinant
    }

    pub(super) fn log_density(&self, spreads: &[f64], stiffness: f64, shared: &[f64]) -> f64 {
        let own = &shared[self.effects.clone()];
        let products = own.iter().flat_map(|a| own.iter().map(move |b| stiffness * a * b));
        log_density(&spreads[self.factor.clone()], 1.0, &products.collect::<Vec<_>>())
    }

    /// A draw of the stiffness, given the effects.
    pub(super) fn stiffness(&self, spreads: &[f64], shared: &[f64], rng: &mut ChainRng) -> f64 {
        let Some(freedom) = self.freedom else { return 1.0 };
        let score = shared[self.effects.start] / spreads[self.factor.start].max(LEAST_SCALE);
        let gamma =
            Gamma::new(0.5 * (freedom + 1.0), 2.0).expect("degrees of freedom are positive");
        rng.sample(gamma) / (freedom + score * score)
    }
}

/// The log density, but for a constant, of `count` vectors with these sums of products.
pub(super) fn log_density(factor: &[f64], count: f64, products: &[f64]) -> f64 {
    let (precision, log_determinant) = precision(factor, factor.len().isqrt());
    let squares: f64 = precision.iter().zip(products).map(|(p, product)| p * product).sum();
    -count * log_determinant - 0.5 * squares
}

/// The inverse of `factor factor'`, and the logarithm of the factor's determinant.
pub(super) fn precision(factor: &[f64], n: usize) -> (Vec<f64>, f64) {
    let diagonal = |i: usize| factor[i * (n + 1)].max(LEAST_SCALE);
    let mut inverse = vec![0.0; n * n];
    for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let known: f64 = (j..i).map(|k| factor[i * n + k] * inverse[k * n + j]).sum();
        inverse[i * n + j] = (f64::from(i == j) - known) / diagonal(i);
    }
    let entry = |at: usize| inverse.chunks(n).map(|row| row[at / n] * row[at % n]).sum();
    ((0..n * n).map(entry).collect(), (0..n).map(|i| diagonal(i).ln()).sum())
}
