//! The columns that an effect can be drawn along, and the values to try in each.

use mixwell_data::{Column, Levels};
use mixwell_plot::spaced;
use mixwell_run::{Error, Result};

use super::choice::highest_first;
use super::subject::Subject;

/// Values along a numeric predictor, and the most levels of a factor.
const STEPS: usize = 32;
const MOST_LEVELS: usize = 40;
/// When no predictor is named: how many are drawn, and the most levels that one may have.
const USUAL: usize = 4;
const USUAL_LEVELS: usize = 12;
const BINS: usize = 8;

/// A predictor, and the values that it is given in turn.
pub(super) struct Sweep {
    /// The predictor in the rows in use.
    pub column: Column,
    /// The values.
    pub values: Column,
    /// For a factor: its levels in the rows in use. The values are the first of them.
    pub levels: Option<Levels>,
}

impl Sweep {
    pub fn new(subject: &Subject, name: &str) -> Result<Self> {
        let column = subject.table().column(name)?.clone();
        if let Some(levels) = factor(subject, &column) {
            let labels = &levels.labels()[..levels.labels().len().min(MOST_LEVELS)];
            let codes: Vec<u32> = (0..labels.len() as u32).collect();
            return Ok(Self {
                values: Column::from_codes(name, labels, &codes),
                column,
                levels: Some(levels),
            });
        }
        let mut seen = column.numbers()?.to_vec();
        seen.sort_unstable_by(f64::total_cmp);
        seen.dedup();
        let (low, high) = (seen[0], seen[seen.len() - 1]);
        let even = (0..STEPS).map(|step| low + (high - low) * step as f64 / (STEPS - 1) as f64);
        // Whole numbers may be trials or levels, so only those that occur are safe to try.
        let is_whole = seen.iter().all(|value| value.fract() == 0.0);
        let snap = |x: f64| seen[seen.partition_point(|&value| value < x).min(seen.len() - 1)];
        let mut values: Vec<f64> =
            even.map(|x| if is_whole { snap(x) } else { x.min(high) }).collect();
        values.dedup();
        Ok(Self { values: Column::from_numbers(name, values), column, levels: None })
    }

    /// A sentence on any levels that are left out.
    pub fn note(&self) -> String {
        match self.levels.as_ref().map(|levels| levels.labels().len()) {
            Some(count) if count > MOST_LEVELS => {
                format!(
                    "Shows the first {MOST_LEVELS} of {count} levels of {}.",
                    self.column.name()
                )
            }
            _ => String::new(),
        }
    }
}

/// The column's levels, if it holds labels, is a factor of the model or has just two values.
fn factor(subject: &Subject, column: &Column) -> Option<Levels> {
    let is_grouping = column.is_text() || subject.model.is_factor(column.name());
    let has_two_values = column.numbers().is_ok_and(|values| {
        let mut others = values.iter().filter(|&&value| value != values[0]);
        others.next().is_none_or(|second| others.all(|value| value == second))
    });
    (is_grouping || has_two_values).then(|| column.levels())
}

/// The predictors that were `named`, or else those that go most closely with the response.
pub(super) fn choose(subject: &Subject, named: &[String]) -> Result<(Vec<String>, String)> {
    let known = subject.predictors()?;
    if let Some(unknown) = named.iter().find(|name| !known.contains(name)) {
        let listed = known[..known.len().min(40)].join("`, `");
        return Err(Error::invalid(format!(
            "the model has no predictor `{unknown}`; it has `{listed}`"
        )));
    }
    if !named.is_empty() {
        return Ok((named.to_vec(), String::new()));
    }
    let rows: Vec<usize> = spaced(subject.table().rows(), 2_000).collect();
    let observed = subject.observations()?;
    let observed: Vec<f64> = rows.iter().map(|&row| observed.values[row]).collect();
    let responses = match subject.predictor().classes()? {
        Some(classes) => {
            let is =
                |class: usize| observed.iter().map(|&y| f64::from(y == class as f64)).collect();
            (0..classes.len()).map(is).collect()
        }
        None => vec![observed],
    };
    let table = subject.table().take_rows(&rows);
    let closeness = |name: &String| {
        let bins = bins(subject, table.get(name)?)?;
        Some(responses.iter().map(|response| explained(&bins, response)).sum::<f64>())
    };
    let scores: Vec<f64> = known.iter().map(|name| closeness(name).unwrap_or(f64::MIN)).collect();
    let suitable = scores.iter().filter(|&&score| score > f64::MIN).count();
    let mut chosen = highest_first(&scores);
    chosen.truncate(suitable.clamp(1, USUAL));
    chosen.sort_unstable();
    let note = format!(
        "Shows the {USUAL} of {} predictors that go most closely with the response.",
        known.len()
    );
    let names = chosen.into_iter().map(|place| known[place].clone()).collect();
    Ok((names, if suitable > USUAL { note } else { String::new() }))
}

/// Each row's level, or which of a few equal parts of the column's range it lies in.
fn bins(subject: &Subject, column: &Column) -> Option<Vec<usize>> {
    if let Some(levels) = factor(subject, column) {
        let is_readable = (2..=USUAL_LEVELS).contains(&levels.labels().len());
        return is_readable.then(|| levels.codes().iter().map(|&code| code as usize).collect());
    }
    let values = column.numbers().ok()?;
    let low = values.iter().copied().fold(f64::INFINITY, f64::min);
    let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    Some(
        values.iter().map(|x| ((x - low) / (high - low) * (BINS as f64 - 1e-9)) as usize).collect(),
    )
}

/// The variance of `response` between bins, less what chance alone would put there.
fn explained(bins: &[usize], response: &[f64]) -> f64 {
    let rows =
        || bins.iter().zip(response).filter(|(bin, y)| y.is_finite() && **bin < USUAL_LEVELS);
    let count = rows().count().max(1) as f64;
    let mean = rows().map(|(_, y)| y).sum::<f64>() / count;
    let variance = rows().map(|(_, y)| (y - mean).powi(2)).sum::<f64>() / count;
    let mut totals = [(0.0, 0.0); USUAL_LEVELS];
    rows().for_each(|(&bin, y)| totals[bin] = (totals[bin].0 + y - mean, totals[bin].1 + 1.0));
    let filled = totals.iter().filter(|(_, size)| *size > 0.0);
    filled.map(|(sum, size)| sum * sum / size - variance).sum::<f64>() / count
}
