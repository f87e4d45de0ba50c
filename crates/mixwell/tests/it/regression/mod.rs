//! Formulas from end to end, and what can be asked of a run afterwards.

mod awkward;
mod brms;
mod coding;
mod comparison;
mod defaults;
mod effects;
mod estimands;
mod families;
mod groups;
mod meaning;
mod new_data;
mod prediction;
mod weights;

use mixwell::data::Column;
use mixwell::prediction::Predictor;
use mixwell::regression::{Choices, Regression};
use mixwell::{Fit, Frame, Options, Table, Values};
use mixwell_mcmc::ChainRng;
use mixwell_stats::Summary;
use rand::RngExt;

fn options() -> Options {
    Options { seed: Some(1), ..Options::default() }
}

/// A table from CSV whose lines are separated by `/`.
pub fn csv(text: &str) -> Table {
    Table::parse(text.replace(" / ", "\n").as_bytes(), "t.csv").unwrap()
}

/// A table of numbers, made a row at a time from the row's number and a seeded generator.
pub fn generated<const N: usize>(
    names: [&str; N],
    rows: usize,
    mut row: impl FnMut(usize, &mut ChainRng) -> [f64; N],
) -> Table {
    let mut rng = mixwell_mcmc::chain_rng(7, 0);
    let rows: Vec<[f64; N]> = (0..rows).map(|index| row(index, &mut rng)).collect();
    let column = |j: usize| {
        Column::from_numbers(names[j], rows.iter().map(|row| row[j]).collect::<Vec<_>>())
    };
    Table::from_columns((0..N).map(column).collect()).unwrap()
}

pub fn normal(rng: &mut ChainRng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

fn choices(family: &str, priors: &[&str]) -> Choices {
    let family = (!family.is_empty()).then(|| family.into());
    Choices {
        family,
        priors: priors.iter().map(|&prior| prior.into()).collect(),
        ..Choices::default()
    }
}

/// A run that has passed its checks.
#[track_caller]
fn fit_with(formula: &str, table: &Table, choices: &Choices) -> Fit {
    let run = || Regression::new(formula, table, choices)?.sampler(options())?.run();
    let fit = run().unwrap_or_else(|error| panic!("{formula}: {error}"));
    assert!(fit.verdict().converged(), "{formula}: {}", fit.verdict());
    fit
}

#[track_caller]
fn fit(formula: &str, table: &Table) -> Fit {
    fit_with(formula, table, &Choices::default())
}

#[track_caller]
fn sample(text: &str, table: &Table) -> Fit {
    mixwell::sample(text, Some(table), options()).unwrap_or_else(|error| panic!("{error}"))
}

fn reloaded(fit: &Fit) -> Fit {
    Fit::from_bytes(&fit.to_bytes()).unwrap()
}

#[track_caller]
fn summary(fit: &Fit, name: &str) -> Summary {
    let column = fit.names().iter().position(|own| own == name);
    fit.diagnostics()[column.unwrap_or_else(|| panic!("no {name} in {:?}", fit.names()))]
}

fn draws(fit: &Fit, name: &str) -> Vec<f64> {
    fit.draws(fit.names().iter().position(|own| own == name).unwrap()).concat()
}

/// Checks a mean and a standard deviation to four Monte Carlo errors.
#[track_caller]
pub fn assert_moments(found: Summary, mean: f64, sd: f64) {
    assert!((found.mean - mean).abs() < 4.0 * found.mcse_mean, "{found:?}");
    assert!(
        (found.sd / sd - 1.0).abs() < 4.0 / found.ess_tail.min(found.ess_bulk).sqrt(),
        "{found:?}"
    );
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

#[track_caller]
fn predict(fit: &Fit, new: &str) -> Frame {
    Predictor::new(fit, Some(&csv(new))).predict().unwrap_or_else(|error| panic!("{error}"))
}

fn numbers(frame: &Frame, name: &str) -> Vec<f64> {
    frame.numbers_of(name).unwrap().to_vec()
}

fn texts(frame: &Frame, name: &str) -> Vec<String> {
    let Some(Values::Text(cells)) = frame.column(name) else { panic!("no text in {name}") };
    cells.clone()
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: mixwell::Result<T>, words: &[&str]) {
    let message = result.err().expect("it was accepted").to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}
