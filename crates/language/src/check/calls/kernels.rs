//! Covariances for Gaussian processes, with Stan's names and arguments.

use mixwell_graph::Expr;

use super::elementwise::squared_sine;
use super::{Call, Function};
use crate::check::{Checker, Num, Value};
use crate::error::Result;
use crate::program::{Axis, DimId, Elementwise, Op, Shape};

pub(super) const FUNCTIONS: &[Function<Num>] = &[
    (&["gp_exp_quad_cov"], |it, call| {
        it.stationary(call, |x| x[2].square() * (x[0] * (-0.5 / x[1].square())).exp())
    }),
    (&["gp_exponential_cov"], |it, call| {
        it.stationary(call, |x| x[2].square() * (-reach(x, 1.0)).exp())
    }),
    (&["gp_matern32_cov"], |it, call| {
        it.stationary(call, |x| x[2].square() * (1.0 + reach(x, 3.0)) * (-reach(x, 3.0)).exp())
    }),
    (&["gp_matern52_cov"], |it, call| {
        it.stationary(call, |x| {
            let r = reach(x, 5.0);
            x[2].square() * (1.0 + r + r.square() / 3.0) * (-r).exp()
        })
    }),
    (&["gp_periodic_cov"], |it, call| {
        let [x, sigma, length, period] =
            it.numbers(call, ["x", "sigma", "length_scale", "period"])?;
        let squares = it.pair_sum(x, None, |x| (x[0] - x[1]).square())?;
        let kernel: Elementwise =
            |x| x[1].square() * (squared_sine(x[0].sqrt() / x[3]) * (-2.0 / x[2].square())).exp();
        it.apply(kernel, &[squares, sigma, length, period])
    }),
    (&["gp_dot_prod_cov"], |it, call| {
        let [x, sigma] = it.numbers(call, ["x", "sigma"])?;
        let products = it.pair_sum(x, None, |x| x[0] * x[1])?;
        it.apply(|x| x[0] + x[1].square(), &[products, sigma])
    }),
    (&["gp_group_cov"], |it, call| it.between_groups(call)),
];

/// From a squared distance and a length scale, the distance in lengths times `sqrt(order)`. The root
/// is not taken at zero, where its slope is infinite.
fn reach<'g>(x: &[Expr<'g>], order: f64) -> Expr<'g> {
    x[0].eq(0.0).select(0.0, x[0].sqrt()) * (order.sqrt() / x[1])
}

impl Checker<'_> {
    /// `kernel` takes the squared distance, the length scale and the amplitude.
    fn stationary(&mut self, call: Call, kernel: Elementwise) -> Result<Num> {
        let [x, sigma, length] = self.numbers(call, ["x", "sigma", "length_scale"])?;
        let one_each = !self.shape(length).dims.is_empty();
        let squares = self.pair_sum(x, one_each.then_some(length), |x| (x[0] - x[1]).square())?;
        let length = if one_each { self.scalar(1.0)? } else { length };
        self.apply(kernel, &[squares, length, sigma])
    }

    /// For each pair of points, the element of a matrix that is for their two groups.
    fn between_groups(&mut self, call: Call) -> Result<Num> {
        let ([group, matrix], []) = self.bind(call, ["group", "matrix"], [])?;
        let group = self.value(group).and_then(|it| self.as_group(it, group.span))?;
        let matrix = self.number(matrix)?;
        let Some(side) = self.side_of_matrix(&Value::Number(matrix.id)) else {
            return Err(self.blame(matrix.span, "must be a square matrix over the groups"));
        };
        let points = self.indicators(group, side).and_then(|it| self.points(it))?;
        let (across, own) = (self.reorder(points, &[1, 0])?, self.shape(points).dims[0]);
        let half = self.push(Op::Contract(points.id, matrix.id), self.shape(points))?;
        self.push(Op::Contract(half.id, across.id), Shape::flat([own; 2]))
    }

    /// The inputs as a value without `row`, whose first dimension is that of the points. On a line
    /// that ends in a group, there is a point for each of its levels.
    fn points(&mut self, x: Num) -> Result<Num> {
        let levels = self.line.as_ref().and_then(|line| {
            line.groups.last().copied().filter(|(dim, _)| line.shape.dims.last() == Some(dim))
        });
        let points = match levels {
            Some(levels) if self.shape(x).row => self.per_level(x, &[levels])?,
            _ => self.flatten(x)?,
        };
        match self.shape(points).dims.len() {
            1 | 2 => Ok(points),
            _ => Err(self.blame(x.span, "must be a column, or a matrix of them")),
        }
    }

    /// For each pair of points, `function` summed over the inputs, each in its own squared length.
    fn pair_sum(&mut self, x: Num, lengths: Option<Num>, function: Elementwise) -> Result<Num> {
        let points = self.points(x)?;
        let dims = self.shape(points).dims;
        let (square, inputs): ([DimId; 2], _) = ([dims[0]; 2], dims.get(1).copied());
        let lengths = match (lengths, inputs) {
            (Some(lengths), Some(inputs)) => {
                Some(self.conform(lengths, inputs).and_then(|it| self.stretch(it, &[inputs]))?)
            }
            (Some(lengths), None) => {
                return Err(self.blame(lengths.span, "must be one number, as there is one input"));
            }
            (None, _) => None,
        };
        let mut sum = None;
        for input in 0..inputs.map_or(1, |dim| self.len(dim)) {
            let axes = |side| [Axis::Keep(side), Axis::At(input)][..dims.len()].to_vec();
            let pair = [self.view(points, axes(0), &square)?, self.view(points, axes(1), &square)?];
            let mut term = self.apply(function, &pair)?;
            if let Some(lengths) = lengths {
                let length = self.component(lengths, 0, input)?;
                term = self.apply(|x| x[0] / x[1].square(), &[term, length])?;
            }
            sum = Some(match sum {
                Some(sum) => self.apply(|x| x[0] + x[1], &[sum, term])?,
                None => term,
            });
        }
        Ok(sum.expect("a dimension is never empty"))
    }
}
