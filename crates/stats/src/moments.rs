//! Means, spreads and quantiles of one array.

use mixwell_numerics::sum_of;

use crate::lanes;

/// The mean; NaN of nothing.
pub fn mean(values: &[f64]) -> f64 {
    let rough = lanes::sum(values) / values.len() as f64;
    if !rough.is_finite() {
        return rough;
    }
    rough + sum_of(values, |value| value - rough) / values.len() as f64
}

/// The standard deviation, dividing by one less than the count; NaN of fewer than two values.
pub fn sd(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    if values.len() < 2 { f64::NAN } else { (squares / (values.len() - 1) as f64).sqrt() }
}

/// The sum of independent terms, such as each row's `elpd_loo`, and its standard error.
pub fn sum_with_error(terms: &[f64]) -> (f64, f64) {
    (lanes::sum(terms), sd(terms) * (terms.len() as f64).sqrt())
}

/// `ln(mean(exp(values)))`, without overflow.
pub fn log_mean_exp(values: &[f64]) -> f64 {
    log_sum_exp(values) - (values.len() as f64).ln()
}

/// `ln(sum(exp(values)))`, without overflow.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let top = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shift = if top.is_finite() { top } else { 0.0 };
    let total: f64 = values.iter().map(|value| (value - shift).exp()).sum();
    shift + total.ln()
}

/// A quantile of increasing values, interpolated as R and NumPy do by default; NaN of nothing.
pub fn quantile_of_sorted(sorted: &[f64], probability: f64) -> f64 {
    if sorted.is_empty() {
        return f64::NAN;
    }
    let (below, part) = position(sorted.len(), probability);
    between(sorted[below], sorted[(below + 1).min(sorted.len() - 1)], part)
}

/// Quantiles at increasing probabilities, in linear time. Reorders `values`; NaN if any is NaN.
pub fn quantiles<const N: usize>(values: &mut [f64], probabilities: [f64; N]) -> [f64; N] {
    if values.is_empty() || values.iter().fold(false, |found, value| found | value.is_nan()) {
        return [f64::NAN; N];
    }
    let mut done = 0;
    probabilities.map(|probability| {
        let (below, part) = position(values.len(), probability);
        let from = if below >= done { done } else { 0 };
        let (_, &mut low, above) =
            values[from..].select_nth_unstable_by(below - from, f64::total_cmp);
        let high = lanes::finite_range(above).map(|(least, _)| least);
        let high = high.or_else(|| above.iter().copied().reduce(f64::min));
        done = below;
        between(low, high.unwrap_or(low), part)
    })
}

fn position(len: usize, probability: f64) -> (usize, f64) {
    let at = probability.clamp(0.0, 1.0) * (len - 1) as f64;
    (at as usize, at - (at as usize) as f64)
}

fn between(low: f64, high: f64, part: f64) -> f64 {
    if part == 0.0 || low == high || low.is_infinite() { low } else { low + part * (high - low) }
}
