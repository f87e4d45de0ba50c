//! Lags, recurrences and Gaussian processes.

use mixwell_graph::{Graph, plain};
use mixwell_language::ModelOptions;

use super::new_data::{assert_spread, by_rows, means, refusal};
use super::{all_close, at, close, evaluate, model, normal, table, try_model};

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

/// Two series, shuffled. In order of time, `a` is 2, 4, 1 and `b` is 5, 3.
const SHUFFLED: &str = "y,g,t / 1,a,30 / 3,b,7 / 2,a,4 / 5,b,4 / 4,a,10";

#[test]
fn a_stated_order_replaces_that_of_the_file() {
    let text = "b ~ flat(); y ~ normal(b * lag(y, by = g, order = t, first = 0), 1)";
    let model = model(text, SHUFFLED);
    assert_eq!(
        evaluate(&model, "lag(y, by = g, order = t, first = 0)", &[1.0]),
        [4.0, 5.0, 0.0, 0.0, 2.0]
    );
    assert_eq!(
        evaluate(&model, "lag(y, 2, order = I(-t - y / 9), first = 9)", &[1.0]),
        [9.0, 1.0, 3.0, 4.0, 9.0]
    );
    assert_eq!(means(&model, "y,g,t / 1,c,2024-03-01 / 7,c,2023-12-31", &[2.0], 0), [14.0, 0.0]);
    let twice = refusal(&model, "y,g,t / 1,a,3 / 2,b,3 / 4,a,3");
    assert!(
        twice.contains(
            "row 3, column `t`: the time 3 is also that of row 1, in the same series of `a`"
        ),
        "{twice}"
    );

    let (options, gappy) =
        (ModelOptions { drop_missing: true, ..Default::default() }, format!("{SHUFFLED} / NA,a,5"));
    close(
        at(&try_model(text, &gappy, &options).unwrap(), &[0.5]).log_likelihood,
        at(&model, &[0.5]).log_likelihood,
    );
    assert!(try_model(&text.replace(", order = t", ""), &gappy, &options).is_err());
}

#[test]
fn a_filter_starts_afresh_in_each_series() {
    let text = "c[1:2] ~ flat(); b ~ flat(); y ~ normal(filter(b * y, c, by = g, order = t), 1)";
    let (model, draw) = (model(text, SHUFFLED), [0.5, -0.25, 1.0]);
    // R: filter(c(2, 4, 1), c(0.5, -0.25), "recursive") is 2, 5, 3.
    assert_eq!(means(&model, SHUFFLED, &draw, 0), [3.0, 5.5, 2.0, 5.0, 5.0]);
    assert_eq!(evaluate(&model, "filter(y, 1)", &draw), [1.0, 4.0, 6.0, 11.0, 15.0]);
    assert_eq!(evaluate(&model, "filter(y, t, by = g)", &draw), [1.0, 3.0, 6.0, 17.0, 64.0]);

    let graph = Graph::new();
    let (_, total) =
        model.lower_expression(&graph, "sum(filter(b * y, c, by = g, order = t))").unwrap();
    // The total is b (15 + 11 c1 + 2 c1^2 + 2 c2).
    all_close(
        &plain::evaluate(&graph, &[graph.gradient(total)], &draw, &[])[0],
        &[13.0, 2.0, 20.5],
    );

    let cases =
        model.cases(Some(&table("y,g,t / 1,a,3 / NA,a,2 / 1,a,1 / 1,b,5 / 1,b,NA"))).unwrap();
    assert_eq!(
        Vec::from_iter((0..5).map(|row| cases.can_predict(row))),
        [false, false, true, true, false]
    );
}

#[test]
fn residual_autoregression_forecasts_rows_with_no_response() {
    let text = "m ~ flat(); ar ~ flat(); local e = if_else(is_blank(y), 0, fill_blanks(y, 0) - m)
        y ~ normal(m + ar * lag(e, 1, by = g, order = t, first = 0), 1)";
    let model = model(text, SHUFFLED);
    assert!(model.observed()[0].lagged);
    assert_eq!(means(&model, "y,g,t / NA,a,2 / 5,a,1 / NA,a,3", &[1.0, 0.5], 0), [3.0, 1.0, 1.0]);
    assert_eq!(means(&model, "g,t / a,1 / a,2", &[1.0, 0.5], 0), [1.0, 1.0]);
}

#[test]
fn a_filtered_latent_series_is_drawn_afresh_for_new_rows() {
    let model = model(
        "shock[row] ~ normal(0, 1); y ~ normal(filter(shock, 0.5, order = t, by = g), 1)",
        SHUFFLED,
    );
    assert_spread(&model, "g,t / a,2 / a,1", &[9.0; 5], 0.0, 1.25);
    let again = model.cases_again(&table(SHUFFLED)).unwrap();
    assert_eq!(by_rows(&again, &[1.0; 5], 0).0, [1.75, 1.5, 1.0, 1.0, 1.5]);
}

#[test]
fn fitted_rows_are_predicted_as_they_were_fitted_among_dropped_ones() {
    let text = "shock[row] ~ normal(0, 1); gaps = blanks(x); v[gaps] ~ normal(0, 1)
        y ~ normal(filter(shock, 1, order = t) + lag(t, order = t, first = 0) + v[gaps], 1)";
    let options = ModelOptions { drop_missing: true, ..Default::default() };
    let model = try_model(text, "y,t,x / 1,30,NA / NA,20,NA / 2,10,1", &options).unwrap();
    let cases = model.cases_again(model.source_table().unwrap()).unwrap();
    let means = by_rows(&cases, &[1.0, 2.0, 100.0], 0).0;
    assert_eq!([means[0], means[2]], [113.0, 2.0]);
    assert!((means[1] - 10.0).abs() < 6.0 && means[1] != 10.0);
}

#[test]
fn totals_and_extremes_may_be_taken_within_groups() {
    let model =
        model("b ~ flat(); y ~ normal(b * t + (g == 'a'), 1)", &format!("{SHUFFLED} / 7,c,1"));
    assert_eq!(evaluate(&model, "cumsum(b * y, by = g)", &[1.0]), [1.0, 3.0, 3.0, 8.0, 7.0, 7.0]);
    assert_eq!(
        evaluate(&model, "cumsum(y, by = g, order = t)", &[1.0]),
        [7.0, 8.0, 2.0, 5.0, 6.0, 7.0]
    );
    assert_eq!(evaluate(&model, "max(y, by = g)", &[1.0]), [4.0, 5.0, 7.0]);
    assert_eq!(
        evaluate(&model, "min(b * columns(y, t), by = g)", &[-1.0]),
        [-4.0, -30.0, -5.0, -7.0, -7.0, -1.0]
    );
    assert_eq!(evaluate(&model, "prod(y + b, by = g)", &[1.0]), [30.0, 24.0, 8.0]);
}

#[test]
fn a_recurrence_may_start_afresh_in_each_series() {
    // Rows 3, 5 and 1 are one series, and rows 4 and 2 the other.
    for (next, expected) in [
        ("b * lag(v) + y", [17.0, 13.0, 2.0, 5.0, 8.0]),
        ("lag(v * y) * b", [64.0, 50.0, 2.0, 5.0, 8.0]),
        ("b * lag(v)^2 - lag(y)", [68.0, 45.0, 2.0, 5.0, 6.0]),
        ("b * lag(v) + lag(lag(y))", [10.0, 3.0, 2.0, 5.0, 4.0]),
        ("b * lag(y)", [8.0, 10.0, 2.0, 5.0, 4.0]),
    ] {
        let text = format!(
            "b ~ flat(); v = recur(first = y, next = {next}, by = g, order = t); y ~ normal(v, 1)"
        );
        let (model, graph) = (model(&text, SHUFFLED), Graph::new());
        assert_eq!(evaluate(&model, "v", &[2.0]), expected, "{next}");
        assert_eq!(means(&model, SHUFFLED, &[2.0], 0), expected, "{next}");
        let (_, total) = model.lower_expression(&graph, "sum(v)").unwrap();
        let at =
            |b: f64| plain::evaluate(&graph, &[total, graph.gradient(total)], &[b], &[]).concat();
        assert!(((at(2.0001)[0] - at(1.9999)[0]) / 2e-4 - at(2.0)[1]).abs() < 1e-6, "{next}");
    }
}

#[test]
fn a_recurrence_s_untaken_branch_spoils_no_gradient() {
    let text = "b ~ flat(); v = recur(first = y, next = if_else(y > 3, sqrt(b * (y - 3)) * lag(v), y)); y ~ normal(v, 1)";
    let (model, graph) = (model(text, ROWS), Graph::new());
    let (_, total) = model.lower_expression(&graph, "sum(v)").unwrap();
    // The total is 6 + 2 sqrt(2 b) + 2 sqrt(2) b.
    let found = plain::evaluate(&graph, &[total, graph.gradient(total)], &[2.0], &[]).concat();
    all_close(&found, &[10.0 + 32f64.sqrt(), 1.0 + 8f64.sqrt()]);
}

#[test]
fn a_convolution_weighs_the_earlier_rows_of_each_series() {
    let text =
        "w[1:3] ~ normal(0, 1); late = convolve(x, w, by = g, order = t); y ~ normal(late, 1)";
    let model = model(text, "g,t,x,y / a,2,2,0 / b,1,7,0 / a,1,1,0 / a,4,4,0 / a,3,3,0");
    all_close(&evaluate(&model, "late", &[1.0, 10.0, 100.0]), &[12.0, 7.0, 1.0, 234.0, 123.0]);
}

#[test]
fn a_column_of_weights_lists_each_series_own_delays() {
    let rows = "g,t,x,w,y / a,2,2,10,0 / b,1,7,3,0 / a,1,1,1,0 / b,2,1,5,0 / a,3,3,100,0";
    let text = "b ~ normal(0, 1); late = convolve(b * x, w, by = g, order = t); y ~ normal(late, 1)
                n = recur(first = b, next = convolve(lag(n), w), by = g, order = t)";
    let model = model(text, rows);
    all_close(&evaluate(&model, "late", &[1.0]), &[12.0, 21.0, 1.0, 38.0, 123.0]);
    all_close(&evaluate(&model, "n", &[2.0]), &[2.0, 2.0, 2.0, 6.0, 22.0]);
}

#[test]
fn a_range_of_lags_is_a_vector() {
    let several = model("b[1:2] ~ flat(); y ~ normal(lag(y, 1:2) @ b, 1)", ROWS);
    let expected = (2..5).map(|t| normal(Y[t], 0.5 * Y[t - 1] + 0.25 * Y[t - 2], 1.0)).sum();
    close(at(&several, &[0.5, 0.25]).log_likelihood, expected);
    let text = "b ~ flat(); f = recur(first = b, next = sum(lag(f, 1:2))); y ~ normal(f, 1)";
    let summed = model(text, ROWS);
    assert_eq!(evaluate(&summed, "f", &[1.0]), [1.0, 1.0, 2.0, 3.0, 5.0]);
    let means = evaluate(&summed, "mean(lag(y * b, 1:2, first = 0))", &[2.0]);
    assert_eq!(means, [0.0, 1.0, 4.0, 5.0, 7.0]);
}
