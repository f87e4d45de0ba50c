//! Errors that are correlated between rows.

use mixwell_numerics::special::ln_gamma;

use super::*;

#[test]
fn a_series_runs_in_the_order_of_its_time() {
    // Time falls down the file, so the last row of a group is its first.
    let it = run("y ~ x + arma(t, g)", "", &[]);
    let error = |row: usize| cell("y", row) - it.line("", row);
    let (last, ar, ma) = (ROWS - 1, it.at("ar[1]"), it.at("ma[1]"));
    it.has_mean(None, last, it.line("", last));
    it.has_mean(
        None,
        last - 8,
        it.line("", last - 8) + (ar + ma) * (error(last - 4) - ma * error(last)),
    );
    let it = run("y ~ x + ar(t, g, cov = TRUE)", "", &[]);
    it.has_log_likelihood(
        last,
        log_normal(
            cell("y", last),
            it.line("", last),
            it.at("sigma") / (1.0 - it.at("ar[1]").powi(2)).sqrt(),
        ),
    );
    let it = run("bf(y ~ a * x, a ~ 1, nl = TRUE, autocor = ~ar(t, g))", "", &[]);
    let trend = |row| it.at("intercept_a") * cell("x", row);
    it.has_mean(None, last - 4, trend(last - 4) + it.at("ar[1]") * (cell("y", last) - trend(last)));
    let it = run("k ~ x + ar(t, g)", "poisson", &[]);
    it.has_mean(
        None,
        last - 4,
        (it.line("", last - 4) + it.at("shock[44]") + it.at("ar[1]") * it.at("shock[48]")).exp(),
    );
}

#[test]
fn a_stationary_series_has_the_covariance_that_brms_gives_it() {
    for term in ["ma", "arma"] {
        let it = run(&format!("y ~ x + {term}(t, g, cov = TRUE)"), "", &[]);
        let (ar, ma) = (if term == "ma" { 0.0 } else { it.at("ar[1]") }, it.at("ma[1]"));
        let covariance = |i: usize, j: usize| {
            let own = match i.abs_diff(j) {
                0 => 1.0 + ma * ma + 2.0 * ar * ma,
                lag => ar.powi(lag as i32 - 1) * (1.0 + ar * ma) * (ar + ma),
            };
            it.at("sigma").powi(2) * own / (1.0 - ar * ar)
        };
        let (rows, each) =
            (|| (0..ROWS).step_by(4), Predictor::new(&it.0, None).log_likelihood().unwrap());
        let errors = rows().map(|row| cell("y", row) - it.line("", row)).collect();
        assert_near(
            rows().map(|row| each[row][0]).sum(),
            log_multi_normal(errors, covariance),
            1e-9,
        );
    }
}

#[test]
fn a_series_runs_through_its_blanks() {
    // Time falls down the file, and the second row is blank.
    let it = run("w | mi() ~ z + ar(t)", "", &[]);
    let trend = |row| it.at("intercept") + it.at("b[z]") * cell("z", row);
    let unseen = it.at("ar[1]") * (cell("w", 2) - trend(2)) + it.at("sigma") * it.at("shock[2]");
    it.has_mean(None, 0, trend(0) + it.at("ar[1]") * unseen);
}

#[test]
fn repeated_measures_have_the_joint_law_that_brms_gives_them() {
    // Each subject has three of the four times, and some have a blank among those.
    for term in ["cosy", "unstr"] {
        for family in ["gaussian", "student"] {
            let formula = format!("bf(w | mi() ~ z + {term}(g, ceiling(t / 3)), sigma ~ z)");
            let it = run(&formula, family, &[]);
            let each = Predictor::new(&it.0, None).log_likelihood().unwrap();
            let line = |suffix: &str, row| {
                it.at(&format!("intercept{suffix}"))
                    + it.at(&format!("b{suffix}[z]")) * cell("z", row)
            };
            for first in (0..12).step_by(3) {
                let rows = Vec::from_iter((first..first + 3).filter(|&it| !cell("w", it).is_nan()));
                let covariance = |i: usize, j: usize| {
                    let correlation = match term {
                        _ if i == j => 1.0,
                        "cosy" => it.at("cosy"),
                        _ => it.at(&format!("cortime[{},{}]", rows[i] % 4, rows[j] % 4)),
                    };
                    correlation * (line("_sigma", rows[i]) + line("_sigma", rows[j])).exp()
                };
                let errors = rows.iter().map(|&row| cell("w", row) - line("", row)).collect();
                let mut wanted = log_multi_normal(errors, covariance);
                if family == "student" {
                    let (nu, size) = (it.at("nu"), rows.len() as f64);
                    let top = log_multi_normal(vec![0.0; rows.len()], covariance);
                    wanted = top + ln_gamma((nu + size) / 2.0)
                        - ln_gamma(nu / 2.0)
                        - size / 2.0 * (nu / 2.0).ln()
                        - (nu + size) / 2.0 * (2.0 * (top - wanted) / nu).ln_1p();
                }
                assert_near(rows.iter().map(|&row| each[row][0]).sum(), wanted, 1e-9);
            }
        }
    }
}

#[test]
fn an_unstructured_series_may_be_long_and_its_times_words() {
    let it = run("y ~ x + unstr(cut(t, 12), g)", "", &[]);
    let labels = &it.0.variable("cortime").unwrap().0.dimensions[0].labels;
    let covariance = |i: usize, j: usize| {
        it.at("sigma").powi(2) * it.at(&format!("cortime[{},{}]", labels[11 - i], labels[11 - j]))
    };
    let (rows, each) =
        (|| (0..ROWS).step_by(4), Predictor::new(&it.0, None).log_likelihood().unwrap());
    let errors = rows().map(|row| cell("y", row) - it.line("", row)).collect();
    assert_near(rows().map(|row| each[row][0]).sum(), log_multi_normal(errors, covariance), 1e-8);
}

#[test]
fn latent_errors_have_the_correlation_that_is_stated() {
    let priors = ["cosy ~ constant(0.6)", "sderr ~ constant(2)", "Intercept ~ constant(0)"];
    let choices = Choices { prior_only: true, ..choices("poisson", &priors) };
    let fit = fit_with("k ~ cosy(t, g)", &table().take_rows(&[0, 4, 5]), &choices);
    let means = Predictor::new(&fit, None).expected(None).unwrap();
    for (row, wanted) in [4.0, 2.4, 0.0].into_iter().enumerate() {
        let products =
            Vec::from_iter(means[0].iter().zip(&means[row]).map(|(a, b)| a.ln() * b.ln()));
        let found = mixwell_stats::Summariser::new().summarise(&[&products]);
        assert_near(found.mean, wanted, 4.0 * found.mcse_mean);
    }
}
