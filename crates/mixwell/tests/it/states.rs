//! Latent series, against the Kalman filter and against their plain coordinates.

use mixwell::mcmc::chain_rng;
use mixwell::stats::log_sum_exp;
use mixwell::{Fit, Model, ModelOptions, Options, Sampler, Table};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::regression::{assert_near, assert_refused};
use crate::runs::{bits, seeded};

/// A walk seen through noise, in two series that the file interleaves.
fn table(rows: usize) -> (Table, Vec<f64>) {
    let (mut rng, mut levels) = (chain_rng(3, 0), [0.0; 2]);
    let y = Vec::from_iter((0..rows).map(|row| {
        levels[row % 2] += 0.5 * rng.sample::<f64, _>(StandardNormal);
        levels[row % 2] + rng.sample::<f64, _>(StandardNormal)
    }));
    let line = |(row, y): (usize, &f64)| format!("{},{y},{}\n", row % 2, y.abs().round());
    let text = format!("g,y,k\n{}", y.iter().enumerate().map(line).collect::<String>());
    (Table::parse(text.as_bytes(), "walk.csv").unwrap(), y)
}

fn run(text: &str, table: &Table, sampler: Option<&str>) -> Fit {
    let (sampler, draws) = (sampler.map(Into::into), Some(1000));
    let options = Options { seed: Some(1), sampler, draws, ..Options::default() };
    mixwell::sample(text, Some(table), options).unwrap()
}

fn mean_and_error(fit: &Fit, expression: &str) -> [f64; 2] {
    let estimate = fit.estimate(expression).unwrap();
    ["mean", "mcse_mean"].map(|name| estimate.numbers_of(name).unwrap()[0])
}

#[test]
fn a_local_level_in_each_group_matches_the_kalman_filter() {
    let (table, y) = table(400);
    let text = "tau ~ exponential(1)
        level[row] ~ recur(first = normal(0, 3), next = normal(lag(level), tau), by = g)
        y ~ normal(level, 1)";
    let fit = run(text, &table, None);
    assert!(fit.verdict().converged(), "{}", fit.verdict());
    let filtered = |tau: f64| {
        let (mut states, mut log_density) = ([(0.0, 9.0); 2], -tau);
        for (row, y) in y.iter().enumerate() {
            let (mean, variance): (f64, f64) = states[row % 2];
            log_density -= 0.5 * ((y - mean).powi(2) / (variance + 1.0) + variance.ln_1p());
            let gain = variance / (variance + 1.0);
            states[row % 2] = (mean + gain * (y - mean), gain + tau * tau);
        }
        (log_density, [tau, states[1].0])
    };
    let grid = Vec::from_iter((1..400).map(|it| filtered(f64::from(it) / 200.0)));
    let total = log_sum_exp(&Vec::from_iter(grid.iter().map(|it| it.0)));
    for (place, name) in ["tau", "level[400]"].into_iter().enumerate() {
        let [mean, error] = mean_and_error(&fit, name);
        assert_near(
            mean,
            grid.iter().map(|it| it.1[place] * (it.0 - total).exp()).sum(),
            4.0 * error,
        );
    }
}

#[test]
fn other_series_match_their_plain_coordinates() {
    let (table, _) = table(14);
    for series in [
        "x[row] ~ recur(first = student_t(5, 0, 1), next = student_t(5, 0.8 * lag(x), tau)); k ~ poisson_log(x)",
        "e[row] ~ student_t(9, 0.1, tau); x = filter(e, [0.5, 0.3], by = g); y ~ normal(x, 1)",
        "e[row] ~ normal(0.1, tau); x = filter(e, [0.5, 0.3], by = g); y ~ normal(x, 1)",
        "e[row] ~ normal(0, tau); f[row] ~ normal(0, 0.1); x = cumsum(e + cumsum(f)); y ~ normal(x, 1)",
        "a ~ normal(3, 1); e[row] ~ normal(0, tau); x = cumsum(e); k ~ poisson(a + x)",
        "e[row] ~ normal(0, tau); x = cumsum(e); y ~ normal(x + e, 1)",
        "x[row] ~ recur(first = normal(0, 1), next = normal(tanh(lag(x)), tau)); y ~ normal(x, 2)",
    ] {
        let text = format!("tau ~ lognormal(-1, 0.3); {series}");
        let fits = [None, Some("nuts auto")].map(|sampler| run(&text, &table, sampler));
        for name in ["tau", "x[2]", "x[13]^2"] {
            let [[ours, error], [plain, other]] =
                fits.each_ref().map(|fit| mean_and_error(fit, name));
            assert!(
                (ours - plain).abs() < 4.0 * error.hypot(other),
                "{name} of {series}: {ours}, {plain}"
            );
        }
    }
}

#[test]
fn a_prior_on_its_own_past_has_one_law_and_a_positive_scale() {
    let (table, _) = table(24);
    let sample = |prior: &str| {
        mixwell::sample(
            &format!("s ~ normal(0, 1); {prior}; y ~ normal(x, 9)"),
            Some(&table),
            Options::default(),
        )
    };
    let mixed = "x[row] ~ recur(first = cauchy(0, 1), next = normal(lag(x), 1))";
    assert_refused(sample(mixed), &["location and scale"]);
    assert_refused(
        sample("x[g] ~ recur(first = normal(0, 1), next = normal(lag(x), 1))"),
        &["`row`"],
    );
    let text = "s ~ normal(0.1, 0.1); x[row] ~ recur(first = normal(0, 1), next = normal(lag(x), s)); y ~ normal(x, 9)";
    let options = Options { seed: Some(1), draws: Some(200), ..Options::default() };
    assert!(
        mixwell::sample(text, Some(&table), options)
            .unwrap()
            .draws(0)
            .concat()
            .iter()
            .all(|&s| s > 0.0)
    );
}

#[test]
fn what_is_integrated_out_is_drawn_alike_after_a_resumption() {
    let (table, _) = table(24);
    for rest in [
        "x[row] ~ recur(first = normal(0, 3), next = normal(lag(x), tau)); S; y ~ normal(x, s)",
        "u[g] ~ icar([[0, 1], [1, 0]], tau); S; v[g] ~ normal(0, s); k ~ poisson_log(u[g] + v[g])",
        "last ~ discrete_uniform(1, 12); S; k ~ poisson(if_else(4 * y <= last, tau, s))",
    ] {
        let text = format!("tau ~ exponential(1); {}", rest.replace('S', "s ~ exponential(1)"));
        let sampler = |draws| {
            let model = Model::new(&text, Some(&table), &ModelOptions::default()).unwrap();
            Sampler::new(model, Options { init: Some("s = 0.5".into()), ..seeded(draws) })
        };
        let (whole, begun) = (sampler(60).run().unwrap(), sampler(25).threads(1).run().unwrap());
        assert!(bits(&Sampler::resume(begun).run_to(Some(60)).unwrap()) == bits(&whole), "{rest}");
    }
}
