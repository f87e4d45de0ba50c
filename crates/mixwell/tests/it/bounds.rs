//! Bounds that the data put on parameters, against closed forms and quadrature.

use mixwell::evidence::DEFAULT_RUNS;
use mixwell::prediction::Predictor;
use mixwell::prelude::*;
use mixwell::{Fit, Options};

use crate::regression::{assert_moments, assert_near, csv};

const Y: [f64; 6] = [3.5, 4.25, 8.0, 6.5, 5.0, 7.25];
const ROWS: &str = "y,g / 3.5,a / 4.25,a / 8,a / 6.5,b / 5,b / 7.25,b";

#[track_caller]
fn run(text: &str) -> Fit {
    let options = Options { seed: Some(1), ..Options::default() };
    let fit = mixwell::sample(text, Some(&csv(ROWS)), options).unwrap();
    assert!(fit.verdict().converged(), "{text}: {}", fit.verdict());
    fit
}

/// The midpoint rule.
fn integral(from: f64, to: f64, steps: usize, f: impl Fn(f64) -> f64) -> f64 {
    let step = (to - from) / steps as f64;
    (0..steps).map(|i| f(from + (i as f64 + 0.5) * step)).sum::<f64>() * step
}

/// Checks a column, given the integral of each power of it times the unnormalised posterior.
#[track_caller]
fn assert_posterior(fit: &Fit, column: usize, moment: impl Fn(i32) -> f64) {
    let [mean, square, cube, fourth] = [1, 2, 3, 4].map(|power| moment(power) / moment(0));
    let (found, variance) = (fit.diagnostics()[column], square - mean * mean);
    assert_near(found.mean, mean, 4.0 * found.mcse_mean);
    // The error of a variance grows with the fourth moment, which is large in a Pareto tail.
    let central = fourth - 4.0 * mean * cube + 6.0 * mean * mean * square - 3.0 * mean.powi(4);
    let error = ((central - variance * variance) / found.ess_bulk.min(found.ess_tail)).sqrt();
    assert_near(found.sd * found.sd, variance, 4.0 * error);
}

#[track_caller]
fn assert_evidence(fit: &Fit, exact: f64) {
    let found = fit.evidence(DEFAULT_RUNS, None).unwrap();
    assert_near(found.log_evidence, exact.ln(), 4.0 * found.error);
}

#[test]
fn a_pareto_prior_gives_a_pareto_posterior_and_its_evidence() {
    // An exponential logarithm is Pareto, here with scale 1 and shape 3.
    let fit = run("l ~ exponential(3); top = exp(l); y ~ uniform(0, top)");
    assert_posterior(&fit, 1, |power| 8_f64.powi(power) / f64::from(9 - power));
    assert_evidence(&fit, 3.0 / 9.0 * 8_f64.powi(-9));
}

#[test]
fn both_ends_of_a_uniform_however_they_are_written() {
    // With flat priors the width has density (width - 4.5) / width^6, here up to 10.
    let moment = |power| integral(4.5, 10.0, 2000, |width| (width - 4.5) * width.powi(power - 6));
    for (text, column) in [
        ("width ~ uniform(0, 10); c ~ flat(); y ~ uniform(c - width / 2, c + width / 2)", 0),
        ("low ~ flat(); width ~ uniform(0, 10); y ~ uniform(low, low + width)", 1),
        (
            "low ~ flat(); high ~ uniform(low, low + 10); width = high - low; y ~ uniform(low, high)",
            2,
        ),
    ] {
        assert_posterior(&run(text), column, moment);
    }
    let fit = run("theta ~ uniform(-50, 50); y ~ uniform(theta, theta + 5)");
    assert_moments(fit.diagnostics()[0], 3.25, 0.5 / 12_f64.sqrt());
    assert_evidence(&fit, 0.5 / 100.0 / 5_f64.powi(6));
}

#[test]
fn ordered_ends_keep_the_constant_of_their_prior() {
    let fit = run("end[1:2] ~ ordered(uniform(0, 10)); y ~ uniform(end[1], end[2])");
    let inner = |low: f64| integral(8.0, 10.0, 300, |high| (high - low).powi(-6));
    assert_evidence(&fit, 2.0 / 100.0 * integral(0.0, 3.5, 300, inner));
}

#[test]
fn the_start_of_a_shifted_or_truncated_law() {
    let likelihood = |start: f64| (-0.5 * Y.iter().map(|y| y - start).sum::<f64>()).exp() / 64.0;
    let moment = |power| integral(0.0, 3.5, 2000, |it| likelihood(it) * it.powi(power) / 10.0);
    for line in ["y - start ~ exponential(0.5)", "y ~ truncated(exponential(0.5), lower = start)"] {
        let fit = run(&format!("start ~ uniform(0, 10); {line}"));
        assert_posterior(&fit, 0, moment);
        assert_evidence(&fit, moment(0));
        // It is `y` that is predicted, and not `y - start`.
        let predicted = Predictor::new(&fit, None).predict().unwrap();
        let start = fit.diagnostics()[0];
        assert_near(predicted.numbers_of("mean").unwrap()[0], start.mean + 2.0, 1e-9);
        assert!(predicted.numbers_of("pred_q5").unwrap()[0] > 2.5);
    }
    let gamma = |start: f64| Y.iter().map(|y| (y - start) * (start - y).exp()).product::<f64>();
    let fit = run("start ~ flat(); y - start ~ gamma(2, 1)");
    assert_posterior(&fit, 0, |power| integral(-9.0, 3.5, 4000, |it| gamma(it) * it.powi(power)));
}

#[test]
fn each_group_of_a_hierarchy_has_its_own_bound() {
    let fit = run("s ~ uniform(0.05, 1); top[g] ~ lognormal(2, s); y ~ uniform(0, top[g])");
    let group = |most: f64, s: f64, power: i32| {
        let prior =
            |l: f64| (-0.5 * ((l - 2.0) / s).powi(2)).exp() / s / std::f64::consts::TAU.sqrt();
        integral(most.ln(), 2.0 + 8.0 * s, 1000, |l| prior(l) * (f64::from(power - 3) * l).exp())
    };
    let moment = |[own, a, b]: [i32; 3]| {
        integral(0.05, 1.0, 200, |s| s.powi(own) * group(8.0, s, a) * group(7.25, s, b) / 0.95)
    };
    assert_posterior(&fit, 0, |power| moment([power, 0, 0]));
    let top = fit.diagnostics()[2];
    assert_near(top.mean, moment([0, 0, 1]) / moment([0; 3]), 4.0 * top.mcse_mean);
    assert_evidence(&fit, moment([0; 3]));
}

#[test]
fn a_mean_that_presses_on_its_wall_is_sampled_without_divergences() {
    // With flat priors, the two groups' means are independent.
    let table = csv("k,x / 0,0 / 0,0 / 0,0 / 0,0 / 2,1 / 3,1 / 3,1");
    let (gamma, beta) = ((0.25, 0.25), (1.0 / 14.0, (13.0 / (14.0 * 14.0 * 15.0_f64)).sqrt()));
    // Under a log link, the chance of the second group is beta(11, 1).
    for (line, shown, (mean, sd)) in [
        ("k ~ poisson(a + b * x)", "a", gamma),
        ("k ~ binomial(3, a + b * x)", "a", beta),
        (
            "I(k + 1) ~ binomial(I(3 + x * (k - 2)), exp(a + b * x))",
            "exp(a + b)",
            (11.0 / 12.0, (11.0 / (144.0 * 13.0_f64)).sqrt()),
        ),
    ] {
        let text = format!("a ~ normal(0, 1000); b ~ normal(0, 1000); shown = {shown}; {line}");
        let options = Options { seed: Some(1), ..Options::default() };
        let fit = mixwell::sample(&text, Some(&table), options).unwrap();
        assert!(fit.verdict().converged(), "{line}: {}", fit.verdict());
        assert_moments(fit.diagnostics()[2], mean, sd);
    }
}
