//! Discrete unknowns, held to a sum over every combination of their values.

use mixwell_graph::{Graph, Plan};
use mixwell_language::{Coordinates, Model, ModelOptions};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::{at_coordinates, close, gradient_is_right, model, normal, table, try_model};

const ROWS: &str = "g,t,y,k / a,2,0.3,0 / b,1,2.4,0 / a,1,1.9,2 / b,2,-0.4,0 / a,3,2.2,0";
const Y: [f64; 5] = [0.3, 2.4, 1.9, -0.4, 2.2];
const GROUP: [usize; 5] = [0, 1, 0, 1, 0];

/// Every way to give `len` unknowns one of `count` values.
fn combinations(len: u32, count: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..count.pow(len)).map(move |all| (0..len).map(|at| all / count.pow(at) % count).collect())
}

/// Holds a model whose first parameter is `m`, at 0.7, to the joint probability of its discrete
/// unknowns and its data. Those come next in a draw, and count from `first`.
#[track_caller]
fn agrees(text: &str, [len, count, first]: [usize; 3], joint: impl Fn(&[usize]) -> f64) {
    let model = model(&format!("m ~ normal(0, 1); {text}"), ROWS);
    let all: Vec<_> = combinations(len as u32, count).map(|z| (joint(&z), z)).collect();
    let total: f64 = all.iter().map(|it| it.0).sum();
    close(at_coordinates(&model, Coordinates::Plain, &[0.7]).log_likelihood, total.ln());
    gradient_is_right(&model, &[0.7], 1e-7);

    let (graph, draws) = (Graph::new(), 4000);
    let saved = model.lower(&graph, Coordinates::Plain).saved;
    let (mut evaluator, mut seen) = (Plan::new(&graph, &[saved]).evaluator(), vec![0.0; all.len()]);
    for draw in 0..draws {
        evaluator.run(&[0.7 + 1e-12 * f64::from(draw)]);
        let digits = evaluator.output(0)[1..=len].iter().rev();
        seen[digits.fold(0, |all, &it| all * count + it as usize - first)] += 1.0;
    }
    for ((weight, values), seen) in all.iter().zip(seen) {
        let expected = f64::from(draws) * weight / total;
        let allowed = if *weight > 0.0 { 4.5 * expected.sqrt() + 3.0 } else { 0.0 };
        assert!((seen - expected).abs() <= allowed, "{values:?}: {seen}, not {expected}");
    }
}

fn fit(mean: impl Fn(usize) -> f64) -> f64 {
    (0..5).map(|row| normal(Y[row], mean(row), 1.0)).sum::<f64>().exp()
}

fn chance(p: f64, outcome: usize) -> f64 {
    if outcome == 1 { p } else { 1.0 - p }
}

#[test]
fn one_for_all_rows() {
    let text = "s ~ discrete_uniform(1, 3); y ~ normal(if_else(t <= s, m, 2), 1)";
    let times = [2, 1, 1, 2, 3];
    agrees(text, [1, 3, 1], |s| fit(|row| if times[row] <= s[0] + 1 { 0.7 } else { 2.0 }) / 3.0);
}

#[test]
fn a_number_of_trials_is_at_least_the_successes() {
    let text = "n ~ truncated(poisson(2), upper = 4); k ~ binomial(n, inv_logit(m))";
    let (p, prior) = (1.0 / (1.0 + (-0.7f64).exp()), [1.0, 2.0, 2.0, 4.0 / 3.0, 2.0 / 3.0]);
    agrees(text, [1, 5, 0], |n| {
        let trials = n[0] as f64;
        prior[n[0]] / 7.0 * trials * (trials - 1.0) / 2.0
            * p
            * p
            * (1.0 - p).powf(5.0 * trials - 2.0)
    });
}

#[test]
fn one_for_each_row_or_group() {
    let (means, shares) = ([0.7, 2.0, -1.0], [0.2, 0.3, 0.5]);
    let prior = |z: &[usize]| z.iter().map(|&it| shares[it]).product::<f64>();
    let (law, mu) = ("categorical([0.2, 0.3, 0.5])", "local mu[1:3] = [m, 2, -1]");
    let text = format!("z[row] ~ {law}; {mu}; y ~ normal(mu[z], 1)");
    agrees(&text, [5, 3, 1], |z| prior(z) * fit(|row| means[z[row]]));
    let text = format!("z[g] ~ {law}; {mu}; y ~ normal(mu[z[g]], 1)");
    agrees(&text, [2, 3, 1], |z| prior(z) * fit(|row| means[z[GROUP[row]]]));
}

#[test]
fn nested_unknowns_with_impossible_cases() {
    let text = "w[g] ~ bernoulli(0.6); z[row] ~ bernoulli(w[g] * inv_logit(m)); \
                k ~ binomial(2, z * inv_logit(-m))";
    let p = 1.0 / (1.0 + (-0.7f64).exp());
    agrees(text, [7, 2, 0], |all| {
        let (w, z) = all.split_at(2);
        let row = |row: usize| {
            let seen = z[row] as f64 * (1.0 - p);
            chance(w[GROUP[row]] as f64 * p, z[row]) * chance(seen, usize::from(row == 2)).powi(2)
        };
        chance(0.6, w[0]) * chance(0.6, w[1]) * (0..5).map(row).product::<f64>()
    });
}

#[test]
fn elements_that_one_row_reads_together_are_summed_together() {
    let text = "on[1:2] ~ bernoulli(0.3); y ~ normal(on[1] * m + on[2] * t, 1)";
    let times = [2.0, 1.0, 1.0, 2.0, 3.0];
    agrees(text, [2, 2, 0], |on| {
        let mean = |row: usize| on[0] as f64 * 0.7 + on[1] as f64 * times[row];
        chance(0.3, on[0]) * chance(0.3, on[1]) * fit(mean)
    });
}

#[test]
fn a_chain_follows_each_series_in_time_given_a_class() {
    let text = "c[g] ~ bernoulli(0.4); \
                z[row] ~ recur(first = bernoulli(0.2), \
                  next = bernoulli(inv_logit(m * lag(z) + c[g] - t / 2)), by = g, order = t); \
                y ~ normal(z + m, 1)";
    agrees(text, [7, 2, 0], |all| {
        let (c, z) = all.split_at(2);
        let step = |&(from, to, time): &(usize, usize, f64)| {
            let odds = 0.7 * z[from] as f64 + c[GROUP[to]] as f64 - time / 2.0;
            chance(1.0 / (1.0 + (-odds).exp()), z[to])
        };
        let moves: f64 = [(2, 0, 2.0), (0, 4, 3.0), (1, 3, 2.0)].iter().map(step).product();
        let first = chance(0.4, c[0]) * chance(0.4, c[1]) * chance(0.2, z[2]) * chance(0.2, z[1]);
        first * moves * fit(|row| z[row] as f64 + 0.7)
    });
}

#[test]
fn a_chain_may_have_moves_that_cannot_happen() {
    let text = "alive[row] ~ recur(first = bernoulli(1), next = bernoulli(lag(alive) * inv_logit(m))); \
                (k > 0) ~ bernoulli(alive * 0.4)";
    let p = 1.0 / (1.0 + (-0.7f64).exp());
    agrees(text, [5, 2, 0], |z| {
        let moves: f64 = z.windows(2).map(|pair| chance(pair[0] as f64 * p, pair[1])).product();
        let seen = (0..5).map(|row| chance(z[row] as f64 * 0.4, usize::from(row == 2)));
        z[0] as f64 * moves * seen.product::<f64>()
    });
}

#[test]
fn a_long_chain_does_not_underflow() {
    let rows = format!("y{}", " / 0 / 9".repeat(1000));
    let text = "m ~ normal(0, 1); z[row] ~ recur(bernoulli(0.5), bernoulli(0.001 + 0.998 * lag(z))); \
                y ~ normal(m + 9 * z, 0.5)";
    let model = model(text, &rows);
    let expected = 0.5f64.ln() + 1999.0 * 0.001f64.ln() + 2000.0 * normal(0.0, 0.1, 0.5);
    close(at_coordinates(&model, Coordinates::Plain, &[0.1]).log_likelihood, expected);
    gradient_is_right(&model, &[0.1], 1e-6);
}

#[test]
fn a_continuous_prior_may_depend_on_a_class() {
    let text = "z ~ bernoulli(0.3); s ~ exponential(1 + z); y ~ normal(z, s)";
    let point = at_coordinates(&model(text, "y / 2"), Coordinates::Plain, &[0.5]);
    let s = 0.5f64.exp();
    let priors = [0.7 * (-s).exp() * s, 0.3 * 2.0 * (-2.0 * s).exp() * s];
    close(point.log_prior, (priors[0] + priors[1]).ln());
    let joint = priors[0] * normal(2.0, 0.0, s).exp() + priors[1] * normal(2.0, 1.0, s).exp();
    close(point.log_prior + point.log_likelihood, joint.ln());
}

#[test]
fn a_row_that_is_held_out_leaves_the_sum() {
    let text = "m ~ normal(0, 1); z[g] ~ bernoulli(0.3); y ~ normal(m * z[g], 1)";
    let options = ModelOptions { held_out: vec![2], ..ModelOptions::default() };
    let both = [
        try_model(text, "g,y / a,1 / b,2 / a,3", &options).unwrap(),
        model(text, "g,y / a,1 / b,2"),
    ];
    let [held, absent] = both.map(|it: Model| at_coordinates(&it, Coordinates::Plain, &[0.7]));
    close(held.log_likelihood, absent.log_likelihood);
}

#[test]
fn the_prior_of_a_chain_is_drawn_row_by_row() {
    let text = "m ~ normal(0, 1); z[row] ~ recur(bernoulli(0.9), bernoulli(0.9 - 0.8 * lag(z)), order = t); \
                y ~ normal(m * z, 1)";
    let (prior, mut rng) =
        (model(text, "t,y / 2,0 / 1,0").prior().unwrap(), SmallRng::seed_from_u64(1));
    let draws: Vec<Vec<f64>> = (0..2000).map(|_| prior.draw(&mut rng)).collect();
    for (column, expected) in [(2, 0.9), (1, 0.18f64)] {
        let share = draws.iter().map(|draw| draw[column]).sum::<f64>() / 2000.0;
        assert!((share - expected).abs() < 4.0 * (expected * (1.0 - expected) / 2000.0).sqrt());
    }
}

#[test]
fn a_chain_starts_afresh_in_a_table_that_does_not_come_after_it() {
    let text = "m ~ normal(0, 1); z[row] ~ recur(bernoulli(1), bernoulli(1 - lag(z)), order = t); \
                y ~ normal(m * z, 1)";
    let (model, mut inputs) = (model(text, "t,y / 1,0"), Vec::new());
    let cases = model.cases(Some(&table("t / 2 / 1 / 3"))).unwrap();
    cases.fill_inputs(&[0.5, 1.0], &mut SmallRng::seed_from_u64(1), &mut inputs);
    assert_eq!(inputs, [0.5, 1.0, 0.0, 1.0, 1.0]);
}

#[test]
fn a_sum_that_cannot_be_taken_says_why() {
    let rows = format!("y{}", " / 1".repeat(40));
    for (text, expected) in [
        ("n ~ poisson(3); y ~ normal(m * n, 1)", "these have no end"),
        ("n ~ discrete_uniform(0, 1e9); y ~ normal(m * n, 1)", "more than 10000 combinations"),
        (
            "z[row] ~ bernoulli(0.5); y ~ normal(m * z + lag(z, first = 0), 1)",
            "tied to one another",
        ),
        ("z[row] ~ bernoulli(0.5); b[1:2] ~ normal(0, 1); y ~ normal(b[z], 1)", "`z` can be 0"),
        ("z[row] ~ recur(bernoulli(0.5), bernoulli(lag(z, 2) / 2))", "one row back"),
        ("z[row] ~ recur(bernoulli(0.5), bernoulli(z / 2))", "one row back"),
        ("z[row] ~ recur(bernoulli(0.5), binomial(2, lag(z) / 2))", "the same values"),
        ("z[row] ~ recur(gamma(2, 1), gamma(2, lag(z)))", "must be discrete"),
        ("z ~ bernoulli(0.5); s ~ uniform(0, 1 + z); y ~ normal(m, s)", "in a range that does not"),
    ] {
        let text = format!("m ~ normal(0, 1); {text}");
        let error = try_model(&text, &rows, &ModelOptions::default()).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

#[test]
fn a_change_point_with_many_values() {
    let times = [2.0, 1.0, 1.0, 2.0, 3.0];
    let agrees_with = |mean: &str, of: &dyn Fn(f64, f64) -> f64| {
        let text = format!("s ~ discrete_uniform(1, 12); y ~ normal({mean}, 1)");
        agrees(&text, [1, 12, 1], |s| fit(|row| of(3.0 * times[row], s[0] as f64 + 1.0)) / 12.0);
    };
    agrees_with("if_else(3 * t <= s, m, 2)", &|t, s| if t <= s { 0.7 } else { 2.0 });
    agrees_with("m * t * (3 * t - s > 0)", &|t, s| if t > s { 0.7 * t / 3.0 } else { 0.0 });
    // These rows change twice, or with every value.
    agrees_with("m * (3 * t <= s) + (3 * t <= s - 2)", &|t, s| {
        0.7 * f64::from(t <= s) + f64::from(t <= s - 2.0)
    });
    agrees_with("m * (3 * t == s)", &|t, s| 0.7 * f64::from(t == s));
    agrees_with("m * (s - 3 * t) * (3 * t <= s)", &|t, s| 0.7 * (s - t).max(0.0));

    let text = "s[g] ~ discrete_uniform(1, 9); y ~ normal(if_else(3 * t <= s[g], m, 2), 1)";
    let is_early = |row: usize, s: usize| 3.0 * times[row] <= s as f64 + 1.0;
    agrees(text, [2, 9, 1], |s| {
        fit(|row| if is_early(row, s[GROUP[row]]) { 0.7 } else { 2.0 }) / 81.0
    });
    let text = "a ~ discrete_uniform(1, 9); b ~ discrete_uniform(1, 9)
                y ~ normal(if_else(3 * t <= a, m, if_else(3 * t <= b, 2, 0)), 1)";
    let mean = |row, s: &[usize]| {
        if is_early(row, s[0]) { 0.7 } else { 2.0 * f64::from(is_early(row, s[1])) }
    };
    agrees(text, [2, 9, 1], |s| fit(|row| mean(row, s)) / 81.0);
}

#[test]
fn a_change_point_may_have_a_prior_and_impossible_values() {
    let text = "s ~ binomial(9, inv_logit(m)); k ~ poisson(if_else(3 * t <= s, exp(m), 0))";
    let (p, rate) = (1.0 / (1.0 + (-0.7f64).exp()), 0.7f64.exp());
    agrees(text, [1, 10, 0], |s| {
        let (s, early) = (s[0] as i32, [0.0, 2.0, 4.0, 5.0][s[0] / 3]);
        let ways: f64 = (0..s).map(|i| f64::from(9 - i) / f64::from(i + 1)).product();
        let counts = f64::from(s >= 3) * rate * rate / 2.0 * (-rate * early).exp();
        ways * p.powi(s) * (1.0 - p).powi(9 - s) * counts
    });
}

/// Most of its rows repeat another's, and one species has the same rows as another.
#[test]
fn rows_that_are_alike_are_summed_once() {
    let seen = |species: usize, site: usize| [0, 0, 2, 0, 1, 0, 0][site % 7] * (species / 2);
    let cells = || (0..4).flat_map(|species| (0..20).map(move |site| (species, site)));
    let lines = Vec::from_iter(cells().map(|(i, j)| format!("{i},{},{}", seen(i, j), j % 2)));
    let model = model(
        "m ~ normal(0, 1); u[g] ~ normal(0, 1); w[g] ~ bernoulli(inv_logit(m))
         z[row] ~ bernoulli(w[g] * inv_logit(u[g])); k ~ binomial(2, z * inv_logit(m + x))",
        &format!("g,k,x / {}", lines.join(" / ")),
    );
    let (x, logistic) = ([0.7, -1.0, 0.2, 0.5, 1.5], |x: f64| 1.0 / (1.0 + (-x).exp()));
    let species = |i: usize| {
        let site = |j: usize| {
            let (p, psi, k) = (logistic(0.7 + (j % 2) as f64), logistic(x[1 + i]), seen(i, j));
            psi * [(1.0 - p).powi(2), 2.0 * p * (1.0 - p), p * p][k]
                + (1.0 - psi) * f64::from(k == 0)
        };
        (logistic(0.7) * (0..20).map(site).product::<f64>() + logistic(-0.7) * f64::from(i < 2))
            .ln()
    };
    let point = at_coordinates(&model, Coordinates::Plain, &x);
    close(point.log_likelihood, (0..4).map(species).sum());
    gradient_is_right(&model, &x, 1e-7);
    let occupied = &point.draw[9..];
    assert!(cells().zip(occupied).all(|((i, j), &z)| z == 1.0 || seen(i, j) == 0));
    assert!(occupied[40..].contains(&0.0));
}
