//! New tables that go on from the fitted series, held to the moments of their forecasts.

use mixwell_graph::{Graph, Plan};
use mixwell_language::{Law, Model};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::new_data::{means, refusal};
use super::{all_close, model, table};

/// Checks the mean and the variance of each row's expected value.
#[track_caller]
fn spreads(model: &Model, rows: &str, draw: &[f64], expected: &[(f64, f64)]) {
    const COUNT: f64 = 10_000.0;
    let (cases, graph) = (model.cases(Some(&table(rows))).unwrap(), Graph::new());
    assert!((0..expected.len()).all(|row| cases.can_predict(row)) && !cases.starts_afresh());
    let mean = match cases.lower(&graph, 0..cases.rows()).remove(0).law {
        Law::Each(law) => law.mean(),
        Law::Joint(law) => law.mean().unwrap(),
    };
    let mut evaluator = Plan::new(&graph, &[mean]).evaluator();
    let (mut rng, mut inputs) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    let all = Vec::from_iter((0..COUNT as usize).map(|_| {
        cases.fill_inputs(draw, &mut rng, &mut inputs);
        evaluator.run(&inputs);
        evaluator.output(0).to_vec()
    }));
    let step = all[0].len() / expected.len();
    for (row, &(mean, variance)) in expected.iter().enumerate() {
        for (power, expected) in [(1, 0.0), (2, variance)] {
            let errors = || all.iter().map(|it| (it[row * step] - mean).powi(power) - expected);
            let error = errors().map(|it| it * it).sum::<f64>().sqrt() / COUNT;
            let bias = errors().sum::<f64>() / COUNT;
            assert!(bias.abs() < 4.0 * error + 1e-9, "moment {power} of row {row}: off by {bias}");
        }
    }
}

#[test]
fn an_autoregression_draws_the_responses_that_it_reads() {
    let ahead = [(4.0, 0.0), (2.0, 1.0), (1.0, 1.25)];
    let plain = model("b ~ normal(0, 1); y ~ normal(b * lag(y), 2)", "x,y / 0,1 / 0,8");
    spreads(&plain, "x / 0 / 0 / 0", &[0.5], &ahead);
    spreads(&plain, "x,y / 0,NA / 0,NA / 0,NA", &[0.5], &ahead);
    let text = "b ~ normal(0, 1); log2(y) ~ normal(b * lag(log2(y)), 2)";
    spreads(&model(text, "x,y / 0,1 / 0,256"), "x / 0 / 0 / 0", &[0.5], &ahead);
    let text = "b ~ normal(0, 1); y ~ normal(b * lag(fill_blanks(y, 0), order = t, first = 0), 2)";
    spreads(&model(text, "t,y / 2,8 / 1,1"), "t / 3 / 4 / 5", &[0.5], &ahead);
}

#[test]
fn a_table_with_its_own_history_is_forecast_past_the_end_of_that() {
    let text = "b ~ normal(0, 1); y ~ normal(b * lag(y, first = 0), 2)";
    let model = model(text, "y / 1 / 8");
    spreads(&model, "y / 6 / NA / NA", &[0.5], &[(0.0, 0.0), (3.0, 0.0), (1.5, 1.0)]);
    let cases = model.cases(Some(&table("y / 6 / NA / 1 / NA / NA"))).unwrap();
    assert_eq!([0, 1, 2, 3, 4].map(|row| cases.can_predict(row)), [true, true, false, true, true]);
    assert_eq!([0, 3, 4].map(|row| cases.can_score(0, row)), [true, false, false]);
}

#[test]
fn two_series_feed_each_other() {
    let (rows, ahead) = ("x,a,b / 0,1,1 / 0,2,3", [(3.0, 0.0), (2.0, 4.0), (3.0, 5.0)]);
    let text = "c ~ normal(0, 1); a ~ normal(c * lag(b), 1); b ~ normal(c * lag(a), 2)";
    spreads(&model(text, rows).only_line(0), "x / 0 / 0 / 0", &[1.0], &ahead);
    let text =
        "c ~ normal(0, 1); columns(a, b) ~ multi_normal(c * [lag(b), lag(a)], [[1, 0], [0, 4]])";
    spreads(&model(text, rows), "x / 0 / 0 / 0", &[1.0], &ahead);
    let text = "c ~ normal(0, 1); a ~ normal(c * b + lag(a), 1); b ~ normal(c * lag(b), 2)";
    spreads(&model(text, rows), "x / 0 / 0", &[1.0], &[(5.0, 4.0), (8.0, 21.0)]);
}

#[test]
fn a_volatility_is_forecast_as_an_expression() {
    let text =
        "a ~ beta(1, 1); v = recur(first = 1, next = 1 + a * lag(y)^2); y ~ normal(0, sqrt(v))";
    let model = model(text, "x,y / 0,1 / 0,2").of_expression("v").unwrap();
    spreads(&model, "x / 0 / 0", &[0.5], &[(3.0, 0.0), (2.5, 4.5)]);
}

#[test]
fn a_latent_level_goes_on_in_each_group_and_starts_in_a_new_one() {
    let text = "l[row] ~ recur(first = normal(0, 3), next = normal(lag(l), 1), by = g, order = t)
                y ~ normal(l, 1)";
    let model = model(text, "g,t,y / a,2,0 / b,5,0 / a,1,0");
    let ahead = [(7.0, 2.0), (0.0, 9.0), (-3.0, 1.0), (7.0, 1.0)];
    spreads(&model, "g,t / a,4 / c,1 / b,6 / a,3", &[1.0, -1.0, 2.0], &ahead);
    assert!(model.cases(Some(&table("g,t / a,3 / b,5"))).unwrap().starts_afresh());
    assert!(refusal(&model, "g,t / b,6 / a,3 / a,3").contains("also that of row 2"));
}

#[test]
fn a_hidden_chain_moves_on_from_its_last_state() {
    let text =
        "p ~ beta(1, 1); z[row] ~ recur(first = bernoulli(0.5), next = bernoulli(p * lag(z)))
                y ~ normal(z, 1)";
    let model = model(text, "x,y / 0,1 / 0,1");
    spreads(&model, "x / 0 / 0", &[0.8, 1.0, 1.0], &[(0.8, 0.16), (0.64, 0.2304)]);
}

#[test]
fn later_times_carry_the_states_on_and_others_start_again() {
    let text =
        "a ~ normal(0, 1); u, v = recur(first = [1, 1], next = [lag(v), lag(a * u + v)], order = t)
                y ~ normal(v, 1)";
    let model = model(text, "t,y / 1,0 / 2,0 / 3,0");
    all_close(&means(&model, "t / 5 / 4", &[1.0], 1), &[8.0, 5.0]);
    all_close(&means(&model, "t / 3 / 4", &[1.0], 1), &[1.0, 2.0]);
}

#[test]
fn a_lagged_predictor_in_the_order_of_the_file_starts_afresh() {
    let model = model("b ~ normal(0, 1); y ~ normal(b * lag(x, first = 0), 1)", "x,y / 1,1 / 2,1");
    all_close(&means(&model, "x / 5 / 6", &[1.0], 1), &[0.0, 5.0]);
}

#[test]
fn nothing_is_drawn_from_a_blank_predictor_or_for_an_index() {
    let rows = "x,y / 0,1 / 0,0";
    let plain = model("b ~ normal(0, 1); y ~ bernoulli_logit(b * x + lag(y))", rows);
    assert!(!plain.cases(Some(&table("x / NA / 0"))).unwrap().can_predict(1));
    let indexed = model("b[1:2] ~ normal(0, 1); y ~ bernoulli_logit(b[1 + lag(y)])", rows);
    assert!(refusal(&indexed, "x / 0 / 0").contains("no column `y`"));
}
