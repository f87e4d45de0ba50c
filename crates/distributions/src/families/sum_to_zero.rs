//! Independent normals, given that they sum to zero.

use std::rc::Rc;

use mixwell_graph::Expr;
use mixwell_numerics::special::LN_SQRT_TAU;

use crate::density::JointDensity;
use crate::family::{Recipe, scalar};
use crate::sampler::standard_normal;
use crate::vectors::{element, positions, running_sums, sum_each, tabulate};
use crate::{Domain, Family, Outcome, Parameter};

pub static SUM_TO_ZERO_NORMAL: Family = Family {
    name: "sum_to_zero_normal",
    arguments: &[scalar("sigma", Domain::Positive)],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint { density: |a, size| Rc::new(SumToZero { sigma: a[0], size }), draw },
};

fn draw(arguments: &[&[f64]], size: usize, rng: &mut dyn rand::Rng, out: &mut [f64]) {
    for (outcome, vector) in out.chunks_mut(size).enumerate() {
        vector.fill_with(|| element(arguments[0], outcome) * standard_normal(rng));
        let mean = vector.iter().sum::<f64>() / size as f64;
        vector.iter_mut().for_each(|x| *x -= mean);
    }
}

/// The coordinates are orthonormal Helmert contrasts: each element against those after it.
struct SumToZero<'g> {
    sigma: Expr<'g>,
    size: usize,
}

impl<'g> SumToZero<'g> {
    /// For each of `len` coordinates: its element, the number after that, and its contrast's length.
    fn contrasts(&self, len: usize) -> (Vec<u32>, Expr<'g>, Expr<'g>) {
        let later =
            tabulate(self.sigma.graph(), len, |i| (self.free_len() - i % self.free_len()) as f64);
        (positions(len, |i| i + i / self.free_len()), later, (later * (later + 1.0)).sqrt())
    }

    fn log_density_of(&self, squares: Expr<'g>) -> Expr<'g> {
        -0.5 * squares / self.sigma.square()
            - self.free_len() as f64 * (self.sigma.ln() + LN_SQRT_TAU)
    }
}

impl<'g> JointDensity<'g> for SumToZero<'g> {
    fn free_len(&self) -> usize {
        self.size - 1
    }

    fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        let zero = free.graph().scalar(0.0);
        let Some(count) = free.len().checked_div(self.free_len()) else {
            return Parameter { value: zero, log_prior: zero };
        };
        let ((places, later, lengths), len) = (self.contrasts(free.len()), count * self.size);
        let steps = free / lengths;
        let value = (steps * (later + 1.0)).scatter(&places, len)
            - running_sums(steps.scatter(&places, len), self.size);
        Parameter {
            value,
            log_prior: self.log_density_of(sum_each(free.square(), self.free_len())).sum(),
        }
    }

    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        let (places, later, lengths) = self.contrasts(value.len() / self.size * self.free_len());
        let free = (later * value.gather(&places) + running_sums(value, self.size).gather(&places))
            / lengths;
        let is_possible =
            self.allows(value).gather(&positions(free.len(), |i| i / self.free_len()));
        is_possible.select(free, f64::NAN)
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        sum_each(y, self.size).abs().le(1e-8 * sum_each(y.abs(), self.size))
    }

    fn describe_support(&self) -> String {
        "numbers that sum to 0".to_string()
    }

    /// It is a density on the plane of such vectors.
    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_density_of(sum_each(y.square(), self.size))
    }

    fn mean(&self) -> Option<Expr<'g>> {
        Some(self.sigma.graph().scalar(0.0))
    }

    fn radius(&self) -> Option<Expr<'g>> {
        Some(self.sigma)
    }
}
