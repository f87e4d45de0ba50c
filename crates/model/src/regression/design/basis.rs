//! Bases that turn one numeric column into several: polynomials, regression splines and a smooth.
//!
//! Each is fitted to the training values once, and is then a function of one value alone.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};

use super::moments::{mean, quantile, sorted};
use crate::regression::error::Result;
use crate::regression::syntax::Node;

/// The most columns in one basis.
const WIDEST: usize = 200;
/// The columns of `s(x)` when no `k` is given.
const SMOOTH_WIDTH: usize = 15;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Basis {
    /// `poly(x, degree, raw = TRUE)`.
    Powers(usize),
    /// `poly(x, degree)`: polynomials that are orthonormal over the training values, as a three-term
    /// recurrence that starts from the constant `first`. Each step has its centre and its norm.
    Orthogonal { first: f64, steps: Vec<(f64, f64)> },
    /// `bs(x)`: B-splines without the first, which an intercept makes redundant.
    BSpline(Spline),
    /// `ns(x)`: cubic B-splines, reflected so that all but two have no curvature at either end.
    Natural { spline: Spline, reflections: [Vec<f64>; 2] },
    /// `s(x)`: the first terms of the sine series of a cubic smoothing spline's prior, each less its
    /// least-squares line. With independent normal coefficients, the second derivative is white noise.
    Smooth { low: f64, width: f64, lines: Vec<(f64, f64)>, scale: f64 },
}

impl Basis {
    /// The column that `call` expands, if it is a call of a basis.
    pub fn operand(call: &Node) -> Result<Option<&Node>> {
        Ok(Some(match call.function() {
            Some("poly") => call.arguments(["x", "degree", "raw"])?.0,
            Some("bs") => call.arguments(["x", "df", "knots", "degree"])?.0,
            Some("ns") => call.arguments(["x", "df", "knots"])?.0,
            Some("s") => call.arguments(["x", "k"])?.0,
            _ => return Ok(None),
        }))
    }

    /// Fits the basis that `call` names to the values `x`, which are finite.
    pub fn new(call: &Node, x: &[f64]) -> Result<Self> {
        let count =
            |node: Option<&Node>, default| node.map_or(Ok(default), |node| node.count(WIDEST));
        let ordered = sorted(x);
        let distinct = ordered.chunk_by(|a, b| a == b).count();
        let needs = |least: usize| match distinct >= least {
            true => Ok(()),
            false => Err(call.error(format!(
                "`{call}` needs {least} distinct values, and the data have {distinct}"
            ))),
        };
        needs(2)?;
        match call.function() {
            Some("poly") => {
                let [_, degree, raw] = call.optional_arguments(["x", "degree", "raw"])?;
                let degree = count(degree, 1)?;
                if raw.map_or(Ok(false), Node::truth)? {
                    return Ok(Self::Powers(degree));
                }
                needs(degree + 1)?;
                Ok(Self::orthogonal(x, degree))
            }
            Some("bs") => {
                let [_, df, knots, degree] =
                    call.optional_arguments(["x", "df", "knots", "degree"])?;
                let degree = degree.map_or(Ok(3), |node| node.count(10))?;
                let inner = count(df, degree)?.checked_sub(degree);
                let inner = inner.ok_or_else(|| {
                    call.error(format!("`df` must be at least the degree, {degree}"))
                })?;
                Ok(Self::BSpline(Spline::new(call, &ordered, degree, inner, knots)?))
            }
            Some("ns") => {
                let [_, df, knots] = call.optional_arguments(["x", "df", "knots"])?;
                Ok(Self::natural(Spline::new(call, &ordered, 3, count(df, 1)? - 1, knots)?))
            }
            _ => {
                needs(3)?;
                let [_, k] = call.optional_arguments(["x", "k"])?;
                Ok(Self::smooth(&ordered, count(k, SMOOTH_WIDTH)?))
            }
        }
    }

    fn orthogonal(x: &[f64], degree: usize) -> Self {
        let first = (x.len() as f64).sqrt().recip();
        let (mut before, mut last) = (vec![0.0; x.len()], vec![first; x.len()]);
        let mut steps: Vec<(f64, f64)> = Vec::new();
        for _ in 0..degree {
            let centre = x[0] + x.iter().zip(&last).map(|(v, p)| (v - x[0]) * p * p).sum::<f64>();
            let back = steps.last().map_or(0.0, |step| step.1);
            for ((before, last), x) in before.iter_mut().zip(&last).zip(x) {
                *before = (x - centre) * last - back * *before;
            }
            let norm = dot(&before, &before).sqrt();
            before.iter_mut().for_each(|p| *p /= norm);
            std::mem::swap(&mut before, &mut last);
            steps.push((centre, norm));
        }
        Self::Orthogonal { first, steps }
    }

    /// Householder's QR of the two end conditions; the columns after the first two satisfy both.
    fn natural(spline: Spline) -> Self {
        let (low, high) = spline.range();
        let first = householder(spline.at(low, 2), 0);
        let mut second = spline.at(high, 2);
        reflect(&first, &mut second);
        Self::Natural { spline, reflections: [first, householder(second, 1)] }
    }

    fn smooth(ordered: &[f64], terms: usize) -> Self {
        let (low, width) = (ordered[0], ordered[ordered.len() - 1] - ordered[0]);
        let t: Vec<f64> = ordered.iter().map(|x| (x - low) / width).collect();
        let middle = mean(&t);
        let centred: Vec<f64> = t.iter().map(|t| t - middle).collect();
        let mut square = 0.0;
        let line = |j| {
            let wave: Vec<f64> = t.iter().map(|&t| wave(j, t)).collect();
            let slope = dot(&wave, &centred) / dot(&centred, &centred);
            let level = mean(&wave) - slope * middle;
            square += wave
                .iter()
                .zip(&t)
                .map(|(wave, t)| (wave - level - slope * t).powi(2))
                .sum::<f64>();
            (level, slope)
        };
        let lines = (1..=terms).map(line).collect();
        Self::Smooth { low, width, lines, scale: (t.len() as f64 / square).sqrt() }
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        match self {
            Self::Powers(degree) => *degree,
            Self::Orthogonal { steps, .. } => steps.len(),
            Self::BSpline(spline) => spline.knots.len() - spline.degree - 2,
            Self::Natural { reflections, .. } => reflections[0].len() - 2,
            Self::Smooth { lines, .. } => lines.len(),
        }
    }

    /// The value of each column at `x`.
    pub fn at(&self, x: f64) -> Vec<f64> {
        match self {
            Self::Powers(degree) => (1..=*degree as i32).map(|power| x.powi(power)).collect(),
            Self::Orthogonal { first, steps } => {
                let (mut before, mut last, mut back) = (0.0, *first, 0.0);
                let step = |&(centre, norm): &(f64, f64)| {
                    (before, last, back) =
                        (last, ((x - centre) * last - back * before) / norm, norm);
                    last
                };
                steps.iter().map(step).collect()
            }
            Self::BSpline(spline) => spline.at(x, 0),
            Self::Natural { spline, reflections } => {
                let (low, high) = spline.range();
                let end = x.clamp(low, high);
                let mut values = spline.at(end, 0);
                if x != end {
                    values
                        .iter_mut()
                        .zip(spline.at(end, 1))
                        .for_each(|(value, slope)| *value += (x - end) * slope);
                }
                reflections.iter().for_each(|normal| reflect(normal, &mut values));
                values.split_off(2)
            }
            Self::Smooth { low, width, lines, scale } => {
                let t = (x - low) / width;
                lines
                    .iter()
                    .zip(1..)
                    .map(|((level, slope), j)| scale * (wave(j, t) - level - slope * t))
                    .collect()
            }
        }
    }
}

/// Term `j` of the smooth on the unit interval, continued in a straight line beyond it.
fn wave(j: usize, t: f64) -> f64 {
    let (frequency, end) = (j as f64 * PI, t.clamp(0.0, 1.0));
    let (sin, cos) = (frequency * end).sin_cos();
    (sin + (t - end) * frequency * cos) / (j * j) as f64
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The unit normal of the mirror that leaves `column` with zeros after element `pivot`.
fn householder(mut column: Vec<f64>, pivot: usize) -> Vec<f64> {
    column[..pivot].fill(0.0);
    let sign = if column[pivot] < 0.0 { -1.0 } else { 1.0 };
    column[pivot] += sign * dot(&column, &column).sqrt();
    let norm = dot(&column, &column).sqrt();
    column.iter().map(|value| value / norm).collect()
}

fn reflect(normal: &[f64], values: &mut [f64]) {
    let twice = 2.0 * dot(normal, values);
    values.iter_mut().zip(normal).for_each(|(value, normal)| *value -= twice * normal);
}

/// B-splines on knots whose ends are repeated `degree + 1` times.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Spline {
    degree: usize,
    knots: Vec<f64>,
}

impl Spline {
    /// With the `stated` inner knots, or else `inner` of them at evenly spaced quantiles.
    fn new(
        call: &Node,
        ordered: &[f64],
        degree: usize,
        inner: usize,
        stated: Option<&Node>,
    ) -> Result<Self> {
        let (low, high) = (ordered[0], ordered[ordered.len() - 1]);
        let inner: Vec<f64> = match stated {
            Some(list) => list.elements().into_iter().map(Node::number).collect::<Result<_>>()?,
            None => (1..=inner).map(|i| quantile(ordered, i as f64 / (inner + 1) as f64)).collect(),
        };
        if inner.len() > WIDEST {
            return Err(call.error(format!("a spline may have at most {WIDEST} knots")));
        }
        if let Some(knot) = inner.iter().find(|&&knot| knot <= low || knot >= high) {
            return Err(call
                .error(format!(
                    "the knot at {knot} is not inside the data, which run from {low} to {high}"
                ))
                .help("use a smaller `df`, or give `knots = c(...)`"));
        }
        Ok(Self {
            degree,
            knots: [vec![low; degree + 1], sorted(&inner), vec![high; degree + 1]].concat(),
        })
    }

    fn range(&self) -> (f64, f64) {
        (self.knots[0], self.knots[self.knots.len() - 1])
    }

    /// A derivative of every B-spline but the first, by the Cox-de Boor recurrence. Beyond the
    /// knots, the polynomials of the outer intervals continue.
    fn at(&self, x: f64, derivative: usize) -> Vec<f64> {
        let Self { degree, knots } = self;
        let count = knots.len() - degree - 1;
        let interval = knots.partition_point(|&knot| knot <= x).clamp(degree + 1, count) - 1;
        let mut values = vec![0.0; count];
        values[interval] = 1.0;
        for order in 1..=*degree {
            for i in interval + 1 - order..=interval {
                let share = values[i] / (knots[i + order] - knots[i]);
                let (down, up) = match order + derivative > *degree {
                    true => (-(order as f64), order as f64),
                    false => (knots[i + order] - x, x - knots[i]),
                };
                values[i - 1] += down * share;
                values[i] = up * share;
            }
        }
        values.remove(0);
        values
    }
}
