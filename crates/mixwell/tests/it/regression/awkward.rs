//! Designs on which default priors and shortcuts are apt to fail.

use super::*;

#[test]
fn separation_under_stated_priors() {
    let table = csv("x,y / -3,0 / -2,0 / -1,0 / 1,1 / 2,1 / 3,1");
    let fit = fit_with("y ~ x", &table, &choices("", &["intercept ~ normal(0, 2.5)"]));
    // The default for the slope is normal(0, 2.5 / sd(x)), or 1.056.
    assert_moments(summary(&fit, "b[x]"), 1.483, 0.677);
}

#[test]
fn a_change_of_units_changes_nothing_else() {
    let table = |x_unit: f64, y_unit: f64| {
        generated(["x", "y"], 8, |_, rng| {
            let x = 3.0 + normal(rng);
            [x * x_unit, (1.0 + x + normal(rng)) * y_unit]
        })
    };
    let plain = fit("y ~ x", &table(1.0, 1.0));
    for (x_unit, y_unit) in [(1e6, 1.0), (1.0, 1e-6)] {
        let scaled = fit("y ~ x", &table(x_unit, y_unit));
        for (name, unit) in [("b[x]", y_unit / x_unit), ("intercept", y_unit), ("sigma", y_unit)] {
            let (a, b) = (summary(&plain, name), summary(&scaled, name));
            assert_near(b.mean / unit, a.mean, 4.0 * a.mcse_mean.hypot(b.mcse_mean / unit));
        }
    }
}

#[test]
fn a_huge_exposure_only_moves_the_intercept() {
    let intercept = |t: &str| {
        let table = csv(&format!("t,y / {t},3 / {t},2 / {t},4"));
        summary(&fit_with("y ~ offset(log(t))", &table, &choices("poisson", &[])), "intercept")
    };
    let (small, large) = (intercept("1"), intercept("1e7"));
    assert_near(large.mean + 1e7f64.ln(), small.mean, 4.0 * small.mcse_mean.hypot(large.mcse_mean));
}

#[test]
fn singular_designs() {
    let table = csv("x1,x2,s,y / -1,-1,1,-2 / 0,0,1,0 / 1,1,1,2 / 2,2,1,4");
    let twins = fit_with("y | se(s) ~ 0 + x1 + x2", &table, &choices("", &["b ~ normal(0, 1)"]));
    assert_moments(summary(&twins, "b[x1]"), 0.92308, 0.73380);
    // A correlation of -0.85714 leaves the sum this standard deviation.
    let sum = twins.derive("b[\"x1\"] + b[\"x2\"]").unwrap().diagnostics()[0];
    assert_moments(sum, 2.0 * 0.92308, 0.73380 * (2.0 - 2.0 * 0.85714f64).sqrt());

    let rows =
        "f,h,c,y / a,u,7,1.1 / a,u,7,0.9 / a,v,7,2.1 / a,v,7,1.9 / b,u,7,4.1 / b,u,7,3.9 / b,u,7,4";
    let fit = fit("y ~ f * h + c", &csv(rows));
    let mean = numbers(&predict(&fit, "f,h,c / a,v,7 / b,u,7"), "mean");
    assert_near(mean[0], 2.0, 0.05);
    assert_near(mean[1], 4.0, 0.05);
    // Nothing is known of the empty cell, so its coefficient keeps its prior.
    assert_moments(summary(&fit, "b[fb:hv]"), 0.0, 5.96);
}

#[test]
fn twenty_zeros() {
    let table = csv(&format!("y{}", " / 0".repeat(20)));
    let fit = fit_with("y ~ 1", &table, &choices("", &["intercept ~ normal(0, 2.5)"]));
    let probability = fit.derive("inv_logit(intercept)").unwrap().diagnostics()[0];
    assert_near(probability.mean, 0.0322, 4.0 * probability.mcse_mean);
    assert_near(
        numbers(&Predictor::new(&fit, None).predict().unwrap(), "p[1]")[0],
        probability.mean,
        1e-12,
    );
}

#[test]
fn counts_that_are_negative_or_in_calendar_years() {
    let poisson = choices("poisson", &[]);
    assert_refused(Regression::new("y ~ 1", &csv("y / 1 / 2 / -1"), &poisson), &["row 3", "is -1"]);
    let table = generated(["year", "y"], 20, |row, _| {
        [2001.0 + row as f64, (20.0 * (0.1 * row as f64).exp()).round()]
    });
    let slope = summary(&fit_with("y ~ year", &table, &poisson), "b[year]");
    assert_near(slope.mean, 0.1, slope.sd);
}

#[test]
fn priors_far_from_one_are_taken_literally() {
    let priors = ["intercept ~ normal(1.7e9, 0.01)", "b ~ normal(3e-7, 1e-8)"];
    let prior = Choices { prior_only: true, ..choices("", &priors) };
    let fit = fit_with("y ~ x", &csv("x,y / 1,2 / 2,5 / 3,4"), &prior);
    assert_moments(summary(&fit, "intercept"), 1.7e9, 0.01);
    assert_moments(summary(&fit, "b[x]"), 3e-7, 1e-8);
}

#[test]
fn default_priors_allow_what_uncentred_terms_need() {
    let table = generated(["year", "f", "y", "bent"], 80, |row, rng| {
        let (t, f) = ((row / 4) as f64, (row % 2) as f64);
        [
            2000.0 + t,
            f,
            1000.0 + t * (1.0 + f) + normal(rng),
            (t - 10.0).powi(2) / 10.0 + normal(rng),
        ]
    });
    for (formula, name, truth) in [
        ("y ~ f * year", "b[f:year]", 1.0),
        ("y ~ 0 + factor(f) + year", "b[year]", 1.5),
        ("bent ~ year + I(year^2)", "b[I(year^2)]", 0.1),
    ] {
        let found = summary(&fit(formula, &table), name);
        assert!(
            (found.mean - truth).abs() < 3.0 * found.sd && found.sd < 0.1 * truth,
            "{formula}: {found:?}"
        );
    }
}
