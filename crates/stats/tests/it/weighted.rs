//! Weighted estimates and the statistics of a series, against their definitions.

use mixwell_stats::{Realisations, Weights};

use crate::{assert_close, chains};

#[test]
fn weighted_estimates_do_not_depend_on_the_size_of_the_weights() {
    for shift in [-900.0, 0.0, 900.0] {
        let weights = Weights::from_logs(&[1.0, 3.0, 0.0].map(|w: f64| w.ln() + shift));
        let found = weights.mean(&[2.0, 6.0, f64::NAN]);
        assert_close(
            &[weights.log_mean(), weights.variance(1)],
            &[(4.0_f64 / 3.0).ln() + shift, 21.0 / 16.0],
        );
        assert_close(
            &[found.mean, found.sd, found.error],
            &[5.0, 3.0_f64.sqrt(), 18.0_f64.sqrt() / 4.0],
        );
    }
}

#[test]
fn the_jackknife_equals_leaving_each_point_out() {
    let [log_weights, values] = &chains(5, 2, 9, 0.5)[..] else { unreachable!() };
    let without = |list: &[f64], i: usize| [&list[..i], &list[i + 1..]].concat();
    let each: Vec<f64> = (0..9)
        .map(|i| Weights::from_logs(&without(log_weights, i)).mean(&without(values, i)).mean)
        .collect();
    let weights = Weights::from_logs(log_weights);
    let (found, plain) = (weights.jackknife(values), weights.mean(values).mean);
    let expected =
        [9.0 * plain - 8.0 * mixwell_stats::mean(&each), mixwell_stats::sd(&each) * 8.0 / 3.0];
    assert_close(&[found.mean, found.error], &expected);
}

#[test]
fn autocovariances_pool_realisations_at_short_and_long_lags() {
    let mut series = chains(3, 2, 400, 0.8);
    series[1].truncate(150);
    let at_lag = |lag: usize| {
        let products: Vec<f64> = series
            .iter()
            .flat_map(|x| x.iter().zip(x.iter().skip(lag)).map(|(a, b)| (a - 0.1) * (b - 0.1)))
            .collect();
        mixwell_stats::mean(&products)
    };
    for max_lag in [5, 399] {
        let found = Realisations::new(&series, Some(0.1), max_lag);
        assert_close(&found.autocovariances, &(0..=max_lag).map(at_lag).collect::<Vec<_>>());
        assert_eq!(found.error_from_submeans(), None);
    }
}

#[test]
fn standard_errors_follow_from_submeans_and_correlations() {
    let found = Realisations::new(&[vec![0.0, 2.0], vec![4.0, 6.0]], None, 1);
    // The variance is 5 and the autocovariance 3, so each sum of two has variance 16.
    assert_close(
        &[found.error_from_submeans().unwrap(), found.error_from_correlations()],
        &[2.0, 32.0_f64.sqrt() / 4.0],
    );
}
