//! Randomised quantile residuals (Dunn and Smyth 1996), from leave-one-out predictions.

use mixwell_analysis::prediction::{Evaluation, Scores};
use mixwell_mcmc::chain_rng;
use mixwell_plot::kinds::{self, Facet, Residuals};
use mixwell_plot::{Figure, Point};
use mixwell_run::{Error, Result};
use mixwell_stats::{normal_quantile, quantiles};
use rand::RngExt;

use super::Request;
use super::effect::predictors::{choose, is_factor};
use super::run::{self, Run, spread};
use super::scores::{manner, possible_ranks};
use super::subject::Subject;

const ROWS: usize = 20_000;
/// Quartiles are found in at most this many bins, of at least this many rows.
const BINS: usize = 10;
const FEWEST_ROWS: usize = 30;
const MOST_LEVELS: usize = 40;
const MOST_PANELS: usize = 24;

/// Each scored row's range of ranks and its expected value. Classes count as 0, 1, 2, ….
fn ranks(evaluation: &Evaluation, scores: &Scores) -> (Vec<[f64; 2]>, Vec<f64>) {
    if evaluation.classes.is_empty() {
        return (possible_ranks(evaluation, scores), scores.expected.clone());
    }
    let of_row = |(chances, &class): (&[f64], &f64)| {
        let below: f64 = chances[..class as usize].iter().sum();
        let expected: f64 =
            chances.iter().zip(0..).map(|(chance, code)| chance * f64::from(code)).sum();
        ([below, below + chances[class as usize]], expected)
    };
    scores
        .expected
        .chunks_exact(evaluation.classes.len())
        .zip(&evaluation.observed)
        .map(of_row)
        .unzip()
}

fn along(name: &str, xs: impl Iterator<Item = f64>, residuals: &[f64]) -> Residuals {
    let points: Vec<Point> =
        xs.zip(residuals.iter().copied()).filter(|point| point.0.is_finite()).collect();
    let mut sorted = points.clone();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let size = sorted.len().div_ceil((sorted.len() / FEWEST_ROWS).clamp(2, BINS));
    let (mut rest, mut quartiles) = (&sorted[..], [const { Vec::new() }; 3]);
    while !rest.is_empty() {
        // Equal values stay together, and a remnant joins the last bin.
        let limit = rest[if 2 * rest.len() < 3 * size { rest.len() } else { size } - 1].0;
        let bin;
        (bin, rest) = rest.split_at(rest.partition_point(|point| point.0 <= limit));
        let found =
            quantiles(&mut Vec::from_iter(bin.iter().map(|point| point.1)), [0.25, 0.5, 0.75]);
        quartiles.iter_mut().zip(found).for_each(|(line, y)| line.push((bin[bin.len() / 2].0, y)));
    }
    Residuals::Along { name: name.into(), points, quartiles }
}

pub(super) fn residuals(runs: &[Run], request: &Request) -> Result<Figure> {
    let (mut facets, mut notes) = (Vec::new(), Vec::new());
    for run in runs {
        let subject = Subject::new(run, request, ROWS)?.by_case(request.rows.unwrap_or(ROWS))?;
        let evaluation = subject.predictor().evaluate()?;
        let scores = &evaluation.scores[evaluation.scores.len() - 1];
        let ((ranks, expected), mut rng) = (ranks(&evaluation, scores), chain_rng(0, 0));
        // A value beyond every draw is half a draw from the end.
        let edge = 0.5 / subject.predictor().draw_count() as f64;
        let residual = |&[low, high]: &[f64; 2]| {
            normal_quantile((low + (high - low) * rng.random::<f64>()).clamp(edge, 1.0 - edge))
        };
        let residuals: Vec<f64> = ranks.iter().map(residual).collect();

        let mut sorted = residuals.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let due = |place: usize| {
            normal_quantile(((place as f64 + 0.5) / sorted.len() as f64).clamp(edge, 1.0 - edge))
        };
        let mut panels =
            vec![Residuals::Quantiles((0..sorted.len()).map(|it| (due(it), sorted[it])).collect())];
        let fitted = match &evaluation.classes[..] {
            [] => format!("expected {}", subject.name),
            [_, success] => format!("P({} = {success})", subject.name),
            _ => "expected class, from 0".into(),
        };
        panels.push(along(&fitted, expected.into_iter(), &residuals));
        let (mut columns, mut left_out) = (request.variables.clone(), String::new());
        if columns.is_empty() {
            let terms;
            (terms, left_out) = choose(&subject, request)?;
            columns = terms.concat();
        }
        for name in &columns {
            let column = subject.table().column(name)?;
            if !is_factor(&subject, name) {
                let numbers = column.numbers()?;
                panels.push(along(
                    name,
                    evaluation.rows.iter().map(|&row| numbers[row]),
                    &residuals,
                ));
                continue;
            }
            let levels = column.levels();
            let mut each = vec![Vec::new(); levels.labels().len().min(MOST_LEVELS)];
            for (&row, &residual) in evaluation.rows.iter().zip(&residuals) {
                each.get_mut(levels.codes()[row] as usize)
                    .into_iter()
                    .for_each(|own| own.push(residual));
            }
            if each.len() < levels.labels().len() {
                left_out += &format!(" Shows the first {MOST_LEVELS} levels of {name}.");
            }
            let spreads = each.into_iter().map(|own| spread(own, request.interval));
            panels.push(Residuals::Levels {
                name: name.clone(),
                levels: levels.labels().iter().cloned().zip(spreads).collect(),
            });
        }
        facets.extend(
            panels.into_iter().map(|data| Facet { title: run::title("", run, runs), data }),
        );
        notes = vec![
            format!("Predictions of {} are {}.", subject.name, manner(scores)),
            left_out.trim().into(),
            subject.note(),
        ];
    }
    if facets.len() > MOST_PANELS {
        return Err(Error::invalid(format!(
            "a picture of residuals has at most {MOST_PANELS} panels"
        )));
    }
    Ok(notes.iter().fold(kinds::residuals(&facets), |figure, note| figure.with_note(note)))
}
