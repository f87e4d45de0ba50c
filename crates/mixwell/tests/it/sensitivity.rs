//! The check on priors that every run makes, and power-scaling.

use mixwell::regression::{Choices, Regression};
use mixwell::stats::normal_quantile;
use mixwell::{Fit, Options, Table, Warning, sensitivity};

/// `y = slope * x + sigma * noise`, in rows of `groups` groups whose effects are `spread` apart.
fn table(rows: usize, slope: f64, sigma: f64, spread: f64) -> Table {
    let score = |i: usize, of: usize| normal_quantile(((i % of) as f64 + 0.5) / of as f64);
    let row = |i: usize| {
        let (x, effect) = (score(i, rows), spread * score(i, 10));
        format!("{x},g{},{}\n", i % 10, slope * x + effect + sigma * score(37 * i + 11, rows))
    };
    let csv = format!("x,g,y\n{}", (0..rows).map(row).collect::<String>());
    Table::parse(csv.as_bytes(), "data.csv").unwrap()
}

fn options() -> Options {
    Options { seed: Some(1), ..Options::default() }
}

fn sampled(text: &str, table: &Table) -> Fit {
    mixwell::sample(text, Some(table), options()).unwrap()
}

fn conflict(name: &str) -> Vec<Warning> {
    vec![Warning::PriorConflict(vec![name.into()])]
}

fn drives(name: &str) -> Vec<Warning> {
    vec![Warning::PriorDrives(vec![name.into()])]
}

#[test]
fn a_prior_that_conflicts_or_drives_is_named() {
    let data = table(100, 2.0, 1.0, 0.0);
    for (b, sigma, expected) in [
        ("normal(0, 5)", "exponential(1)", vec![]),
        ("normal(0, 0.1)", "exponential(1)", conflict("b")),
        ("normal(2, 0.03)", "exponential(1)", drives("b")),
        ("normal(0, 0.45)", "exponential(1)", conflict("b")),
        ("normal(0, 5)", "exponential(50)", conflict("sigma")),
        ("normal(0, 5)", "lognormal(5, 0.2)", conflict("sigma")),
        ("normal(0, 5)", "lognormal(0, 0.02)", drives("sigma")),
        // A heavy tail lets go, and a value near a bound is no surprise to a flat density.
        ("cauchy(0, 0.1)", "half_normal(1e6)", vec![]),
        ("uniform(0, 1e6)", "gamma(0.001, 0.001)", vec![]),
        ("flat()", "half_flat()", vec![]),
    ] {
        let text =
            format!("b ~ {b}; sigma ~ {sigma}; unused ~ normal(3, 1); y ~ normal(b * x, sigma)");
        assert_eq!(sampled(&text, &data).prior_warnings(), expected, "{text}");
    }
}

#[test]
fn a_joint_prior_is_checked_by_element_and_a_pooling_one_as_a_whole() {
    let data = table(100, 2.0, 1.0, 3.0);
    let joint = "b[1:3] ~ normal(0, 9); b[[3, 1]] ~ multi_normal(0, [[0.01, 0], [0, 81]])
                 y ~ normal(b[1] + b[3] * x, 1)";
    assert_eq!(sampled(joint, &data).prior_warnings(), [conflict("b[3]"), drives("b[2]")].concat());
    let pooled = |scale: f64| format!("u[g] ~ normal(0, {scale}); y ~ normal(u[g] + 2 * x, 1)");
    assert_eq!(sampled(&pooled(0.3), &data).prior_warnings(), conflict("u"));
    assert_eq!(sampled(&pooled(0.1), &table(100, 2.0, 1.0, 0.0)).prior_warnings(), []);
}

#[test]
fn a_formula_is_silent_until_it_is_given_a_tight_prior() {
    let data = table(100, 2.0, 10.0, 10.0);
    let warnings = |priors: &[&str]| {
        let priors = priors.iter().map(|&prior| prior.into()).collect();
        let regression =
            Regression::new("y ~ x + (1 | g)", &data, &Choices { priors, ..Choices::default() });
        regression.unwrap().sampler(options()).unwrap().run().unwrap().prior_warnings()
    };
    assert_eq!(warnings(&[]), []);
    assert_eq!(warnings(&["b ~ normal(0, 0.1)"]), drives("b[x]"));
    assert_eq!(warnings(&["sigma ~ exponential(50)"])[..1], conflict("sigma"));
    assert!(matches!(warnings(&["sd ~ exponential(50)"])[..], [Warning::PriorDrives(_)]));
}

/// A small power of a factor moves a normal posterior's distribution function by `φ(z) pull(z)`. The
/// sensitivity is then `sqrt(ln 2 ∫ (φ pull)² / Φ / (8 ∫ Φ))` over the draws, from the end that gives more.
#[test]
fn power_scaling_gives_the_shift_of_a_normal_mean() {
    let data = table(100, 0.0, 1.0, 0.0);
    let fit = sampled("mu ~ normal(2000, 10); y ~ normal(mu, 1)", &data);
    let found = sensitivity::of_run(&fit, &["mu"]).unwrap();
    let draws = fit.draws(0).concat();
    let from_end = |sign: f64, narrowing: f64| {
        let top = draws.iter().map(|mu| sign * (mu - 0.2) / 0.1).fold(0.0, f64::max);
        let (mut below, mut moved, mut whole) = (0.0, 0.0, 0.0);
        for z in (-6000..).map(|it| f64::from(it) / 1000.0).take_while(|&z| z < top) {
            let density = (-0.5 * z * z).exp() / std::f64::consts::TAU.sqrt();
            below += density / 1000.0;
            moved += (density * (2.0 + narrowing * sign * z)).powi(2) / below;
            whole += below;
        }
        (std::f64::consts::LN_2 * moved / (8.0 * whole)).sqrt()
    };
    // Each factor shifts it by 2, and the likelihood also narrows it.
    for (factor, narrowing) in [("prior", 0.0), ("likelihood", 0.5)] {
        let expected = from_end(1.0, narrowing).max(from_end(-1.0, narrowing));
        let figure = found.numbers_of(factor).unwrap()[0];
        assert!((figure / expected - 1.0).abs() < 0.1, "{factor}: {figure}, {expected}");
    }
    assert!(found.to_string().contains("prior-data conflict"));
}

#[test]
fn only_top_level_priors_are_scaled_however_the_hierarchy_is_written() {
    let data = table(100, 0.0, 1.0, 1.0);
    for effects in ["u[g] ~ normal(0, tau)", "z[g] ~ normal(0, 1); u = tau * z"] {
        let fit = sampled(&format!("tau ~ uniform(0, 9); {effects}; y ~ normal(u[g], 1)"), &data);
        let found = sensitivity::of_run(&fit, &["tau", "u"]).unwrap();
        assert!(found.numbers_of("prior").unwrap().iter().all(|&it| it < 1e-4), "{found}");
        assert!(
            found.numbers_of("likelihood").unwrap()[1..].iter().all(|&it| it > 0.03),
            "{found}"
        );
    }
}
