//! Models written as text on which samplers and shortcuts are apt to fail. The right values come
//! from closed forms or quadrature.

use mixwell::{Fit, Model, ModelOptions, Sampler, Table};

use crate::regression::{assert_moments, assert_near, csv};
use crate::runs::seeded;

fn try_sample(text: &str, table: Option<&Table>) -> mixwell::Result<Fit> {
    Sampler::new(Model::new(text, table, &ModelOptions::default())?, seeded(None)).run()
}

fn sample(text: &str, rows: &str) -> Fit {
    let fit = try_sample(text, (!rows.is_empty()).then(|| csv(rows)).as_ref()).unwrap();
    assert!(fit.verdict().converged(), "{}", fit.verdict());
    fit
}

#[track_caller]
fn check(fit: &Fit, expression: &str, mean: f64, sd: f64) {
    assert_moments(fit.derive(expression).unwrap().diagnostics()[0], mean, sd);
}

#[test]
fn separation() {
    let text = "a ~ normal(0, 2.5); b ~ normal(0, 1.05644); y ~ bernoulli_logit(a + b * x)";
    check(&sample(text, "x,y / -3,0 / -2,0 / -1,0 / 1,1 / 2,1 / 3,1"), "b", 1.483, 0.677);
}

#[test]
fn identical_predictors() {
    for mean in ["b[x1] * x1 + b[x2] * x2", "X @ b"] {
        let text = format!("X = columns(x1, x2); b[X] ~ normal(0, 1); y ~ normal({mean}, 1)");
        let fit = sample(&text, "x1,x2,y / -1,-1,-2 / 0,0,0 / 1,1,2 / 2,2,4");
        check(&fit, "b[x1]", 0.92308, 0.73380);
        check(&fit, "b[x2]", 0.92308, 0.73380);
        // A correlation of -6/7 leaves the sum this standard deviation.
        check(&fit, "sum(b)", 2.0 * 0.92308, 0.73380 * (2.0f64 / 7.0).sqrt());
    }
}

#[test]
fn a_constant_predictor_and_an_empty_cell() {
    let constant =
        sample("a ~ normal(0, 1); b ~ normal(0, 1); y ~ normal(a + b * c, 1)", "c,y / 2,3 / 2,8");
    check(&constant, "b", 2.0, (3.0f64 / 11.0).sqrt());

    let text = "X = design(f * h); b[X] ~ normal(0, 2); y ~ normal(X @ b, 1)";
    let cells = sample(text, "f,h,y / a,u,0 / a,v,5 / b,u,10");
    check(&cells, "b[fb]", 8.0, 0.8f64.sqrt());
    check(&cells, "b[fb:hv]", 0.0, 2.0);
}

#[test]
fn twenty_zeros() {
    let fit = sample(
        "a ~ normal(0, 2.5); y ~ bernoulli(inv_logit(a))",
        &format!("y{}", " / 0".repeat(20)),
    );
    let probability = fit.derive("inv_logit(a)").unwrap().diagnostics()[0];
    assert_near(probability.mean, 0.0322, 4.0 * probability.mcse_mean);
}

#[test]
fn a_narrow_interval_far_from_zero() {
    check(&sample("t ~ uniform(500, 501)", ""), "t", 500.5, (1.0f64 / 12.0).sqrt());
}

#[test]
fn scales_far_from_one() {
    let fit = sample("a ~ normal(1.7e9, 0.01); b ~ normal(3e-7, 1e-8)", "");
    check(&fit, "a", 1.7e9, 0.01);
    check(&fit, "b", 3e-7, 1e-8);
}

#[test]
fn counts_in_calendar_years_and_under_a_huge_exposure() {
    let rows: String = (2001..=2020).map(|year| format!(" / {year},{}", year - 1990)).collect();
    let fit =
        sample("a ~ flat(); b ~ flat(); y ~ poisson_log(a + b * year)", &format!("year,y{rows}"));
    // Under a flat prior on the intercept, the total expected count is gamma(410, 1).
    check(&fit, "sum(exp(a + b * year))", 410.0, 410f64.sqrt());

    let fit = sample("a ~ flat(); y ~ poisson(t * exp(a))", "t,y / 1e7,3 / 1e7,2 / 1e7,4");
    check(&fit, "3e7 * exp(a)", 9.0, 3.0);
}

#[test]
fn what_cannot_be_sampled_is_placed() {
    let table = csv("y,x / 1,2 / 2,0 / -1,1");
    for (line, place) in [
        ("y ~ poisson_log(a)", "row 3, column `y`"),
        ("y ~ normal(a * log(x), 1)", "`log(x)` is minus infinity in row 2"),
        (
            "y ~ normal(0, exp(a) * x)",
            "the `sigma` of `normal` must be positive, but it is 0 in row 2",
        ),
    ] {
        let error = try_sample(&format!("a ~ normal(0, 1)\n{line}"), Some(&table))
            .err()
            .unwrap()
            .to_string();
        assert!(error.contains(place) && error.contains(&format!("2 | {line}")), "{error}");
    }
}
