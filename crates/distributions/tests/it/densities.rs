//! Densities, tails, means and their gradients, by relative error.

use mixwell_distributions::{Domain, FAMILIES, Outcome};

use super::*;

fn quantities<'g>(d: &Distribution<'g>, y: Expr<'g>) -> [Expr<'g>; 4] {
    [d.log_density(y), d.log_cdf(y), d.log_survival(y), d.mean()]
}

#[test]
fn every_proper_univariate_family_has_reference_values() {
    for family in
        FAMILIES.iter().filter(|f| !matches!(f.outcome(), Outcome::Vector | Outcome::Matrix))
    {
        assert!(family.name.contains("flat") || cases().any(|case| case.family == family.name));
    }
}

/// The graph rewrites constants and parameters differently, so each way is checked.
#[test]
fn values_match_high_precision_arithmetic() {
    let mut faults = Vec::new();
    for case in cases() {
        for (variable_arguments, variable_y) in [(false, false), (true, false), (true, true)] {
            let g = Graph::new();
            let (free, free_y) = (inputs(&g, case.arguments.len()), g.input(1));
            let arguments = if variable_arguments { free } else { scalars(&g, &case.arguments) };
            let y = if variable_y { free_y } else { g.scalar(case.y) };
            let all = g.concat(&quantities(&case.build(&g, &arguments), y));
            let found = evaluate(all, &[&case.arguments[..], &[case.y]].concat());
            if !found.iter().zip(&case.expected).all(|(&a, &b)| is_close(a, b, 1e-10)) {
                faults.push(format!("{case:?} ({variable_arguments}, {variable_y}): {found:?}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn gradients_match_finite_differences() {
    let mut faults = Vec::new();
    for case in cases().filter(|case| case.family != "categorical") {
        let g = Graph::new();
        let family = family(case.family).unwrap();
        let is_real = family.outcome() == Outcome::Real;
        let at = [&case.arguments[..], &[case.y]].concat();
        let own = case.arguments.len() - if case.is_truncated { 2 } else { 0 };
        let varies = |i: usize| match family.arguments.get(i) {
            _ if i >= own => is_real && at[i].is_finite() && at[i] != 0.0,
            // Weights cannot move one at a time, and knots are data.
            _ if case.family == "spline_hazard" => i == 0,
            argument => argument.is_none_or(|argument| argument.domain != Domain::Count),
        };
        let free = inputs(&g, at.len());
        let all: Vec<_> =
            (0..at.len()).map(|i| if varies(i) { free[i] } else { g.scalar(at[i]) }).collect();
        let d = case.build(&g, &all[..at.len() - 1]);
        for (q, &quantity) in quantities(&d, all[at.len() - 1])[..3].iter().enumerate() {
            let (gradient, value) = (evaluate(g.gradient(quantity), &at), case.expected[q]);
            for i in (0..at.len()).filter(|&i| varies(i) && value.is_finite()) {
                // No one step suits both a steep tail and a flat one. The slack is rounding error.
                let agrees = [1e-3, 1e-4, 1e-5, 1e-8].iter().any(|fraction| {
                    let step = fraction * if at[i] == 0.0 { 1.0 } else { at[i].abs() };
                    let expected = finite_difference(quantity, &at, i, step);
                    let slack = 1e-12 * value.abs() / step.max(1e-3 * at[i].abs());
                    (gradient[i] - expected).abs() <= 1e-6 * expected.abs() + slack
                });
                if !agrees {
                    faults.push(format!("{case:?}: quantity {q}, input {i}: {}", gradient[i]));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn negative_binomial_reaches_the_poisson_limit() {
    let g = Graph::new();
    let phi = g.input(1);
    let y = g.data([7.0; 8]);
    let plain = named(&g, "neg_binomial_2", &[g.scalar(3.0), phi]).log_density(y);
    let log = named(&g, "neg_binomial_2_log", &[g.scalar(3_f64.ln()), phi]).log_density(y);
    for (phi, expected) in
        [(1e5, -3.834830342688542), (1e8, -3.834875295388649), (1e15, -3.834875340388642)]
    {
        assert_close(evaluate(plain, &[phi])[0], expected, 1e-14);
        assert_close(evaluate(log, &[phi])[7], expected, 1e-14);
    }
}

#[test]
fn bernoulli_is_exact_in_its_tails_however_it_is_written() {
    let g = Graph::new();
    let x = g.input(1);
    let one = g.scalar(1.0);
    for d in [
        named(&g, "bernoulli_logit", &[x]),
        named(&g, "bernoulli", &[x.inv_logit()]),
        named(&g, "binomial_logit", &[one, x]),
        named(&g, "binomial", &[one, x.inv_logit()]),
    ] {
        for (y, at, value, slope) in
            [(1.0, 30.0, -9.3576229688397e-14, 9.3576229688393e-14), (0.0, 800.0, -800.0, -1.0)]
        {
            let log_density = d.log_density(g.scalar(y));
            assert_close(evaluate(log_density, &[at])[0], value, 1e-13);
            assert_close(evaluate(g.gradient(log_density), &[at])[0], slope, 1e-13);
        }
    }
}

#[test]
fn a_probit_link_is_exact_where_its_probability_rounds_to_one() {
    let g = Graph::new();
    let p = g.input(2).normal_log_cdf().exp();
    for d in [named(&g, "bernoulli", &[p]), named(&g, "binomial", &[g.scalar(1.0), p])] {
        let log_density = d.log_density(g.data([0.0, 1.0]));
        let found = evaluate(log_density, &[45.0, -10.0]);
        assert_close(found[0], -1017.226094241952, 1e-14);
        assert_close(found[1], -53.23128515051247, 1e-14);
        assert_gradient(log_density.sum(), &[45.0, 0.7]);
    }
}

#[test]
fn ordinal_trials_are_exact_where_their_links_round_to_one() {
    let g = Graph::new();
    let x = g.input(1);
    let links = [x.inv_logit(), x.normal_log_cdf().exp(), -(-x.exp()).exp_m1()];
    for (p, failure) in links.into_iter().zip([-45.0, -1017.226094241952, -45_f64.exp()]) {
        for (name, class) in [("sratio", 1.0), ("cratio", 0.0), ("acat", 0.0)] {
            let log_density = named(&g, name, &[p]).log_density(g.scalar(class));
            assert_close(evaluate(log_density, &[45.0])[0], failure, 1e-14);
        }
    }
}

#[test]
fn an_item_with_fewer_adjacent_categories_has_a_gradient() {
    let g = Graph::new();
    let p = g.input(1).inv_logit();
    let law = named(&g, "acat", &[p, g.data([1.0, 0.0]).select(p, 0.0)]);
    let log_density = law.log_density(g.data([1.0, 1.0]));
    assert_close(evaluate(log_density, &[0.0])[1], 0.5f64.ln(), 1e-14);
    assert_gradient(log_density.sum(), &[0.3]);
}

#[test]
fn a_spline_hazard_has_a_gradient_in_its_weights_under_censoring_and_late_entry() {
    let g = Graph::new();
    let (free, y) = (inputs(&g, 6), g.data([0.0, 0.4, 2.0, 7.0, 12.0]));
    let sum = free[1..].iter().fold(g.scalar(0.0), |sum, x| sum + x.exp());
    let weights: Vec<_> = free[1..].iter().map(|x| x.exp() / sum).collect();
    let eta = free[0] * g.data([1.0, -1.0, 0.5, 2.0, 0.0]);
    let d =
        named(&g, "spline_hazard", &[vec![eta], weights, scalars(&g, &[0.0, 2.0, 9.0])].concat());
    let d = d.truncated(Some(g.data([0.0, 0.0, 1.0, 3.0, 10.0])), None).unwrap();
    let censored = d.censored(None, Some(g.data([1.0, 0.0, 1.0, 0.0, 0.0])), None).unwrap();
    let at = [0.3, -0.2, 0.5, 0.1, -1.0, 0.4];
    assert_gradient(censored.log_density(y).sum(), &at);
    assert_gradient(d.mean().sum(), &at);
}

#[test]
fn counts_at_the_edges_of_their_arguments() {
    let g = Graph::new();
    let d = named(&g, "binomial", &[g.data([5.0, 5.0, 0.0, 5.0]), g.input(4)]);
    let found = evaluate(d.log_density(g.data([0.0, 5.0, 0.0, 1.0])), &[0.0, 1.0, 0.3, 0.0]);
    assert_eq!(found, [0.0, 0.0, 0.0, f64::NEG_INFINITY]);

    // A row with no exposure is certain to count nothing, and says nothing of the rate.
    let g = Graph::new();
    let mean = g.input(1).exp() * g.data([0.0, 2.0]);
    for d in [named(&g, "poisson", &[mean]), named(&g, "neg_binomial_2", &[mean, g.scalar(4.0)])] {
        let log_density = d.log_density(g.data([0.0, 3.0]));
        assert_eq!(evaluate(log_density, &[0.2])[0], 0.0);
        assert_gradient(log_density.sum(), &[0.2]);
        assert_eq!(evaluate(d.log_density(g.scalar(1.0)), &[0.2])[0], f64::NEG_INFINITY);
    }
}

#[test]
fn outcomes_outside_the_support_are_impossible() {
    let g = Graph::new();
    for (name, arguments, y, words) in [
        ("poisson", &[2.0][..], -1.0, "a whole number, at least 0"),
        ("poisson", &[2.0], 1.5, "a whole number, at least 0"),
        ("binomial", &[3.0, 0.5], 4.0, "a whole number, at least 0 and at most 3"),
        ("bernoulli_logit", &[0.0], 2.0, "a whole number, at least 0 and at most 1"),
        ("gamma", &[0.5, 1.0], 0.0, "above 0"),
        ("half_normal", &[1.0], -0.1, "at least 0"),
        ("beta", &[1.0, 1.0], 1.0, "above 0 and below 1"),
        ("uniform", &[1.0, 2.5], 3.0, "at least 1 and at most 2.5"),
    ] {
        let d = fixed(&g, name, arguments);
        assert_eq!(d.allows(g.scalar(y)).number(), Some(0.0), "{name}");
        assert_eq!(d.log_density(g.scalar(y)).number(), Some(f64::NEG_INFINITY), "{name}");
        assert_eq!(d.describe_support(), words);
    }
}

/// Each of these has a finite value by its bare formula, which a sampler would happily visit.
#[test]
fn arguments_outside_their_domain_reject_the_point_and_are_named() {
    for (name, arguments, y, culprit) in [
        ("normal", &[0.0, -1.0][..], 0.5, "sigma"),
        ("student_t", &[-0.5, 0.0, 1.0], 0.1, "nu"),
        ("gamma", &[-0.5, 1.0], 1.0, "alpha"),
        ("beta", &[1.0, -0.5], 0.5, "beta"),
        ("uniform", &[2.0, 1.0], 1.5, "beta"),
        ("bernoulli", &[1.5], 1.0, "theta"),
        ("binomial", &[2.5, 0.5], 1.0, "N"),
        ("poisson", &[-1.0], 0.0, "lambda"),
        ("neg_binomial_2", &[-0.5, 2.0], 0.0, "mu"),
        ("categorical", &[0.5, 0.7], 0.0, "theta"),
        ("categorical", &[1.5, -0.5], 0.0, "theta"),
        ("ordered_logistic", &[0.0, -1.0, 2.0, 1.0], 0.0, "c"),
    ] {
        let g = Graph::new();
        let d = named(&g, name, &inputs(&g, arguments.len()));
        assert!(!evaluate(d.log_density(g.scalar(y)), arguments)[0].is_finite(), "{name}");
        assert!(evaluate(d.log_survival(g.scalar(y)), arguments)[0].is_nan(), "{name}");
        let failed = d.requirements().into_iter().filter(|r| evaluate(r.holds, arguments) == [0.0]);
        assert_eq!(failed.map(|r| r.argument).collect::<Vec<_>>(), [culprit]);
    }
}

#[test]
fn classes_by_row_agree_with_classes_one_at_a_time() {
    let g = Graph::new();
    let (b, at) = (inputs(&g, 3), [0.7, -0.4, 0.9]);
    let (x, y) = (g.data([0.3, -1.0, 2.0, 0.1, 0.5]), [2.0, 0.0, 1.0, 1.0, 2.0]);
    for d in [
        named(&g, "categorical_logit", &[g.scalar(0.0), b[0] * x, b[1] + b[2] * x]),
        named(&g, "ordered_logistic", &[b[0] * x, b[1], b[2]]),
        named(&g, "ordered_logistic", &[b[0], b[1] + x, b[2] + x]),
        named(&g, "ordered_probit", &[b[0] * x, b[1] * x.exp(), b[2] * x.exp()]),
        named(&g, "ordered_cloglog", &[b[0], b[1] + x, b[2] + x]),
        named(&g, "ordered_cauchit", &[b[0] * x, b[1], b[2]]),
        named(&g, "sratio", &[(b[1] - x).inv_logit(), -(-(b[2] - x).exp()).exp_m1()]),
        named(&g, "cratio", &[b[1].inv_logit(), (b[2] * x).normal_log_cdf().exp()]),
        named(&g, "acat", &[(b[1] - x).inv_logit(), (b[2] * x).normal_log_cdf().exp()]),
    ] {
        let p: Vec<_> =
            d.class_probabilities().unwrap().iter().map(|&p| evaluate(p, &at)).collect();
        let log_density = d.log_density(g.data(y));
        for (row, found) in evaluate(log_density, &at).into_iter().enumerate() {
            assert_close(found.exp(), p[y[row] as usize][row], 1e-13);
            assert_close(p.iter().map(|class| class[row]).sum(), 1.0, 1e-13);
        }
        assert_gradient(log_density.sum(), &at);
    }
}
