//! Mixed models: sweeps where the errors are normal, and centres that follow their leaders where not.

use mixwell::{Fit, Model, ModelOptions, Options, Sampler, Table};
use mixwell_stats::{Summariser, Summary};

use crate::regression::{assert_moments, generated, normal};
use crate::runs::{bits, seeded};

/// Unbalanced: `cell` is nested in `pupil`, and that in `school`. All are crossed with `item`.
fn table() -> Table {
    let wave = |level: usize, speed: f64| 1.4 * (speed * (level * level + level) as f64).sin();
    let names = ["pupil", "school", "cell", "item", "form", "x", "se", "y", "count"];
    generated(names, 500, |row, rng| {
        let (pupil, item, form) = ((row * row / 7 + row) % 60, row % 47, row % 3);
        let x = 0.5 + normal(rng);
        let mean =
            1.0 + 0.6 * wave(pupil, 1.0) + 0.5 * wave(pupil / 4, 2.0) + 0.4 * wave(item, 3.0);
        let y = mean + x * (0.5 + 0.3 * wave(pupil, 4.0)) + 0.3 * form as f64 + normal(rng);
        let count = (mean.exp() + (0.5 * mean).exp() * normal(rng)).round().max(0.0);
        let [pupil, school, cell, item, form, se] =
            [pupil, pupil / 4, 3 * pupil + form, item, form, 1 + row % 2].map(|it| it as f64);
        [pupil, school, cell, item, form, x, se, y, count]
    })
}

fn run(text: &str, choices: &ModelOptions, options: Options) -> Fit {
    let model = Model::new(text, Some(&table()), choices).unwrap_or_else(|error| panic!("{error}"));
    Sampler::new(model, options).run().unwrap()
}

fn statistic(fit: &Fit, name: &str) -> f64 {
    mixwell_stats::mean(&fit.draws(fit.statistic(name).unwrap()).concat())
}

fn is_by_sweeps(fit: &Fit) -> bool {
    statistic(fit, "stepsize__") == 0.0
}

/// Holds the mean of every column, and its mean distance from one centre, to their Monte Carlo errors.
#[track_caller]
fn assert_agree(fits: [&Fit; 2]) {
    let mut summariser = Summariser::new();
    for (column, name) in fits[0].names().iter().enumerate() {
        let means = fits.map(|fit| fit.diagnostics()[column]);
        let distances = fits.map(|fit| {
            let distances = |own: &[f64]| own.iter().map(|x| (x - means[0].mean).abs()).collect();
            let chains: Vec<Vec<f64>> = fit.draws(column).into_iter().map(distances).collect();
            summariser.summarise(&chains.iter().map(Vec::as_slice).collect::<Vec<_>>())
        });
        let agree =
            |[a, b]: [Summary; 2]| (a.mean - b.mean).abs() < 4.8 * a.mcse_mean.hypot(b.mcse_mean);
        assert!(means[0].sd < 1e-12 || agree(means) && agree(distances), "{name}: {means:?}");
    }
}

#[track_caller]
fn assert_sweeps_match_trajectories(text: &str, choices: &ModelOptions) {
    let swept = run(text, choices, seeded(1000));
    assert!(is_by_sweeps(&swept) && swept.verdict().converged(), "{}", swept.verdict());
    let other = run(text, choices, Options { target_accept: Some(0.85), ..seeded(1000) });
    assert!(!is_by_sweeps(&other));
    assert_agree([&swept, &other]);
}

const CROSSED: &str = "
    a ~ student_t(3, 4, 0.7); b ~ cauchy(0, 0.1); sigma ~ exponential(1); tau[1:3] ~ half_normal(1)
    u[pupil] ~ normal(0, tau[1]); v[item] ~ normal(0, tau[2]); w[form] ~ normal(0, tau[3])
    y ~ normal(a + b * x + u[pupil] + v[item] + w[form], sigma)";

#[test]
fn crossed_groupings_under_heavy_tailed_priors() {
    assert_sweeps_match_trajectories(CROSSED, &ModelOptions::default());
}

#[test]
fn correlated_slopes_about_their_means_with_weights_and_rows_held_out() {
    let text = "
        beta[1:2] ~ multi_normal([1, 0], [[1, 0.09], [0.09, 0.01]]); sigma ~ exponential(1)
        tau[1:2] ~ half_normal(1); rho[1:2, 1:2] ~ lkj_corr(1)
        u[pupil, 1:2] ~ multi_normal(beta, covariance(tau, rho))
        s[1:2] ~ half_normal(1); v[item] ~ normal(0, s[1]); w[item] ~ normal(0, s[2])
        local mu = u[pupil, 1] + u[pupil, 2] * x + v[item] + w[item] * (form == 1)
        y ~ weighted(normal(mu, sigma * se), 0.5 + form)";
    let held_out = (0..500).filter(|row| row % 47 == 3 || row % 10 == 0).collect();
    assert_sweeps_match_trajectories(text, &ModelOptions { held_out, ..ModelOptions::default() });
}

/// Each is then a part of priors that a turn does not integrate out.
#[test]
fn scales_that_several_priors_share() {
    let text = "
        sigma ~ exponential(1); tau ~ half_normal(1); ratio ~ lognormal(0, 0.5)
        a ~ flat(); b ~ normal(0, 0.2 * sigma); w[form] ~ normal(0, max(ratio, 1.2) * tau)
        u[pupil] ~ normal(0, tau); v[item] ~ normal(0, tau * max(1, ratio - 0.6))
        y ~ normal(a + b * x + u[pupil] + v[item] + w[form], sigma)";
    assert_sweeps_match_trajectories(text, &ModelOptions::default());
}

#[test]
fn nested_groupings_with_strong_data_and_correlated_slopes() {
    let text = "
        a ~ normal(0, 5); b ~ normal(0, 5); s[1:2] ~ half_normal(1); tau[1:2] ~ half_normal(1)
        rho[1:2, 1:2] ~ lkj_corr(1); u[pupil, 1:2] ~ multi_normal(0, covariance(tau, rho))
        v[cell] ~ normal(0, s[1]); w[item] ~ normal(0, s[2])
        y ~ normal(a + b * x + u[pupil, 1] + u[pupil, 2] * x + v[cell] + w[item], 0.3)";
    assert_sweeps_match_trajectories(text, &ModelOptions::default());
    let text = text.replace("u[pupil", "u[cell").replace("v[cell", "v[pupil");
    assert_sweeps_match_trajectories(&text, &ModelOptions::default());
}

/// A row with two levels of `v` makes that no grouping.
#[test]
fn multiple_membership_and_a_smooth() {
    let text = "
        sigma ~ exponential(1); tau[1:2] ~ half_normal(1); a ~ normal(0, 5)
        v[1:15] ~ normal(0, tau[1]); c[1:3] ~ normal(0, tau[2] / [1, 2, 3])
        local smooth = c[1] * sin(x) + c[2] * sin(2 * x) + c[3] * sin(3 * x)
        y ~ normal(a + smooth + v[school + 1] + 0.5 * v[form + 1], sigma)";
    assert_sweeps_match_trajectories(text, &ModelOptions::default());
}

/// Its scales move as one block.
#[test]
fn a_gaussian_process_over_the_levels() {
    let text = "
        a ~ normal(0, 5); sigma ~ exponential(1); alpha ~ lognormal(-1, 0.3); rho ~ lognormal(0.5, 0.3)
        f[item] ~ multi_normal(0, add_diag(gp_matern32_cov(item, alpha, rho), 1e-6))
        y ~ normal(a + f[item], sigma)";
    assert_sweeps_match_trajectories(text, &ModelOptions::default());
}

#[test]
fn balanced_groups_match_quadrature() {
    let (groups, each) = (400, 3);
    let (mut effect, mut values) = (0.0, Vec::new());
    let table = generated(["g", "y"], groups * each, |row, rng| {
        if row % each == 0 {
            effect = 0.3 * normal(rng);
        }
        [(row / each) as f64, *values.push_mut(2.0 + effect + normal(rng))]
    });
    let text = "mu ~ flat(); tau ~ half_flat(); sigma ~ half_flat()
                a[g] ~ normal(mu, tau); y ~ normal(a[g], sigma)";
    let fit = mixwell::sample(text, Some(&table), seeded(1000)).unwrap();
    assert!(is_by_sweeps(&fit));

    let squares = |own: &[f64]| mixwell_stats::sd(own).powi(2) * (own.len() - 1) as f64;
    let means: Vec<_> = values.chunks(each).map(mixwell_stats::mean).collect();
    let (within, between) = (values.chunks(each).map(squares).sum::<f64>(), squares(&means));
    let spread = |tau: f64, sigma: f64| tau * tau + sigma * sigma / each as f64;
    let log_density = |tau: f64, sigma: f64| {
        let part = |freedom: usize, squares: f64, variance: f64| {
            freedom as f64 * variance.ln() + squares / variance
        };
        -0.5 * (part(groups * (each - 1), within, sigma * sigma)
            + part(groups - 1, between, spread(tau, sigma)))
    };
    let integral = |f: &dyn Fn(f64, f64) -> f64| {
        let grid = (0..200 * 200)
            .map(|i| ((f64::from(i / 200) + 0.5) / 250.0, 0.8 + f64::from(i % 200) / 500.0));
        grid.map(|(t, s)| f(t, s) * (log_density(t, s) - log_density(0.3, 1.0)).exp()).sum::<f64>()
    };
    let mean = |f: &dyn Fn(f64, f64) -> f64| integral(f) / integral(&|_, _| 1.0);
    let found = |name: &str| fit.derive(name).unwrap().diagnostics()[0];
    for (name, f) in [("tau", &(|t, _| t) as &dyn Fn(f64, f64) -> f64), ("sigma", &|_, s| s)] {
        let centre = mean(f);
        assert_moments(found(name), centre, mean(&|t, s| (f(t, s) - centre).powi(2)).sqrt());
    }
    assert_moments(
        found("mu"),
        mixwell_stats::mean(&means),
        (mean(&spread) / groups as f64).sqrt(),
    );
}

#[test]
fn sweeps_depend_on_neither_threads_nor_resumption() {
    let model = || Model::new(CROSSED, Some(&table()), &ModelOptions::default()).unwrap();
    let on = |threads, draws| Sampler::new(model(), seeded(draws)).threads(threads).run().unwrap();
    let (whole, part) = (on(1, 40), Fit::from_bytes(&on(2, 13).to_bytes()).unwrap());
    assert!(is_by_sweeps(&whole) && bits(&whole) == bits(&on(3, 40)));
    assert!(bits(&whole) == bits(&Sampler::resume(part).run_to(Some(40)).unwrap()));
    assert!(bits(&whole)[0].1 != bits(&whole)[1].1);
}

#[test]
fn what_sweeps_would_get_wrong_goes_to_trajectories() {
    let changes = [
        // Sums of squares would lose the residuals to rounding.
        ("a ~ student_t(3, 4, 0.7)", "a ~ normal(0, 2e7)", "a + b * x", "a + 1e7 + b * x"),
        ("b ~ cauchy(0, 0.1)", "b ~ half_normal(1)", "", ""),
        ("", "", "b * x", "b * x * u[pupil]"),
        ("", "", "b * x", "b * x + sigma"),
        ("", "", ", sigma)", ", sigma * exp(b * x))"),
        ("normal(0, tau[2])", "normal(0, tau[2] * exp(b))", "", ""),
        ("tau[1:3] ~ half_normal(1)", "tau[1:3] ~ half_normal(exp(b))", "", ""),
    ];
    for (prior, new_prior, mean, new_mean) in changes {
        let text = CROSSED.replacen(prior, new_prior, 1).replacen(mean, new_mean, 1);
        assert!(
            !is_by_sweeps(&run(
                &text,
                &ModelOptions::default(),
                Options { chains: 1, ..seeded(5) }
            )),
            "{text}"
        );
    }
}

/// Either the intercept is near the data, or the groups' scale grows to bridge the gap. With the errors'
/// scale all but known, the two modes' masses are a single integral.
#[test]
fn an_intercept_whose_prior_the_data_dispute_has_both_its_modes() {
    let (groups, each) = (30, 12);
    let effect = |g: usize| 5.3 + 0.4 * (g as f64 * 2.3).sin();
    let table = generated(["g", "y"], groups * each, |row, _| {
        [(row / each) as f64, effect(row / each) + if row % 2 == 0 { 1.0 } else { -1.0 }]
    });
    let text = "m ~ normal(0, 0.413); tau ~ half_cauchy(5); sigma ~ lognormal(0, 0.001); idle ~ exponential(1)
                u[g] ~ normal(0, tau); y ~ normal(m + u[g], sigma)";
    let means: Vec<_> = (0..groups).map(effect).collect();
    let (centre, spread) = (mixwell_stats::mean(&means), mixwell_stats::sd(&means).powi(2));
    let density = |tau: f64| {
        let (own, freedom) = (tau * tau + 1.0 / each as f64, groups as f64 - 1.0);
        let whole = own / groups as f64 + 0.413 * 0.413;
        let deviance = freedom * (own.ln() + spread / own) + whole.ln() + centre * centre / whole;
        (-0.5 * deviance).exp() / (25.0 + tau * tau)
    };
    let mass = |upto: u32| (0..upto).map(|i| density((f64::from(i) + 0.5) / 500.0)).sum::<f64>();
    let share = mass(750) / mass(10_000);
    assert!((0.1..0.9).contains(&share), "{share}");
    let is_weighed = |&seed: &u64| {
        let options = Options { seed: Some(seed), ..seeded(500) };
        let fit = mixwell::sample(text, Some(&table), options).unwrap();
        assert!(!is_by_sweeps(&fit));
        let found = fit.derive("tau < 1.5").unwrap().diagnostics()[0];
        (found.mean - share).abs() < 4.0 * found.mcse_mean.min(0.03)
    };
    assert_eq!((1..=8).filter(is_weighed).count(), 8);
}

/// The intercept, the groups' scale or the errors' scale can each take up a conflict. In each of these, one of
/// them has all the mass and another has a mode.
#[test]
fn whatever_takes_up_a_conflict_best_is_found_by_sweeps_and_by_trajectories() {
    // The groups, their rows, mean and spread; and the scales of the priors on the intercept and on that spread.
    let cases: [(usize, usize, [f64; 4]); 5] = [
        (100, 2, [33.5, 0.5, 0.9, 0.15]),
        (100, 6, [33.9, 0.2, 1.1, 10.0]),
        (400, 2, [12.0, 10.8, 3.1, 0.14]),
        (30, 12, [0.0, 13.0, 2.6, 1.0]),
        (100, 2, [38.0, 0.3, 2.4, 30.0]),
    ];
    for (groups, each, [mean, spread, centre_scale, spread_scale]) in cases {
        let effect = |g: usize| mean + 1.4 * spread * (g as f64 * 2.3).sin();
        let table = generated(["g", "y"], groups * each, |row, _| {
            [(row / each) as f64, effect(row / each) + if row % 2 == 0 { 1.0 } else { -1.0 }]
        });
        let means: Vec<_> = (0..groups).map(effect).collect();
        let (centre, between) = (mixwell_stats::mean(&means), mixwell_stats::sd(&means).powi(2));
        let log_density = |[tau, sigma]: [f64; 2]| {
            let (rows, freedom) = ((groups * each) as f64, groups as f64 - 1.0);
            let own = tau * tau + sigma * sigma / each as f64;
            let whole = own / groups as f64 + centre_scale * centre_scale;
            let within = 2.0 * (rows - groups as f64) * sigma.ln() + rows / (sigma * sigma);
            let priors = (tau / spread_scale).powi(2) + (sigma / 10.0).powi(2);
            let groups =
                freedom * (own.ln() + between / own) + whole.ln() + centre * centre / whole;
            (tau * sigma).ln() - 0.5 * (within + groups + priors)
        };
        let sizes = || (-800..600).map(|at| (f64::from(at) / 100.0).exp());
        let grid = Vec::from_iter(sizes().flat_map(|tau| sizes().map(move |sigma| [tau, sigma])));
        let heights = Vec::from_iter(grid.iter().copied().map(log_density));
        let total = mixwell_stats::log_sum_exp(&heights);
        let weighted = grid.iter().zip(heights).map(|(at, own)| at[0] * (own - total).exp());
        let truth: f64 = weighted.sum();

        let text = format!(
            "m ~ normal(0, {centre_scale}); tau ~ half_normal({spread_scale}); sigma ~ half_normal(10)
             idle ~ exponential(1); u[g] ~ normal(0, tau); y ~ normal(m + u[g], sigma)"
        );
        for (seed, target_accept) in (1..=6).zip([None, Some(0.85)].into_iter().cycle()) {
            let options = Options { seed: Some(seed), chains: 1, target_accept, ..seeded(300) };
            let fit = mixwell::sample(&text, Some(&table), options).unwrap();
            let found = fit.derive("tau").unwrap().diagnostics()[0];
            assert!(
                (found.mean - truth).abs() < 5.0 * found.mcse_mean,
                "{text}: {found:?}, {truth}"
            );
        }
    }
}

#[test]
fn nested_counts_match_plain_trajectories_in_few_steps() {
    let text = "
        a ~ normal(0, 3); b ~ normal(0, 1); tau[1:3] ~ lognormal(-0.7, 0.5)
        v[item] ~ normal(0, tau[3]); u[pupil] ~ normal(0, tau[1]); s[school] ~ normal(0, tau[2])
        count ~ poisson_log(a + b * x + u[pupil] + s[school] + v[item])";
    let fit = run(text, &ModelOptions::default(), seeded(1000));
    assert!(fit.verdict().converged() && statistic(&fit, "divergent__") == 0.0);
    let steps_each = 4000.0 * statistic(&fit, "n_leapfrog__") / fit.verdict().ess;
    assert!(steps_each < 60.0, "{steps_each}");
    let plain = run(
        text,
        &ModelOptions::default(),
        Options { sampler: Some("nuts".into()), ..seeded(1500) },
    );
    assert_agree([&fit, &plain]);
}
