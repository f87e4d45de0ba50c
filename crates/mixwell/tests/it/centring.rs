//! Hierarchies as a textbook writes them come out right, with no divergences.

use mixwell::{Fit, Table};

use crate::regression::{assert_moments, csv};
use crate::runs::seeded;

fn sample(text: &str, table: &Table) -> Fit {
    let fit = mixwell::sample(text, Some(table), seeded(Some(1000))).unwrap();
    assert!(fit.verdict().converged(), "{}", fit.verdict());
    assert!(!fit.draws(fit.statistic("divergent__").unwrap()).concat().contains(&1.0));
    fit
}

/// A model with latent normal effects against the one with those integrated out by hand.
fn assert_agree(latent: &str, integrated: &str, table: &Table, expressions: &[&str]) {
    let fits = [latent, integrated].map(|text| sample(text, table));
    for expression in expressions {
        let [a, b] = fits.each_ref().map(|fit| fit.derive(expression).unwrap().diagnostics()[0]);
        assert!(
            (a.mean - b.mean).abs() < 4.0 * a.mcse_mean.hypot(b.mcse_mean),
            "{expression}: {a:?}, {b:?}"
        );
    }
}

fn wavy_rows(rows: usize) -> Table {
    let row = |i: usize| {
        format!(
            " / {},{},{:.3}",
            i % 5,
            i as f64 / 4.0,
            (i as f64 / 4.0).sin() + 0.4 * ((i * i) as f64).sin()
        )
    };
    csv(&format!("g,x,y{}", (0..rows).map(row).collect::<String>()))
}

#[test]
fn groups_with_weak_and_strong_data_match_quadrature() {
    let rows = [(4.0, 2.0), (-1.0, 3.0), (2.0, 1.0), (0.5, 0.02), (7.0, 4.0), (1.0, 15.0f64)];
    let table: String =
        rows.iter().enumerate().map(|(g, (y, se))| format!(" / {g},{y},{se}")).collect();
    let text = "tau ~ half_normal(3); theta[g] ~ normal(0, tau); y ~ normal(theta[g], se)";
    let fit = sample(text, &csv(&format!("g,y,se{table}")));

    let density = |tau: f64| {
        let marginal =
            |&(y, se): &(f64, f64)| (-0.5 * (y / se.hypot(tau)).powi(2)).exp() / se.hypot(tau);
        (-tau * tau / 18.0).exp() * rows.iter().map(marginal).product::<f64>()
    };
    let integral = |f: &dyn Fn(f64) -> f64| {
        (0..20_000).map(|i| (f64::from(i) + 0.5) / 1000.0).map(|t| f(t) * density(t)).sum::<f64>()
    };
    let mean = |f: &dyn Fn(f64) -> f64| integral(f) / integral(&|_| 1.0);
    let check = |expression: &str, first: f64, second: f64| {
        assert_moments(
            fit.derive(expression).unwrap().diagnostics()[0],
            first,
            (second - first * first).sqrt(),
        );
    };
    check("log(tau)", mean(&f64::ln), mean(&|tau| tau.ln().powi(2)));
    let kept = |tau: f64| tau * tau / (tau * tau + 4.0);
    check(
        "theta[0]",
        mean(&|tau| 4.0 * kept(tau)),
        mean(&|tau| 4.0 * kept(tau) + (4.0 * kept(tau)).powi(2)),
    );
}

#[test]
fn a_latent_gaussian_process_matches_the_observed_one() {
    let priors = "a ~ normal(0, 2); alpha ~ half_normal(2); rho ~ gamma(10, 6)";
    let kernel = "gp_exp_quad_cov(x, alpha, rho)";
    assert_agree(
        &format!(
            "{priors}; f[row] ~ multi_normal(0, add_diag({kernel}, 1e-6)); y ~ normal(a + f, 0.3)"
        ),
        &format!("{priors}; y ~ multi_normal(a, add_diag({kernel}, 0.09 + 1e-6))"),
        &wavy_rows(18),
        &["a", "alpha", "rho"],
    );
}

/// The joint density has no top: the latent values can fit `y` exactly as `sigma` goes to zero.
#[test]
fn a_latent_value_for_each_row_does_not_trap_the_start() {
    let priors = "a ~ normal(0, 2); sigma ~ half_normal(1)";
    assert_agree(
        &format!("{priors}; t[row] ~ normal(a, 0.3); y ~ normal(t, sigma)"),
        &format!("{priors}; y ~ normal(a, sqrt(0.09 + sigma^2))"),
        &wavy_rows(80),
        &["a", "sigma"],
    );
}

#[test]
fn a_hierarchy_of_hierarchies_gives_back_its_prior() {
    let text = "tau[1:2] ~ lognormal(0, 1); m ~ student_t(4, 1, tau[1]); u[g] ~ laplace(m, tau[2])
                other ~ normal(0, 1); y ~ normal(other, 1)";
    let fit = sample(text, &wavy_rows(10));
    let score = fit.derive("(u[3] - m) / tau[2]").unwrap().diagnostics()[0];
    assert_moments(score, 0.0, 2f64.sqrt());
    assert_moments(fit.derive("log(tau[1])").unwrap().diagnostics()[0], 0.0, 1.0);
}

/// The data fix `V / (K + 1)`, so `log V` is flat in `log K` on one side and follows it on the other.
#[test]
fn a_bent_ridge_matches_quadrature_in_few_steps() {
    let text = "V ~ lognormal(0, 2); K ~ lognormal(0, 2); y ~ lognormal(log(V / (K + x)), 0.1)";
    let fit = sample(text, &csv("x,y / 1,1"));
    let density = |k: f64| (-k * k / 8.0 - k.exp().ln_1p().powi(2) / 8.02).exp();
    let integral = |power: i32| {
        (-2000..2000).map(|i| f64::from(i) / 100.0).map(|k| k.powi(power) * density(k)).sum::<f64>()
    };
    let [first, second] = [1, 2].map(|power| integral(power) / integral(0));
    let found = fit.derive("log(K)").unwrap().diagnostics()[0];
    assert_moments(found, first, (second - first * first).sqrt());
    let steps: f64 = fit.draws(fit.statistic("n_leapfrog__").unwrap()).concat().iter().sum();
    // Without the shear it is over 100.
    assert!(steps / found.ess_bulk < 25.0, "{}", steps / found.ess_bulk);
}

#[test]
fn bounds_that_are_not_normalised_are_flat_over_a_triangle() {
    let text = "a ~ flat_between(0, 1); b ~ flat_between(0, 1 - a)";
    let fit = mixwell::sample(text, None, seeded(Some(1000))).unwrap();
    fit.diagnostics().iter().for_each(|&own| assert_moments(own, 1.0 / 3.0, 18f64.sqrt().recip()));
}
