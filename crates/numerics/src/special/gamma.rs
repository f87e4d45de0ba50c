//! The logarithm of the gamma function, and its first two derivatives.

use std::f64::consts::PI;

/// The coefficients of Stirling's series for `ln Γ`, or for one of its derivatives, in pairs. They
/// are for rising powers of `1/x²`, and give full accuracy from `x = 10` up.
pub(crate) const fn stirling_terms(derivative: usize) -> [[f64; 2]; 4] {
    const BERNOULLI: [(f64, f64); 8] = [
        (1., 6.),
        (-1., 30.),
        (1., 42.),
        (-1., 30.),
        (5., 66.),
        (-691., 2730.),
        (7., 6.),
        (-3617., 510.),
    ];
    let (mut terms, mut i) = ([[0.0; 2]; 4], 0);
    while i < 8 {
        let n = (2 * i + 2) as f64;
        let divisor = [n * (n - 1.0), -n, 1.0][derivative];
        terms[i / 2][i % 2] = BERNOULLI[i].0 / (BERNOULLI[i].1 * divisor);
        i += 1;
    }
    terms
}

fn series(terms: [[f64; 2]; 4], x: f64) -> f64 {
    let t = 1.0 / (x * x);
    terms.as_flattened().iter().rev().fold(0.0, |sum, term| sum * t + term) * t
}

/// `ln |Γ(x)|`.
#[inline]
pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

/// The derivative of [`ln_gamma`]; NaN at its poles.
pub fn digamma(mut x: f64) -> f64 {
    if x <= 0.0 {
        return if x == x.floor() { f64::NAN } else { digamma(1.0 - x) - PI / (PI * x).tan() };
    }
    let mut steps = 0.0;
    while x < 10.0 {
        steps += 1.0 / x;
        x += 1.0;
    }
    x.ln() - 0.5 / x + series(const { stirling_terms(1) }, x) - steps
}

/// The derivative of [`digamma`].
pub fn trigamma(mut x: f64) -> f64 {
    if x <= 0.0 {
        return (PI / (PI * x).sin()).powi(2) - trigamma(1.0 - x);
    }
    let mut steps = 0.0;
    while x < 10.0 {
        steps += 1.0 / (x * x);
        x += 1.0;
    }
    (1.0 + 0.5 / x + series(const { stirling_terms(2) }, x)) / x + steps
}

#[cfg(test)]
mod tests {
    use std::f64::consts::{EULER_GAMMA, LN_2};

    use super::*;

    #[test]
    fn closed_forms() {
        let harmonic: f64 = (1..30).map(|k| 1.0 / f64::from(k)).sum();
        for (got, want) in [
            (digamma(1.0), -EULER_GAMMA),
            (digamma(0.5), -EULER_GAMMA - 2.0 * LN_2),
            (digamma(-0.5), 2.0 - EULER_GAMMA - 2.0 * LN_2),
            (digamma(30.0), harmonic - EULER_GAMMA),
            (trigamma(1.0), PI * PI / 6.0),
            (trigamma(-0.5), PI * PI / 2.0 + 4.0),
        ] {
            assert!((got - want).abs() < 4e-15, "{got} is not {want}");
        }
    }
}
