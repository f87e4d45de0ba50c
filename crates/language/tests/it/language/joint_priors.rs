//! Priors that tie elements together: for some elements of a parameter, and over a matrix's side.

use mixwell_language::{Coordinates, ModelOptions};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{all_close, at, at_coordinates, close, model, normal, try_model};

const SOME: &str = r#"X = ["age", "armb", "armc"]; S = [[4, 1], [1, 1]]; base[X] = [9, 1, 2]"#;

/// The log density under the covariance `S`, as one element and then the other given it.
fn pair(first: f64, second: f64) -> f64 {
    normal(first, 0.0, 2.0) + normal(second, first / 4.0, 0.75_f64.sqrt())
}

#[test]
fn listed_elements_share_a_prior_in_the_order_of_the_list() {
    let text = format!(r#"{SOME}; b[X] ~ normal(0, 3); b[["armc", "age"]] ~ multi_normal(0, S)"#);
    let (model, b) = (model(&text, ""), [0.5, -1.0, 2.0]);
    all_close(&at(&model, &b).draw, &b);
    close(at(&model, &b).log_prior, normal(-1.0, 0.0, 3.0) + pair(2.0, 0.5));
    close(at_coordinates(&model, Coordinates::Adaptive, &b).log_prior, at(&model, &b).log_prior);
    assert_eq!(model.initial_point(&[("b[age]".into(), 0.5)]).unwrap(), [Some(0.5), None, None]);
    assert!(model.explain(&b).is_none());
}

#[test]
fn listed_elements_share_a_prior_within_each_class() {
    let text = format!(
        r#"{SOME}; b[X, 1:2] ~ normal(0, 3)
           b[["armb", "armc"], :] ~ multi_normal(-base[["armb", "armc"]], S)
           b["age", 2] ~ normal(5, 1)"#
    );
    let (model, b) = (model(&text, ""), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]);
    let expected = normal(0.1, 0.0, 3.0) + normal(0.2, 5.0, 1.0) + pair(1.3, 2.5) + pair(1.4, 2.6);
    close(at(&model, &b).log_prior, expected);

    let (prior, mut rng) = (model.prior().unwrap(), Xoshiro256PlusPlus::seed_from_u64(1));
    let draws: Vec<_> = (0..10_000).map(|_| prior.draw(&mut rng)).collect();
    for (i, j, covariance, variance) in [(2, 4, 1.0, 5.0), (3, 5, 1.0, 5.0), (2, 5, 0.0, 4.0)] {
        let found = draws.iter().map(|b| (b[i] + 1.0) * (b[j] + 2.0)).sum::<f64>() / 1e4;
        assert!(
            (found - covariance).abs() < 4.0 * (variance / 1e4_f64).sqrt(),
            "{i}, {j}: {found}"
        );
    }
}

#[test]
fn a_shared_prior_is_replaced_whole_or_not_at_all() {
    let with = |last: &str| {
        let first = r#"b[X] ~ normal(0, 3); b[["armb", "armc"]] ~ multi_normal(0, S)"#;
        try_model(&format!("{SOME}; {first}; {last}"), "", &ModelOptions::default())
    };
    assert!(with(r#"b["armb"] ~ normal(0, 1)"#).unwrap_err().contains("share the prior on line 1"));
    assert!(with(r#"b[["age", "armb"]] ~ dirichlet(1)"#).unwrap_err().contains("whole parameter"));
    let replaced = with(r#"b[["armc", "armb"]] ~ normal(0, 3)"#).unwrap();
    close(at(&replaced, &[1.0; 3]).log_prior, 3.0 * normal(1.0, 0.0, 3.0));
}

/// A path of three, a pair, and one with no neighbour.
const MAP: &str = "W = [[0, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0], [0, 1, 0, 0, 0, 0], \
                   [0, 0, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 0]]";

/// The covariance of an intrinsic field on that map: the pseudo-inverse of `D - W`.
fn intrinsic(i: usize, j: usize) -> f64 {
    match (i, j) {
        (0..3, 0..3) => [[5.0, -1.0, -4.0], [-1.0, 2.0, -1.0], [-4.0, -1.0, 5.0]][i][j] / 9.0,
        (3..5, 3..5) => [-0.25, 0.25][usize::from(i == j)],
        _ => f64::from(i == j),
    }
}

/// Checks the covariance of draws from the prior, and that implied by each set of coordinates.
#[track_caller]
fn has_covariance(text: &str, expected: impl Fn(usize, usize) -> f64) {
    const DRAWS: usize = 20_000;
    let model = model(text, "");
    let (prior, mut rng) = (model.prior().unwrap(), Xoshiro256PlusPlus::seed_from_u64(1));
    let draws: Vec<_> = (0..DRAWS).map(|_| prior.draw(&mut rng)).collect();
    all_close(&at(&model, &draws[0]).draw, &draws[0]);
    for coordinates in [Coordinates::Plain, Coordinates::Adaptive] {
        let unit = |k: usize| Vec::from_iter((0..model.dim()).map(|i| f64::from(i == k)));
        let points: Vec<_> =
            (0..=model.dim()).map(|k| at_coordinates(&model, coordinates, &unit(k))).collect();
        let (steps, top) = (&points[..model.dim()], points[model.dim()].log_prior);
        let variance = |step: &super::Point| 0.5 / (top - step.log_prior);
        close(top, steps.iter().map(|step| normal(0.0, 0.0, variance(step).sqrt())).sum());
        for (i, j) in (0..draws[0].len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            close(
                steps.iter().map(|it| variance(it) * it.draw[i] * it.draw[j]).sum(),
                expected(i, j),
            );
            let found = draws.iter().map(|u| u[i] * u[j]).sum::<f64>() / DRAWS as f64;
            let error = (2.0 * expected(i, i) * expected(j, j) / DRAWS as f64).sqrt();
            assert!((found - expected(i, j)).abs() < 4.5 * error, "{i}, {j}: {found}");
        }
    }
}

#[test]
fn structured_priors_have_their_covariances() {
    let singular = [[2.0, 1.0, 3.0], [1.0, 1.0, 2.0], [3.0, 2.0, 5.0]];
    has_covariance(&format!("u[1:2, 1:3] ~ correlated_normal({singular:?}, [1, 3])"), |i, j| {
        f64::from(i / 3 == j / 3) * [1.0, 9.0][i / 3] * singular[i % 3][j % 3]
    });
    has_covariance(&format!("{MAP}; u[1:6] ~ icar(W, 2)"), |i, j| 4.0 * intrinsic(i, j));
    has_covariance(&format!("{MAP}; u[1:6] ~ bym2(W, 2, 0.3)"), |i, j| {
        let scaling = [50_f64.cbrt() / 9.0, 0.25, 1.0][usize::from(i >= 3) + usize::from(i >= 5)];
        4.0 * (0.7 * f64::from(i == j) + 0.3 * intrinsic(i, j) / scaling)
    });
    has_covariance(&format!("{MAP}; u[1:6] ~ car(W, 2, 0.5)"), |i, j| match (i, j) {
        (0..3, 0..3) => [[7.0, 2.0, 1.0], [2.0, 4.0, 2.0], [1.0, 2.0, 7.0]][i][j] * 4.0 / 6.0,
        (3..5, 3..5) => [0.5, 1.0][usize::from(i == j)] * 4.0 / 0.75,
        _ => 4.0 * f64::from(i == j),
    });
}

#[test]
fn a_structured_density_is_that_of_its_covariance() {
    let model = model("s ~ exponential(1); u[1:3] ~ normal(0, 1)", "");
    let density = |law: &str| super::evaluate(&model, law, &[2.0, 0.3, -1.0, 0.8])[0];
    close(
        density("car_lpdf(u | [[0, 1, 0], [1, 0, 1], [0, 1, 0]], s, 0.5)"),
        density("multi_normal_lpdf(u | 0, s^2 / 6 * [[7, 2, 1], [2, 4, 2], [1, 2, 7]])"),
    );
}

#[test]
fn a_matrix_that_gives_no_structure_is_refused() {
    for (law, problem) in [
        ("icar([[0, 1], [0, 0]], 1)", "symmetric, but it has 1 in row `1` and column `2`, and 0"),
        ("car([[0, -1], [-1, 0]], 1, 0.5)", "must be 0 or more, but it has -1"),
        ("bym2([[1, 1], [1, 1]], 1, 0.5)", "must be 0 on its diagonal"),
        ("correlated_normal([[1, 2], [2, 1]], 1)", "semi-definite, but it has an eigenvalue of -1"),
        ("correlated_normal([[0, 0], [0, 0]], 1)", "is all zeros"),
        ("correlated_normal(s * [[1, 0], [0, 1]], 1)", "only data can stand here"),
        ("car([[0, 1], [1, 0]], s, 1)", "must be above -1 and below 1"),
        ("icar([0, 1], s)", "must be a matrix"),
        ("multinomial([0.5, 0.5], 3)", "needs a continuous prior"),
    ] {
        let text = format!("s ~ exponential(1); u[1:2] ~ {law}");
        let error = try_model(&text, "", &ModelOptions::default()).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn effects_that_sum_to_zero_are_normal_on_their_plane() {
    for size in [2, 3, 20] {
        let model =
            super::model(&format!("u[['a', 'b'], 1:{size}] ~ sum_to_zero_normal([1, 2])"), "");
        assert_eq!(model.dim(), 2 * (size - 1));
        let free: Vec<f64> = (0..model.dim()).map(|i| (i as f64 + 1.0).sin()).collect();
        let point = super::at_coordinates(&model, mixwell_language::Coordinates::Plain, &free);
        let squares = |x: &[f64]| x.iter().map(|x| x * x).sum::<f64>();
        for (vector, own) in point.draw.chunks(size).zip(free.chunks(size - 1)) {
            super::close(vector.iter().sum(), 0.0);
            super::close(squares(vector), squares(own));
        }
        let each = free
            .iter()
            .enumerate()
            .map(|(i, &x)| super::normal(x, 0.0, (1 + i / (size - 1)) as f64));
        super::close(point.log_prior, each.sum());
        super::all_close(&super::at(&model, &point.draw).draw, &point.draw);
    }
    let single = super::model("s ~ exponential(1); u[1:2, 1:1] ~ sum_to_zero_normal(s)", "");
    assert_eq!(
        super::at_coordinates(&single, mixwell_language::Coordinates::Adaptive, &[0.0]).draw,
        [1.0, 0.0, 0.0]
    );
}
