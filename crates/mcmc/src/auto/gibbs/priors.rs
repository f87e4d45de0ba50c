//! The priors of effects, each given by a lower Cholesky factor among the [spreads](super::Scales).

use std::borrow::Cow;
use std::ops::Range;

use mixwell_numerics::{Dense, Isa, Padded};
use rand::RngExt;
use rand_distr::Gamma;

use super::grouping::Levels;
use crate::ChainRng;

/// A scale that underflows is taken to be this, whose square still has a reciprocal.
const LEAST_SCALE: f64 = 1e-140;

/// The prior of some neighbouring shared effects. One that has none has a flat prior.
#[derive(Clone, Debug)]
pub struct SharedPrior {
    pub(super) effects: Range<usize>,
    pub(super) factor: Range<usize>,
    pub(super) freedom: Option<f64>,
    /// A factor that it is likely to keep, and its [`precision`] there.
    usual: (Vec<f64>, (Vec<f64>, f64)),
}

impl SharedPrior {
    /// From their places among the shared effects, and that of its factor among the spreads. A single
    /// effect may have a Student prior with so many degrees of `freedom`. That is a normal one whose
    /// precision is multiplied by a gamma variable, its *stiffness*.
    pub fn new(effects: Range<usize>, factor: Range<usize>, freedom: Option<f64>) -> Self {
        Self { effects, factor, freedom, usual: Default::default() }
    }

    /// Spares it the inversion of its factor wherever that is as in these spreads.
    pub(super) fn expect(&mut self, spreads: &[f64]) {
        let factor = &spreads[self.factor.clone()];
        self.usual = (factor.to_vec(), precision(factor, self.effects.len()));
    }

    fn precision(&self, spreads: &[f64]) -> Cow<'_, (Vec<f64>, f64)> {
        match &spreads[self.factor.clone()] {
            factor if factor == self.usual.0 => Cow::Borrowed(&self.usual.1),
            factor => Cow::Owned(precision(factor, self.effects.len())),
        }
    }

    /// Adds its precision to `matrix`, and gives the logarithm of its factor's determinant.
    pub(super) fn add_precision(&self, spreads: &[f64], stiffness: f64, matrix: &mut Dense) -> f64 {
        let first = self.effects.start;
        if let [scale] = spreads[self.factor.clone()] {
            let scale = scale.max(LEAST_SCALE);
            matrix.row_mut(first)[first] += stiffness / (scale * scale);
            return scale.ln();
        }
        let (precision, log_determinant) = &*self.precision(spreads);
        for (i, row) in precision.chunks(self.effects.len()).enumerate() {
            matrix.row_mut(first + i)[first..]
                .iter_mut()
                .zip(row)
                .for_each(|(x, p)| *x += stiffness * p);
        }
        *log_determinant
    }

    pub(super) fn log_density(&self, spreads: &[f64], stiffness: f64, shared: &[f64]) -> f64 {
        let (mut scores, mut total) = (shared[self.effects.clone()].to_vec(), 0.0);
        for (i, row) in spreads[self.factor.clone()].chunks(scores.len()).enumerate() {
            let (known, scale) = (row.iter().zip(&scores[..i]), row[i].max(LEAST_SCALE));
            scores[i] =
                (scores[i] - known.map(|(entry, score)| entry * score).sum::<f64>()) / scale;
            total -= scale.ln() + 0.5 * stiffness * scores[i] * scores[i];
        }
        total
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

/// `v' precision v`.
pub(super) fn squares(precision: &[f64], v: &[f64]) -> f64 {
    let rows = precision.chunks(v.len()).zip(v);
    rows.map(|(row, x)| x * row.iter().zip(v).map(|(p, y)| p * y).sum::<f64>()).sum()
}

/// The inverse of `factor factor'`, and the logarithm of the factor's determinant.
pub(super) fn precision(factor: &[f64], n: usize) -> (Vec<f64>, f64) {
    let diagonal = |i: usize| factor[i * (n + 1)].max(LEAST_SCALE);
    let log_determinant = (0..n).map(|i| diagonal(i).ln()).sum();
    if n > Levels::MOST_EFFECTS {
        let (mut inverse, mut whole) = (Dense::zeros(n, n), vec![0.0; n * n]);
        (0..n).for_each(|i| inverse.row_mut(i)[i] = 1.0);
        inverse.solve(Isa::chosen(), factor, false, &mut Padded::zeros(n));
        inverse.transposed().times(&inverse).write(&mut whole);
        return (whole, log_determinant);
    }
    let mut inverse = vec![0.0; n * n];
    for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let known: f64 = (j..i).map(|k| factor[i * n + k] * inverse[k * n + j]).sum();
        inverse[i * n + j] = (f64::from(i == j) - known) / diagonal(i);
    }
    let entry = |at: usize| inverse.chunks(n).map(|row| row[at / n] * row[at % n]).sum();
    ((0..n * n).map(entry).collect(), log_determinant)
}
