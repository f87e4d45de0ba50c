//! Lowering against new tables and blocks of rows.

use mixwell_graph::{Graph, plain};
use mixwell_language::{Cases, Law, Model};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{all_close, at, close, model, table};

/// The mean and the log likelihood of the first line, computed a row at a time.
pub fn by_rows(cases: &Cases, draw: &[f64], seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut inputs = Vec::new();
    cases.fill_inputs(draw, &mut Xoshiro256PlusPlus::seed_from_u64(seed), &mut inputs);
    let one = |row| {
        let graph = Graph::new();
        let line = cases.lower(&graph, row..row + 1).remove(0);
        let Law::Each(law) = line.law else { panic!("the line is univariate") };
        let values = plain::evaluate(&graph, &[law.mean(), line.log_likelihood], &inputs, &[]);
        (values[0][0], values[1][0])
    };
    (0..cases.rows()).map(one).unzip()
}

pub fn means(model: &Model, rows: &str, draw: &[f64], seed: u64) -> Vec<f64> {
    by_rows(&model.cases(Some(&table(rows))).unwrap_or_else(|error| panic!("{error}")), draw, seed)
        .0
}

pub fn refusal(model: &Model, rows: &str) -> String {
    model.cases(Some(&table(rows))).err().expect("the table is refused").to_string()
}

/// Checks the mean and the variance of one row's expected value, over fresh effects.
pub fn assert_spread(model: &Model, rows: &str, draw: &[f64], mean: f64, variance: f64) {
    const DRAWS: f64 = 2000.0;
    let cases = model.cases(Some(&table(rows))).unwrap_or_else(|error| panic!("{error}"));
    let errors: Vec<f64> =
        (0..DRAWS as u64).map(|seed| by_rows(&cases, draw, seed).0[0] - mean).collect();
    let bias = errors.iter().sum::<f64>() / DRAWS;
    let ratio = errors.iter().map(|error| error * error).sum::<f64>() / DRAWS / variance;
    assert!(bias.abs() < 4.0 * (variance / DRAWS).sqrt(), "the mean is off by {bias}");
    assert!((ratio - 1.0).abs() < 4.0 * (2.0 / DRAWS).sqrt(), "the variance is off by {ratio}");
}

#[test]
fn rows_add_up_to_the_likelihood_that_is_sampled() {
    let rows = "y,x,g / 1,2,a / 4,3,b / 2,7,a / 9,4,b";
    for mean in [
        "b * scale(x) + mean(b * y)",
        "b * lag(y)",
        "v",
        "b * cumulative_sum(x)",
        "b * lag(y, by = g, first = 0)",
    ] {
        let text =
            format!("b ~ flat(); v = recur(first = b, next = lag(v) + x); y ~ normal({mean}, 2)");
        let model = model(&text, rows);
        for cases in [model.cases(None).unwrap(), model.cases(Some(&table(rows))).unwrap()] {
            let each = by_rows(&cases, &[0.5], 0).1;
            let total = (0..4).filter(|&row| cases.can_score(0, row)).map(|row| each[row]).sum();
            close(total, at(&model, &[0.5]).log_likelihood);
        }
    }
}

#[test]
fn statistics_of_the_fitted_rows_are_frozen() {
    for x in [
        "scale(x)",
        "(x - mean(x)) / sd(x)",
        "center(columns(x))[x] / sqrt(2.5)",
        "(x - x[3]) / sqrt(max(x) / 2)",
    ] {
        let model = model(
            &format!("b ~ flat(); y ~ normal(b * {x}, 1)"),
            "y,x / 0,1 / 0,2 / 0,3 / 0,4 / 0,5",
        );
        all_close(&means(&model, "x / 10", &[1.0], 0), &[7.0 / 2.5f64.sqrt()]);
    }
}

#[test]
fn levels_are_matched_by_label() {
    let model = model("e[g] ~ flat(); y ~ normal(e[g], 1)", "y,g / 0,1 / 0,2 / 0,10 / 0,100");
    assert_eq!(means(&model, "g / 100 / \"10\" / 10.0", &[1.0, 2.0, 3.0, 4.0], 0), [4.0, 3.0, 3.0]);
    let error = refusal(&model, "g / 2 / 3");
    assert_eq!(
        error,
        "data.csv, row 2, column `g`: `3` is not a level of `g`, which has `1`, `2`, `10`, `100`"
    );

    let long = super::model(
        "e[g] ~ flat(); y ~ normal(e[g], 1)",
        "y,g / 0,9007199254740992 / 0,9007199254740993",
    );
    assert_eq!(means(&long, "g / 9007199254740993", &[1.0, 2.0], 0), [2.0]);
}

#[test]
fn rows_of_one_new_level_share_a_fresh_effect() {
    for prior in ["e[g] ~ normal(5, s)", "z[g] ~ normal(0, 1); e = 5 + s * z"] {
        let model =
            model(&format!("s ~ half_flat(); {prior}; y ~ normal(e[g], 1)"), "y,g / 0,a / 0,b");
        let found = means(&model, "g / new1 / new1 / new2 / b", &[2.0, 1.0, -5.0], 1);
        assert!(found[0] == found[1] && found[0] != found[2] && found[3] == -5.0, "{found:?}");
        assert_spread(&model, "g / new", &[2.0, 1.0, -5.0], 5.0, 4.0);
    }
}

#[test]
fn fresh_effects_follow_correlations_nesting_and_group_predictors() {
    let slopes = model(
        "v[g, 1:2] ~ multi_normal([1, 2], covariance([1, 2], 0.5))
         y ~ normal(v[g, 1] + v[g, 2] * x, 1)",
        "y,g,x / 0,a,1",
    );
    assert_spread(&slopes, "g,x / new,1", &[0.0, 0.0], 3.0, 7.0);

    let nested = model(
        "m[state] ~ normal(0, 3); a[county] ~ normal(m[state] + u, 1); y ~ normal(a[county], 1)",
        "y,county,state,u / 0,p,N,1 / 0,q,S,2",
    );
    let draw = [10.0, 20.0, 1.0, 2.0];
    assert_eq!(means(&nested, "county / q", &draw, 0), [2.0]);
    assert_spread(&nested, "county,state,u / r,S,5", &draw, 25.0, 1.0);
    assert_spread(&nested, "county,state,u / r,W,5", &draw, 5.0, 10.0);
    assert!(refusal(&nested, "county,u / r,5").contains("no column `state`"));
}

#[test]
fn a_level_cannot_be_added_where_that_would_change_the_others() {
    for mean in
        ["center(e)[g]", "e[g] + (g == 'a')", "e[g] + mean(y, by = g)[g]", "cumulative_sum(e)[g]"]
    {
        let model =
            model(&format!("e[g] ~ normal(0, 1); y ~ normal({mean}, 1)"), "y,g / 0,a / 0,b");
        assert!(refusal(&model, "g / c").contains("`c` is not a level of `g`"), "{mean}");
    }
}

#[test]
fn a_latent_process_is_drawn_given_its_fitted_values() {
    let (kernel, r) = ("gp_exp_quad_cov(x, 2, 3)", (-0.5f64).exp());
    for (lines, draw) in [
        (format!("f[row] ~ multi_normal(0, {kernel}); y ~ normal(f, 1)"), 4.0),
        (format!("f[x] ~ multi_normal(0, {kernel}); y ~ normal(f[x], 1)"), 4.0),
        (format!("z[row] ~ normal(0, 1); y ~ normal(cholesky_decompose({kernel}) @ z, 1)"), 2.0),
    ] {
        assert_spread(&model(&lines, "y,x / 0,0"), "x / 3", &[draw], 4.0 * r, 4.0 * (1.0 - r * r));
    }
}

#[test]
fn blank_cells_mark_only_the_rows_that_need_them() {
    let model = model(
        "b ~ flat(); y ~ censored(normal(b * x + lag(y), 1), right = c)",
        "y,x,c / 1,1,0 / 2,2,0 / 3,3,1",
    );
    let cases = model.cases(Some(&table("y,x,c / 1,1,0 / 2,,0 / 3,3,0 / ,4,0 / 5,5,0"))).unwrap();
    assert_eq!(
        [0, 1, 2, 3, 4].map(|row| cases.can_predict(row)),
        [false, false, true, true, false]
    );
    assert_eq!(
        [0, 1, 2, 3, 4].map(|row| cases.can_score(0, row)),
        [false, false, true, false, false]
    );
    assert_eq!(by_rows(&cases, &[10.0], 0).0[2..4], [32.0, 43.0]);
    assert_eq!(cases.predictors(), ["x", "y"]);

    let uncensored = model.cases(Some(&table("y,x / 1,1 / 2,2"))).unwrap();
    assert!(uncensored.can_predict(1) && !uncensored.can_score(0, 1));
}
