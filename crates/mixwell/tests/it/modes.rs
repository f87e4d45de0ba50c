//! The mode that holds the mass is found, and several that matter are weighed rightly.

use std::f64::consts::TAU;

use mixwell::mcmc::chain_rng;
use mixwell::prelude::*;
use mixwell::stats::log_sum_exp;
use mixwell::{Fit, Options, Table};
use rand::RngExt;
use rand_distr::StandardNormal;

/// A table of `x` and `y`, which `row` makes from a row's number, a uniform number and a normal one.
fn table(rows: usize, row: impl Fn(usize, f64, f64) -> (f64, f64)) -> Table {
    let mut rng = chain_rng(7, 0);
    let line = |at| {
        let (x, y) = row(at, rng.random(), rng.sample(StandardNormal));
        format!("{x},{y}\n")
    };
    Table::parse(format!("x,y\n{}", (0..rows).map(line).collect::<String>()).as_bytes(), "data.csv")
        .unwrap()
}

fn run(text: &str, table: Option<&Table>, seed: u64) -> Fit {
    mixwell::sample(text, table, Options { seed: Some(seed), ..Options::default() }).unwrap()
}

/// On each of a few seeds the run passes, and the mean of `expression` is within five Monte Carlo
/// errors and `slack` of the truth. Gives the last verdict.
#[track_caller]
fn assert_finds(
    text: &str,
    table: Option<&Table>,
    expression: &str,
    truth: f64,
    slack: f64,
) -> String {
    let mut words = String::new();
    for seed in 1..=3 {
        let fit = run(text, table, seed);
        let (verdict, estimate) = (fit.verdict(), fit.estimate(expression).unwrap());
        let [mean, error] = ["mean", "mcse_mean"].map(|name| estimate.numbers_of(name).unwrap()[0]);
        let is_right = (mean - truth).abs() <= slack + 5.0 * error.max(0.0);
        assert!(verdict.converged() && is_right, "seed {seed}: {mean} is not {truth}\n{verdict}");
        words = verdict.to_string();
    }
    words
}

/// The mean of `of` under a density on an interval, by the midpoint rule.
fn quadrature(
    [low, high]: [f64; 2],
    log_density: impl Fn(f64) -> f64,
    of: impl Fn(f64) -> f64,
) -> f64 {
    let places: Vec<f64> =
        (0..20_000).map(|i| low + (high - low) * (f64::from(i) + 0.5) / 2e4).collect();
    let logs: Vec<f64> = places.iter().map(|&x| log_density(x)).collect();
    let total = log_sum_exp(&logs);
    places.iter().zip(logs).map(|(&x, log)| of(x) * (log - total).exp()).sum()
}

fn column<'a>(table: &'a Table, name: &str) -> &'a [f64] {
    table.get(name).unwrap().as_numbers().unwrap()
}

#[test]
fn a_mode_far_from_zero() {
    let data = table(3, |_, _, noise| (0.0, -8000.0 + noise));
    let student = |z: f64| -2.5 * (z * z / 4.0).ln_1p();
    let log_density =
        |mu: f64| student(mu) + column(&data, "y").iter().map(|y| student(y - mu)).sum::<f64>();
    let truth = quadrature([-8100.0, -7900.0], log_density, |mu| mu);
    assert_finds("mu ~ student_t(4, 0, 1); y ~ student_t(4, mu, 1)", Some(&data), "mu", truth, 0.0);
    assert_finds("x ~ mixture(0.05, normal(0, 1), normal(3000, 0.01))", None, "x > 100", 0.95, 0.0);
}

/// Even a linear model has two modes if its prior and its data disagree.
#[test]
fn a_prior_and_a_likelihood_that_each_hold_a_mode() {
    for (rows, spread) in [(10, 1.0), (60, 0.035), (60, 1e-4)] {
        let data = table(rows, |_, _, noise| (0.0, 25.0 + spread * noise));
        let squares = |mu: f64| column(&data, "y").iter().map(|y| (y - mu).powi(2)).sum::<f64>();
        // The variance integrates out. The grid is finest around the data.
        let (mu, power) = (|u: f64| 25.0 + 1e-6 * u.sinh(), 0.5 * rows as f64 + 1.0);
        let log_density = |u: f64| {
            -0.5 * mu(u).powi(2) - power * (1e-9 + 0.5 * squares(mu(u))).ln() + u.cosh().ln()
        };
        let truth = quadrature([-18.5, 16.0], log_density, |u| f64::from(mu(u) < 15.0));
        let text = "mu ~ normal(0, 1); v ~ inv_gamma(1, 1e-9); y ~ normal(mu, sqrt(v))";
        assert_finds(text, Some(&data), "mu < 15", truth, 1e-3);
    }
}

#[test]
fn a_correlated_mode_is_weighed_by_its_determinant() {
    let text = "m ~ flat(); a[1:8] ~ flat(); b[1:8] ~ flat()
        local ridge = normal_lpdf(m | -2, 0.1) + sum(normal_lpdf(a | 0, 2) + normal_lpdf(b | a, 0.02))
        local ball = normal_lpdf(m | 2, 0.1) + sum(normal_lpdf(a | 0, 0.1) + normal_lpdf(b | 0, 0.1))
        target += log_sum_exp(log(0.9) + ridge, log(0.1) + ball)";
    assert_finds(text, None, "m < 0", 0.9, 0.0);
}

#[test]
fn a_mode_behind_a_plateau() {
    let data = table(20, |row, _, noise| (row as f64, 30.0 * (-0.4 * row as f64).exp() + noise));
    let rows = || column(&data, "x").iter().zip(column(&data, "y"));
    let log_density =
        |k: f64| rows().map(|(t, y)| -0.5 * (y - 30.0 * (-k * t).exp()).powi(2)).sum();
    let text = "k ~ uniform(0, 1e7); y ~ normal(30 * exp(-k * x), 1)";
    assert_finds(text, Some(&data), "k", quadrature([0.0, 2.0], log_density, |k| k), 0.0);
}

#[test]
fn a_frequency_among_hundreds_and_its_aliases() {
    let text = "a ~ normal(0, 3); b ~ normal(0, 3); w ~ uniform(0, 10); s ~ exponential(1)
        y ~ normal(a * sin(w * x) + b * cos(w * x), s)";
    let wave = |x: f64, noise: f64| (x, (2.2 * x + 1.0).sin() + 0.3 * noise);
    // The frequency's posterior has an sd of under 0.001.
    assert_finds(text, Some(&table(40, |_, u, noise| wave(200.0 * u, noise))), "w", 2.2, 0.005);
    // Whole times cannot tell 2.2 from 2 pi less or more that.
    let verdict = assert_finds(
        text,
        Some(&table(30, |row, _, noise| wave(row as f64, noise))),
        "w < 3",
        1.0 / 3.0,
        0.0,
    );
    assert!(verdict.contains("has 3 modes"), "{verdict}");
}

#[test]
fn a_robust_line_that_ignores_a_cluster_with_leverage() {
    let data =
        table(
            60,
            |row, u, noise| {
                if row < 48 { (u, 2.0 * u + 0.05 * noise) } else { (9.0 + u, -15.0 + noise) }
            },
        );
    let text = "a ~ normal(0, 10); b ~ normal(0, 10); s ~ exponential(1); y ~ cauchy(a + b * x, s)";
    assert_finds(text, Some(&data), "b", 2.0, 0.15);
}

/// Swapping the rates and scaling the volume gives the same curve, so the priors' ratio weighs them.
#[test]
fn swapped_rates_are_weighed_by_their_priors() {
    let curve = |t: f64| 100.0 * 2.0 / 1.8 / 10.0 * ((-0.2 * t).exp() - (-2.0 * t).exp());
    let data = table(12, |row, _, noise| {
        (0.1 * 1.6f64.powi(row as i32), curve(0.1 * 1.6f64.powi(row as i32)) + 0.01 * noise)
    });
    let text = "ka ~ lognormal(0, 2); ke ~ lognormal(0, 2); v ~ lognormal(2, 1.5)
        y ~ normal(100 * ka / v / (ka - ke) * (exp(-ke * x) - exp(-ka * x)), 0.01)";
    let prior = |v: f64| (-0.5 * ((v.ln() - 2.0) / 1.5).powi(2)).exp();
    assert_finds(text, Some(&data), "ka > ke", prior(10.0) / (prior(10.0) + prior(1.0)), 0.002);
}

#[test]
fn a_spike_within_a_slab() {
    // A pilot crosses between these two, but too seldom to weigh them.
    assert_finds(
        "x ~ mixture(0.5, normal(0, 0.01), normal(0, 1))",
        None,
        "abs(x) < 0.05",
        0.52,
        0.0,
    );
    // With no prior to draw from, only a scan lands on it.
    let by_hand =
        "x ~ flat(); target += log_sum_exp(normal_lpdf(x | 0, 0.0001), normal_lpdf(x | 0, 1))";
    assert_finds(by_hand, None, "abs(x) < 0.001", 0.5004, 0.0);
    assert_finds(
        "x ~ mixture(0.3, normal(0, 0.0001), normal(0, 1))",
        None,
        "abs(x) < 0.001",
        0.3006,
        0.0,
    );
}

#[test]
fn modes_with_hierarchies_are_joined_across_their_centrings() {
    let text = "mu ~ mixture(0.25, normal(-9, 1), normal(9, 1)); tau ~ lognormal(0, 0.3); u[1:4] ~ normal(mu, tau)
        target += normal_lpdf(81 | u^2, 10)";
    assert_finds(text, None, "mu < 0", 0.25, 0.0);
}

/// A search that cuts corners misses this mode on a few seeds in a hundred, which three would not show.
#[test]
fn a_small_cluster_between_large_ones_on_many_seeds() {
    let centre =
        |row| [100.0, 106.0, 130.0, 160.0][[60, 80, 90].partition_point(|&end| end <= row)];
    let data = table(130, |row, _, noise| (0.0, centre(row) + noise));
    let text = "mu[1:4] ~ ordered(normal(0, 200)); s[1:4] ~ lognormal(0, 1)
        w[1:4] ~ dirichlet(2); y ~ mixture(w, normal(mu, s))";
    for seed in 1..=60 {
        let fit = mixwell::sample(
            text,
            Some(&data),
            Options { seed: Some(seed), draws: Some(20), ..Options::default() },
        );
        let mean = fit.unwrap().estimate("mu[3]").unwrap().numbers_of("mean").unwrap()[0];
        assert!((mean - 130.0).abs() < 2.0, "seed {seed}: {mean}");
    }
}

#[test]
fn relabellings_get_their_own_advice() {
    let data = table(30, |row, _, noise| (0.0, noise + if row % 3 == 0 { 5.0 } else { -4.0 }));
    let text = "mu[1:2] ~ normal(0, 10); y ~ mixture(0.5, normal(mu[1], 1), normal(mu[2], 1))";
    assert!(assert_finds(text, Some(&data), "mu[1] > 0", 0.5, 0.0).contains("relabellings"));
    let ordered = text.replace("normal(0, 10)", "ordered(normal(0, 10))");
    assert!(!run(&ordered, Some(&data), 1).verdict().to_string().contains("modes"));
}

#[test]
fn a_curved_ridge_is_one_mode() {
    let ring = "x ~ normal(0, 3); y ~ normal(0, 3); 4 ~ normal(sqrt(x^2 + y^2), 0.2)";
    assert!(!assert_finds(ring, None, "x > 0", 0.5, 0.0).contains("modes"));
}

/// The two modes have one mass, but a point of either is never like one of the other.
const UNJOINABLE: &str = "m ~ flat(); x[1:30] ~ flat()
    local plain = normal_lpdf(m | -20, 1) + sum(normal_lpdf(x | 0, 1))
    local shell = normal_lpdf(m | 20, 1) + sum(normal_lpdf(x[1:15] | 0, 1) + normal_lpdf(x[16:30] - x[1:15]^2 | 0, 0.5))
    target += log_sum_exp(plain, shell)";

#[test]
fn modes_that_no_jump_joins_fail_and_are_listed() {
    // On some seeds the pilot in the curved mode goes astray, and finds it all but empty.
    for (seed, chains) in [(1, 1), (1, 2), (13, 2), (30, 2), (34, 2)] {
        let options = Options { seed: Some(seed), chains, draws: Some(200), ..Options::default() };
        let fit = Fit::from_bytes(&mixwell::sample(UNJOINABLE, None, options).unwrap().to_bytes())
            .unwrap();
        let verdict = fit.verdict().to_string();
        let expected = ["Not converged", "2 modes"];
        assert!(expected.iter().all(|words| verdict.contains(words)), "{verdict}");
        assert_eq!(verdict.matches("% at `m` = ").count(), 2, "{verdict}");
    }
}

#[test]
fn a_start_in_a_negligible_mode_does_not_hide_the_main_one() {
    let options = Options { seed: Some(1), init: Some("x = 0".into()), ..Options::default() };
    let fit =
        mixwell::sample("x ~ mixture(1e-9, normal(0, 1), normal(50, 1))", None, options).unwrap();
    assert!(fit.verdict().converged() && fit.diagnostics()[0].q5 > 48.0);
}

#[test]
fn threads_change_no_draw() {
    let text = "x[1:2] ~ mixture(0.4, normal(-9, 1), normal(9, 2))";
    let [one, three] = [1, 3].map(|threads| {
        let model = mixwell::Model::new(text, None, &Default::default()).unwrap();
        let options = Options { seed: Some(1), draws: Some(50), ..Options::default() };
        mixwell::Sampler::new(model, options).threads(threads).run().unwrap()
    });
    assert_eq!(one.draws(0), three.draws(0));
}

#[test]
fn evidence_counts_every_mode() {
    let normal = |z: f64, variance: f64| -0.5 * (z * z / variance + (TAU * variance).ln());
    let apart = "x ~ mixture(0.3, normal(-30, 1), normal(30, 1)); 1 ~ normal(x, 20)";
    let nested = "x ~ mixture(0.5, normal(0, 0.001), normal(0, 1)); 1 ~ normal(x, 1)";
    let truths = [
        log_sum_exp(&[0.3f64.ln() + normal(31.0, 401.0), 0.7f64.ln() + normal(29.0, 401.0)]),
        log_sum_exp(&[normal(1.0, 1.000001), normal(1.0, 2.0)]) + 0.5f64.ln(),
    ];
    for (text, truth) in [apart, nested].into_iter().zip(truths) {
        let found = run(text, None, 1).evidence(1000, None).unwrap();
        assert!(
            found.error < 0.02 && (found.log_evidence - truth).abs() < 4.0 * found.error,
            "{found:?} is not {truth}"
        );
    }
}

#[test]
fn a_laplace_density_passes_on_every_seed() {
    for seed in 1..=40 {
        let fit = run("x ~ laplace(0, 1)", None, seed);
        assert!(
            fit.verdict().converged() && (fit.diagnostics()[0].sd - 2f64.sqrt()).abs() < 0.35,
            "seed {seed}"
        );
    }
}

/// A Hadamard design gives the data a variance of `32 tau² + sigma²` in every direction.
#[test]
fn a_gaussian_regression_with_as_many_columns_as_rows() {
    let sign = |row: u32, column: u32| {
        if (row & column).count_ones().is_multiple_of(2) { "1" } else { "-1" }
    };
    let y: Vec<f64> = column(&table(32, |_, _, noise| (0.0, 3.0 * noise)), "y").to_vec();
    let line = |row: u32| {
        (0..32).map(|at| format!("{},", sign(row, at))).collect::<String>()
            + &format!("{}\n", y[row as usize])
    };
    let header: String = (0..32).map(|at| format!("x{at},")).collect();
    let data = Table::parse(
        format!("{header}y\n{}", (0..32).map(line).collect::<String>()).as_bytes(),
        "wide.csv",
    )
    .unwrap();
    let log_likelihood =
        |variance: f64| y.iter().map(|y| -0.5 * (y * y / variance + variance.ln())).sum::<f64>();
    let text = "X = columns(x0:x31); b[X] ~ normal(0, 0.5); sigma ~ exponential(1); y ~ normal(X @ b, sigma)";
    let log_density = |sigma: f64| log_likelihood(8.0 + sigma * sigma) - sigma;
    assert_finds(
        text,
        Some(&data),
        "sigma",
        quadrature([0.0, 20.0], log_density, |sigma| sigma),
        0.0,
    );
    let shrunk = |sigma: f64| 0.25 * y.iter().sum::<f64>() / (8.0 + sigma * sigma);
    assert_finds(text, Some(&data), "b[x0]", quadrature([0.0, 20.0], log_density, shrunk), 0.0);

    let ridge = format!("tau ~ half_normal(1); {}", text.replace("0.5)", "tau)"));
    let joint = |sigma: f64, tau: f64| {
        log_likelihood(32.0 * tau * tau + sigma * sigma) - sigma - 0.5 * tau * tau
    };
    let marginal = |sigma: f64| {
        log_sum_exp(&Vec::from_iter((0..100).map(|i| joint(sigma, 0.02 * (f64::from(i) + 0.5)))))
    };
    assert_finds(
        &ridge,
        Some(&data),
        "sigma",
        quadrature([0.0, 10.0], marginal, |sigma| sigma),
        0.0,
    );
}

/// The errors and the latent values trade against each other, in a funnel whose ends are no modes.
#[test]
fn a_latent_value_in_each_row() {
    let data = table(120, |_, x, noise| (0.2 + 2.0 * x, noise * (0.2 + 2.0 * x).hypot(0.4)));
    let rows = || column(&data, "x").iter().zip(column(&data, "y"));
    let log_density = |sigma: f64| {
        let each = |(x, y): (&f64, &f64)| -0.5 * (y / x.hypot(sigma)).powi(2) - x.hypot(sigma).ln();
        rows().map(each).sum::<f64>() - sigma
    };
    let text = "sigma ~ exponential(1); u[row] ~ normal(0, 1); y ~ normal(x * u, sigma)";
    let truth = quadrature([0.0, 3.0], log_density, |sigma| sigma);
    assert!(!assert_finds(text, Some(&data), "sigma", truth, 0.0).contains("modes"));
    let (x, y) = rows().next().unwrap();
    let truth = quadrature([0.0, 3.0], log_density, |sigma| x * y / (x * x + sigma * sigma));
    assert_finds(text, Some(&data), "u[1]", truth, 0.0);
}

/// Each pair of rows has a sum and a difference, which are independent with known variances.
#[test]
fn correlated_effects_with_a_row_each() {
    let data = table(40, |row, _, noise| (row as f64, noise + (row / 2 % 3) as f64 - 1.0));
    let entry = |i: usize, j: usize| if i == j { 1.0 } else { 0.8 * f64::from(i / 2 == j / 2) };
    let line = |i| Vec::from_iter((0..40).map(|j| entry(i, j).to_string())).join(",");
    let matrix = Vec::from_iter((0..40).map(|i| format!("[{}]", line(i)))).join(",");
    let text = format!(
        "sigma ~ exponential(1); u[x] ~ correlated_normal([{matrix}], 1); y ~ normal(u[x], sigma)"
    );
    let log_density = |sigma: f64| {
        let part = |square: f64, own: f64| {
            -0.5 * (0.5 * square / (own + sigma * sigma) + (own + sigma * sigma).ln())
        };
        let pair = |y: &[f64]| part((y[0] + y[1]).powi(2), 1.8) + part((y[0] - y[1]).powi(2), 0.2);
        column(&data, "y").chunks(2).map(pair).sum::<f64>() - sigma
    };
    let truth = quadrature([0.0, 4.0], log_density, |sigma| sigma);
    assert!(!assert_finds(&text, Some(&data), "sigma", truth, 0.0).contains("modes"));
}
