//! Models with no posterior, or with one that chains cannot cover, never get a passing verdict.

use mixwell::prelude::*;
use mixwell::{Fit, Options, Table};

fn run(text: &str, csv: Option<&str>, draws: Option<usize>) -> Fit {
    let table = csv.map(|csv| Table::parse(csv.as_bytes(), "data.csv").unwrap());
    let options = Options { seed: Some(1), draws, ..Options::default() };
    mixwell::sample(text, table.as_ref(), options).unwrap()
}

/// The run has a set length, since in a flat direction every trajectory runs to its limit. It is
/// long enough for the same model with proper priors.
#[track_caller]
fn assert_fails(text: &str, csv: Option<&str>) {
    let verdict = run(text, csv, Some(400)).verdict();
    assert!(!verdict.converged(), "{verdict}");
    let sound = run(&text.replace("flat()", "normal(0, 1)"), csv, Some(400)).verdict();
    assert!(sound.ess > 400.0, "{sound}");
}

#[test]
fn a_flat_prior_with_no_data() {
    assert_fails("a ~ flat()", None);
    let fit = run("a ~ normal(0, 1); s ~ half_flat()", None, None);
    assert!(!fit.verdict().converged() && fit.gave_up().is_some());
}

#[test]
fn separation_under_a_flat_prior() {
    let data = "x,y\n-3,0\n-2,0\n-1,0\n1,1\n2,1\n3,1\n";
    assert_fails("a ~ normal(0, 2.5); b ~ flat(); y ~ bernoulli_logit(a + b * x)", Some(data));
}

#[test]
fn an_unidentified_sum() {
    let data = "y\n0.3\n1.1\n-0.4\n2.0\n0.9\n";
    assert_fails("a ~ flat(); b ~ flat(); y ~ normal(a + b, 1)", Some(data));
}

/// Each element's sign is a coin toss, which makes 64 modes.
#[test]
fn more_modes_than_can_be_weighed() {
    let fit = run("a[1:6] ~ mixture([0.5, 0.5], normal(-20, 0.1), normal(20, 0.1))", None, None);
    assert!(!fit.verdict().converged() && fit.gave_up().is_some());
    assert!(fit.verdict().to_string().contains("more modes than could be found"));
    assert!(fit.evidence(100, None).unwrap_err().to_string().contains("more modes"));
}
