//! Lags, recurrences and Gaussian processes.

use super::{all_close, at, close, evaluate, model, normal};

const ROWS: &str = "y,g / 1,a / 3,b / 2,a / 5,b / 4,a";
const Y: [f64; 5] = [1.0, 3.0, 2.0, 5.0, 4.0];

#[test]
fn an_autoregression_is_conditional_on_its_first_rows() {
    let model = model("b[1:2] ~ flat(); y ~ normal(b[1] * lag(y) + b[2] * lag(y, 2), 1)", ROWS);
    let expected = (2..5).map(|t| normal(Y[t], 0.5 * Y[t - 1] + 0.25 * Y[t - 2], 1.0)).sum();
    close(at(&model, &[0.5, 0.25]).log_likelihood, expected);
    assert!(model.description().starts_with("observed: y (rows 3 to 5, given those before)"));
    assert!(model.observed()[0].lagged);
}

#[test]
fn a_lag_may_be_given_a_start_and_a_group() {
    let model = model("b ~ flat(); y ~ normal(b + (g == 'a'), 1)", ROWS);
    assert_eq!(evaluate(&model, "lag(y - b, first = 0)", &[1.0]), [0.0, 0.0, 2.0, 1.0, 4.0]);
    assert_eq!(
        evaluate(&model, "lag(lag(y, first = 7), first = b)", &[9.0]),
        [9.0, 7.0, 1.0, 3.0, 2.0]
    );
    assert_eq!(
        evaluate(&model, "lag(y * b, by = g, first = -y)", &[2.0]),
        [-1.0, -3.0, 2.0, 6.0, 4.0]
    );
    assert_eq!(evaluate(&model, "mean(y - lag(y))", &[1.0]), [0.75]);
}

#[test]
fn an_arma_may_recur_on_errors_or_on_means() {
    let (phi, theta) = (0.5, -0.3);
    let mut means = vec![0.0];
    for t in 1..5 {
        means.push(phi * Y[t - 1] + theta * (Y[t - 1] - means[t - 1]));
    }
    for lines in [
        "mean = recur(first = 0, next = phi * lag(y) + theta * lag(y - mean))",
        "e = recur(first = y, next = y - phi * lag(y) - theta * lag(e)); mean = y - e",
    ] {
        let model =
            model(&format!("phi ~ flat(); theta ~ flat(); {lines}; y ~ normal(mean, 1)"), ROWS);
        close(
            at(&model, &[phi, theta]).log_likelihood,
            (0..5).map(|t| normal(Y[t], means[t], 1.0)).sum(),
        );
    }
}

#[test]
fn a_recurrence_may_be_nonlinear_and_of_second_order() {
    let text = "a ~ flat(); v = recur(first = y, next = sqrt(a * lag(v)) + lag(v * y, 2))
        y ~ normal(v, 1)";
    let mut v = vec![1.0, 3.0];
    for t in 2..5 {
        v.push(f64::sqrt(2.0 * v[t - 1]) + v[t - 2] * Y[t - 2]);
    }
    all_close(&evaluate(&model(text, ROWS), "v", &[2.0]), &v);
}

#[test]
fn a_latent_series_is_a_recurrence_on_a_parameter_for_each_row() {
    let model = model(
        "z[row] ~ normal(0, 1); h = recur(first = z, next = 0.5 * lag(h) + z); y ~ normal(h, 1)",
        ROWS,
    );
    all_close(&evaluate(&model, "h", &[4.0, 0.0, 1.0, 0.0, 1.0]), &[4.0, 2.0, 2.0, 1.0, 1.5]);
    assert!(model.observed()[0].latent_by_row);
}

#[test]
fn a_gaussian_process_is_observed_or_latent_over_rows_or_levels() {
    let r = (-0.5f64).exp();
    let pair = |a: f64, b: f64| normal(a, 0.0, 2.0) + normal(b, r * a, 2.0 * (1.0 - r * r).sqrt());
    let process = "multi_normal(0, gp_exp_quad_cov(x, s, 3))";

    let observed = model(&format!("s ~ flat(); y ~ {process}"), "y,x / 1,0 / 2,3");
    close(at(&observed, &[2.0]).log_likelihood, pair(1.0, 2.0));
    assert!(!observed.observed()[0].by_row);

    let by_row =
        model(&format!("s ~ flat(); f[row] ~ {process}; y ~ normal(f, 1)"), "y,x / 1,0 / 2,3");
    close(at(&by_row, &[2.0, 0.5, 0.7]).log_prior, pair(0.5, 0.7));
    let bare = model(&by_row.text().replace("f[row]", "f"), "y,x / 1,0 / 2,3");
    assert_eq!(bare.variables(), by_row.variables());

    let named = "K = gp_exp_quad_cov(levels(x), s, 3); f[x] ~ multi_normal(0, K)";
    for prior in [&format!("f[x] ~ {process}"), named] {
        let by_level =
            model(&format!("s ~ flat(); {prior}; y ~ normal(f[x], 1)"), "y,x / 1,3 / 2,0 / 3,3");
        close(at(&by_level, &[2.0, 0.5, 0.7]).log_prior, pair(0.5, 0.7));
    }
}
