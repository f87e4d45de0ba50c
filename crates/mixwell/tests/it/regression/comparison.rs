//! Leave-one-out figures against exact ones, and the comparisons that must be refused.

use std::f64::consts::TAU;

use mixwell::prediction::{Comparison, Loo, Refit, compare};

use super::prediction::KNOWN_NOISE;
use super::*;

pub fn log_normal(y: f64, mean: f64, variance: f64) -> f64 {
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

/// Checks that each row's error, and the total's, is as small as it claims, and below `most`.
#[track_caller]
fn assert_covers(fit: &Fit, refit: Refit, exact: &[f64], most: f64) -> Loo {
    let comparison = compare(&[("own", fit)], refit).unwrap();
    let loo = comparison.runs()[0].1.clone();
    for (row, &exact) in exact.iter().enumerate() {
        assert_near(loo.elpd[row], exact, 4.0 * loo.mcse[row] + 1e-4);
    }
    assert_near(loo.total().0, exact.iter().sum(), 4.0 * loo.total_mcse());
    assert!(loo.total_mcse() < most && comparison.remarks().is_empty(), "{comparison:?}");
    loo
}

#[test]
fn rows_with_effects_of_their_own_are_each_refitted() {
    // The other rows say nothing of a row's effect, and its own says nearly all.
    let table = generated(["id", "y"], 12, |row, _| [row as f64, row as f64 / 4.0 - 1.5]);
    let fit = sample("u[id] ~ normal(0, 1); y ~ normal(u[id], 0.001)", &table);
    let exact =
        Vec::from_iter((0..12).map(|row| log_normal(f64::from(row) / 4.0 - 1.5, 0.0, 1.000_001)));
    let rough = compare(&[("own", &fit)], Refit::Never).unwrap();
    assert!(
        rough.runs()[0].1.total_mcse().is_nan() && rough.remarks()[0].contains("refit to be sure")
    );
    for refit in [Refit::default(), Refit::All(3)] {
        assert_eq!(assert_covers(&fit, refit, &exact, 0.5).refitted, 12);
    }
}

/// The rows of `y ~ normal(b * x, 1)`, of which the first is far from the others' line.
const OUTLIER: [[f64; 2]; 6] =
    [[40.0, 0.0], [1.0, 9.0], [2.0, 17.0], [-1.0, -7.5], [0.5, 4.0], [-2.0, -15.0]];

/// The density of one of those given some others, under `b ~ normal(0, 10)`.
fn outlier_elpd(row: usize, counts: impl Fn(usize) -> bool) -> f64 {
    let sum = |j: usize| {
        (0..6).filter(|&it| counts(it)).map(|it| OUTLIER[it][0] * OUTLIER[it][j]).sum::<f64>()
    };
    let ([x, y], precision) = (OUTLIER[row], 0.01 + sum(0));
    log_normal(y, x * sum(1) / precision, 1.0 + x * x / precision)
}

#[test]
fn a_row_far_from_what_the_rest_predict_is_bridged_to() {
    let fit = sample(
        "b ~ normal(0, 10); y ~ normal(b * x, 1)",
        &generated(["x", "y"], 6, |row, _| OUTLIER[row]),
    );
    let exact = Vec::from_iter((0..6).map(|row| outlier_elpd(row, |other| other != row)));
    assert!(exact[0] < -300.0);
    let loo = assert_covers(&fit, Refit::default(), &exact, 0.5);

    let folds = loo.folds(Refit::All(2));
    let fold_of = |row: usize| folds.iter().position(|fold| fold.rows.contains(&(row as u32)));
    let exact =
        Vec::from_iter((0..6).map(|row| outlier_elpd(row, |other| fold_of(other) != fold_of(row))));
    assert_covers(&fit, Refit::All(2), &exact, 0.8);
}

#[test]
fn a_row_that_sets_a_bound_is_refitted_however_far_out_it_is() {
    for largest in [9.0, 200.0] {
        let y = [3.0, 8.0, largest, 5.0, 1.5, 6.0, 2.0, 7.0, 4.0, 2.5];
        let fit = sample(
            "l ~ exponential(3); y ~ uniform(0, exp(l))",
            &generated(["y"], 10, |row, _| [y[row]]),
        );
        // The prior of the upper end is Pareto.
        let log_evidence =
            |rows: f64, most: f64| (3.0 / (3.0 + rows)).ln() - (3.0 + rows) * most.ln();
        let elpd = |own| {
            log_evidence(10.0, largest)
                - log_evidence(9.0, if own == largest { 8.0 } else { largest })
        };
        let loo = assert_covers(&fit, Refit::default(), &y.map(elpd), 0.5);
        assert_eq!((loo.high_k(), loo.unreliable()), (vec![], vec![2]));
    }
}

#[test]
fn an_error_that_could_change_the_order_is_a_warning() {
    let y = [0.5, -1.0, 2.5, 3.0, 1.0, -0.5, 4.0, 1.5, 0.0];
    let sure = Loo::new(&sample(KNOWN_NOISE, &generated(["y"], 9, |row, _| [y[row]]))).unwrap();
    let noisy = Loo { mcse: vec![0.4; 9], ..sure.clone() };
    let remarks = Comparison::new(vec![("sure".into(), sure), ("noisy".into(), noisy)]).remarks();
    assert_eq!(remarks.len(), 2);
    assert!(remarks[1].starts_with("noisy: the Monte Carlo error of `elpd_loo` is 1.2"));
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
