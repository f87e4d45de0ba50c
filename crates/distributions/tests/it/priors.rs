//! Univariate priors in unconstrained coordinates.

use std::f64::consts::LN_2;

use mixwell_distributions::Outcome;

use super::*;

/// A wrong Jacobian or constant changes the integral.
#[test]
fn every_prior_integrates_to_one_over_its_coordinate() {
    let g = Graph::new();
    let bound = |x| Some(g.scalar(x));
    let halves = vec![fixed(&g, "gamma", &[3.0, 1.0]), fixed(&g, "beta", &[2.0, 2.0])];
    let normal = fixed(&g, "normal", &[1.0, 2.0]);
    for d in [
        fixed(&g, "half_cauchy", &[5.0]),
        fixed(&g, "gamma", &[2.0, 0.1]),
        fixed(&g, "beta", &[0.7, 3.0]),
        fixed(&g, "uniform", &[500.0, 501.5]),
        fixed(&g, "half_flat", &[]).truncated(bound(-1.0), bound(4.0)).unwrap(),
        fixed(&g, "lognormal", &[0.0, 1.0]).truncated(None, bound(2.0)).unwrap(),
        Distribution::mixture(scalars(&g, &[0.4, 0.6]), halves).unwrap(),
        normal.truncated(bound(2.0), None).unwrap(),
        normal.truncated(None, bound(-1.0)).unwrap(),
        normal.truncated(bound(-1.0), bound(0.0)).unwrap(),
        normal,
    ] {
        d.check_prior().unwrap();
        let free = g.input(1);
        let mut evaluator = Plan::new(&g, &[d.parameter(free).log_prior]).evaluator();
        let density = |i: i32| {
            evaluator.run(&vec![f64::from(i) / 200.0; g.input_len()]);
            evaluator.output(0)[0].exp() / 200.0
        };
        assert_close((-6000..6000).map(density).sum(), 1.0, 1e-5);
        assert_close(d.unconstrain(d.parameter(g.scalar(0.7)).value).number().unwrap(), 0.7, 1e-11);
    }
}

#[test]
fn a_bound_may_depend_on_another_parameter() {
    // Together these are uniform, with density 2, on the triangle `a + b < 1`.
    let g = Graph::new();
    let (free, at) = (inputs(&g, 2), [0.3, -1.2]);
    let a = fixed(&g, "beta", &[1.0, 2.0]).parameter(free[0]);
    let b = named(&g, "uniform", &[g.scalar(0.0), 1.0 - a.value]).parameter(free[1]);
    let jacobian =
        finite_difference(a.value, &at, 0, 1e-3) * finite_difference(b.value, &at, 1, 1e-3);
    assert_close(evaluate(a.log_prior + b.log_prior, &at)[0] - jacobian.ln(), LN_2, 1e-10);
    assert_gradient(a.log_prior + b.log_prior, &at);
}

#[test]
fn priors_stay_finite_where_their_values_round_to_a_bound() {
    let g = Graph::new();
    let free = g.input(1);
    let beta = fixed(&g, "beta", &[0.5, 0.5]).parameter(free).log_prior;
    assert_close(evaluate(beta, &[900.0])[0], -450.0 - std::f64::consts::PI.ln(), 1e-14);
    let gamma = fixed(&g, "gamma", &[0.001, 0.001]).parameter(free).log_prior;
    assert_close(evaluate(g.gradient(gamma), &[-900.0])[0], 0.001, 1e-12);
}

#[test]
fn a_location_scale_form_gives_back_the_density() {
    let mut found = Vec::new();
    for case in cases().filter(|case| family(case.family).unwrap().outcome() == Outcome::Real) {
        let g = Graph::new();
        let Some(form) = case.build(&g, &scalars(&g, &case.arguments)).location_scale() else {
            continue;
        };
        assert!(!case.is_truncated);
        let (x, log_slope) =
            if form.logarithmic { (case.y.ln(), case.y.ln()) } else { (case.y, 0.0) };
        let standard = form.standard.log_density((x - form.location) / form.scale);
        assert_close(
            (standard - form.scale.ln() - log_slope).number().unwrap(),
            case.expected[0],
            1e-10,
        );
        found.push(case.family);
    }
    found.dedup();
    let expected = "normal student_t cauchy laplace double_exponential logistic lognormal";
    assert_eq!(found.join(" "), expected);
}
