//! Truncation, censoring, weights and mixtures.

use super::draws::kolmogorov;
use super::*;

#[test]
fn normal_far_in_its_tail() {
    let g = Graph::new();
    let normal = named(&g, "normal", &[g.input(1), g.scalar(1.0)]);
    let truncated = normal.truncated(Some(g.scalar(40.0)), Some(g.scalar(41.0))).unwrap();
    let log_density = truncated.log_density(g.scalar(40.5));
    assert_close(evaluate(log_density, &[0.0])[0], -16.43549651945088, 1e-13);
    assert_close(evaluate(g.gradient(log_density), &[0.0])[0], 0.47503115279274, 1e-12);

    let censored = normal.censored(None, Some(g.scalar(1.0)), None).unwrap();
    let found = evaluate(censored.log_density(g.data([10.0, 45.0])), &[0.0]);
    assert_close(found[0], -53.23128515051247, 1e-14);
    assert_close(found[1], -1017.226094241952, 1e-14);
}

#[test]
fn poisson_without_zeros_has_one_density_mean_and_sampler() {
    let g = Graph::new();
    let d = fixed(&g, "poisson", &[2.0]).truncated(Some(g.scalar(1.0)), None).unwrap();
    assert_close(d.log_density(g.scalar(1.0)).number().unwrap(), -1.1614393615712, 1e-13);
    assert_close(d.mean().number().unwrap(), 2.3130352854993, 1e-13);
    assert_eq!(d.log_density(g.scalar(0.0)).number(), Some(f64::NEG_INFINITY));
    assert_mean(draw(d.sampler(), d.arguments(), 100_000).into_iter(), 2.3130352854993);
}

#[test]
fn bounds_may_differ_by_row_and_be_infinite() {
    let g = Graph::new();
    let (rate, upper) = (g.input(1), g.data([2.0, f64::INFINITY]));
    let d = named(&g, "exponential", &[rate]).truncated(Some(g.data([0.0, 1.0])), Some(upper));
    let log_density = d.unwrap().log_density(g.scalar(1.5));
    let found = evaluate(log_density, &[1.0]);
    assert_close(found[0], -1.5 - (1.0 - (-2_f64).exp()).ln(), 1e-14);
    assert_close(found[1], -0.5, 1e-14);
    assert_gradient(log_density.sum(), &[1.0]);
}

#[test]
fn a_censored_count_includes_its_limit_on_either_side() {
    let g = Graph::new();
    let (left, right) = (g.data([1.0, 0.0, 0.0, 0.0]), g.data([0.0, 1.0, 1.0, 0.0]));
    let d = named(&g, "poisson", &[g.input(1)]).censored(Some(left), Some(right), None).unwrap();
    let log_density = d.log_density(g.data([1.0, 2.0, 0.0, 1.0]));
    let zero = (-2_f64).exp();
    let expected = [3.0 * zero, 1.0 - 3.0 * zero, 1.0, 2.0 * zero];
    for (found, expected) in evaluate(log_density, &[2.0]).into_iter().zip(expected) {
        assert_close(found.exp(), expected, 1e-14);
    }
    assert_gradient(log_density.sum(), &[2.0]);
}

#[test]
fn a_time_censored_at_zero_says_nothing() {
    let g = Graph::new();
    let y = g.data([0.0, 2.0, 3.0]);
    let d = named(&g, "weibull", &inputs(&g, 2))
        .censored(None, Some(g.data([1.0, 1.0, 0.0])), None)
        .unwrap();
    assert_eq!(*d.allows(y).constant().unwrap(), [1.0; 3]);
    assert_eq!(evaluate(d.log_density(y), &[2.0, 1.0])[0], 0.0);
    assert_gradient(d.log_density(y).sum(), &[2.0, 1.0]);
}

#[test]
fn a_weight_repeats_a_row() {
    let g = Graph::new();
    let d = named(&g, "gamma", &inputs(&g, 2));
    let weighted = d.weighted(g.data([3.0, 0.0, 1.0])).log_density(g.data([0.5, -1.0, 2.0])).sum();
    let repeated = d.log_density(g.data([0.5, 0.5, 0.5, 2.0])).sum();
    assert_close(evaluate(weighted, &[2.0, 3.0])[0], evaluate(repeated, &[2.0, 3.0])[0], 1e-14);
    assert_gradient(weighted, &[2.0, 3.0]);
    assert_eq!(d.weighted(g.scalar(-1.0)).requirements().last().unwrap().argument, "w");
}

#[test]
fn a_mixture_is_the_weighted_sum_of_its_components() {
    let g = Graph::new();
    let (x, at) = (inputs(&g, 3), [0.3, 1.0, 1.0]);
    let p = x[0].inv_logit();
    let parts = [
        named(&g, "normal", &[x[1], g.scalar(1.0)]),
        named(&g, "normal", &[x[2], g.scalar(1.0)]),
        named(&g, "gamma", &[x[1] * 2.0, x[2]]),
    ];
    // Gamma gives nothing to the negative row; at the last, every density underflows.
    let y = g.data([-2.0, 0.5, 3.0, 900.0]);
    for weights in [vec![p, 1.0 - p], vec![p * 0.25, p * 0.75, 1.0 - p]] {
        let parts = parts[..weights.len()].to_vec();
        let terms = weights.iter().zip(&parts).map(|(&w, part)| w * part.log_density(y).exp());
        let expected = evaluate(terms.reduce(|a, b| a + b).unwrap().ln(), &at);
        let log_density = Distribution::mixture(weights, parts).unwrap().log_density(y);
        let found = evaluate(log_density, &at);
        (0..3).for_each(|row| assert_close(found[row], expected[row], 1e-13));
        assert!(found[3].is_finite());
        assert_gradient(log_density.slice(0, 3).sum(), &at);
    }
}

fn inflated<'g>(p: Expr<'g>, rest: Distribution<'g>) -> Distribution<'g> {
    let zero = Distribution::point(p.graph().scalar(0.0));
    Distribution::mixture(vec![p, 1.0 - p], vec![zero, rest]).unwrap()
}

#[test]
fn zero_inflation_and_hurdles() {
    let g = Graph::new();
    let (x, at) = (inputs(&g, 2), [0.25, 2.0]);
    let (poisson, none) = (named(&g, "poisson", &[x[1]]), (-2_f64).exp());
    let without_zero = poisson.truncated(Some(g.scalar(1.0)), None).unwrap();
    for (rest, at_zero, at_one, mean) in [
        (poisson, 0.25 + 0.75 * none, 2.0 * none, 2.0),
        (without_zero, 0.25, 2.0 * none / (1.0 - none), 2.0 / (1.0 - none)),
        // The exponential has a density at zero, but no probability there.
        (named(&g, "exponential", &[x[1]]), 0.25, 2.0 * none, 0.5),
        (named(&g, "gamma", &[g.scalar(2.0), x[1]]), 0.25, 4.0 * none, 1.0),
    ] {
        let d = inflated(x[0], rest);
        let log_density = d.log_density(g.data([0.0, 1.0]));
        let found = evaluate(log_density.exp(), &at);
        assert_close(found[0], at_zero, 1e-14);
        assert_close(found[1], 0.75 * at_one, 1e-14);
        assert_close(evaluate(d.log_cdf(g.scalar(0.0)).exp(), &at)[0], at_zero, 1e-14);
        assert_close(evaluate(d.mean(), &at)[0], 0.75 * mean, 1e-14);
        assert_gradient(log_density.sum(), &at);
    }
}

#[test]
fn nested_combinators_draw_as_their_tails_and_means_say() {
    let g = Graph::new();
    let bound = |x| Some(g.scalar(x));
    let parts = vec![
        fixed(&g, "normal", &[-2.0, 1.0]),
        fixed(&g, "gamma", &[3.0, 1.0]),
        fixed(&g, "uniform", &[0.0, 1.0]),
    ];
    let three = Distribution::mixture(scalars(&g, &[0.2, 0.5, 0.3]), parts).unwrap();
    let counts = inflated(g.scalar(0.3), fixed(&g, "neg_binomial_2", &[4.0, 2.0]));
    for d in [
        three.truncated(bound(-1.0), bound(2.0)).unwrap(),
        three.truncated(bound(12.0), None).unwrap(),
        three.truncated(bound(-1.0), None).unwrap().truncated(None, bound(3.0)).unwrap(),
        counts.truncated(None, bound(5.0)).unwrap(),
        inflated(g.scalar(0.3), fixed(&g, "lognormal", &[0.0, 0.5])),
        three,
        counts,
    ] {
        assert!(kolmogorov(&d, 2000) < 2.3);
        assert_mean(draw(d.sampler(), d.arguments(), 2000).into_iter(), d.mean().number().unwrap());
    }
}

#[test]
fn meaningless_combinations_are_refused() {
    let g = Graph::new();
    let (normal, poisson) = (fixed(&g, "normal", &[0.0, 1.0]), fixed(&g, "poisson", &[1.0]));
    let one = Some(g.scalar(1.0));
    let half = scalars(&g, &[0.5, 0.5]);
    for (result, words) in [
        (normal.truncated(None, None), "give a bound"),
        (normal.censored(None, None, None), "which rows"),
        (normal.weighted(half[0]).truncated(one, None), "go outside"),
        (fixed(&g, "categorical", &[0.5, 0.5]).truncated(one, None), "not classes"),
        (inflated(half[0], normal.clone()).truncated(one, None), "continuous component alone"),
        (Distribution::mixture(half.clone(), vec![normal.clone(); 3]), "need 3 weights"),
        (
            Distribution::mixture(half.clone(), vec![normal.clone(), poisson.clone()]),
            "all continuous",
        ),
        (Distribution::mixture(half.clone(), vec![normal.clone(), fixed(&g, "flat", &[])]), "flat"),
        (
            Distribution::mixture(
                half.clone(),
                vec![normal.clone(), Distribution::point(g.input(1))],
            ),
            "fixed",
        ),
    ] {
        let message = result.err().unwrap().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(poisson.check_prior().is_ok() && inflated(half[0], normal).check_prior().is_err());
}

#[test]
fn an_interval_counts_what_is_above_its_start_and_up_to_its_end() {
    let g = Graph::new();
    let (free, flag) = (inputs(&g, 2), g.data([1.0, 1.0, 1.0, 0.0, 0.0]));
    let (y, upto) = (g.data([0.0, 1.0, 40.0, 2.0, 3.0]), g.data([1.0, 3.0, 41.0, f64::NAN, 0.0]));
    let right = Some(g.data([0.0, 0.0, 0.0, 0.0, 1.0]));
    let times = named(&g, "weibull", &free).censored(None, right, Some((flag, upto))).unwrap();
    let survival = |y: f64| (-(y / 2.0).powi(2)).exp();
    let intervals = [(0.0, 1.0), (1.0, 3.0), (40.0, 41.0)].map(|(a, b)| survival(a) - survival(b));
    let expected = intervals.into_iter().chain([survival(2.0), survival(3.0)]);
    for (found, expected) in evaluate(times.log_density(y), &[2.0, 2.0]).into_iter().zip(expected) {
        assert_close(found, expected.ln(), 1e-13);
    }
    assert_gradient(times.log_density(y).sum(), &[1.2, 2.0]);

    let between = Some((g.scalar(1.0), g.scalar(3.0)));
    let counts = fixed(&g, "poisson", &[2.0]).censored(None, None, between).unwrap();
    let two_or_three = (2.0 + 8.0 / 6.0) * (-2_f64).exp();
    assert_close(counts.log_density(g.scalar(1.0)).number().unwrap(), two_or_three.ln(), 1e-13);
    assert_eq!(counts.allows(g.scalar(3.0)).number(), Some(0.0));
}
