//! The metric, as an affine change of coordinates that makes the target look like a standard normal.
//!
//! It starts diagonal. Each direction that warm-up stretches adds one to its rank, and it becomes
//! dense when that is the cheaper form, so the target decides which of the three it is.

use mixwell_numerics::{Dense, Isa, Padded};
use serde::{Deserialize, Serialize};

use super::warp::Warp;

/// Up to this dimension a dense matrix costs no more than any correction.
const ALWAYS_DENSE: usize = 24;

/// A square matrix `diag(scale) · M`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Map {
    scale: Padded,
    mixing: Mixing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Mixing {
    /// `M = I + Σ left[k] right[k]ᵀ`.
    LowRank { left: Dense, right: Dense },
    /// The columns of `M`.
    Dense(Dense),
}

/// Room for one product.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    vector: Padded,
    weights: Vec<f64>,
}

impl Scratch {
    pub fn new(dim: usize) -> Self {
        Self { vector: Padded::zeros(dim), weights: vec![0.0; dim] }
    }
}

impl Map {
    fn diagonal(scale: Padded) -> Self {
        let none = Dense::zeros(0, scale.len());
        Self { scale, mixing: Mixing::LowRank { left: none.clone(), right: none } }
    }

    /// `M v`, or its transpose's product; `v` itself if `M` is the identity.
    #[inline(always)]
    fn mix<'a>(
        &self,
        v: &'a Padded,
        transposed: bool,
        out: &'a mut Padded,
        weights: &mut [f64],
    ) -> &'a Padded {
        let isa = Isa::chosen();
        match &self.mixing {
            Mixing::LowRank { left, .. } if left.height() == 0 => return v,
            Mixing::LowRank { left, right } => {
                let (first, second) = if transposed { (left, right) } else { (right, left) };
                let weights = &mut weights[..left.height()];
                first.dots(isa, v.packs(), weights);
                second.combine(isa, weights, out.packs_mut());
                out.add_scaled(1.0, v);
            }
            Mixing::Dense(columns) if transposed => columns.dots(isa, v.packs(), out),
            Mixing::Dense(columns) => columns.combine(isa, v, out.packs_mut()),
        }
        out
    }

    /// `out = offset + self · v`.
    #[inline(always)]
    fn apply(&self, offset: &Padded, v: &Padded, out: &mut Padded, scratch: &mut Scratch) {
        let mixed = self.mix(v, false, &mut scratch.vector, &mut scratch.weights);
        let terms = offset.packs().iter().zip(self.scale.packs().iter().zip(mixed.packs()));
        for (out, (offset, (scale, mixed))) in out.packs_mut().iter_mut().zip(terms) {
            out.0 = std::array::from_fn(|k| offset.0[k] + scale.0[k] * mixed.0[k]);
        }
    }

    /// `out = selfᵀ · v`.
    #[inline(always)]
    fn apply_transposed(&self, v: &Padded, out: &mut Padded, scratch: &mut Scratch) {
        let is_diagonal =
            matches!(&self.mixing, Mixing::LowRank { left, .. } if left.height() == 0);
        let scaled = if is_diagonal { &mut *out } else { &mut scratch.vector };
        for (out, (scale, v)) in
            scaled.packs_mut().iter_mut().zip(self.scale.packs().iter().zip(v.packs()))
        {
            out.0 = std::array::from_fn(|k| scale.0[k] * v.0[k]);
        }
        if !is_diagonal {
            self.mix(&scratch.vector, true, out, &mut scratch.weights);
        }
    }

    /// The columns of `M`, a row each.
    fn columns(&self) -> Dense {
        let dim = self.scale.len();
        let mut columns = match &self.mixing {
            Mixing::Dense(columns) => return columns.clone(),
            Mixing::LowRank { left, .. } if left.height() == 0 => Dense::zeros(dim, dim),
            Mixing::LowRank { left, right } => right.transposed().times(left),
        };
        (0..dim).for_each(|j| columns.row_mut(j)[j] += 1.0);
        columns
    }

    /// Multiplies on the right by `diag(factors)`.
    fn rescale(&mut self, factors: &[f64]) {
        let times = |row: &mut [f64]| row.iter_mut().zip(factors).for_each(|(x, f)| *x *= f);
        match &mut self.mixing {
            Mixing::LowRank { left, right } => {
                times(&mut self.scale);
                for k in 0..left.height() {
                    left.row_mut(k).iter_mut().zip(factors).for_each(|(x, f)| *x /= f);
                    times(right.row_mut(k));
                }
            }
            Mixing::Dense(columns) => {
                factors
                    .iter()
                    .enumerate()
                    .for_each(|(j, f)| columns.row_mut(j).iter_mut().for_each(|x| *x *= f));
            }
        }
    }

    /// Multiplies on the right by `I + (factor - 1) u uᵀ`.
    fn stretch(&mut self, u: &Padded, factor: f64) {
        let dim = u.len();
        let mut scratch = Scratch::new(dim);
        let mixed = self.mix(u, false, &mut scratch.vector, &mut scratch.weights);
        let change: Vec<f64> = mixed.iter().map(|x| (factor - 1.0) * x).collect();
        match &mut self.mixing {
            Mixing::LowRank { left, right } => {
                left.push_row(&change);
                right.push_row(u);
                if dim <= ALWAYS_DENSE || 2 * left.height() >= dim {
                    self.mixing = Mixing::Dense(self.columns());
                }
            }
            Mixing::Dense(columns) => {
                for (j, weight) in u.iter().enumerate() {
                    columns.row_mut(j).iter_mut().zip(&change).for_each(|(x, c)| *x += weight * c);
                }
            }
        }
    }
}

/// The map `x = centre + A v` from whitened coordinates to the target's own. Without a warp, `v` is
/// the `y` in which chains move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metric {
    pub centre: Padded,
    pub warp: Option<Warp>,
    /// 1 for each coordinate that even a leapfrog step rotates, and 0 for the rest.
    pub rotated: Option<Padded>,
    forward: Map,
    /// The transpose of the inverse of `A`, which has the same form and takes the same updates.
    dual: Map,
    log_det: f64,
}

impl Metric {
    pub fn diagonal(centre: &[f64], scale: &[f64]) -> Self {
        let dual = Map::diagonal(scale.iter().map(|s| s.recip()).collect());
        let (forward, log_det) = (Map::diagonal(scale.into()), log_product(scale));
        Self { centre: centre.into(), warp: None, rotated: None, forward, dual, log_det }
    }

    /// The logarithm of the determinant of `A`.
    pub fn log_det(&self) -> f64 {
        self.log_det
    }

    pub fn dim(&self) -> usize {
        self.centre.len()
    }

    /// How many multiplications one product takes, beyond the diagonal's.
    pub fn cost(&self) -> usize {
        self.dim()
            * match &self.forward.mixing {
                Mixing::LowRank { left, .. } => 2 * left.height(),
                Mixing::Dense(_) => self.dim(),
            }
    }

    /// The diagonal part of a metric of low rank.
    pub fn without_directions(&self) -> Option<Self> {
        let Mixing::LowRank { left, .. } = &self.forward.mixing else { return None };
        (left.height() > 0).then(|| Self::diagonal(&self.centre, &self.forward.scale))
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.forward.mixing, Mixing::Dense(_))
    }

    /// `x = centre + A v`.
    #[inline(always)]
    pub fn position(&self, v: &Padded, x: &mut Padded, scratch: &mut Scratch) {
        self.forward.apply(&self.centre, v, x, scratch);
    }

    /// The gradient with respect to `v`, from the one with respect to `x`.
    #[inline(always)]
    pub fn whiten_gradient(&self, gradient: &Padded, out: &mut Padded, scratch: &mut Scratch) {
        self.forward.apply_transposed(gradient, out, scratch);
    }

    /// The `v` of a point.
    pub fn whiten(&self, x: &[f64], scratch: &mut Scratch) -> Padded {
        let mut y = Padded::zeros(x.len());
        self.whiten_into(&mut x.into(), &mut y, scratch);
        y
    }

    /// The same without allocating. It spoils `x`.
    pub fn whiten_into(&self, x: &mut Padded, out: &mut Padded, scratch: &mut Scratch) {
        x.add_scaled(-1.0, &self.centre);
        self.dual.apply_transposed(x, out, scratch);
    }

    /// Widens each whitened coordinate by its factor.
    pub fn rescale(&mut self, factors: &[f64]) {
        self.log_det += log_product(factors);
        self.forward.rescale(factors);
        self.dual.rescale(&factors.iter().map(|f| f.recip()).collect::<Vec<_>>());
    }

    /// Takes in the curvature in whitened coordinates, unless that is not positive definite.
    pub fn divide_by(&mut self, mut curvature: Dense) {
        let (isa, dim) = (Isa::chosen(), self.dim());
        let (mut lower, mut scratch) = (vec![0.0; dim * dim], Padded::zeros(dim));
        curvature.cholesky(isa, &mut lower, &mut scratch);
        let log_det: f64 = lower.iter().step_by(dim + 1).map(|it| it.ln()).sum();
        if log_det.is_finite() {
            let mut forward = self.forward.columns();
            forward.solve(isa, &lower, false, &mut scratch);
            let dual =
                Dense::from_fn(dim, dim, |i, j| lower[j * dim + i]).times(&self.dual.columns());
            (self.forward.mixing, self.dual.mixing) = (Mixing::Dense(forward), Mixing::Dense(dual));
            (self.log_det, self.rotated) = (self.log_det - log_det, Some(vec![1.0; dim].into()));
        }
    }

    /// Widens the whitened unit vector `direction` by `factor`.
    pub fn stretch(&mut self, direction: &Padded, factor: f64) {
        self.log_det += factor.ln();
        self.forward.stretch(direction, factor);
        self.dual.stretch(direction, factor.recip());
    }
}

fn log_product(factors: &[f64]) -> f64 {
    factors.iter().map(|factor| factor.ln()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_products_stay_consistent_from_diagonal_to_dense() {
        let dim = 30;
        let wave = |k: usize| {
            (0..dim).map(|i| ((i * i + 3 * k) as f64 * (k + 1) as f64).sin()).collect::<Padded>()
        };
        let positive = |k| wave(k).iter().map(|x| x.exp()).collect::<Vec<_>>();
        let (mut metric, mut scratch) =
            (Metric::diagonal(&wave(0), &positive(1)), Scratch::new(dim));
        for k in 2..22 {
            let (y, gradient, mut x, mut whitened) = (wave(k), wave(k + 50), wave(0), wave(0));
            metric.position(&y, &mut x, &mut scratch);
            assert!(
                metric
                    .whiten(&x, &mut scratch)
                    .iter()
                    .zip(y.iter())
                    .all(|(a, b)| (a - b).abs() < 1e-7)
            );
            metric.whiten_gradient(&gradient, &mut whitened, &mut scratch);
            x.add_scaled(-1.0, &metric.centre);
            assert!((whitened.dot(&y) / gradient.dot(&x) - 1.0).abs() < 1e-10);

            metric.stretch(&y.iter().map(|x| x / y.dot(&y).sqrt()).collect(), 2.5);
            metric.rescale(&positive(k + 99));
            if k == 20 {
                let before = metric.log_det();
                metric.divide_by(Dense::from_fn(dim, dim, |i, j| 0.1 + f64::from(i == j)));
                assert!((before - metric.log_det() - 2f64.ln()).abs() < 1e-12);
            }
        }
        assert!(metric.is_dense());
    }
}
