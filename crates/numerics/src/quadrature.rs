//! Gauss-Legendre quadrature.

use std::f64::consts::PI;
use std::sync::LazyLock;

/// Exact to rounding for a smooth function whose logarithm changes by 2 or so.
pub static SHORT: LazyLock<Rule<12>> = LazyLock::new(Rule::new);
/// The same for one whose logarithm falls by up to twice [`NEGLIGIBLE`].
pub static LONG: LazyLock<Rule<32>> = LazyLock::new(Rule::new);

/// Once the logarithm of a decaying integrand has fallen by this much, the rest is below rounding.
pub const NEGLIGIBLE: f64 = 40.0;

/// Nodes between 0 and 1, each with its weight.
pub struct Rule<const N: usize>([(f64, f64); N]);

impl<const N: usize> Rule<N> {
    /// Finds the roots of Legendre's polynomial by Newton's method.
    fn new() -> Self {
        let n = N as f64;
        let value_and_slope = |x: f64| {
            let (before, last) = (1..N).map(|k| k as f64).fold((1.0, x), |(before, last), k| {
                (last, ((2.0 * k + 1.0) * x * last - k * before) / (k + 1.0))
            });
            (last, n * (x * last - before) / (x * x - 1.0))
        };
        Self(std::array::from_fn(|i| {
            let start = (PI * (i as f64 + 0.75) / (n + 0.5)).cos();
            let root = (0..6).fold(start, |x, _| x - value_and_slope(x).0 / value_and_slope(x).1);
            (0.5 * (1.0 - root), ((1.0 - root * root) * value_and_slope(root).1.powi(2)).recip())
        }))
    }

    /// The nodes between 0 and `length`, each with its weight.
    pub fn nodes(&self, length: f64) -> impl Iterator<Item = (f64, f64)> {
        self.0.iter().map(move |&(node, weight)| (node * length, weight * length))
    }

    /// The integral of `function` from 0 to `length`.
    pub fn integrate(&self, length: f64, function: impl Fn(f64) -> f64) -> f64 {
        self.nodes(length).map(|(x, weight)| weight * function(x)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integrates_a_decay_to_rounding() {
        let decay = |x: f64| (-x).exp();
        assert!((SHORT.integrate(2.0, decay) - (1.0 - decay(2.0))).abs() < 1e-14);
        assert!((LONG.integrate(2.0 * NEGLIGIBLE, decay) - 1.0).abs() < 1e-13);
    }
}
