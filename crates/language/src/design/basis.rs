//! Bases that turn one numeric column into several: polynomials, regression splines and a smooth.
//!
//! Each is fitted to the training values once, and is then a function of one value alone.

use std::f64::consts::PI;

use super::expression::{Expression, Training};
use super::moments::{mean, quantile, sorted};
use super::syntax::Node;
use crate::error::Result;

/// The most columns in one basis.
const WIDEST: usize = 200;
/// The columns of `s(x)` when no `k` is given.
const SMOOTH_WIDTH: usize = 15;

#[derive(Debug, Clone)]
pub(super) enum Basis {
    /// `poly(x, degree, raw = TRUE)`.
    Powers(usize),
    /// `poly(x, degree)`: polynomials that are orthonormal over the training values, as a three-term
    /// recurrence that starts from the constant `first`. Each step has its centre and its norm.
    Orthogonal { first: f64, steps: Vec<(f64, f64)> },
    /// `bs(x)`: B-splines.
    BSpline(Spline),
    /// `ns(x)`: cubic B-splines, reflected so that all but two have no curvature at either end.
    Natural { spline: Spline, reflections: [Vec<f64>; 2] },
    /// `s(x)`: the first terms of the sine series of a cubic smoothing spline's prior, each less its
    /// least-squares line. With independent normal coefficients, the second derivative is white noise.
    Smooth { low: f64, width: f64, lines: Vec<(f64, f64)>, scale: f64 },
}

impl Basis {
    /// If `call` names a basis: the values that it expands, and the basis fitted to them.
    pub fn read(call: &Node, training: &Training) -> Result<Option<(Expression, Self)>> {
        let count =
            |node: Option<&Node>, usual| node.map_or(Ok(usual), |it| training.count(it, WIDEST));
        // The values, of which `least` must differ.
        let operand = |x: &Node, least: usize, training: &Training| {
            let source = training.expression(x)?;
            let values = training.sample(&source)?;
            let ordered = sorted(&values);
            match ordered.chunk_by(|a, b| a == b).count() {
                distinct if distinct >= least => Ok((source, values, ordered)),
                distinct => Err(call.error(format!(
                    "`{call}` needs {least} distinct values, and the data have {distinct}"
                ))),
            }
        };
        Ok(Some(match call.function() {
            Some("poly") => {
                let (x, [_, degree, raw]) = call.arguments(["x", "degree", "raw"])?;
                let (degree, raw) = (count(degree, 1)?, raw.map_or(Ok(false), Node::truth)?);
                let (source, values, _) = operand(x, if raw { 2 } else { degree + 1 }, training)?;
                (source, if raw { Self::Powers(degree) } else { Self::orthogonal(&values, degree) })
            }
            Some("bs") => {
                let names = ["x", "df", "knots", "degree", "intercept", "Boundary.knots"];
                let (x, [_, df, knots, degree, intercept, ends]) = call.arguments(names)?;
                let degree = degree.map_or(Ok(3), |node| training.count(node, 10))?;
                let (source, _, ordered) = operand(x, 2, training)?;
                let arguments = [df, knots, intercept, ends];
                (
                    source,
                    Self::BSpline(Spline::new(call, training, &ordered, [degree; 2], arguments)?),
                )
            }
            Some("ns") => {
                let names = ["x", "df", "knots", "intercept", "Boundary.knots"];
                let (x, [_, arguments @ ..]) = call.arguments(names)?;
                let (source, _, ordered) = operand(x, 2, training)?;
                (source, Self::natural(Spline::new(call, training, &ordered, [3, 1], arguments)?))
            }
            Some("s") => {
                // As in mgcv, a smooth is made from the fitted rows alone.
                let (x, [_, k]) = call.arguments(["x", "k"])?;
                let (source, _, ordered) = operand(x, 3, &Training::of(training.kept))?;
                (source, Self::smooth(&ordered, count(k, SMOOTH_WIDTH)?))
            }
            _ => return Ok(None),
        }))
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
            Self::BSpline(spline) => spline.knots.len() - spline.degree - 1 - spline.skipped,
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
                let mut values = spline.continued(x);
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

/// B-splines, with `degree` further knots at or beyond each end of their range.
#[derive(Debug, Clone)]
pub(super) struct Spline {
    degree: usize,
    knots: Vec<f64>,
    /// 1 if the first is left out, which an intercept makes redundant.
    skipped: usize,
}

impl Spline {
    /// With the stated inner knots, or else with as many at evenly spaced quantiles as give `df`
    /// columns. With no inner knot and no intercept, there are `least` columns.
    fn new(
        call: &Node,
        training: &Training,
        ordered: &[f64],
        [degree, least]: [usize; 2],
        [df, stated, intercept, ends]: [Option<&Node>; 4],
    ) -> Result<Self> {
        let skipped = usize::from(!intercept.map_or(Ok(false), Node::truth)?);
        let (low, high) = match ends
            .map(|it| training.vector(it).map(|it| sorted(&it)))
            .transpose()?
            .as_deref()
        {
            None => (ordered[0], ordered[ordered.len() - 1]),
            Some(&[low, high]) if low < high && (high - low).is_finite() => (low, high),
            Some(_) => return Err(call.error("`Boundary.knots` must be two different numbers")),
        };
        let inside = &ordered
            [ordered.partition_point(|&x| x < low)..ordered.partition_point(|&x| x <= high)];
        let inner = match (stated, df) {
            (Some(stated), _) => sorted(&training.vector(stated)?),
            _ if inside.is_empty() => return Err(call.error("no value is within `Boundary.knots`")),
            (None, Some(df)) => {
                let least = least + 1 - skipped;
                let count = training.count(df, WIDEST)?.checked_sub(least);
                let count =
                    count.ok_or_else(|| df.error(format!("`df` must be at least {least}")))?;
                let knots = (1..=count).map(|i| quantile(inside, i as f64 / (count + 1) as f64));
                moved_inside(knots.collect(), low, high)
            }
            (None, None) => Vec::new(),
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
        let knots = [vec![low; degree + 1], inner, vec![high; degree + 1]].concat();
        Ok(Self { degree, knots, skipped })
    }

    fn range(&self) -> (f64, f64) {
        (self.knots[self.degree], self.knots[self.knots.len() - 1 - self.degree])
    }

    /// `count` splines on evenly spaced knots, which cover `low` to `high`.
    pub fn even(degree: usize, count: usize, low: f64, high: f64) -> Self {
        let step = (high - low) / (count - degree) as f64;
        let knot = |place: usize| low + (place as f64 - degree as f64) * step;
        Self { degree, knots: (0..=count + degree).map(knot).collect(), skipped: 0 }
    }

    /// Each B-spline, continued in a straight line beyond the range.
    pub fn continued(&self, x: f64) -> Vec<f64> {
        let (low, high) = self.range();
        let end = x.clamp(low, high);
        let mut values = self.at(end, 0);
        if x != end {
            let slopes = self.at(end, 1);
            values.iter_mut().zip(slopes).for_each(|(value, slope)| *value += (x - end) * slope);
        }
        values
    }

    /// A derivative of each B-spline, by the Cox-de Boor recurrence. Beyond the
    /// knots, the polynomials of the outer intervals continue.
    fn at(&self, x: f64, derivative: usize) -> Vec<f64> {
        let Self { degree, knots, skipped } = self;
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
        values.drain(..*skipped);
        values
    }
}

/// Ties in the data can put quantiles on an end. As in R, such knots go an eighth of the way to the
/// nearest other knot.
fn moved_inside(mut knots: Vec<f64>, low: f64, high: f64) -> Vec<f64> {
    for end in [low, high] {
        let others = knots.iter().copied().filter(|&knot| knot != end);
        if let Some(nearest) = others.min_by(|a, b| (a - end).abs().total_cmp(&(b - end).abs())) {
            knots
                .iter_mut()
                .filter(|knot| **knot == end)
                .for_each(|it| *it += (nearest - end) / 8.0);
        }
    }
    knots
}
