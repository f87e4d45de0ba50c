//! Density estimates against the densities that they estimate.

use mixwell_plot::Kde;

use crate::gallery::chain;

const DRAWS: usize = 200_000;

/// The estimate's sd is `sqrt(f / (2 sqrt(pi) n h))`: 0.0027 at the normal's peak, and 0.007 where
/// the half-normal is reflected. Smoothing adds a bias of `h² f'' / 2`, at most 0.0013.
fn assert_near(curve: &[(f64, f64)], truth: impl Fn(f64) -> f64, tolerance: f64) {
    assert!(curve.len() > 10);
    for &(x, y) in curve {
        assert!((y - truth(x)).abs() < tolerance, "{y} at {x}, not {}", truth(x));
    }
}

fn normal(x: f64) -> f64 {
    (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt()
}

#[test]
fn a_normal_sample_gives_the_normal_density_in_any_window() {
    let kde = Kde::new(chain(1, DRAWS, 0.0));
    assert_near(&kde.curve(kde.bulk()), normal, 0.012);
    assert_near(&kde.curve((0.5, 0.6)), normal, 0.012);
}

#[test]
fn a_density_that_peaks_at_its_bound_does_not_fall_away_there() {
    let kde = Kde::new(chain(2, DRAWS, 0.0).into_iter().map(f64::abs));
    let curve = kde.curve((-1.0, 3.0));
    assert!((0.0..1e-3).contains(&curve[0].0));
    assert_near(&curve, |x| 2.0 * normal(x), 0.03);
}

#[test]
fn a_heavy_tail_does_not_set_the_range() {
    let cauchy = chain(3, DRAWS, 0.0).into_iter().zip(chain(4, DRAWS, 0.0)).map(|(a, b)| a / b);
    let (low, high) = Kde::new(cauchy).bulk();
    assert!((-15.0..-5.0).contains(&low) && (5.0..15.0).contains(&high), "{low} to {high}");
}

#[test]
fn a_constant_has_no_curve() {
    let kde = Kde::new([2.0, 2.0, f64::NAN]);
    assert_eq!((kde.constant(), kde.curve((0.0, 4.0))), (Some(2.0), Vec::new()));
}
