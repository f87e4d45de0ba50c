//! Random draws in named values, held to the moments of their distributions.

use mixwell_graph::{Graph, Plan};
use mixwell_language::{Coordinates, Model};

use super::{at, evaluate, model};

const PRIORS: &str = "u ~ normal(0, 1); m[g] ~ normal(0, 1); y ~ normal(m[g], 1)";
const ROWS: &str = "g,y / a,1 / b,2 / b,3";
const COUNT: usize = 20_000;

/// The saved values at many points, which differ only in the last digits of `u`.
fn draws(model: &Model) -> Vec<Vec<f64>> {
    let graph = Graph::new();
    let mut evaluator =
        Plan::new(&graph, &[model.lower(&graph, Coordinates::Plain).saved]).evaluator();
    let draw = |index: usize| {
        evaluator.run(&[1.0 + index as f64 * f64::EPSILON, -3.0, 5.0]);
        evaluator.output(0)[3..].to_vec()
    };
    (0..COUNT).map(draw).collect()
}

#[test]
fn each_draw_has_the_mean_of_its_law() {
    let cases: [(&str, &[f64]); 17] = [
        ("x = normal_rng(m, 2)", &[-3.0, 5.0]),
        ("x = normal_rng(0, 2)^2", &[4.0]),
        ("x = normal_rng(0, 1) * normal_rng(0, 1)", &[0.0]),
        ("local z[g] = normal_rng(0, 1); x = prod(z)", &[0.0]),
        ("local z[g] = m + normal_rng(0, 1); x = (z['a'] - z['b'])^2", &[66.0]),
        ("x[g] = poisson_rng(1 + (g == 'b'))", &[1.0, 2.0]),
        ("x = sum(normal_rng(m[g], 1))^2", &[52.0]),
        ("x = binomial_rng(10, 0.3) + bernoulli_rng(0.2)", &[3.2]),
        ("x = categorical_rng([0.2, 0.3, 0.5])", &[2.3]),
        ("p[4:5] = [0.25, 0.75]; x = categorical_rng(p)", &[4.75]),
        ("x = m[categorical_rng([0.25, 0.75])]", &[3.0]),
        ("x = truncated_rng(exponential(1), lower = 2)", &[3.0]),
        ("x = mixture_rng(0.25, 0, gamma(4, 1))", &[3.0]),
        ("x = dirichlet_rng([1, 3])", &[0.25, 0.75]),
        ("x = multinomial_rng([0.25, 0.75], 8)", &[2.0, 6.0]),
        ("x = prod(multi_normal_rng(0, [[2, 1], [1, 2]]))", &[1.0]),
        ("v = recur(first = 0, next = lag(v) + normal_rng(0, 1)); x = v[3]^2", &[2.0]),
    ];
    for (text, means) in cases {
        let all = draws(&model(&format!("{PRIORS}; {text}"), ROWS));
        assert_eq!(all[0].len(), means.len(), "{text}");
        for (place, expected) in means.iter().enumerate() {
            let mean = all.iter().map(|it| it[place]).sum::<f64>() / COUNT as f64;
            let squares: f64 = all.iter().map(|it| (it[place] - mean).powi(2)).sum();
            let error = squares.sqrt() / COUNT as f64;
            assert!(error > 0.0 && (mean - expected).abs() < 4.0 * error, "{text}: {mean}");
        }
    }
}

#[test]
fn a_draw_follows_from_the_parameters_alone() {
    let model = model(&format!("{PRIORS}; again = normal_rng(m[g], 1); top = max(again)"), ROWS);
    let draw = at(&model, &[0.3, -1.0, 2.0]).draw;
    let again = evaluate(&model, "again", &draw[..3]);
    assert_eq!(again.iter().copied().fold(f64::MIN, f64::max), draw[3]);
    assert_ne!(again[1], again[2]);
}
