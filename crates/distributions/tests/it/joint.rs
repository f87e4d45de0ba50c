//! Distributions of vectors and matrices: densities, transforms and draws.

use std::f64::consts::{PI, TAU};

use mixwell_distributions::Joint;

use super::*;

fn joint<'g>(name: &str, arguments: &[Expr<'g>], size: usize) -> Joint<'g> {
    Joint::new(family(name).unwrap(), arguments.to_vec(), size)
}

/// `ln |det|`, by elimination with pivoting.
fn log_determinant(mut rows: Vec<Vec<f64>>) -> f64 {
    let mut total = 0.0;
    for column in 0..rows.len() {
        rows.sort_by(|a, b| a[column].abs().total_cmp(&b[column].abs()));
        let pivot = rows.pop().unwrap();
        total += pivot[column].abs().ln();
        for row in &mut rows {
            let ratio = row[column] / pivot[column];
            row.iter_mut().zip(&pivot).for_each(|(x, p)| *x -= ratio * p);
        }
    }
    total
}

/// Checks `count` outcomes as a parameter, against the density and a numerical Jacobian.
/// `is_free` picks the elements of one outcome that determine the rest.
#[track_caller]
fn check_parameter<'g>(g: &'g Graph, d: &Joint<'g>, count: usize, is_free: impl Fn(usize) -> bool) {
    let free = g.input(count * d.free_len());
    let at: Vec<f64> = (0..g.input_len()).map(|i| 0.2 + (1.0 + 2.3 * i as f64).sin()).collect();
    let parameter = d.parameter(free);
    let own = at.len() - free.len()..;
    let slopes = |i| evaluate(g.gradient(parameter.value.at(i)), &at)[own.clone()].to_vec();
    let jacobian = (0..parameter.value.len()).filter(|i| is_free(i % d.value_len())).map(slopes);
    let log_density = evaluate(d.log_density(parameter.value).sum(), &at)[0];
    let expected = log_density + log_determinant(jacobian.collect());
    assert_close(evaluate(parameter.log_prior, &at)[0], expected, 1e-10);
    assert_gradient(parameter.log_prior, &at);
    for (back, &start) in evaluate(d.unconstrain(parameter.value), &at).into_iter().zip(&at[own]) {
        assert_close(back, start, 1e-9);
    }
}

#[test]
fn transforms_carry_their_jacobians_and_invert() {
    for (size, count) in [(2, 1), (3, 2), (4, 3), (18, 2)] {
        let g = Graph::new();
        let alpha = g.input(size).exp();
        check_parameter(&g, &joint("dirichlet", &[alpha], size), count, |i| i > 0);
        check_parameter(&g, &joint("dirichlet", &[g.scalar(0.5)], size), count, |i| i > 0);
        let each = named(&g, "normal", &[g.input(1), g.scalar(30.0)]);
        check_parameter(&g, &Joint::ordered(each, size).unwrap(), count, |_| true);
    }
    for (size, count) in [(2, 1), (3, 2), (5, 1), (6, 2)] {
        let g = Graph::new();
        let lkj = joint("lkj_corr", &[g.input(1).exp()], size);
        check_parameter(&g, &lkj, count, |i| i / size > i % size);
        let below_zero = fixed(&g, "normal", &[0.0, 1.0]).truncated(None, Some(g.scalar(0.0)));
        for each in [
            fixed(&g, "lognormal", &[1.0, 2.0]),
            fixed(&g, "beta", &[2.0, 3.0]),
            below_zero.unwrap(),
        ] {
            check_parameter(&g, &Joint::ordered(each, size).unwrap(), count, |_| true);
        }
    }
}

#[test]
fn densities_match_closed_forms() {
    let g = Graph::new();
    let at = |d: Joint<'_>, y: &[f64]| {
        d.log_density(d.arguments()[0].graph().data(y)).exp().constant().unwrap().to_vec()
    };
    let dirichlet =
        at(joint("dirichlet", &[g.data([1.0, 2.0, 3.0])], 3), &[0.2, 0.3, 0.5, 0.2, 0.3, 0.6]);
    assert_close(dirichlet[0], 60.0 * 0.3 * 0.25, 1e-13);
    assert_eq!(dirichlet[1], 0.0);

    // The correlation matrices of sizes 3 and 4 have volumes π²/2 and 32π²/27.
    let three = [1.0, 0.2, -0.3, 0.2, 1.0, 0.5, -0.3, 0.5, 1.0];
    assert_close(at(joint("lkj_corr", &[g.scalar(1.0)], 3), &three)[0], 2.0 / (PI * PI), 1e-13);
    let identity: Vec<f64> = (0..16).map(|i| f64::from(i % 5 == 0)).collect();
    assert_close(
        at(joint("lkj_corr", &[g.scalar(1.0)], 4), &identity)[0],
        27.0 / (32.0 * PI * PI),
        1e-13,
    );
    let pairs =
        at(joint("lkj_corr", &[g.scalar(2.0)], 2), &[1.0, 0.5, 0.5, 1.0, 1.0, 1.5, 1.5, 1.0]);
    assert_close(pairs[0], 0.75 * 0.75, 1e-13);
    assert_eq!(pairs[1], 0.0);

    let normal = joint("multi_normal", &[g.data([1.0, 2.0]), g.data([2.0, 1.0, 1.0, 3.0])], 2);
    let found = at(normal, &[1.0, 2.0, 2.0, 1.0]);
    assert_close(found[0], 1.0 / (TAU * 5_f64.sqrt()), 1e-13);
    assert_close(found[1], found[0] * (-0.7_f64).exp(), 1e-13);

    let ordered = Joint::ordered(fixed(&g, "uniform", &[0.0, 1.0]), 3).unwrap();
    let found = at(ordered, &[0.1, 0.2, 0.3, 0.1, 0.3, 0.2]);
    assert_close(found[0], 6.0, 1e-13);
    assert_eq!(found[1], 0.0);
}

#[test]
fn draws_have_the_known_moments() {
    let g = Graph::new();
    let check = |d: Joint<'_>, moments: &[(usize, Option<usize>, f64)]| {
        let draws = draw(d.sampler(), d.arguments(), 20_000 * d.value_len());
        let first = d.arguments()[0].graph().data(&draws[..50 * d.value_len()]);
        assert!(!d.allows(first).constant().unwrap().contains(&0.0));
        for &(i, j, expected) in moments {
            assert_mean(
                draws.chunks(d.value_len()).map(|y| y[i] * j.map_or(1.0, |j| y[j])),
                expected,
            );
        }
    };
    let dirichlet = joint("dirichlet", &[g.data([0.01, 2.0, 2.99])], 3);
    assert_close(dirichlet.mean().unwrap().at(1).number().unwrap(), 0.4, 1e-14);
    check(dirichlet, &[(0, None, 0.002), (1, None, 0.4), (1, Some(1), 0.2)]);
    let normal = joint("multi_normal", &[g.data([1.0, 0.0]), g.data([2.0, -1.0, -1.0, 3.0])], 2);
    check(normal, &[(0, None, 1.0), (0, Some(0), 3.0), (0, Some(1), -1.0), (1, Some(1), 3.0)]);
    // Every correlation has variance 1 / (2 eta + size - 1).
    let variances = [1, 3, 6, 11].map(|i| (i, Some(i), 1.0 / 6.0));
    check(joint("lkj_corr", &[g.scalar(1.5)], 4), &variances);
    let uniform = Joint::ordered(fixed(&g, "uniform", &[0.0, 1.0]), 3).unwrap();
    check(uniform, &[(0, None, 0.25), (2, None, 0.75)]);
    // Given that it is the smaller, the first is exponential with the sum of the rates.
    let unlike = Joint::ordered(named(&g, "exponential", &[g.data([1.0, 3.0])]), 2).unwrap();
    check(unlike, &[(0, None, 0.25), (1, None, 0.25 + 1.0 / 3.0)]);
}

#[test]
fn a_matrix_that_is_no_covariance_is_named() {
    let g = Graph::new();
    for matrix in [[1.0, 2.0, 2.0, 1.0], [1.0, 0.5, 0.0, 1.0]] {
        let unmet = joint("multi_normal", &[g.scalar(0.0), g.data(matrix)], 2).requirements();
        assert_eq!(unmet.iter().map(|r| r.argument).collect::<Vec<_>>(), ["Sigma"]);
    }
}

#[test]
fn outcomes_of_size_one_have_no_coordinates() {
    let g = Graph::new();
    for name in ["dirichlet", "lkj_corr"] {
        let parameter = joint(name, &[g.scalar(2.0)], 1).parameter(g.input(0));
        assert_eq!(evaluate(g.concat(&[parameter.value, parameter.log_prior]), &[]), [1.0, 0.0]);
    }
}

#[test]
fn a_large_correlation_matrix_is_exact_and_cheap() {
    const SIZE: usize = 120;
    let g = Graph::new();
    let lkj = joint("lkj_corr", &[g.scalar(2.0)], SIZE);
    let parameter = lkj.parameter(g.input(lkj.free_len()));
    let x: Vec<f64> = (0..lkj.free_len()).map(|i| 0.1 * (i as f64).sin()).collect();
    let matrix = evaluate(parameter.value, &x);
    for (i, j) in (0..SIZE * SIZE).map(|at| (at / SIZE, at % SIZE)) {
        assert_eq!(matrix[i * SIZE + j], if i == j { 1.0 } else { matrix[j * SIZE + i] });
    }
    let back = evaluate(lkj.unconstrain(parameter.value), &x);
    assert!(back.iter().zip(&x).all(|(a, b)| (a - b).abs() < 1e-10));
    assert!(g.scalar(0.123).id() < graph_with_nodes(40 * SIZE), "too many nodes");
}

/// The name of the last of `count` nodes. Names count up from the start of a graph.
fn graph_with_nodes(count: usize) -> mixwell_graph::NodeId {
    let g = Graph::new();
    (0..count).map(|_| g.input(1).id()).max().unwrap()
}
