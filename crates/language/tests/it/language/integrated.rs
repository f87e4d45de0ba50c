//! Normal parameters that are integrated out, held to the dense normal that their plain coordinates have.

use mixwell_graph::{Graph, Plan};
use mixwell_language::{Coordinates, Model, ModelOptions};
use nalgebra::{DMatrix, DVector};

use super::{at, at_coordinates, model, try_model};

/// The logarithms of `tau`, `sigma` and `c`.
const SCALES: [f64; 3] = [-0.6, -0.3, -0.4];
const HEAD: &str = "tau ~ exponential(1); sigma ~ exponential(1); c ~ exponential(1)";

/// Two series, interleaved and out of order, with a blank in `z`.
fn rows(count: usize) -> String {
    let row = |at: usize| {
        let (x, time) = (at as f64, at * 7 % count);
        let z = if at == 5 { "NA".into() } else { (0.3 * x).cos().to_string() };
        format!("{},{time},{},{z},{},{}", at % 2, x.sin() + 0.1 * x, 1 + at % 3, at % 12)
    };
    format!("g,t,y,z,w,area / {}", Vec::from_iter((0..count).map(row)).join(" / "))
}

fn dim(model: &Model) -> usize {
    model.lower(&Graph::new(), Coordinates::Adaptive).sampled.len()
}

/// The log density and its gradient, and then a draw.
fn planned(model: &Model, coordinates: Coordinates) -> impl FnMut(&[f64]) -> Vec<Vec<f64>> + use<> {
    let graph = Graph::new();
    let lowered = model.lower(&graph, coordinates);
    let density = graph.reduce(&[lowered.log_prior + lowered.log_likelihood])[0];
    let outputs = [density, graph.gradient(density), lowered.saved];
    let mut evaluator = Plan::new(&graph, &outputs).evaluator();
    move |x| {
        evaluator.run(x);
        evaluator.outputs().map(<[f64]>::to_vec).collect()
    }
}

/// The log marginal of the first three coordinates, and the mean and the covariance of the rest.
fn exact(model: &Model, scales: [f64; 3]) -> (f64, DVector<f64>, DMatrix<f64>) {
    let (mut plain, len) = (planned(model, Coordinates::Plain), model.dim() - 3);
    let mut at_unit = |k: usize| {
        let all =
            plain(&Vec::from_iter(scales.into_iter().chain((0..len).map(|i| (i == k).into()))));
        (all[0][0], DVector::from_column_slice(&all[1][3..]))
    };
    let (height, slope) = at_unit(len);
    let columns = Vec::from_iter((0..len).map(|k| &slope - at_unit(k).1));
    let factor = DMatrix::from_columns(&columns).cholesky().unwrap();
    let mean = factor.solve(&slope);
    let volume = 0.5 * (len as f64 * std::f64::consts::TAU.ln() - factor.ln_determinant());
    (height + 0.5 * slope.dot(&mean) + volume, mean, factor.inverse())
}

#[track_caller]
fn agrees(model: &Model) {
    const DRAWS: usize = 2000;
    assert_eq!(dim(model), 3, "{model:?}");
    let (mut ours, (marginal, mean, covariance)) =
        (planned(model, Coordinates::Adaptive), exact(model, SCALES));
    let found = ours(&SCALES);
    assert!((found[0][0] - marginal).abs() < 1e-8, "{model:?}: {:?}, not {marginal}", found[0]);
    for (k, slope) in found[1].iter().enumerate() {
        let [behind, ahead] = [-1e-4, 1e-4].map(|step| {
            exact(model, std::array::from_fn(|i| SCALES[i] + if i == k { step } else { 0.0 })).0
        });
        let expected = (ahead - behind) / 2e-4;
        assert!((slope - expected).abs() < 1e-5 * (1.0 + slope.abs()), "{model:?}: slope {k}");
    }

    // Whitened draws are independent standard normals.
    let (factor, len) = (covariance.cholesky().unwrap().unpack(), mean.len());
    let (mut sum, mut squares) = (DVector::zeros(len), DMatrix::zeros(len, len));
    for draw in 0..DRAWS {
        let all = ours(&[SCALES[0] + 1e-13 * draw as f64, SCALES[1], SCALES[2]]);
        let drawn = DVector::from_column_slice(&all[2][3..][..len]);
        let scores = factor.solve_lower_triangular(&(drawn - &mean)).unwrap();
        squares.ger(1.0, &scores, &scores, 1.0);
        sum += scores;
    }
    let error = (DRAWS as f64).sqrt();
    assert!(sum.amax() < 4.5 * error, "{model:?}: the mean");
    let excess = squares - DMatrix::identity(len, len) * DRAWS as f64;
    assert!(excess.amax() < 6.0 * error, "{model:?}: the covariance");
}

const LEVEL: &str = "x[row] ~ recur(first = normal(1, 3), next = normal(lag(x), tau))";

#[test]
fn a_state_space_model_has_its_exact_marginal_and_draws() {
    let season = |period: usize| {
        let lags = Vec::from_iter((1..period).map(|lag| format!("lag(s, {lag})"))).join(" + ");
        format!("s[row] ~ recur(first = normal(0, 1), next = normal(-({lags}), c))")
    };
    for (count, text) in [
        (16, format!("{LEVEL}; y ~ normal(x + c * t, sigma)")),
        (16, format!("{LEVEL}; w ~ lognormal(c * x, sigma * w)")),
        (16, format!("{LEVEL}; y ~ weighted(normal(x + c * lag(x, first = 0), sigma), w)")),
        (16, format!("{LEVEL}; gaps = blanks(z); y ~ normal(x, sigma); z ~ normal(c * x - 1, 0.5)")),
        (16, format!("{LEVEL}; e[row] ~ normal(c, c); y ~ normal(x + e, sigma)")),
        (16, format!("{LEVEL}; {}; y ~ normal(x + s, sigma)", season(4))),
        (20, format!("{LEVEL}; {}; y ~ normal(x + s, sigma)", season(12))),
        (26, format!("{}; y ~ normal(tau * s, sigma)", season(20))),
        (44, format!("{}; y ~ normal(tau * s, sigma)", season(40))),
        (16, "x[row] ~ recur(first = normal(0, 2), next = normal(1 + c * lag(x), tau), by = g, order = t)
              y ~ normal(x, sigma)".into()),
        (16, "b[row] ~ recur(first = normal(0, 1), next = normal(lag(b), c))
              x[row] ~ recur(first = normal(0, 5), next = normal(lag(x) + lag(b), tau))
              y ~ normal(x, sigma)".into()),
        (16, "e[row] ~ normal(0.2, tau); f[row] ~ normal(0, c); y ~ normal(cumsum(e + cumsum(f)), sigma)".into()),
        (16, "e[row] ~ normal(0, tau); y ~ normal(filter(e + c * lag(e, first = 0), [c, -0.3]) * w, sigma)".into()),
        (16, "e[row] ~ normal(0, tau * (t > 3) + 0.1); y ~ normal(if_else(c > t, 0, cumsum(e)) - e, sigma)".into()),
    ] {
        agrees(&model(&format!("{HEAD}; {text}"), &rows(count)));
    }
    let options = ModelOptions { held_out: vec![0, 7, 15], ..ModelOptions::default() };
    let text = format!("{HEAD}; {LEVEL}; y ~ normal(x, sigma)");
    agrees(&try_model(&text, &rows(16), &options).unwrap());
}

#[test]
fn what_is_not_linear_and_gaussian_is_still_sampled() {
    for rest in [
        "y ~ student_t(4, x, sigma)",
        "y ~ normal(x^2, sigma)",
        "y ~ normal(x * lag(x, first = 1), sigma)",
        "y ~ normal(x, exp(x))",
        "y ~ truncated(normal(x, sigma), lower = -5)",
        "y ~ normal(x - mean(x), sigma)",
        "y ~ normal(x, sigma); w ~ poisson_log(x)",
        "y ~ normal(x, sigma); target += 0.01 * x^2",
        "y ~ normal(x, sigma); m ~ normal(sum(x), 1)",
    ] {
        let model = model(&format!("{HEAD}; {LEVEL}; {rest}"), &rows(16));
        assert_eq!(dim(&model), model.dim(), "{rest}");
    }
    let heavy = LEVEL.replace("normal(", "student_t(4, ");
    for text in [
        format!("{HEAD}; {heavy}; y ~ normal(x, sigma)"),
        format!("{}; y ~ normal(x, 1)", LEVEL.replace("tau", "1")),
    ] {
        let model = model(&text, &rows(16));
        assert_eq!(dim(&model), model.dim(), "{text}");
    }
}

#[test]
fn a_start_that_is_too_diffuse_for_a_filter_is_sampled() {
    let with_start = |sd: &str| {
        let level = LEVEL.replace("normal(1, 3)", &format!("normal(1, {sd})"));
        model(&format!("{HEAD}; {level}; y ~ normal(x + c, sigma)"), &rows(16))
    };
    assert_eq!(dim(&with_start("1e9")), 19);
    let wide = with_start("1e4");
    let found = planned(&wide, Coordinates::Adaptive)(&SCALES)[0][0];
    assert!((found - exact(&wide, SCALES).0).abs() < 1e-5);
    // Here each later variance would be rounding alone.
    assert!(planned(&wide, Coordinates::Adaptive)(&[-12.0, -12.0, 0.0])[0][0].is_nan());
}

#[test]
fn a_level_is_integrated_out_beside_its_sampled_volatility() {
    let text = format!(
        "{HEAD}; h[row] ~ recur(first = normal(0, 1), next = normal(lag(h), c)); {LEVEL}
         y ~ normal(x, sigma * exp(h))"
    );
    let model = model(&text, &rows(16));
    assert_eq!(dim(&model), 19);
    let x = Vec::from_iter(SCALES.into_iter().chain((0..16).map(|i| 0.3 * f64::from(i).sin())));
    let point = at_coordinates(&model, Coordinates::Adaptive, &x);
    let h = super::evaluate(&model, "h", &point.draw);
    let known = Vec::from_iter(h.iter().map(|h| h.exp().to_string())).join(", ");
    let table = rows(16)
        .split(" / ")
        .zip(["v"].into_iter().chain(known.split(", ")))
        .map(|(row, v)| format!("{row},{v}"))
        .collect::<Vec<_>>();
    let given =
        super::model(&format!("{HEAD}; {LEVEL}; y ~ normal(x, sigma * v)"), &table.join(" / "));
    super::close(
        point.log_likelihood,
        at_coordinates(&given, Coordinates::Adaptive, &SCALES).log_likelihood,
    );
}

/// A path of ten areas, and a pair that is apart from it.
fn map() -> String {
    let row = |i: usize| {
        Vec::from_iter((0..12).map(|j: usize| u8::from(i.abs_diff(j) == 1 && i + j != 19)))
    };
    format!(
        "{HEAD}; W[area, area] = {:?}; u[area] ~ icar(W, tau)",
        Vec::from_iter((0..12).map(row))
    )
}

#[test]
fn a_field_and_independent_effects_are_sampled_as_their_sum() {
    const DRAWS: usize = 4000;
    let text = format!(
        "{}; v[area] ~ normal(c, sigma); w ~ poisson(exp(y + c * (u[area] - 2 * v[area])))",
        map()
    );
    let model = model(&text, &rows(24));
    assert_eq!(dim(&model), 15);
    let point = |draw: usize| {
        let mut rng = <rand::rngs::SmallRng as rand::SeedableRng>::seed_from_u64(draw as u64);
        let scores = (0..12).map(|_| rand::RngExt::random_range(&mut rng, -1.0..1.0) * 3f64.sqrt());
        Vec::from_iter(SCALES.into_iter().chain(scores))
    };
    let first = at_coordinates(&model, Coordinates::Adaptive, &point(0));
    super::close(first.log_likelihood, at(&model, &first.draw[..27]).log_likelihood);

    // Untuned, the coordinates have a standard prior, and so the draws have the pair's own.
    let ([tau, sigma, c], mut ours) =
        (SCALES.map(f64::exp), planned(&model, Coordinates::Adaptive));
    let mut squares = DMatrix::zeros(22, 22);
    for draw in 0..DRAWS {
        let all = ours(&point(draw)).remove(2);
        let steps = (0..11).filter(|&i| i != 9).map(|i| (all[4 + i] - all[3 + i]) / tau);
        let scores =
            DVector::from_iterator(22, steps.chain(all[15..27].iter().map(|v| (v - c) / sigma)));
        squares.ger(1.0, &scores, &scores, 1.0);
    }
    assert!(
        (squares / DRAWS as f64 - DMatrix::identity(22, 22)).amax() < 6.0 / (DRAWS as f64).sqrt()
    );
}

#[test]
fn effects_that_the_data_can_tell_apart_are_not_summed() {
    for rest in [
        "v[area] ~ normal(0, sigma); w ~ poisson_log(u[area] + y * v[area])",
        "v[area] ~ normal(0, sigma); w ~ poisson_log(u[area] + v[area]); y ~ normal(v[area], 1)",
        "v[area] ~ normal(0, sigma); w ~ poisson_log(u[area] + v[area] + v[area]^2)",
        "v[area] ~ normal(0, sigma * (1:12)); w ~ poisson_log(u[area] + v[area])",
        "v[area] ~ student_t(3, 0, sigma); w ~ poisson_log(u[area] + v[area])",
    ] {
        let model = model(&format!("{}; {rest}", map()), &rows(24));
        assert_eq!(dim(&model), model.dim(), "{rest}");
    }
}
