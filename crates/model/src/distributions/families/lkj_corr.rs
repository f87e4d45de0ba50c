//! The distribution of correlation matrices of Lewandowski, Kurowicka and Joe (2009).
//!
//! A matrix is built from its partial correlations, one for each element below the diagonal. Those
//! of column `j` are independent, and beta on (-1, 1) with both shapes `eta + (size - 2 - j) / 2`.

use std::f64::consts::{LN_2, PI};
use std::ops::{Add, Mul};
use std::rc::Rc;

use mixwell_graph::Expr;

use crate::distributions::density::JointDensity;
use crate::distributions::domain::{is_covariance, sums_to_one};
use crate::distributions::family::{Recipe, scalar};
use crate::distributions::logs::log_rising;
use crate::distributions::vectors::{all_each, element, positions, tabulate};
use crate::distributions::{Domain, Family, Outcome, Parameter, sampler as random};

pub static LKJ_CORR: Family = Family {
    name: "lkj_corr",
    arguments: &[scalar("eta", Domain::Positive)],
    outcome: Outcome::Matrix,
    recipe: Recipe::Joint { density: |a, size| Rc::new(Lkj { eta: a[0], size }), draw },
};

/// The row and column of each element below the diagonal.
fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|row| (0..row).map(move |column| (row, column)))
}

/// What the shape of a column's partial correlations adds to `eta`.
fn extra_shape(size: usize, column: usize) -> f64 {
    (size - 2 - column) as f64 / 2.0
}

/// The elements of a matrix, from each partial correlation `r` with its `sqrt(1 - r²)`. It is
/// exactly symmetric, with exact ones on its diagonal.
fn correlations<T>(size: usize, partials: &[(T, T)], one: T) -> Vec<T>
where
    T: Copy + Add<Output = T> + Mul<Output = T>,
{
    let mut matrix = vec![one; size * size];
    let mut factor: Vec<Vec<T>> = Vec::new();
    for row in 0..size {
        let (mut own, mut rest) = (Vec::new(), one);
        for (column, &(r, complement)) in
            partials[(row * row - row) / 2..][..row].iter().enumerate()
        {
            own.push(r * rest);
            rest = rest * complement;
            let products = own.iter().zip(&factor[column]).map(|(&a, &b)| a * b);
            let correlation = products.reduce(T::add).unwrap_or(one);
            matrix[row * size + column] = correlation;
            matrix[column * size + row] = correlation;
        }
        own.push(rest);
        factor.push(own);
    }
    matrix
}

fn draw(arguments: &[&[f64]], size: usize, rng: &mut dyn rand::Rng, out: &mut [f64]) {
    for (i, matrix) in out.chunks_mut(size * size).enumerate() {
        let partial = |(_, column)| {
            let shape = element(arguments[0], i) + extra_shape(size, column);
            let half = 0.5 * (random::log_gamma(shape, rng) - random::log_gamma(shape, rng));
            (half.tanh(), half.cosh().recip())
        };
        matrix.copy_from_slice(&correlations(
            size,
            &pairs(size).map(partial).collect::<Vec<_>>(),
            1.0,
        ));
    }
}

struct Lkj<'g> {
    eta: Expr<'g>,
    size: usize,
}

impl<'g> Lkj<'g> {
    /// The logarithm of the integral of `det^(eta - 1)`: each partial correlation gives `B(shape, ½)`.
    fn log_volume(&self) -> Expr<'g> {
        let graph = self.eta.graph();
        (0..self.size - 1).fold(graph.scalar(0.0), |sum, column| {
            let shape = self.eta + extra_shape(self.size, column);
            let log_beta = 0.5 * PI.ln() - log_rising(shape, graph.scalar(0.5));
            sum + log_beta * (self.size - 1 - column) as f64
        })
    }

    /// `function` of each matrix in `y`, end to end.
    fn map(&self, y: Expr<'g>, function: impl Fn(Expr<'g>) -> Expr<'g>) -> Expr<'g> {
        let len = self.size * self.size;
        let results = (0..y.len()).step_by(len).map(|start| function(y.slice(start, len)));
        y.graph().concat(&results.collect::<Vec<_>>())
    }

    fn diagonal(&self, matrix: Expr<'g>) -> Expr<'g> {
        matrix.gather(&positions(self.size, |i| i * (self.size + 1)))
    }
}

impl<'g> JointDensity<'g> for Lkj<'g> {
    fn free_len(&self) -> usize {
        self.size * (self.size - 1) / 2
    }

    /// Each coordinate is the inverse hyperbolic tangent of a partial correlation.
    fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        let (graph, size) = (free.graph(), self.size);
        let count = free.len().checked_div(self.free_len()).unwrap_or(1);
        let mut log_prior = -self.log_volume();
        let mut partials = Vec::new();
        for (i, (_, column)) in pairs(size).enumerate() {
            let odds = 2.0 * free.gather(&positions(count, |matrix| matrix * self.free_len() + i));
            // ln(1 - r²), which is also the logarithm of the slope of tanh.
            let log_rest = odds - 2.0 * odds.softplus() + 2.0 * LN_2;
            log_prior = log_prior + (self.eta + extra_shape(size, column)) * log_rest;
            partials.push((2.0 * odds.inv_logit() - 1.0, (0.5 * log_rest).exp()));
        }
        let elements = correlations(size, &partials, graph.scalar(1.0));
        let elements: Vec<_> = elements.iter().map(|element| element.broadcast(count)).collect();
        let value = graph.concat(&elements).transpose(size * size, count);
        Parameter { value, log_prior: log_prior.broadcast(count).sum() }
    }

    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        let size = self.size;
        self.map(value, |matrix| {
            let factor = matrix.cholesky(size);
            let coordinates = pairs(size).map(|(row, column)| {
                let remaining = factor.slice(row * size + column, row - column + 1);
                let r = remaining.at(0) / remaining.square().sum().sqrt();
                0.5 * (r.ln_1p() - (-r).ln_1p())
            });
            let free = matrix.graph().concat(&coordinates.collect::<Vec<_>>());
            self.allows(matrix).select(free, f64::NAN)
        })
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        self.map(y, |matrix| {
            all_each(is_covariance(matrix), matrix.len())
                * all_each(sums_to_one(self.diagonal(matrix)), self.size)
        })
    }

    fn describe_support(&self) -> String {
        "a correlation matrix: symmetric and positive definite, with ones on its diagonal"
            .to_string()
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let log_det =
            self.map(y, |matrix| 2.0 * self.diagonal(matrix.cholesky(self.size)).ln().sum());
        (self.eta - 1.0) * log_det - self.log_volume()
    }

    fn mean(&self) -> Option<Expr<'g>> {
        let size = self.size;
        Some(tabulate(self.eta.graph(), size * size, |i| f64::from(i / size == i % size)))
    }
}
