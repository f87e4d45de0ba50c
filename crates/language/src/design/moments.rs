//! Summaries of a training column, for freezing terms and scaling priors.

use mixwell_numerics::sum_of;

/// The mean, which is exact for a constant.
pub fn mean(x: &[f64]) -> f64 {
    // Summing about the first value keeps the mean of a constant exact.
    let origin = x.first().copied().unwrap_or(f64::NAN);
    origin + sum_of(x, |x| x - origin) / x.len() as f64
}

/// The sample standard deviation; zero for a single value.
pub fn sd(x: &[f64]) -> f64 {
    let mean = mean(x);
    (sum_of(x, |x| (x - mean).powi(2)) / (x.len().max(2) - 1) as f64).sqrt()
}

/// The values in increasing order.
pub fn sorted(x: &[f64]) -> Vec<f64> {
    let mut x = x.to_vec();
    x.sort_unstable_by(f64::total_cmp);
    x
}

/// R's default quantile of values in order.
pub fn quantile(ordered: &[f64], p: f64) -> f64 {
    let place = p * (ordered.len() - 1) as f64;
    let (below, above) = (ordered[place.floor() as usize], ordered[place.ceil() as usize]);
    below + place.fract() * (above - below)
}
