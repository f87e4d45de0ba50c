//! Which bounds the data put on parameters.

use mixwell_language::{Coordinates, Model, ModelOptions};

use super::{all_close, at_coordinates, model, try_model};

const ROWS: &str = "y,x,g,late / 2,1,a,0 / 9,2,a,1 / 4,-1,b,0 / 6,4,b,0 / 1,0,c,1";

/// The first parameters with every coordinate far down, and far up. An open side is infinite.
fn reach(model: &Model) -> [Vec<f64>; 2] {
    [-1e3, 1e3].map(|far| {
        let draw = at_coordinates(model, Coordinates::Plain, &vec![far; model.dim()]).draw;
        draw.into_iter().map(|it| if it.abs() < 999.0 { it } else { it * f64::INFINITY }).collect()
    })
}

#[test]
fn each_row_bounds_only_what_it_must() {
    const OPEN: f64 = f64::INFINITY;
    for (line, lower, upper) in [
        ("y ~ uniform(0, t)", 9.0, OPEN),
        ("y ~ uniform(t, 20)", -OPEN, 1.0),
        ("y ~ uniform(t - 5, t + 5)", 4.0, 6.0),
        ("y ~ uniform(0, 3 - 2 * t)", -OPEN, -3.0),
        ("y ~ uniform(0, 10 + t * x)", -0.5, 6.0),
        ("y ~ uniform(0, if_else(late, 10, t))", 6.0, OPEN),
        ("y ~ uniform(0, 5 + sqrt(t))", 16.0, OPEN),
        ("y ~ uniform(0, exp(t))", 9_f64.ln(), OPEN),
        ("y ~ uniform(0, t + lag(y))", 7.0, OPEN),
        ("7 ~ uniform(0, t)", 7.0, OPEN),
        ("y ~ truncated(lognormal(0, 1), lower = t)", -OPEN, 1.0),
        ("y ~ truncated(normal(0, 1), upper = t)", 9.0, OPEN),
        ("y + t - x ~ weibull(2, 1)", -1.0, OPEN),
        ("y - t ~ normal(0, 1)", -OPEN, OPEN),
        ("y ~ weighted(uniform(0, t), 1 - late)", 6.0, OPEN),
        ("y ~ censored(uniform(0, t), right = late)", 9.0, OPEN),
        ("y ~ censored(uniform(0, t), left = late)", 6.0, OPEN),
        ("y - t ~ censored(exponential(1), right = late)", -OPEN, 2.0),
        ("y ~ mixture(0.5, uniform(0, t), normal(0, 1))", -OPEN, OPEN),
        ("y ~ mixture(0.5, uniform(0, t), uniform(7, 10))", 6.0, OPEN),
        ("y ~ mixture(0.5, uniform(0, t), uniform(3, t))", 9.0, OPEN),
        ("y ~ mixture(0.5, 1, uniform(t, 10))", -OPEN, 2.0),
        ("y ~ censored(mixture(0.5, uniform(0, t), uniform(20, 30)), right = late)", 6.0, OPEN),
    ] {
        let found = reach(&model(&format!("t ~ flat(); {line}"), ROWS)).map(|it| it[0]);
        assert_eq!(found, [lower, upper], "{line}");
    }
}

#[test]
fn rows_that_do_not_count_bound_nothing() {
    let lowest = |options| {
        let text = "t[g] ~ exponential(1); t[\"b\"] ~ uniform(1, 8); y ~ uniform(0, t[g])";
        reach(&try_model(text, ROWS, &options).unwrap())[0].clone()
    };
    let all = ModelOptions::default;
    assert_eq!(lowest(all()), [9.0, 6.0, 1.0]);
    assert_eq!(lowest(ModelOptions { held_out: vec![1, 4], ..all() }), [2.0, 6.0, 0.0]);
    assert_eq!(lowest(ModelOptions { prior_only: true, ..all() }), [0.0, 1.0, 0.0]);
}

#[test]
fn every_point_is_possible_and_can_be_given_as_a_start() {
    for text in [
        "w ~ exponential(1); c ~ normal(0, 9); y ~ uniform(c - w, c + w)",
        "w ~ exponential(1); c[g] ~ normal(0, 9); y ~ uniform(c[g] - w, c[g] + w)",
        "w ~ exponential(1); X = columns(x, late); b[X] ~ flat(); y ~ uniform(X @ b - w, X @ b + w)",
        "a ~ flat(); b ~ flat(); y ~ uniform(a + b * x - 4, a + b * x + 4)",
        "a ~ flat(); b ~ flat(); y - a - b * x ~ lognormal(0, 1)",
        "a ~ exponential(1); b ~ flat(); y ~ uniform(0, a * exp(b * x))",
        "rate ~ exponential(1); y ~ uniform(0, 1 / rate)",
        "top ~ exponential(1); t[g] ~ uniform(0, top); y ~ uniform(0, t[g])",
        "s ~ exponential(1); t[g] ~ normal(5, s); y ~ uniform(0, t[g])",
    ] {
        let model = model(text, ROWS);
        for turn in 0..20 {
            let x: Vec<f64> =
                (0..model.dim()).map(|i| 3.0 * ((7 * turn + i * i) as f64).sin()).collect();
            for coordinates in [Coordinates::Plain, Coordinates::Adaptive] {
                let point = at_coordinates(&model, coordinates, &x);
                assert!((point.log_prior + point.log_likelihood).is_finite(), "{text} at {x:?}");
            }
            let draw = at_coordinates(&model, Coordinates::Plain, &x).draw;
            let named: Vec<_> = model.names().into_iter().zip(draw.clone()).collect();
            let back: Vec<f64> =
                model.initial_point(&named).unwrap().into_iter().flatten().collect();
            all_close(&at_coordinates(&model, Coordinates::Plain, &back).draw, &draw);
        }
    }
}

#[test]
fn a_start_outside_a_bound_is_told_where_that_is() {
    let refusal = |text, name: &str, value| {
        model(text, ROWS).initial_point(&[(name.to_owned(), value)]).unwrap_err().to_string()
    };
    let said = refusal("t[g] ~ exponential(1); y ~ uniform(0, t[g])", "t[b]", 5.0);
    assert!(
        said.contains("`t[b]` cannot start") && said.contains("unless it is above 6"),
        "{said}"
    );
    let said = refusal("w ~ exponential(1); c ~ flat(); y ~ uniform(c - w, c + w)", "c", 5.0);
    assert!(said.contains("give those too"), "{said}");
}

#[test]
fn data_that_the_prior_rules_out_are_blamed() {
    let said = model("t ~ uniform(0, 7); y ~ uniform(0, t)", ROWS).explain(&[5.0]).unwrap();
    assert!(said.message().contains("row 2"), "{said}");
}

#[test]
fn only_a_continuous_law_of_single_numbers_is_shifted() {
    for (line, words) in [
        ("y - t ~ poisson(1)", "only a continuous"),
        ("y - t ~ multi_normal(0, gp_exponential_cov(x, 1, 1))", "single numbers"),
        ("t - y ~ exponential(1)", "depends on a parameter"),
    ] {
        let said =
            try_model(&format!("t ~ flat(); {line}"), ROWS, &ModelOptions::default()).unwrap_err();
        assert!(said.contains(words), "{said}");
    }
}
