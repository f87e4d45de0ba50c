//! Recurrences of several states, held to plain loops.

use super::{all_close, at, close, evaluate, gradient_is_right, model, normal};

/// Six series of unequal lengths, with their rows mixed and their times out of order.
fn panel() -> (String, Vec<Vec<usize>>, Vec<f64>) {
    let lens = [5, 1, 7, 3, 2, 6];
    let (mut text, mut series, mut y) =
        (String::from("g,t,y,arm"), vec![Vec::new(); 6], Vec::new());
    for t in (0..7).rev() {
        for g in (0..6).filter(|&g| t < lens[g]) {
            series[g].insert(0, y.len());
            y.push(((3 * t + 5 * g) % 7) as f64 / 4.0);
            text +=
                &format!(" / {g},{t},{},{}", y[y.len() - 1], ["a", "b", "c"][(y.len() - 1) % 3]);
        }
    }
    (text, series, y)
}

#[test]
fn an_epidemic_with_a_local_value_in_each_group() {
    let text = "b[g] ~ lognormal(0, 1); c ~ beta(2, 2); i0 ~ beta(2, 2)
                S, I = recur(first = [1 - i0, i0], new = lag(S) * (1 - exp(-b[g] * lag(I))),
                             next = [lag(S) - new, lag(I) * (1 - c) + new], by = g, order = t)
                y ~ normal(log(I) + S, 1)";
    let ((rows, series, y), parameters) = (panel(), [0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 0.3, 0.1]);
    let (model, mut expected) = (model(text, &rows), vec![0.0; y.len()]);
    for (rows, b) in series.iter().zip(parameters) {
        let (mut s, mut i) = (0.9f64, 0.1f64);
        for &row in rows {
            expected[row] = i;
            let new = s * (1.0 - (-b * i).exp());
            (s, i) = (s - new, 0.7 * i + new);
        }
    }
    all_close(&evaluate(&model, "I", &parameters), &expected);
    gradient_is_right(&model, &[0.1, -0.2, 0.3, 0.4, -0.5, 0.6, -0.7, -1.0], 1e-6);
}

#[test]
fn a_state_reads_those_before_it_in_its_own_row() {
    let text = "a ~ beta(2, 2); b ~ beta(2, 2); s0[1:2] ~ normal(0, 1)
                level, season = recur(first = [1, s0[k]], next = [
                    a * (y - lag(season, 2)) + (1 - a) * lag(level),
                    b * (y - level) + (1 - b) * lag(season, 2)])
                y ~ normal(lag(level) + lag(season, 2), 1)";
    let (model, y) =
        (model(text, "k,y / 1,3 / 2,1 / 1,4 / 2,1 / 1,5 / 2,2"), [3., 1., 4., 1., 5., 2.]);
    let (mut level, mut season, mut expected) = (1.0, vec![0.5, -0.5], 0.0);
    for t in 2..6 {
        expected += normal(y[t], level + season[t - 2], 1.0);
        level = 0.3 * (y[t] - season[t - 2]) + 0.7 * level;
        season.push(0.2 * (y[t] - level) + 0.8 * season[t - 2]);
    }
    close(at(&model, &[0.3, 0.2, 0.5, -0.5]).log_likelihood, expected);
    gradient_is_right(&model, &[0.3, -0.2, 0.5, -0.5], 1e-6);
}

#[test]
fn a_learner_has_a_value_for_each_arm() {
    let text = "rate ~ beta(2, 2); q0 ~ normal(0, 1)
                Q[row, arm] = recur(first = q0, by = g, order = t,
                                    next = lag(Q + rate * indicators(arm) * (y - Q[arm])))
                arm ~ categorical_logit(2 * Q)";
    let ((rows, series, y), mut expected) = (panel(), 0.0);
    for rows in series {
        let mut q = [0.2f64; 3];
        for row in rows {
            expected += 2.0 * q[row % 3] - q.iter().map(|q| (2.0 * q).exp()).sum::<f64>().ln();
            q[row % 3] += 0.4 * (y[row] - q[row % 3]);
        }
    }
    let model = model(text, &rows);
    close(at(&model, &[0.4, 0.2]).log_likelihood, expected);
    gradient_is_right(&model, &[0.3, -0.2], 1e-6);
}

/// The forward algorithm written out, beside the sum that the language makes itself.
#[test]
fn a_vector_and_a_number_filter_a_markov_chain() {
    let priors = "A[1:2, 1:2] ~ dirichlet(1); mu[1:2] ~ normal(0, 1); y ~ normal(mu[1], 9)";
    let filter = "total, p[row, 1:2] = recur(first = [0, 0.5], by = g, order = t,
                      joint = (lag(p) @ A) * exp(normal_lpdf(y | mu, 1)),
                      next = [log(sum(joint, over = 1:2)), joint / exp(total)])
                  target += total";
    let chain = "z[row] ~ recur(first = categorical([0.5, 0.5]), next = categorical(A[lag(z)]),
                                by = g, order = t)
                 target += (t > 0) * normal_lpdf(y | mu[z], 1)";
    let [filter, chain] = [filter, chain].map(|it| model(&format!("{priors}\n{it}"), &panel().0));
    let x = [0.4, -0.8, 0.2, 1.1];
    let [found, expected] = [&filter, &chain]
        .map(|it| super::at_coordinates(it, mixwell_language::Coordinates::Plain, &x))
        .map(|it| it.log_prior + it.log_likelihood);
    close(found, expected);
    gradient_is_right(&filter, &x, 1e-6);
}

#[test]
fn a_renewal_equation_convolves_its_own_past() {
    let (rows, series, y) = panel();
    let mut expected = vec![0.0; y.len()];
    for rows in series {
        let mut past = vec![2.0f64];
        for &row in &rows[1..] {
            let pressure: f64 = past.iter().rev().zip([0.5, 0.3, 0.2]).map(|(x, w)| w * x).sum();
            past.push((1.5 + y[row]) * pressure);
        }
        rows.iter().zip(past).for_each(|(&row, value)| expected[row] = value);
    }
    for past in [
        "convolve(lag(I), w)",
        "lag(convolve(I, w))",
        "convolve(exp(lag(L)), w)",
        "w[1] * lag(I) + w[2] * lag(I, 2, first = 0) + w[3] * lag(I, 3, first = 0)",
    ] {
        let text = format!(
            "R ~ lognormal(0, 1); w[1:3] ~ dirichlet(1); seed ~ lognormal(0, 1)
             I, L = recur(first = [seed, log(seed)], next = [(R + y) * ({past}), log(I)], by = g, order = t)
             y ~ normal(L, 1)"
        );
        let model = model(&text, &rows);
        all_close(&evaluate(&model, "I", &[1.5, 0.5, 0.3, 0.2, 2.0]), &expected);
        gradient_is_right(&model, &[0.1, 0.2, -0.3, 0.4], 1e-6);
    }
}

#[test]
fn a_filled_lag_down_the_table_takes_no_row_from_next() {
    let text =
        "a ~ normal(0, 1); v = recur(first = 1, next = a * lag(v) + lag(v * y, 3, first = 10))
                y ~ normal(v, 1)";
    let model = model(text, "y / 2 / 3 / 0 / 0 / 0");
    all_close(&evaluate(&model, "v", &[2.0]), &[1.0, 12.0, 34.0, 70.0, 176.0]);
    gradient_is_right(&model, &[0.5], 1e-6);
}

#[test]
fn an_overflow_in_rows_to_be_forecast_leaves_the_gradient() {
    let text = "a ~ normal(0, 1); gaps = blanks(y); v = recur(first = a, next = exp(lag(v)))
                y ~ normal(v, 1)";
    gradient_is_right(&model(text, "y / 1 / 2 / NA / NA / NA / NA / NA"), &[1.0], 1e-6);
}

#[test]
fn latent_states_have_a_shock_each() {
    let rows = "y / 1 / 2 / 3";
    let text = "level[row], slope[row] ~ recur(first = [normal(5, 2), normal(0, 1)],
                    next = [normal(lag(level + slope), 0.5), normal(lag(slope), 0.1)])
                y ~ normal(level, 1)";
    let shocks = [1.0, 2.0, -2.0, 3.0, 10.0, 0.0];
    all_close(&evaluate(&model(text, rows), "level", &shocks), &[7.0, 11.0, 14.0]);
    let text = "A = [[0, 1], [2, 0]]
                x[row, 1:2] ~ recur(first = normal(0, 1), next = normal(A @ lag(x), [1, 0.5]))
                y ~ normal(x[1], 1)";
    all_close(&evaluate(&model(text, rows), "x", &shocks), &[1.0, 2.0, 0.0, 3.5, 13.5, 0.0]);
}

#[test]
fn a_rate_may_have_a_local_value() {
    let text = "k ~ lognormal(0, 1); y ~ normal(k, 1)
                a, b = ode(at = t, start = [1, 0], flow = k * a, rates = [-flow, flow])";
    let found = evaluate(&model(text, "t,y / 0,1 / 1,1"), "b", &[2.0]);
    assert!((found[1] - 1.0 + (-2.0f64).exp()).abs() < 1e-5);
}

#[test]
fn one_linear_state_may_reach_before_its_series() {
    let (rows, series, y) = panel();
    let mut expected = vec![1.0; y.len()];
    for rows in &series {
        for (place, &row) in rows.iter().enumerate().skip(1) {
            let past = rows[..place].iter().rev().zip([0.5, 0.3, 0.2]);
            expected[row] = y[row] + past.map(|(&it, w)| w * expected[it]).sum::<f64>();
        }
    }
    let text = "w[1:3] ~ dirichlet(1); v = recur(first = 1, next = y + convolve(lag(v), w), by = g, order = t)
                y ~ normal(v, 1)";
    let model = model(text, &rows);
    all_close(&evaluate(&model, "v", &[0.5, 0.3, 0.2]), &expected);
    gradient_is_right(&model, &[0.1, 0.2], 1e-6);
}
