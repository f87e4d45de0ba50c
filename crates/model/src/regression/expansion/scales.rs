//! The numbers in the default priors. Each is in the units of the data, so that a change of units
//! changes nothing else. They start from rstanarm's.

use std::collections::HashMap;

use mixwell_data::Table;
use mixwell_numerics::{first_where, sum_of};
use mixwell_system::Shared;

use super::family::Family;
use super::formula::Formula;
use crate::regression::design::moments::{mean, sd};
use crate::regression::design::{Design, values};
use crate::regression::error::Result;
use crate::regression::terms::Terms;

/// Where the linear predictor lies, and the unit in which it varies.
#[derive(Clone, Copy)]
pub(super) struct Scales {
    pub centre: f64,
    pub unit: f64,
    log_link: bool,
}

impl Scales {
    pub fn new(formula: &Formula, family: Family, table: &Table) -> Result<Self> {
        let evaluate = |node| values::numbers(&values::frozen(node, table)?, table);
        let offsets = formula.offsets.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
        let offset = offsets.into_iter().reduce(|a, b| values::zip(&a, &b, |a, b| a + b));
        let (centre, unit) = match family.link() {
            "logit" => (-offset.map_or(0.0, |offset| mean(&offset)), 1.0),
            "log" => {
                let total = sum_of(&evaluate(&formula.response.value)?, |y| y);
                let (top, exposure) = offset.map_or((0.0, table.rows() as f64), |offset| {
                    let top = offset.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                    (top, sum_of(&offset, |offset| (offset - top).exp()))
                });
                (((total + if family.has_counts() { 0.5 } else { 0.0 }) / exposure).ln() - top, 1.0)
            }
            _ => {
                let mut y = evaluate(&formula.response.value)?;
                if family == Family::Lognormal {
                    y = values::map(&y, f64::ln);
                }
                if let Some(offset) = offset {
                    y = values::zip(&y, &offset, |y, offset| y - offset);
                }
                (mean(&y), spread(&y))
            }
        };
        Ok(Self { centre, unit, log_link: family.link() == "log" })
    }

    /// The prior standard deviation of each column's coefficient.
    pub fn slopes(self, terms: &Terms, design: &Design, matrix: &[Shared<f64>]) -> Vec<f64> {
        let of = |x: &Shared<f64>| match is_dummy(x) {
            true => 2.5 * self.unit,
            false => (if self.log_link { 1.0 } else { 2.5 }) * self.unit / spread(x),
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

pub(super) fn is_dummy(x: &[f64]) -> bool {
    first_where(x, |x| (x != 0.0) & (x != 1.0)).is_none()
}

/// The standard deviation; for a constant, its size; for zeros, 1.
pub(super) fn spread(x: &[f64]) -> f64 {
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
        for (name, _) in term.iter().flat_map(|&v| terms.variables[v].columns()) {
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
pub(super) fn rounded(value: f64) -> String {
    rounded_for(value, value)
}

/// `value` to the third significant digit of `scale`.
pub(super) fn rounded_for(value: f64, scale: f64) -> String {
    let digits = (value.abs().log10().floor() - scale.abs().log10().floor() + 2.0).min(16.0);
    match digits >= 0.0 {
        true => mixwell_data::number_label(
            format!("{value:.*e}", digits as usize).parse().unwrap_or(value),
        ),
        false => "0".into(),
    }
}
