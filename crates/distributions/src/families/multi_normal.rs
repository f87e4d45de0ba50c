//! The multivariate normal and Student distributions, by a location and a covariance or scale matrix.

use std::rc::Rc;

use mixwell_graph::{Expr, Graph};
use mixwell_numerics::special::LN_SQRT_TAU;

use super::normal::NORMAL;
use super::student_t::STUDENT_T;
use crate::density::JointDensity;
use crate::family::{Recipe, matrix, scalar, vector};
use crate::logs::log_rising_excess;
use crate::vectors::{are_many, components, element, positions, tile, total};
use crate::{Argument, Distribution, Domain, Family, Outcome, sampler as random};

pub(super) const MEAN: Argument = vector("mu", Domain::Real);
const COVARIANCE: Argument = matrix("Sigma", Domain::Covariance);

pub static MULTI_NORMAL: Family = Family {
    name: "multi_normal",
    arguments: &[MEAN, COVARIANCE],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| Rc::new(Elliptical { nu: None, mean: a[0], covariance: a[1], size }),
        draw: |a, size, rng, out| draw(None, a, size, rng, out),
    },
};

pub static MULTI_STUDENT_T: Family = Family {
    name: "multi_student_t",
    arguments: &[scalar("nu", Domain::Positive), MEAN, COVARIANCE],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| {
            Rc::new(Elliptical { nu: Some(a[0]), mean: a[1], covariance: a[2], size })
        },
        draw: |a, size, rng, out| draw(Some(a[0]), &a[1..], size, rng, out),
    },
};

pub(super) fn draw(
    nu: Option<&[f64]>,
    arguments: &[&[f64]],
    size: usize,
    rng: &mut dyn rand::Rng,
    out: &mut [f64],
) {
    let factor = Graph::new().data(arguments[1]).cholesky(size).constant().unwrap_or_default();
    let (mut noise, mut stretch) = (vec![0.0; size], 1.0);
    for (i, x) in out.iter_mut().enumerate() {
        let row = i % size;
        if let Some(nu) = nu.filter(|_| row == 0) {
            let half = 0.5 * element(nu, i / size);
            stretch = (0.5 * (half.ln() - random::log_gamma(half, rng))).exp();
        }
        noise[row] = random::standard_normal(rng);
        let shift: f64 = factor[row * size..][..=row].iter().zip(&noise).map(|(l, z)| l * z).sum();
        *x = element(arguments[0], i) + stretch * shift;
    }
}

pub(super) struct Elliptical<'g> {
    /// The degrees of freedom, unless it is normal.
    pub nu: Option<Expr<'g>>,
    pub mean: Expr<'g>,
    pub covariance: Expr<'g>,
    pub size: usize,
}

impl<'g> Elliptical<'g> {
    /// The law of each of `len` elements, once `moved` has changed its location and its scale.
    pub fn each(
        &self,
        len: usize,
        moved: impl Fn(Expr<'g>, Expr<'g>) -> [Expr<'g>; 2],
    ) -> Distribution<'g> {
        let variances =
            self.covariance.gather(&positions(len, |i| i % self.size * (self.size + 1)));
        let nu = self.nu.map(|nu| nu.gather(&positions(len, |i| i / self.size % nu.len())));
        let arguments =
            nu.into_iter().chain(moved(tile(self.mean, len), variances.sqrt())).collect();
        let family = if nu.is_some() { &STUDENT_T } else { &NORMAL };
        Distribution::new(variances.graph(), family, arguments)
    }

    /// Each outcome's squared Mahalanobis distance from the mean.
    fn distances(&self, y: Expr<'g>, factor: Expr<'g>) -> Expr<'g> {
        let (size, count) = (self.size, y.len() / self.size);
        if !are_many(y, size) {
            let excess = (y - tile(self.mean, y.len())).transpose(count, size);
            let owners = positions(y.len(), |i| i % count);
            return factor.solve_lower(excess, size).square().scatter(&owners, count);
        }
        let mut scores: Vec<Expr> = Vec::new();
        for (k, (y, mean)) in
            components(y, size).into_iter().zip(components(self.mean, size)).enumerate()
        {
            let rest = (0..k).fold(y - mean, |rest, j| rest - factor.at(k * size + j) * scores[j]);
            scores.push(rest / factor.at(k * size + k));
        }
        total(scores.into_iter().map(Expr::square))
    }
}

impl<'g> JointDensity<'g> for Elliptical<'g> {
    fn free_len(&self) -> usize {
        self.size
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let (size, half) = (self.size, 0.5 * self.size as f64);
        if self.nu.is_none() && y.len() == size && self.covariance.constant().is_none() {
            return (y - self.mean).gaussian_log_density(self.covariance, size);
        }
        let factor = self.covariance.cholesky(size);
        let log_volume = factor.gather(&positions(size, |k| k * (size + 1))).ln().sum();
        let distances = self.distances(y, factor);
        let kernel = self.nu.map_or(-0.5 * distances, |nu| {
            log_rising_excess(0.5 * nu, y.graph().scalar(half))
                - (0.5 * nu + half) * (distances / nu).ln_1p()
        });
        kernel - (log_volume + size as f64 * LN_SQRT_TAU)
    }

    fn mean(&self) -> Option<Expr<'g>> {
        Some(self.mean)
    }

    fn marginal(&self, len: usize) -> Option<Distribution<'g>> {
        Some(self.each(len, |mean, scale| [mean, scale]))
    }

    fn gaussian(&self) -> Option<(Expr<'g>, Expr<'g>)> {
        self.nu.is_none().then_some((self.mean, self.covariance))
    }
}
