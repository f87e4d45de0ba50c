//! Random draws against their own distribution functions.

use super::*;

/// Kolmogorov's statistic, scaled by the root of the count. It passes 2.3 once in 20,000 times,
/// and less often for counts.
pub(super) fn kolmogorov(d: &Distribution, count: usize) -> f64 {
    let g = d.mean().graph();
    let mut draws = draw(d.sampler(), d.arguments(), count);
    draws.sort_unstable_by(f64::total_cmp);
    let mut distinct = draws.clone();
    distinct.dedup();
    assert!(!d.allows(g.data(&distinct[..])).constant().unwrap().contains(&0.0));
    let points: Vec<f64> = distinct.iter().flat_map(|y| [y.next_down(), *y]).collect();
    let cdf = d.log_cdf(g.data(&points[..])).exp().constant().unwrap();
    let share = |point: f64| draws.partition_point(|&y| y <= point) as f64 / count as f64;
    let gaps = points.iter().zip(cdf.iter()).map(|(&point, p)| (share(point) - p).abs());
    gaps.max_by(f64::total_cmp).unwrap() * (count as f64).sqrt()
}

#[test]
fn draws_follow_their_distribution_functions() {
    let mut all: Vec<_> = cases().collect();
    all.dedup_by(|a, b| (a.family, &a.arguments) == (b.family, &b.arguments));
    for case in all {
        let g = Graph::new();
        let d = case.build(&g, &scalars(&g, &case.arguments));
        let statistic = kolmogorov(&d, if case.is_truncated { 1500 } else { 20_000 });
        assert!(statistic < 2.3, "{case:?}: {statistic}");
    }
}

#[test]
fn each_element_is_drawn_with_its_own_arguments() {
    let g = Graph::new();
    let d = named(&g, "normal", &[g.data([-50.0, 0.0, 50.0]), g.scalar(0.01)]);
    let rounded: Vec<_> = draw(d.sampler(), d.arguments(), 3).iter().map(|y| y.round()).collect();
    assert_eq!(rounded, [-50.0, 0.0, 50.0]);
}

#[test]
fn there_is_no_draw_without_a_distribution() {
    let g = Graph::new();
    let empty = fixed(&g, "beta", &[2.0, 2.0]).truncated(Some(g.scalar(3.0)), None).unwrap();
    let no_count = fixed(&g, "poisson", &[2.0]).truncated(Some(g.scalar(1.2)), Some(g.scalar(1.8)));
    for d in [
        fixed(&g, "flat", &[]),
        fixed(&g, "normal", &[0.0, -1.0]),
        fixed(&g, "poisson", &[f64::NAN]),
        fixed(&g, "uniform", &[2.0, 1.0]),
        empty,
        no_count.unwrap(),
    ] {
        assert!(draw(d.sampler(), d.arguments(), 1)[0].is_nan());
    }
}
