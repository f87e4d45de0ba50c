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
