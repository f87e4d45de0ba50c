//! The marginal likelihood of conjugate models, and tempering with `--sampler`.

use std::f64::consts::TAU;

use mixwell::evidence::DEFAULT_RUNS;
use mixwell::prelude::*;
use mixwell::{Fit, Options, Table, sample};
use mixwell_numerics::special::ln_gamma;

const Y: [f64; 8] = [3.0, 0.0, 5.0, 2.0, 9.0, 4.0, 1.0, 4.0];

fn run(text: &str, sampler: Option<&str>) -> Fit {
    let rows: String = Y.iter().enumerate().map(|(row, y)| format!("{y},{row}\n")).collect();
    let table = Table::parse(format!("y,g\n{rows}").as_bytes(), "data.csv").unwrap();
    let options = Options {
        seed: Some(4),
        draws: Some(1_000),
        sampler: sampler.map(String::from),
        ..Options::default()
    };
    sample(text, text.contains("y ~").then_some(&table), options).unwrap()
}

#[track_caller]
fn assert_evidence(text: &str, truth: f64) {
    let found = run(text, None).evidence(DEFAULT_RUNS, None).unwrap();
    assert!(
        found.error < 0.04 && (found.log_evidence - truth).abs() < 4.0 * found.error,
        "{found:?} is not {truth}"
    );
}

/// The log density of `Y` if each value is `shared + own`, with those variances.
fn exchangeable_normal(shared: f64, own: f64) -> f64 {
    let (n, sum, squares) = (8.0, Y.iter().sum::<f64>(), Y.iter().map(|y| y * y).sum::<f64>());
    let quadratic = (squares - shared * sum * sum / (own + n * shared)) / own;
    -0.5 * (n * TAU.ln() + (n - 1.0) * own.ln() + (own + n * shared).ln() + quadratic)
}

#[test]
fn a_normal_mean_under_a_very_wide_prior() {
    assert_evidence("mu ~ normal(0, 1e6)\ny ~ normal(mu, 2)", exchangeable_normal(1e12, 4.0));
}

#[test]
fn a_poisson_rate() {
    let factorials: f64 = Y.iter().map(|y| ln_gamma(y + 1.0)).sum();
    let truth =
        2.0 * 0.5_f64.ln() - ln_gamma(2.0) + ln_gamma(30.0) - 30.0 * 8.5_f64.ln() - factorials;
    assert_evidence("rate ~ gamma(2, 0.5)\ny ~ poisson(rate)", truth);
}

#[test]
fn a_probability_for_each_row() {
    // Under a uniform prior, each of the 10 possible counts is equally likely.
    assert_evidence("p[g] ~ beta(1, 1)\ny ~ binomial(9, p[g])", -8.0 * 10.0_f64.ln());
}

#[test]
fn a_normal_with_unknown_mean_and_variance() {
    let (shape, scale, shrunk_squares) = (3.0, 2.0_f64, 152.0 - 28.0 * 28.0 / 8.25);
    let truth = ln_gamma(shape + 4.0) - ln_gamma(shape) + shape * scale.ln()
        - (shape + 4.0) * (scale + shrunk_squares / 2.0_f64).ln()
        + 0.5 * (0.25_f64 / 8.25).ln()
        - 4.0 * TAU.ln();
    assert_evidence(
        "v ~ inv_gamma(3, 2)\nmu ~ normal(0, 2 * sqrt(v))\ny ~ normal(mu, sqrt(v))",
        truth,
    );
}

#[test]
fn a_hierarchy_with_a_funnel() {
    let integrand = |tau: f64| (exchangeable_normal(25.0, 9.0 + tau * tau) - tau / 2.0).exp() / 2.0;
    let truth = (0..40_000).map(|i| integrand((f64::from(i) + 0.5) / 1e3) / 1e3).sum::<f64>().ln();
    let text = "mu ~ normal(0, 5)\ntau ~ exponential(0.5)\n\
                theta[g] ~ normal(mu, tau)\ny ~ normal(theta[g], 3)";
    assert_evidence(text, truth);
}

#[test]
fn a_proper_prior_with_no_data_has_evidence_one() {
    let text = "w[1:3] ~ dirichlet(2)\nc[1:3] ~ ordered(normal(0, 1))\n\
                s ~ half_normal(3)\nt ~ truncated(normal(0, 1), lower = 1)";
    assert_evidence(text, 0.0);
}

#[test]
fn improper_priors_and_chains_that_disagree_are_refused() {
    let refusal =
        |text, sampler| run(text, sampler).evidence(DEFAULT_RUNS, None).unwrap_err().to_string();
    assert!(refusal("mu ~ flat()\ny ~ normal(mu, 2)", None).contains("`mu` is improper"));
    assert!(
        refusal("mu ~ normal(0, 9)\ny ~ normal(mu, 2)", Some("metropolis 1e-4"))
            .contains("disagree")
    );
}

#[test]
fn tempering_the_likelihood_joins_modes_under_a_prior_too_heavy_to_flatten() {
    let text = "x ~ cauchy(0, 1)\ntarget += -8 * (abs(x) - 3)^2";
    for sampler in [
        "metropolis 0.5 temp-trans metropolis 3 / temperatures 0.005:6",
        "repeat 5 metropolis 2 sim-temp neg-dir / temperatures 0.005@3:4",
    ] {
        let fit = run(text, Some(sampler));
        let found = &fit.diagnostics()[0];
        assert!(
            found.rhat < 1.05 && found.mean.abs() < 4.0 * found.mcse_mean,
            "{sampler}: {found:?}"
        );
        assert!((found.sd - 3.0).abs() < 0.1, "{sampler}: {found:?}");
    }
}
