//! Errors that are correlated between rows.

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
