//! Changes of variables, starting values and draws from the prior.

use mixwell_graph::{Graph, plain};
use mixwell_language::{Coordinates, Model};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{all_close, at, at_coordinates, close, model};

/// The log of the absolute determinant, by elimination with pivoting.
fn log_determinant(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut total = 0.0;
    for k in 0..rows.len() {
        rows[k..].sort_by(|a, b| b[k].abs().total_cmp(&a[k].abs()));
        let pivot = rows[k].clone();
        total += pivot[k].abs().ln();
        for row in &mut rows[k + 1..] {
            let factor = row[k] / pivot[k];
            row.iter_mut().zip(&pivot).for_each(|(x, p)| *x -= factor * p);
        }
    }
    total
}

/// The prior density of the user's own parameters, from a point in the given coordinates.
fn without_jacobian(model: &Model, coordinates: Coordinates, x: &[f64]) -> (Vec<f64>, f64) {
    let graph = Graph::new();
    let lowered = model.lower(&graph, coordinates);
    let mut outputs = vec![lowered.saved, lowered.log_prior];
    outputs.extend((0..x.len()).map(|i| graph.gradient(lowered.saved.at(i))));
    let knobs: Vec<f64> = (0..graph.knob_len()).map(|i| 0.3 + 0.1 * (i % 7) as f64).collect();
    let values = plain::evaluate(&graph, &outputs, x, &knobs);
    (values[0].clone(), values[1][0] - log_determinant(values[2..].to_vec()))
}

#[test]
fn centring_changes_no_density() {
    for prior in [
        "e[1:3] ~ normal(m, s)",
        "e[1:3] ~ student_t(4, [m, 0, 1], s)",
        "e[1:3] ~ lognormal(m, s * [1, 2, 3])",
        "e[1:3] ~ laplace(m, s); e[2] ~ cauchy(1, s)",
        "e[1:2, 1:3] ~ multi_normal([m, 0, 1], covariance(s * [1, 2, 3], 0.4))",
        "c[1:2, 1:3] ~ normal(0, 1); e[1:2, 1:3] ~ multi_normal(c, covariance(s * [1, 2, 3], 0.4))",
        "e[1:3, 1:2] ~ normal(m, s); e[[3, 1], :] ~ multi_normal([m, 1], covariance(s * [1, 2], 0.4))",
        "e[1:2, 1:3] ~ car([[0, 1, 0], [1, 0, 1], [0, 1, 0]], s * [1, 2], inv_logit(m))",
        "e[1:4] ~ multi_normal(m, gp_exponential_cov(1:4, s, 3))",
        "e[1:2, 1:17] ~ multi_normal(m * (1:17), gp_exponential_cov(1:17, s, 3))",
    ] {
        let model = model(&format!("m ~ normal(0, 1); s ~ exponential(1); {prior}"), "");
        let x: Vec<f64> = (0..model.dim()).map(|i| (1.0 + i as f64).sin()).collect();
        let (draw, adaptive) = without_jacobian(&model, Coordinates::Adaptive, &x);
        let named: Vec<_> = model.names().into_iter().zip(draw.iter().copied()).collect();
        let plain: Vec<f64> = model.initial_point(&named).unwrap().into_iter().flatten().collect();
        assert_ne!(plain, x, "{prior} is not centred");
        let (again, expected) = without_jacobian(&model, Coordinates::Plain, &plain);
        all_close(&again, &draw);
        close(adaptive, expected);
    }
}

#[test]
fn a_negative_scale_is_rejected_in_any_coordinates() {
    let model = model("s ~ normal(0, 1); e[1:2] ~ normal(0, s)", "");
    for coordinates in [Coordinates::Plain, Coordinates::Adaptive] {
        assert!(!at_coordinates(&model, coordinates, &[-1.0, 0.5, 0.5]).log_prior.is_finite());
    }
}

#[test]
fn starting_values_come_back() {
    let model = model(
        "a ~ beta(1, 2); b ~ uniform(0, 1 - a); w[1:3] ~ dirichlet(2); c[1:2] ~ ordered(normal(0, 1))
         R[1:2, 1:2] ~ lkj_corr(2)",
        "",
    );
    let values = [0.25, 0.5, 0.2, 0.3, 0.5, -1.0, 4.0, 1.0, -0.4, -0.4, 1.0];
    all_close(&at(&model, &values).draw, &values);

    let start = |given: &[(&str, f64)]| {
        let given: Vec<_> = given.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        model.initial_point(&given).map_err(|error| error.to_string())
    };
    assert_eq!(start(&[("a", 0.5)]).unwrap(), [Some(0.0), None, None, None, None, None, None]);
    for (given, advice) in [
        (&[("a", 1.5)][..], "it must be above 0 and below 1"),
        (&[("b", 0.1)], "give the parameters in its bounds too"),
        (&[("w[1]", 0.1)], "give all its elements"),
        (&[("w", 0.5)], "`w` cannot start there"),
        (&[("A", 0.5)], "did you mean `a`?"),
    ] {
        let error = start(given).unwrap_err();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn draws_from_the_prior_have_its_moments() {
    const DRAWS: usize = 20_000;
    let model = model(
        "m ~ normal(3, 1); e[1:2] ~ normal(m, 2); e[2] ~ exponential(0.5)
         v[1:2] ~ multi_normal([m, 0], [[1, 0.6], [0.6, 1]]); product = (v[1] - m) * v[2]",
        "",
    );
    let (prior, mut rng) = (model.prior().unwrap(), Xoshiro256PlusPlus::seed_from_u64(1));
    let draws: Vec<_> = (0..DRAWS).map(|_| prior.draw(&mut rng)).collect();
    let moments = [(3.0, 1.0), (3.0, 5.0), (2.0, 4.0), (3.0, 2.0), (0.0, 1.0), (0.6, 1.36)];
    for (column, (mean, variance)) in moments.into_iter().enumerate() {
        let found = draws.iter().map(|draw| draw[column]).sum::<f64>() / DRAWS as f64;
        assert!((found - mean).abs() < 4.0 * (variance / DRAWS as f64).sqrt(), "{column}: {found}");
    }
}

#[test]
fn a_failed_start_names_the_line_the_row_and_the_argument() {
    let explain = |line: &str| {
        let model = model(&format!("b ~ flat()\n{line}"), "y,x / 1,2 / 3,0 / 2,-1");
        model.explain(&[1.0]).map(|error| (error.line().unwrap(), error.message().to_owned()))
    };
    assert_eq!(explain("y ~ normal(b * x, 1)"), None);
    for (line, message) in [
        (
            "y ~ normal(0, b * x)",
            "the `sigma` of `normal` must be positive, but it is 0 in row 2 of data.csv",
        ),
        ("y ~ normal(b * log(x), 1)", "`log(x)` is minus infinity in row 2 of data.csv"),
        ("target += sqrt(b * x)", "`sqrt(b * x)` is not a number in row 3 of data.csv"),
        (
            "y ~ uniform(0, 2 * abs(b))",
            "data.csv, row 2, column `y`: under `uniform` it must be at least 0 and \
             at most the upper bound, but it is 3",
        ),
        (
            "y ~ poisson(b * x^2)",
            "the log density of `y` is minus infinity in row 2 of data.csv, where `b * x^2` is 0",
        ),
    ] {
        assert_eq!(explain(line), Some((2, message.to_owned())));
    }
}
