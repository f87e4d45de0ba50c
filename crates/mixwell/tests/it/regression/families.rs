//! Each family and each kind of term recovers the values that its data were made from.

use rand_distr::{Beta, Binomial, Gamma, Poisson, StudentT, Weibull};

use super::*;

const ROWS: usize = 300;

fn inv_logit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[track_caller]
fn assert_recovers(fit: &Fit, truths: &[(&str, f64)]) {
    for &(name, truth) in truths {
        let found = summary(fit, name);
        assert!((found.mean - truth).abs() < 3.5 * found.sd, "{name} is {truth}: {found:?}");
    }
}

/// Fits data whose linear predictor is `0.5 + 0.8 x`.
#[track_caller]
fn check(
    family: &str,
    formula: &str,
    others: &[(&str, f64)],
    draw: impl Fn(f64, &mut ChainRng) -> f64,
) {
    let table = generated(["x", "n", "y"], ROWS, |_, rng| {
        let x = 0.5 + normal(rng);
        [x, 12.0, draw(0.5 + 0.8 * x, rng)]
    });
    let fit = fit_with(formula, &table, &choices(family, &[]));
    assert_recovers(&fit, &[&[("intercept", 0.5), ("b[x]", 0.8)], others].concat());
    assert!(summary(&fit, "b[x]").sd < 0.2, "{family}");
}

fn counts(mean: f64, rng: &mut ChainRng) -> f64 {
    rng.sample(Poisson::new(mean).unwrap())
}

fn gamma(shape: f64, mean: f64, rng: &mut ChainRng) -> f64 {
    rng.sample(Gamma::new(shape, mean / shape).unwrap())
}

#[test]
fn continuous_families() {
    check("", "y ~ x", &[("sigma", 2.0)], |eta, rng| eta + 2.0 * normal(rng));
    check("student", "y ~ x", &[("nu", 3.0), ("sigma", 1.0)], |eta, rng| {
        eta + rng.sample(StudentT::new(3.0).unwrap())
    });
    check("lognormal", "y ~ x", &[("sigma", 0.5)], |eta, rng| (eta + 0.5 * normal(rng)).exp());
    check("", "log(y) ~ x", &[("sigma", 0.5)], |eta, rng| (eta + 0.5 * normal(rng)).exp());
    check("Gamma(link = 'log')", "y ~ x", &[("shape", 4.0)], |eta, rng| gamma(4.0, eta.exp(), rng));
    check("weibull", "y ~ x", &[("shape", 1.5)], |eta, rng| {
        rng.sample(Weibull::new(eta.exp(), 1.5).unwrap())
    });
    check("beta", "y ~ x", &[("phi", 20.0)], |eta, rng| {
        rng.sample(Beta::new(20.0 * inv_logit(eta), 20.0 * inv_logit(-eta)).unwrap())
    });
}

#[test]
fn discrete_families() {
    let successes =
        |eta, rng: &mut ChainRng| rng.sample(Binomial::new(12, inv_logit(eta)).unwrap()) as f64;
    check("", "y ~ x", &[], |eta, rng| rng.random_bool(inv_logit(eta)).into());
    check("binomial(link = probit)", "y ~ x", &[], |eta, rng| (normal(rng) < eta).into());
    check("", "y | trials(n) ~ x", &[], successes);
    check("binomial", "cbind(y, n - y) ~ x", &[], successes);
    check("poisson", "y ~ x", &[], |eta, rng| counts(eta.exp(), rng));
    check("poisson", "y | rate(n) ~ x", &[], |eta, rng| counts(12.0 * eta.exp(), rng));
    check("negative binomial", "y ~ x", &[("shape", 2.0)], |eta, rng| {
        counts(gamma(2.0, eta.exp(), rng), rng)
    });
    check("zip", "y ~ x", &[("zi", 0.3)], |eta, rng| {
        f64::from(rng.random_bool(0.7)) * counts(eta.exp(), rng)
    });
    check("zinb", "y ~ x", &[("zi", 0.3), ("shape", 3.0)], |eta, rng| {
        f64::from(rng.random_bool(0.7)) * counts(gamma(3.0, eta.exp(), rng), rng)
    });
}

#[test]
fn ordered_and_unordered_classes() {
    let table = generated(["x", "grade", "kind"], ROWS, |_, rng| {
        let x = 2.0 + normal(rng);
        let below = |rng: &mut ChainRng, bounds: [f64; 2]| {
            let u: f64 = rng.random();
            f64::from(u > bounds[0]) + f64::from(u > bounds[1])
        };
        let odds = [1.0, (x - 2.0).exp(), (1.0 - 0.5 * x).exp()];
        let total: f64 = odds.iter().sum();
        [
            x,
            below(rng, [1.0, 2.5].map(|cut| inv_logit(cut - x))),
            below(rng, [1.0 / total, 1.0 - odds[2] / total]),
        ]
    });
    let ordinal = fit_with("grade ~ x", &table, &choices("cumulative", &[]));
    assert_recovers(&ordinal, &[("b[x]", 1.0), ("cut[1]", 1.0), ("cut[2]", 2.5)]);
    let truths = [("b[x,1]", 1.0), ("b[x,2]", -0.5), ("intercept[1]", -2.0), ("intercept[2]", 1.0)];
    assert_recovers(&fit("factor(kind) ~ x", &table), &truths);
}

#[test]
fn censoring_in_either_spelling() {
    let table = generated(["x", "time", "status"], ROWS, |_, rng| {
        let x = normal(rng);
        let time = rng.sample(Weibull::new((1.0 + 0.5 * x).exp(), 2.0).unwrap());
        [x, time.min(2.5), if time > 2.5 { 1.0 } else { 2.0 }]
    });
    let survival = fit("Surv(time, status) ~ x", &table);
    assert_recovers(&survival, &[("intercept", 1.0), ("b[x]", 0.5), ("shape", 2.0)]);
    let censored = fit_with("time | cens(status == 1) ~ x", &table, &choices("weibull", &[]));
    assert_eq!(draws(&survival, "shape"), draws(&censored, "shape"));

    let scores = Predictor::new(&survival, None).evaluate().unwrap().table(false);
    assert_eq!(texts(&scores, "measure")[..2], ["concordance", "coverage_90"]);
    // The log hazard ratio of two rows is normal(0, √2), which orders 72.5% of pairs rightly.
    assert_near(numbers(&scores, "loo")[0], 0.725, 0.07);
    assert_near(numbers(&scores, "loo")[1], 0.9, 0.05);
    let simulated = Predictor::new(&survival, None).simulator().unwrap().table(0).unwrap();
    assert_eq!(Vec::from_iter(simulated.names()), [".draw", "x", "time"]);
}

#[test]
fn a_weight_counts_a_row_that_many_times() {
    let priors = choices("poisson", &["intercept ~ normal(0, 10)"]);
    let weighted =
        summary(&fit_with("y | weights(w) ~ 1", &csv("y,w / 2,30 / 5,10"), &priors), "intercept");
    // Under so wide a prior, the rate is gamma(110, 40).
    assert_moments(weighted, (109.5f64 / 40.0).ln(), 109.5f64.sqrt().recip());
}

#[test]
fn correlated_nested_and_crossed_groups() {
    let mut rng = mixwell_mcmc::chain_rng(3, 0);
    let z: Vec<[f64; 4]> = (0..90).map(|_| [(); 4].map(|()| normal(&mut rng))).collect();
    let table = generated(["x", "a", "b", "c", "y"], 720, |row, rng| {
        let (x, a, b, c) = (normal(rng), row / 24, row / 8 % 3, row % 11);
        let slope = 1.0 + 0.7 * (0.6 * z[a][0] + 0.8 * z[a][1]);
        let y = 2.0 * z[a][0] + slope * x + 0.5 * z[3 * a + b][2] + z[c][3] + 0.5 * normal(rng);
        [x, a as f64, b as f64, c as f64, y]
    });
    let full = fit("y ~ x + (1 + x | a) + (1 | a:b) + (1 | c)", &table);
    let truths =
        [("b[x]", 1.0), ("sd_a[Intercept]", 2.0), ("sd_a[x]", 0.7), ("cor_a[Intercept,x]", 0.6)];
    assert_recovers(&full, &truths);
    assert_recovers(&full, &[("sd_a_b", 0.5), ("sd_c", 1.0), ("sigma", 0.5)]);
}

#[test]
fn a_smooth_follows_a_curve() {
    let table = generated(["x", "y"], 200, |row, rng| {
        let x = row as f64 / 20.0;
        [x, x.sin() + 0.3 * normal(rng)]
    });
    let predicted = predict(&fit("y ~ s(x)", &table), "x / 1.5 / 4.7 / 8");
    for (row, x) in [1.5f64, 4.7, 8.0].into_iter().enumerate() {
        let width = numbers(&predicted, "q95")[row] - numbers(&predicted, "q5")[row];
        assert_near(numbers(&predicted, "mean")[row], x.sin(), width.min(0.3));
    }
}

#[test]
fn priors_for_one_term_and_the_horseshoe() {
    let names = ["a", "c", "d", "e", "f", "g", "h", "i", "y"];
    let table = generated(names, 40, |_, rng| {
        let mut row = names.map(|_| normal(rng));
        row[8] += 100.0 + 3.0 * row[0];
        row
    });
    let pinned = fit_with(
        "y ~ .",
        &table,
        &choices("", &["b ~ laplace(0, 1e-4)", "b[a] ~ student_t(3, 0, 5)"]),
    );
    assert_moments(summary(&pinned, "b[c]"), 0.0, 1e-4 * 2f64.sqrt());
    assert_recovers(&pinned, &[("b[a]", 3.0), ("intercept", 100.0)]);

    let noise = |fit: &Fit| {
        names[1..8].iter().map(|name| summary(fit, &format!("b[{name}]")).mean.powi(2)).sum::<f64>()
    };
    let sparse = fit_with("y ~ .", &table, &choices("", &["b ~ horseshoe()"]));
    assert_recovers(&sparse, &[("b[a]", 3.0)]);
    assert!(noise(&sparse) < 0.5 * noise(&fit("y ~ .", &table)));
}

#[test]
fn the_printed_model_gives_the_same_draws() {
    let table =
        generated(["x", "g", "y"], 60, |row, rng| [normal(rng), (row % 6) as f64, normal(rng)]);
    let regression =
        Regression::new("y ~ poly(x, 2) + (x || g)", &table, &Choices::default()).unwrap();
    let (fitted, sampled) =
        (regression.sampler(options()).unwrap().run().unwrap(), sample(regression.text(), &table));
    assert!((0..fitted.names().len()).all(|column| fitted.draws(column) == sampled.draws(column)));
    assert_eq!(fitted.variable("b").unwrap().0.dimensions[0].name, "term");
}
