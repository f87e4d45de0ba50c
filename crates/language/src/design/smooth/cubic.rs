//! Cubic regression splines, natural or cyclic, whose coefficients are their values at the knots.

use mixwell_numerics::{Dense, Isa, Padded};

use super::margin::whitened;
use super::request::{Kind, Wanted};
use crate::design::moments::quantile;

#[derive(Debug, Clone)]
pub(super) struct Cubic {
    /// The first knot and the last, which are 0 and 1 among `knots`.
    ends: [f64; 2],
    knots: Vec<f64>,
    cyclic: bool,
}

/// `x`, moved by whole periods to lie between the ends.
pub(super) fn wrapped(x: f64, [low, high]: [f64; 2]) -> f64 {
    if (low..=high).contains(&x) { x } else { (low + (x - low).rem_euclid(high - low)).min(high) }
}

impl Cubic {
    /// With each function's values at the knots, and then its second derivatives there.
    pub fn new(wanted: &Wanted) -> (Self, Dense) {
        let (size, width, cyclic) =
            (wanted.size, wanted.width(), matches!(wanted.kind, Kind::Cyclic));
        let ends = [0.0, 1.0].map(|p| quantile(&wanted.distinct, p));
        let knot = |place| quantile(&wanted.distinct, place as f64 / (size - 1) as f64);
        let knots: Vec<f64> =
            (0..size).map(|it| (knot(it) - ends[0]) / (ends[1] - ends[0])).collect();
        // Wood's table 5.1: `band · second derivatives = steps · values`, at the knots that may bend.
        let first = usize::from(!cyclic);
        let count = width - 2 * first;
        let (mut band, mut steps) = (Dense::zeros(count, count), Dense::zeros(count, width));
        for (left, pair) in knots.windows(2).enumerate() {
            let (gap, right) = (pair[1] - pair[0], (left + 1) % width);
            let bending = |knot: usize| knot.checked_sub(first).filter(|&it| it < count);
            for (own, other) in [(left, right), (right, left)] {
                let Some(row) = bending(own) else { continue };
                band.row_mut(row)[row] += gap / 3.0;
                bending(other).into_iter().for_each(|it| band.row_mut(row)[it] += gap / 6.0);
                steps.row_mut(row)[own] -= 1.0 / gap;
                steps.row_mut(row)[other] += 1.0 / gap;
            }
        }
        let (isa, mut lower) = (Isa::chosen(), vec![0.0; count * count]);
        band.cholesky(isa, &mut lower, &mut Padded::zeros(count));
        steps.solve(isa, &lower, false, &mut Padded::zeros(width));
        let null = Dense::from_fn(wanted.null(), width, |power, j| knots[j].powi(power as i32));
        let values = whitened(null, &steps);
        let upper: Vec<f64> =
            (0..count * count).map(|at| lower[at % count * count + at / count]).collect();
        steps.solve(isa, &upper, true, &mut Padded::zeros(width));
        let bends = values.times(&steps.transposed());
        let functions =
            Dense::from_fn(width, 2 * width, |i, j| match j.checked_sub(width + first) {
                None if j < width => values.row(i)[j],
                Some(knot) if knot < count && i >= wanted.null() => bends.row(i)[knot],
                _ => 0.0,
            });
        (Self { ends, knots, cyclic }, functions)
    }

    /// Adds to `out` the weights at `x` of the values and of the second derivatives. Beyond its
    /// knots a natural spline is straight.
    pub fn at(&self, x: f64, out: &mut [f64]) {
        let ([low, high], width) = (self.ends, out.len() / 2);
        let t = (if self.cyclic { wrapped(x, self.ends) } else { x } - low) / (high - low);
        let right = self.knots.partition_point(|&knot| knot <= t).clamp(1, self.knots.len() - 1);
        let gap = self.knots[right] - self.knots[right - 1];
        let share = (t - self.knots[right - 1]) / gap;
        for (knot, weight) in [(right - 1, 1.0 - share), (right % width, share)] {
            out[knot] += weight;
            out[width + knot] += gap * gap / 6.0 * (weight.max(0.0).powi(3) - weight);
        }
    }
}
