//! The distribution of correlation matrices of Lewandowski, Kurowicka and Joe (2009).
//!
//! A matrix is built from its partial correlations, one for each element below the diagonal. Those
//! of column `j` are independent, and beta on (-1, 1) with both shapes `eta + (size - 2 - j) / 2`.

use std::f64::consts::{LN_2, PI};
use std::ops::{Add, Mul};
use std::rc::Rc;

use mixwell_graph::Expr;

use crate::density::JointDensity;
use crate::domain::{is_covariance, sums_to_one};
use crate::family::{Recipe, scalar};
use crate::logs::log_rising;
use crate::vectors::{all_each, element, positions, sum_each, tabulate};
use crate::{Domain, Family, Outcome, Parameter, sampler as random};

pub static LKJ_CORR: Family = Family {
    name: "lkj_corr",
    arguments: &[scalar("eta", Domain::Positive)],
    outcome: Outcome::Matrix,
    recipe: Recipe::Joint { density: |a, size| Rc::new(Lkj { eta: a[0], size }), draw },
};

/// Up to this size, a node for each element, shared by all the matrices, is quicker than a product.
const SMALL: usize = 4;

/// The row and column of each element below the diagonal.
fn pairs(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|row| (0..row).map(move |column| (row, column)))
}

/// The place among the [`pairs`] of an element below the diagonal.
fn place(row: usize, column: usize) -> usize {
    (row * row - row) / 2 + column
}

/// A partial correlation `r` from its coordinate, and `ln(1 - r²)`, which is also the logarithm of
/// its slope.
fn partial(free: Expr<'_>) -> (Expr<'_>, Expr<'_>) {
    let odds = 2.0 * free;
    (2.0 * odds.inv_logit() - 1.0, odds - 2.0 * odds.softplus() + 2.0 * LN_2)
}

/// The running totals of `x`, which start afresh wherever `continues` is false.
fn totals<'g>(x: Expr<'g>, continues: impl Iterator<Item = bool>) -> Expr<'g> {
    let carried = x.graph().data(continues.map(f64::from).collect::<Vec<_>>());
    x.graph().recur(x.len(), 1, x, |before| x + carried * before[0])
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
        for (column, &(r, complement)) in partials[place(row, 0)..][..row].iter().enumerate() {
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

    /// The parameter, with a node for each step of the arithmetic.
    fn by_element(&self, free: Expr<'g>) -> Parameter<'g> {
        let (graph, size) = (free.graph(), self.size);
        let count = free.len().checked_div(self.free_len()).unwrap_or(1);
        let mut log_prior = -self.log_volume();
        let mut partials = Vec::new();
        for (i, (_, column)) in pairs(size).enumerate() {
            let (r, log_rest) =
                partial(free.gather(&positions(count, |matrix| matrix * self.free_len() + i)));
            log_prior = log_prior + (self.eta + extra_shape(size, column)) * log_rest;
            partials.push((r, (0.5 * log_rest).exp()));
        }
        let elements = correlations(size, &partials, graph.scalar(1.0));
        let elements: Vec<_> = elements.iter().map(|element| element.broadcast(count)).collect();
        let value = graph.concat(&elements).transpose(size * size, count);
        Parameter { value, log_prior: log_prior.broadcast(count).sum() }
    }

    /// The parameter, from a few vector operations and one product for each matrix.
    fn by_product(&self, free: Expr<'g>) -> Parameter<'g> {
        let (graph, size, len) = (free.graph(), self.size, self.free_len());
        let columns: Vec<usize> = pairs(size).map(|(_, column)| column).collect();
        let (r, log_rest) = partial(free);
        let extra = tabulate(graph, free.len(), |i| extra_shape(size, columns[i % len]));
        let log_prior = ((self.eta * sum_each(log_rest, len) - self.log_volume()).sum())
            + (extra * log_rest).sum();

        // The length that is left for the rest of a row of the factor, after each element.
        let continues = (0..free.len()).map(|i| columns[i % len] > 0);
        let left = (0.5 * totals(log_rest, continues)).exp();
        // An element of the factor is a partial correlation, 1 or 0, times the length left before it.
        let cells =
            |at: &dyn Fn(usize, usize) -> usize| positions(size * size, |i| at(i / size, i % size));
        let shares = cells(&|row, column| {
            if column < row { place(row, column) } else { len + usize::from(column > row) }
        });
        let lengths = cells(&|row, column| {
            if (1..=row).contains(&column) { place(row, column - 1) } else { len }
        });
        // Both triangles read the lower one, so the matrix is exactly symmetric with exact ones.
        let mirrored = cells(&|row, column| {
            if row == column { size * size } else { row.max(column) * size + row.min(column) }
        });
        let matrix = |start: usize| {
            let padded = |x: Expr<'g>| graph.concat(&[x, graph.data([1.0, 0.0])]);
            let factor = padded(r.slice(start, len)).gather(&shares)
                * padded(left.slice(start, len)).gather(&lengths);
            padded(factor.matmul(factor.transpose(size, size), size, size, size)).gather(&mirrored)
        };
        let matrices: Vec<_> = (0..free.len()).step_by(len).map(matrix).collect();
        Parameter { value: graph.concat(&matrices), log_prior }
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
        if self.size <= SMALL { self.by_element(free) } else { self.by_product(free) }
    }

    /// The hyperbolic sine of a coordinate is an element of the Cholesky factor, over the length of
    /// the rest of its row.
    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        let (size, len) = (self.size, self.free_len());
        if len == 0 {
            return value.graph().data([]);
        }
        let pairs: Vec<_> = pairs(size).collect();
        let own = positions(len, |i| pairs[i].0 * size + pairs[i].1);
        let next_backwards: Vec<u32> = own.iter().rev().map(|at| at + 1).collect();
        self.map(value, |matrix| {
            let factor = matrix.cholesky(size);
            let continues = pairs.iter().rev().map(|&(row, column)| column + 1 < row);
            let rest = totals(factor.gather(&next_backwards).square(), continues);
            let sinh = factor.gather(&own) / rest.gather(&positions(len, |i| len - 1 - i)).sqrt();
            let asinh = (sinh.abs() + sinh.square() / (1.0 + (1.0 + sinh.square()).sqrt())).ln_1p();
            self.allows(matrix).select(sinh.sign() * asinh, f64::NAN)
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
