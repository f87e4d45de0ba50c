//! What stands on the left of a formula, or groups its rows, means what it does in R and brms.

use mixwell_graph::{Graph, plain};
use mixwell_language::Coordinates;

use super::*;

/// The log likelihood where the parameters have these values.
fn log_likelihood(formula: &str, family: &str, rows: &str, values: &[(&str, f64)]) -> f64 {
    let regression = Regression::new(formula, &csv(rows), &choices(family, &[]));
    let model = regression.and_then(|it| it.model()).unwrap_or_else(|error| panic!("{error}"));
    let named: Vec<_> = values.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
    let point: Vec<f64> = model.initial_point(&named).unwrap().into_iter().flatten().collect();
    let graph = Graph::new();
    let total = model.lower(&graph, Coordinates::Plain).log_likelihood;
    plain::evaluate(&graph, &[total], &point, &vec![0.0; graph.knob_len()])[0][0]
}

#[test]
fn a_count_that_is_censored_on_the_right_exceeds_its_value() {
    // With a mean of 2: P(Y = 1) P(Y > 3) P(Y <= 2).
    let found = log_likelihood(
        "y | cens(c) ~ 1",
        "poisson",
        "y,c / 1,0 / 3,1 / 2,-1",
        &[("intercept", 2f64.ln())],
    );
    let chance = (-2f64).exp();
    assert_near(found, (2.0 * chance * (1.0 - 19.0 / 3.0 * chance) * 5.0 * chance).ln(), 1e-10);
}

#[test]
fn a_rate_scales_the_shape_of_a_negative_binomial() {
    // The mean is 6 and the shape 3, so a count of 1 has the chance 3 (1/3)³ (2/3).
    let values = [("intercept", 2f64.ln()), ("shape", 1.0)];
    let found = log_likelihood("y | rate(t) ~ 1", "negbinomial", "y,t / 1,3", &values);
    assert_near(found, (2.0f64 / 27.0).ln(), 1e-10);
}

#[test]
fn proportions_are_successes_out_of_their_weights() {
    // 0.28 * 25 is not quite 7.
    let (rows, values) = ("p,n,k / 0.28,25,7 / 0.33333,3,1 / 1,2,2", [("intercept", 0.3)]);
    let counted = log_likelihood("k | trials(n) ~ 1", "", rows, &values);
    assert_eq!(log_likelihood("p | weights(n) ~ 1", "binomial", rows, &values), counted);
    let rows = rows.replace("0.33333", "0.333333333333333");
    for formula in ["I(p * n) | trials(n) ~ 1", "cbind(p * n, (1 - p) * n) ~ 1"] {
        assert_eq!(log_likelihood(formula, "", &rows, &values), counted);
    }
}

#[test]
fn a_row_that_is_censored_at_zero_changes_nothing() {
    let rows = "t,state / 3,dead / 5,alive / 2,dead / 8,dead / 4,dead";
    for (family, spread) in [("weibull", "shape"), ("lognormal", "sigma"), ("gamma", "shape")] {
        let (formula, more) = ("Surv(t, state == 'dead') ~ 1", format!("{rows} / 0,alive"));
        let at = |rows| log_likelihood(formula, family, rows, &[("intercept", 1.0), (spread, 1.5)]);
        assert_eq!(at(&more), at(rows));
        assert_eq!(
            at(rows),
            log_likelihood(
                "t | cens(state != 'dead') ~ 1",
                family,
                rows,
                &[("intercept", 1.0), (spread, 1.5)]
            )
        );
        fit_with(formula, &csv(&more), &choices(family, &[]));
    }
}

#[test]
fn one_evaluator_serves_every_place_in_a_formula() {
    let rows = "y,x,v,w,o / 1000,2.5,3,2,1 / 100,3.5,2,4,0 / 10,-0.5,1,3,1";
    let values = [("intercept", 0.4), ("sigma", 2.0)];
    assert_eq!(
        log_likelihood(
            "floor(log10(y)) | weights(round(x) + 3 * (x < 0)) ~ offset(as.integer(x) %% 2 == 0)",
            "",
            rows,
            &values
        ),
        log_likelihood("v | weights(w) ~ offset(o)", "", rows, &values)
    );
}

#[test]
fn computed_classes_and_groups_keep_their_meaning_on_new_rows() {
    let table = generated(["x", "y"], 60, |row, rng| [row as f64, row as f64 / 6.0 + normal(rng)]);
    let classes = reloaded(&fit(
        "cut(y, c(-Inf, 3, 7, Inf), c('lo', 'mid', 'hi'), ordered_result = TRUE) ~ x",
        &table,
    ));
    assert_eq!(texts(&predict(&classes, "x / 0 / 30 / 59"), "predicted"), ["lo", "mid", "hi"]);

    let groups = reloaded(&fit("y ~ I(sin(pi * x)^2 > 2) + (1 | x %/% 10)", &table));
    let means = numbers(&predict(&groups, "x / 51 / 58.5"), "mean");
    assert_eq!(means[0], means[1]);
    assert_near(means[0], 54.5 / 6.0, 1.0);
}

#[test]
fn labels_that_hold_colons_stay_apart() {
    let rows = "u,v,y / a:b,c,0.1 / a:b,c,-0.1 / a,e,3.1 / a,e,2.9 / d,b:c,6.1 / d,b:c,5.9";
    let known = choices("", &["sigma ~ lognormal(-2, 0.1)"]);
    let both = fit_with("y ~ (1 | u:v)", &csv(&format!("{rows} / a,b:c,9 / a,b:c,9")), &known);
    let means = numbers(&predict(&both, "u,v / a:b,c / a,b:c"), "mean");
    assert_near(means[0], 0.0, 0.1);
    assert_near(means[1], 9.0, 0.1);
    // A new pair is a new group, even where its label would be a fitted one's.
    let one = fit_with("y ~ (1 | u:v)", &csv(rows), &known);
    assert_near(numbers(&predict(&one, "u,v / a,b:c"), "mean")[0], 3.0, 1.0);
}

#[test]
fn a_stated_order_may_be_the_alphabet_s() {
    let table = csv("x,y / 1,I / 2,I / 3,II / 4,I / 5,II / 6,III / 7,II / 8,III");
    let fit = fit("ordered(y, c('I', 'II', 'III')) ~ x", &table);
    assert_eq!(texts(&predict(&fit, "x / 0 / 9"), "predicted"), ["I", "III"]);
}

#[test]
fn a_predictor_for_sigma_finds_each_arm_s_spread() {
    let table = generated(["arm", "y"], 800, |row, rng| {
        [(row % 2) as f64, [1.0, 3.0][row % 2] * normal(rng)]
    });
    let fit = fit("y ~ arm; sigma ~ arm", &table);
    // The log of an estimated standard deviation has the variance 1 / 2n.
    assert_near(summary(&fit, "b_sigma[arm]").mean, 3f64.ln(), 4.0 * 0.05);
    assert_near(summary(&fit, "b_sigma[arm]").sd, 0.05, 0.005);
}
