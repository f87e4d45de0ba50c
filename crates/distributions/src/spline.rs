//! Cubic splines as Bézier pieces, in numbers or in expressions. With coefficients that are not
//! negative, nothing in their values or their integrals cancels.

use std::ops::{Add, Div, Mul, Sub};

/// A number or an expression.
pub(crate) trait Number:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Mul<f64, Output = Self>
{
}

impl Number for f64 {}
impl Number for mixwell_graph::Expr<'_> {}

/// A cubic between two knots, by its control points.
#[derive(Clone, Copy)]
pub(crate) struct Piece<T> {
    pub start: T,
    pub end: T,
    pub controls: [T; 4],
}

/// The point at `x` on the line through `(from, low)` and `(to, high)`.
fn between<T: Number>([from, to]: [T; 2], [low, high]: [T; 2], x: T) -> T {
    (low * (to - x) + high * (x - from)) / (to - from)
}

/// The pieces of a weighted sum of M-splines, each of which integrates to 1 (Ramsay 1988). The knots
/// include both boundaries, and are two fewer than the weights.
pub(crate) fn m_spline<T: Number>(weights: &[T], knots: &[T]) -> Vec<Piece<T>> {
    let knot = |i: usize| knots[i.saturating_sub(3).min(knots.len() - 1)];
    let coefficient = |i: usize| weights[i] * 4.0 / (knot(i + 4) - knot(i));
    let piece = |(first, ends): (usize, &[T])| {
        let coefficients: [T; 4] = std::array::from_fn(|i| coefficient(first + i));
        // De Boor's algorithm, with its own point at each level, gives the control points.
        let control = |place: usize| {
            let mut points = coefficients;
            for level in 1..4 {
                for i in (level..4).rev() {
                    let span = [knot(first + i), knot(first + i + 4 - level)];
                    points[i] = between(
                        span,
                        [points[i - 1], points[i]],
                        ends[usize::from(level <= place)],
                    );
                }
            }
            points[3]
        };
        Piece { start: ends[0], end: ends[1], controls: std::array::from_fn(control) }
    };
    knots.windows(2).enumerate().map(piece).collect()
}

/// De Casteljau's algorithm, with its own split at each level.
fn blossom<T: Number, const N: usize>(mut points: [T; N], split: impl Fn(usize) -> [T; 2]) -> T {
    for level in 0..N - 1 {
        let [after, before] = split(level);
        for i in 0..N - 1 - level {
            points[i] = points[i] * after + points[i + 1] * before;
        }
    }
    points[0]
}

impl<T: Number> Piece<T> {
    /// The shares of the piece that are after `x` and before it.
    fn split(&self, x: T) -> [T; 2] {
        [self.end - x, x - self.start].map(|length| length / (self.end - self.start))
    }

    pub fn value(&self, x: T) -> T {
        let split = self.split(x);
        blossom(self.controls, |_| split)
    }

    /// The integral from the start to `x`.
    pub fn integral(&self, x: T) -> T {
        let [a, b, c, d] = self.controls;
        let (sums, split) = ([a * 0.0, a, a + b, a + b + c, a + b + c + d], self.split(x));
        blossom(sums, |_| split) * (self.end - self.start) * 0.25
    }

    /// The integral over the whole piece.
    pub fn area(&self) -> T {
        let [a, b, c, d] = self.controls;
        (a + b + c + d) * (self.end - self.start) * 0.25
    }

    /// The same cubic between other ends.
    pub fn part(&self, start: T, end: T) -> Self {
        let splits = [start, end].map(|x| self.split(x));
        let control = |place| blossom(self.controls, |level| splits[usize::from(level < place)]);
        Self { start, end, controls: std::array::from_fn(control) }
    }
}
