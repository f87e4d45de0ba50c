//! Leave-one-out figures against exact ones, and the comparisons that must be refused.

use std::f64::consts::TAU;

use mixwell::prediction::{Loo, Refit, compare};

use super::prediction::KNOWN_NOISE;
use super::*;

fn log_normal(y: f64, mean: f64, variance: f64) -> f64 {
    -0.5 * ((y - mean).powi(2) / variance + (TAU * variance).ln())
}

#[test]
fn importance_sampling_matches_exact_leave_one_out() {
    let y = [0.5, -1.0, 2.5, 3.0, 1.0, -0.5, 4.0, 1.5, 0.0];
    let loo = Loo::new(&sample(KNOWN_NOISE, &generated(["y"], 9, |row, _| [y[row]]))).unwrap();
    // The other eight rows give a posterior precision of 3.
    for (found, own) in loo.elpd.iter().zip(y) {
        assert_near(*found, log_normal(own, (11.0 - own) / 4.0 / 3.0, 4.0 + 1.0 / 3.0), 0.05);
    }
    assert!(loo.unreliable().is_empty());
}

#[test]
fn rows_with_a_high_pareto_k_are_refitted() {
    // Each row has an effect of its own, of which the others say nothing.
    let table = generated(["id", "y"], 12, |row, _| [row as f64, row as f64 / 4.0 - 1.5]);
    let fit = sample("u[id] ~ normal(0, 1); y ~ normal(u[id], 0.2)", &table);
    let exact: f64 = (0..12).map(|row| log_normal(f64::from(row) / 4.0 - 1.5, 0.0, 1.04)).sum();
    let total = |refit| {
        let comparison = compare(&[("own", &fit)], refit).unwrap();
        let (_, loo) = &comparison.runs()[0];
        (loo.total().0, loo.refitted, comparison.remarks().len())
    };
    let (rough, refitted, every) =
        (total(Refit::Never), total(Refit::default()), total(Refit::All(3)));
    assert!(rough.0 > exact + 3.0 && rough.1 == 0 && rough.2 == 1, "{rough:?}");
    assert!(
        refitted.1 >= 6 && refitted.2 == 0 && refitted.0 < (rough.0 + exact) / 2.0,
        "{refitted:?}"
    );
    assert_eq!(every.1, 12);
    assert_near(every.0, exact, 0.6);
}

#[test]
fn a_row_that_no_parameter_touches_adds_its_value() {
    let table = csv("x,y / 0,0.7 / 1,1.1 / 2,1.8 / 1,0.6 / 2,2.4 / 1,1.3");
    let loo = Loo::new(&sample("b ~ normal(0, 1); y ~ normal(b * x, 1)", &table)).unwrap();
    assert_near(loo.elpd[0], log_normal(0.7, 0.0, 1.0), 1e-12);
    assert_eq!(loo.pareto_k[0], None);
    assert!(loo.total().0.is_finite() && loo.total().1.is_finite());
}

#[test]
fn only_runs_of_the_same_observations_are_compared() {
    let table = generated(["x", "y"], 60, |_, rng| {
        let x = normal(rng);
        [x, (x + 0.3 * normal(rng)).exp()]
    });
    let (plain, logged) = (fit("y ~ x", &table), fit("log(y) ~ x", &table));
    assert_refused(
        compare(&[("a", &plain), ("b", &logged)], Refit::Never),
        &["`log(y)`", "lognormal"],
    );
    let lognormal = fit_with("y ~ x", &table, &choices("lognormal", &[]));
    let comparison =
        compare(&[("plain", &plain), ("lognormal", &lognormal)], Refit::Never).unwrap();
    assert_eq!(texts(&comparison.table(), "run"), ["lognormal", "plain"]);
    assert!(comparison.remarks()[0].starts_with("lognormal predicts better than plain"));

    // The dropped rows are neighbours with one response, so even the observed values agree.
    let gaps = csv("a,b,y / 1,2,1 / ,1,3 / 3,,3 / 4,5,2 / 2,2,6 / 5,1,4");
    let dropping = Choices { drop_missing: true, ..Choices::default() };
    let (a, b) = (fit_with("y ~ a", &gaps, &dropping), fit_with("y ~ b", &gaps, &dropping));
    assert_refused(compare(&[("a", &a), ("b", &b)], Refit::Never), &["dropped different rows"]);
}
