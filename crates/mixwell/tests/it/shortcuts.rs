//! The default sampler's moves for long tables and for shrinkage priors, against quadrature.

use mixwell::{Fit, Model, ModelOptions, Options, Sampler, Table};
use mixwell_data::Column;
use rand::RngExt;

use crate::regression::{assert_moments, assert_near};
use crate::runs::{bits, seeded};

fn sampler(text: &str, table: &Table, draws: usize) -> Sampler<'static> {
    let model = Model::new(text, Some(table), &ModelOptions::default()).unwrap();
    Sampler::new(model, Options { chains: 2, ..seeded(draws) })
}

/// The mean and sd of `f` under an unnormalised log density, on an even grid.
fn moments(grid: &[f64], log_density: impl Fn(f64) -> f64, f: impl Fn(f64) -> f64) -> (f64, f64) {
    let logs: Vec<f64> = grid.iter().map(|&x| log_density(x)).collect();
    let top = logs.iter().copied().fold(f64::MIN, f64::max);
    let moment = |k| -> f64 {
        grid.iter().zip(&logs).map(|(&x, log)| f(x).powi(k) * (log - top).exp()).sum()
    };
    let mean = moment(1) / moment(0);
    (mean, (moment(2) / moment(0) - mean * mean).sqrt())
}

fn grid(from: f64, to: f64, count: u32) -> Vec<f64> {
    (0..count).map(|i| from + (to - from) * f64::from(i) / f64::from(count)).collect()
}

fn gradients_a_draw(fit: &Fit) -> f64 {
    let counts = fit.draws(fit.statistic("n_leapfrog__").unwrap()).concat();
    counts.iter().sum::<f64>() / counts.len() as f64
}

fn long_rows() -> (Vec<f64>, Vec<f64>, Table) {
    let mut rng = mixwell_mcmc::chain_rng(1, 0);
    let x: Vec<f64> = (0..40_000).map(|_| rng.random_range(-2.0..2.0)).collect();
    let y: Vec<f64> =
        x.iter().map(|x| f64::from(rng.random_bool(1.0 / (1.0 + (-x).exp())))).collect();
    let columns = vec![Column::from_numbers("x", x.clone()), Column::from_numbers("y", y.clone())];
    (x, y, Table::from_columns(columns).unwrap())
}

const LOGISTIC: &str = "b ~ normal(0, 1); y ~ bernoulli_logit(b * x)";

#[test]
fn a_long_table_is_drawn_by_independent_proposals() {
    let (x, y, table) = long_rows();
    let fit = sampler(LOGISTIC, &table, 1000).run().unwrap();
    let log_density = |b: f64| {
        x.iter().zip(&y).map(|(x, y)| y * b * x - (b * x).exp().ln_1p()).sum::<f64>() - 0.5 * b * b
    };
    let (mean, sd) = moments(&grid(0.9, 1.1, 40), log_density, |b| b);
    assert_moments(fit.diagnostics()[0], mean, sd);
    assert!(gradients_a_draw(&fit) < 1.05);

    // The first part ends in the middle of a batch.
    let part = sampler(LOGISTIC, &table, 250).threads(4).run().unwrap();
    let resumed = Sampler::resume(Fit::from_bytes(&part.to_bytes()).unwrap()).run_to(Some(1000));
    assert!(bits(&resumed.unwrap()) == bits(&fit));
}

#[test]
fn one_long_tail_rules_independent_proposals_out() {
    let text = format!("t ~ student_t(2, 0, 1); {LOGISTIC}");
    let fit = sampler(&text, &long_rows().2, 200).run().unwrap();
    assert!(gradients_a_draw(&fit) > 1.1);
}

/// The logarithm of a gamma variable is as skewed as the coefficient of a category with so many events.
#[test]
fn independent_proposals_are_warped_to_a_skewed_coordinate() {
    let text = format!("rate ~ gamma(6, 1); {LOGISTIC}");
    let fit = sampler(&text, &long_rows().2, 2000).run().unwrap();
    assert_moments(fit.diagnostics()[0], 6.0, 6f64.sqrt());
    assert!(gradients_a_draw(&fit) < 1.05);
    let tail = fit.estimate("rate < 2").unwrap();
    let [share, error] = ["mean", "mcse_mean"].map(|name| tail.numbers_of(name).unwrap()[0]);
    assert!((share - 0.016563608480614434).abs() < 5.0 * error, "{share}");
}

/// With orthogonal columns, each coefficient has a posterior of its own. Those whose estimates are
/// near four standard errors have two modes, and so a share of their mass beyond the gap.
#[test]
fn a_shrinkage_prior_lets_coefficients_in_and_out_in_the_right_proportions() {
    let sign = |i: u32, j: u32| if (i & j).count_ones().is_multiple_of(2) { 0.25 } else { -0.25 };
    let estimate =
        |j: u32| [6.0, -4.5, 4.0, 3.5].get(j as usize).copied().unwrap_or(f64::from(j).sin());
    let column =
        |j| Column::from_numbers(format!("x{j}"), Vec::from_iter((0..16).map(|i| sign(i, j))));
    let y: Vec<f64> = (0..16).map(|i| (0..16).map(|j| sign(i, j) * estimate(j)).sum()).collect();
    let columns = (0..16).map(column).chain([Column::from_numbers("y", y)]).collect();
    let table = Table::from_columns(columns).unwrap();
    let text =
        "X = columns(x0:x15); s[X] ~ lognormal(-6, 2.5); b[X] ~ normal(0, s); y ~ normal(X @ b, 1)";
    let fit = sampler(text, &table, 4000).run().unwrap();

    for j in [1, 2, 3, 9] {
        let variance = |log_s: f64| 1.0 + (2.0 * log_s).exp();
        let log_density = |log_s: f64| {
            -0.5 * (((log_s + 6.0) / 2.5).powi(2)
                + variance(log_s).ln()
                + estimate(j).powi(2) / variance(log_s))
        };
        // Two modes make an sd noisier than its ESS suggests, so each moment is checked as a mean.
        for power in [1, 2] {
            let (mean, _) =
                moments(&grid(-25.0, 15.0, 4000), log_density, |log_s| log_s.powi(power));
            let found = fit.derive(&format!("log(s[\"x{j}\"])^{power}")).unwrap().diagnostics()[0];
            assert_near(found.mean, mean, 4.0 * found.mcse_mean);
            // Trajectories alone give a quarter of this.
            assert!(found.ess_bulk > 2000.0, "{found:?}");
        }
    }

    let part = sampler(text, &table, 30).run().unwrap();
    let resumed = Sampler::resume(Fit::from_bytes(&part.to_bytes()).unwrap()).run_to(Some(60));
    assert!(bits(&resumed.unwrap()) == bits(&sampler(text, &table, 60).run().unwrap()));
}

/// `x0` marks three successes, so no coefficient is too large for the likelihood, whose terms cancel.
#[test]
fn a_separating_predictor_is_not_carried_off_by_rounding() {
    let value =
        |i: u32, j: u32| if j == 0 { f64::from(i < 3) } else { f64::from(i * i * j + j).sin() };
    let column =
        |j| Column::from_numbers(format!("x{j}"), Vec::from_iter((0..200).map(|i| value(i, j))));
    let y =
        Column::from_numbers("y", Vec::from_iter((0..200).map(|i| f64::from(i < 3 || i % 2 == 0))));
    let table = Table::from_columns((0..16).map(column).chain([y]).collect()).unwrap();
    let text = "X = columns(x0:x15); s[X] ~ half_cauchy(0.1); z[X] ~ normal(0, 1)
        eta = X @ (s * z); target += y * eta - log1p_exp(eta)";
    // The posterior is at most eight times the prior, which gives this a chance of 1e-6 in the run.
    for seed in 1..=4 {
        let options = Options { chains: 2, seed: Some(seed), ..seeded(500) };
        let fit = mixwell::sample(text, Some(&table), options).unwrap();
        assert!(fit.draws(0).concat().iter().all(|&s| s < 1e9), "seed {seed}");
    }
    let text = "s ~ half_cauchy(1); z ~ normal(0, 1); b[1:2] ~ normal(0, 1)
        class ~ categorical_logit([b[1] * x2, s * z * x0, b[2]])";
    let class = (0..200).map(|i| if i < 3 { 2.0 } else { f64::from(1 + i % 3) });
    let table = table.with_column(Column::from_numbers("class", Vec::from_iter(class))).unwrap();
    assert!(sampler(text, &table, 500).run().unwrap().draws(0).concat().iter().all(|&s| s < 1e9));
}

/// Ninety pairs of like columns are too many for the extreme directions. All else is orthogonal.
#[test]
fn a_wide_regression_gets_its_whole_hessian() {
    let wave = |k: usize, row: usize| {
        ((k + 1) as f64 * (row as f64 + 0.5) * std::f64::consts::PI / 1000.0).cos()
    };
    let column = |name: &str, of: &dyn Fn(usize) -> f64| {
        Column::from_numbers(name, Vec::from_iter((0..1000).map(of)))
    };
    let x = |j: usize| {
        column(&format!("x{j}"), &|row| wave(j & !1, row) + 0.1 * (j % 2) as f64 * wave(j, row))
    };
    let columns = (0..180).map(x).chain([column("y", &|row| 0.3 * wave(1, row))]);
    let text = "X = columns(x0:x179); b[X] ~ flat(); y ~ student_t(1e6, X @ b, 1)";
    let fit = sampler(text, &Table::from_columns(columns.collect()).unwrap(), 500).run().unwrap();
    assert_moments(fit.diagnostics()[1], 3.0, 10.0 / 500f64.sqrt());
    assert!(gradients_a_draw(&fit) < 3.0, "{}", gradients_a_draw(&fit));
}

/// The data hold every element within the rounded corner, where its force is furthest from the true one. No step
/// is short enough to mend that, so a high acceptance must not ask for one.
#[test]
fn a_rounded_kink_biases_nothing_and_shortens_no_step() {
    let text = "x[1:300] ~ laplace(0, 1); target += -0.5 * sum((x / 0.07)^2); size = mean(abs(x))";
    let log_density = |x: f64| -x.abs() - 0.5 * (x / 0.07).powi(2);
    let (mean, sd) = moments(&grid(-0.6, 0.6, 12_000), log_density, f64::abs);
    for target_accept in [None, Some(0.99)] {
        let fit = mixwell::sample(text, None, Options { target_accept, ..seeded(1000) }).unwrap();
        assert_moments(fit.derive("size").unwrap().diagnostics()[0], mean, sd / 300f64.sqrt());
        let step = mixwell_stats::mean(&fit.draws(fit.statistic("stepsize__").unwrap()).concat());
        assert!(step > 0.12, "{step}");
    }
}
