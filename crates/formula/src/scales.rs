//! The numbers in the default priors. Each is in the units of the data, so that a change of units
//! changes nothing else. They start from rstanarm's.

use std::collections::HashMap;

use mixwell_language::design::moments::{mean, sd};
use mixwell_language::design::{Design, Terms, Training};
use mixwell_numerics::{first_where, sum_of};
use mixwell_system::Shared;

use crate::Result;
use crate::families::{Parameter, Support};
use crate::link::Link;
use crate::response::Response;

/// Where a linear predictor lies, and the unit in which it varies.
#[derive(Clone, Copy)]
pub(crate) struct Scales {
    pub centre: f64,
    pub unit: f64,
    pub link: Link,
}

impl Scales {
    pub fn of_location(response: &Response, training: &Training) -> Result<Self> {
        let (link, support) = (response.link, response.support());
        let offsets = response.predictors[0].offsets().map(|node| training.numbers(node));
        let offsets = offsets.collect::<Result<Vec<_>>>()?.into_iter();
        let offset = offsets.reduce(|a, b| a.iter().zip(b.iter()).map(|(a, b)| a + b).collect());
        let observed = || training.numbers(&response.left.value);
        let (centre, unit) = match link {
            Link::Identity => {
                let mut y = observed()?;
                let is_logged = support == Support::Positive;
                if is_logged {
                    y = y.iter().map(|y| y.ln()).collect();
                }
                if let Some(offset) = offset {
                    y = y.iter().zip(offset.iter()).map(|(y, offset)| y - offset).collect();
                }
                // A row that is censored at 0 has no logarithm.
                if is_logged && y.iter().any(|y| y.is_finite()) {
                    y = Vec::from_iter(y.iter().copied().filter(|y| y.is_finite())).into();
                }
                (mean(&y), spread(&y))
            }
            Link::Log => {
                let total = sum_of(&observed()?, |y| y)
                    + if support == Support::Counts { 0.5 } else { 0.0 };
                let (top, exposure) = offset.map_or((0.0, training.kept.rows() as f64), |offset| {
                    let top = offset.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                    (top, sum_of(&offset, |offset| (offset - top).exp()))
                });
                ((total / exposure).ln() - top, 1.0)
            }
            _ => (-offset.map_or(0.0, |offset| mean(&offset)), 1.0),
        };
        Ok(Self { centre, unit, link })
    }

    /// Given the location's, those of the predictor of another parameter.
    pub fn of_parameter(self, parameter: &Parameter) -> Self {
        Self { centre: (parameter.centre)(self.unit), unit: 1.0, link: parameter.link }
    }

    /// The prior standard deviation of each column's coefficient.
    pub fn slopes(self, terms: &Terms, design: &Design, matrix: &[Shared<f64>]) -> Vec<f64> {
        let of = |x: &Shared<f64>| match is_dummy(x) {
            true => 2.5 * self.unit,
            false => {
                (if matches!(self.link, Link::Log | Link::LogM1) { 1.0 } else { 2.5 }) * self.unit
                    / spread(x)
            }
        };
        let mut scales: Vec<f64> = matrix.iter().map(of).collect();
        for relatives in relatives(terms, design) {
            let columns: Vec<&[f64]> = relatives.iter().map(|&j| &*matrix[j]).collect();
            if !columns.iter().all(|x| is_dummy(x)) {
                for (j, inflation) in relatives.into_iter().zip(inflations(&columns)) {
                    scales[j] *= f64::max(1.0, inflation / 2.0);
                }
            }
        }
        if terms.intercept == Some(false) {
            // With no intercept the coefficients must reach the level of the response, and a factor's
            // must also cancel what the slopes add at the predictors' means.
            let reach = |x: &[f64]| {
                2.5 * self.centre.abs() / if is_dummy(x) { 1.0 } else { mean(x).hypot(spread(x)) }
            };
            scales.iter_mut().zip(matrix).for_each(|(scale, x)| *scale = scale.max(reach(x)));
            let slopes = scales.iter().zip(matrix).filter(|(_, x)| !is_dummy(x));
            let added = slopes.fold(0.0, |sum: f64, (scale, x)| sum.hypot(scale * mean(x)));
            for j in design.standing_for_intercept() {
                scales[j] = scales[j].hypot(added);
            }
        }
        scales
    }

    /// The scale of the prior on the standard deviation of a column's coefficient over groups.
    pub fn group(self, x: &[f64]) -> f64 {
        if is_dummy(x) { self.unit } else { self.unit / spread(x) }
    }
}

pub(crate) fn is_dummy(x: &[f64]) -> bool {
    first_where(x, |x| (x != 0.0) & (x != 1.0)).is_none()
}

/// The standard deviation; for a constant, its size; for zeros, 1.
fn spread(x: &[f64]) -> f64 {
    [sd(x), x[0].abs()].into_iter().find(|value| value.is_normal()).unwrap_or(1.0)
}

/// Sets of a design's columns that are built from the same data columns, as `x`, `I(x^2)` and `x:f` are.
fn relatives(terms: &Terms, design: &Design) -> Vec<Vec<usize>> {
    const LARGEST: usize = 400;
    let mut parent: Vec<usize> = (0..terms.terms.len()).collect();
    let root = |parent: &[usize], term| {
        std::iter::successors(Some(term), |&t| Some(parent[t]).filter(|&p| p != t)).last()
    };
    let mut first_use = HashMap::new();
    for (place, term) in terms.terms.iter().enumerate() {
        for (name, _) in term.iter().flat_map(|&v| terms.variables[v].names()) {
            let other = *first_use.entry(name).or_insert(place);
            if let (Some(a), Some(b)) = (root(&parent, other), root(&parent, place)) {
                parent[a.max(b)] = a.min(b);
            }
        }
    }
    let mut sets = vec![Vec::new(); parent.len()];
    for (column, term) in design.terms().iter().enumerate() {
        if let Some(set) = term.and_then(|term| root(&parent, term)) {
            sets[set].push(column);
        }
    }
    sets.retain(|set| (2..=LARGEST).contains(&set.len()));
    sets
}

/// For each column, its standard deviation over that of its residual on the others.
///
/// In `f * year` the columns are so alike that a modest effect needs huge coefficients that nearly
/// cancel; a prior scaled to each column alone would forbid it. A column that the earlier ones
/// determine exactly gets 1, and so keeps a prior that identifies it.
fn inflations(columns: &[&[f64]]) -> Vec<f64> {
    const MOST_ROWS: usize = 4_000;
    let rows = columns[0].len();
    // An irrational stride cannot fall in step with a table's pattern.
    let scattered =
        |i: usize| ((i as f64 * std::f64::consts::FRAC_1_SQRT_2).fract() * rows as f64) as usize;
    let sample: Vec<usize> = if rows > MOST_ROWS {
        (0..MOST_ROWS).map(scattered).collect()
    } else {
        (0..rows).collect()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    // Gram-Schmidt. Each orthonormal vector comes with the mix of columns that makes it.
    let mut basis: Vec<(Vec<f64>, Vec<f64>)> = Vec::new();
    for (j, column) in columns.iter().enumerate() {
        let mut vector: Vec<f64> = sample.iter().map(|&row| column[row]).collect();
        let (centre, length) =
            (mean(&vector), spread(&vector) * (sample.len().max(2) as f64 - 1.0).sqrt());
        vector.iter_mut().for_each(|x| *x = (*x - centre) / length);
        let mut mix = vec![0.0; columns.len()];
        mix[j] = 1.0;
        for (earlier, its_mix) in &basis {
            let overlap = dot(earlier, &vector);
            vector
                .iter_mut()
                .zip(earlier)
                .chain(mix.iter_mut().zip(its_mix))
                .for_each(|(x, e)| *x -= overlap * e);
        }
        let left = dot(&vector, &vector).sqrt();
        if left > 1e-9 {
            vector.iter_mut().chain(&mut mix).for_each(|x| *x /= left);
            basis.push((vector, mix));
        }
    }
    let inflation =
        |j: usize| basis.iter().fold(0.0, |sum: f64, (_, mix)| sum.hypot(mix[j])).max(1.0);
    (0..columns.len()).map(inflation).collect()
}

/// `value` to three significant digits.
pub(crate) fn rounded(value: f64) -> f64 {
    rounded_for(value, value)
}

/// `value` to the third significant digit of `scale`.
pub(crate) fn rounded_for(value: f64, scale: f64) -> f64 {
    let digits = (value.abs().log10().floor() - scale.abs().log10().floor() + 2.0).min(16.0);
    match digits >= 0.0 {
        true => format!("{value:.*e}", digits as usize).parse().unwrap_or(value),
        false => 0.0,
    }
}
