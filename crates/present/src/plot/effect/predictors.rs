//! The columns that an effect can be drawn along, and which to draw when none is named.

use mixwell_analysis::prediction::{Estimand, Groups, Question};
use mixwell_data::Column;
use mixwell_language::Model;
use mixwell_plot::spaced;
use mixwell_run::{Error, Result};

use crate::plot::Request;
use crate::plot::choice::highest_first;
use crate::plot::subject::Subject;

/// When no predictor is named: how many are drawn, and the most levels that one may have.
const USUAL: usize = 4;
const USUAL_LEVELS: usize = 12;
const BINS: usize = 8;

/// Whether the model takes a column as levels, or it has just two values.
pub(in crate::plot) fn is_factor(subject: &Subject, name: &str) -> bool {
    let has_two_values = |column: &Column| {
        column.numbers().map_or(true, |values| {
            let mut known = values.iter().filter(|value| !value.is_nan());
            let first = known.next();
            let mut others = known.filter(|&value| Some(value) != first);
            others.next().is_none_or(|second| others.all(|value| value == second))
        })
    };
    subject.model.table().and_then(|table| table.get(name)).is_some_and(has_two_values)
        || subject.model.levels_of(name).is_some()
}

pub(super) fn unknown(subject: &Subject, name: &str) -> Error {
    let known = mixwell_text::listed_up_to(40, subject.model.predictors());
    Error::invalid(format!("the model has no predictor `{name}`; it has {known}"))
}

/// The columns of `model` that the subject's formula has as offsets.
pub(super) fn offsets<'m>(subject: &Subject, model: &'m Model) -> Vec<&'m str> {
    let formula = subject.fit.note("formula");
    let has_offsets = formula.is_some_and(|it| it.contains("offset(") || it.contains("rate("));
    if has_offsets { model.added_columns() } else { Vec::new() }
}

/// The columns that explain what is asked for: not trials, offsets, errors of measurement, responses
/// or those that are held, and groupings only if there is nothing else.
fn candidates(subject: &Subject, request: &Request) -> Result<Vec<String>> {
    let of = |groups| {
        let estimand = Estimand { groups: Some(groups), ..request.estimand() };
        let model =
            Question::new(subject.fit, estimand, groups)?.of_one_case(subject.fit, true).model;
        let barred = [offsets(subject, &model), model.error_columns()].concat();
        let is_held = |name: &str| request.at.iter().any(|(own, _)| own == name);
        let is_own = |name: &str| subject.line.column.as_deref() == Some(name);
        let columns = model.predictors().into_iter();
        Ok(Vec::from_iter(
            columns
                .filter(|it| !barred.contains(it) && !is_held(it) && !is_own(it))
                .map(String::from),
        ))
    };
    of(Groups::None)
        .ok()
        .filter(|columns: &Vec<String>| !columns.is_empty())
        .map_or_else(|| of(Groups::Fitted), Ok)
}

/// The columns of each term that was named, or else the predictors that go most closely with the
/// response, and a sentence on any that are left out.
pub(in crate::plot) fn choose(
    subject: &Subject,
    request: &Request,
) -> Result<(Vec<Vec<String>>, String)> {
    if !request.variables.is_empty() {
        let split = |term: &String| match subject.table().get(term) {
            Some(_) => vec![term.clone()],
            None => term.split([':', '*']).map(|name| name.trim().into()).collect(),
        };
        return Ok((request.variables.iter().map(split).collect(), String::new()));
    }
    let known = candidates(subject, request)?;
    let rows: Vec<usize> = spaced(subject.table().rows(), 2_000).collect();
    let observed = subject.observations()?;
    let observed: Vec<f64> =
        rows.iter().map(|&row| observed.values[row] / observed.trials[row]).collect();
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
    let names = chosen.into_iter().map(|place| vec![known[place].clone()]).collect();
    Ok((names, if suitable > USUAL { note } else { String::new() }))
}

/// Each row's level, or which of a few equal parts of the column's range it lies in.
fn bins(subject: &Subject, column: &Column) -> Option<Vec<usize>> {
    if is_factor(subject, column.name()) {
        let levels = column.levels();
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
