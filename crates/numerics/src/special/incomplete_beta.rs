//! The regularised incomplete beta function and the tails that reduce to it, in logarithms.

use std::f64::consts::LN_2;

use super::Dual;
use super::expansion::continued_fraction;

/// Past this, `ln Γ(x + n) - ln Γ(x)` loses more to cancellation than one term of Stirling's
/// series leaves out.
pub const STIRLING_FROM: f64 = 1e3;

/// `ln I_x(a, b)`: the log probability that a beta variable is below `x`. The logit keeps both
/// `x` and `1 - x` accurate. The upper tail is `ln_beta_lower(b, a, -logit_x)`.
pub fn ln_beta_lower(a: Dual, b: Dual, logit_x: Dual) -> Dual {
    if !(a.value > 0.0 && b.value > 0.0 && (a.value + b.value).is_finite()) {
        return Dual::NAN;
    }
    if logit_x.value.is_infinite() {
        return logit_x.value.min(0.0).into();
    }
    // Changing sides here keeps the fraction's first term away from zero.
    if logit_x.value < ((a.value + 0.5) / (b.value + 0.5)).ln() {
        below_mode(a, b, logit_x)
    } else {
        below_mode(b, a, -logit_x).complement()
    }
}

/// The continued fraction of DiDonato and Morris (1992), which unlike the textbook one does not
/// cancel when one shape is huge.
fn below_mode(a: Dual, b: Dual, logit_x: Dual) -> Dual {
    let (ln_x, ln_y) = (-(-logit_x).softplus(), -logit_x.softplus());
    let (x, y) = (ln_x.exp(), ln_y.exp());
    let distance = a * y - b * x + 1.0;
    let fraction = continued_fraction(a * distance / (a + 1.0), |n| {
        let span = a + (2.0 * n - 1.0);
        let shared = (b - n) * n * x / span;
        let numerator = shared * x * (a + (n - 1.0)) * ((a + b + (n - 1.0)) / span);
        (numerator, shared + n + (a + n) / (span + 2.0) * (distance + (y + 1.0) * n))
    });
    a * ln_x + b * ln_y - ln_beta(a, b) - fraction.ln()
}

pub(super) fn ln_beta(a: Dual, b: Dual) -> Dual {
    let (small, large) = if a.value < b.value { (a, b) } else { (b, a) };
    small.ln_gamma() - ln_rising(large, small)
}

/// `ln Γ(x + n) - ln Γ(x)`.
fn ln_rising(x: Dual, n: Dual) -> Dual {
    let end = x + n;
    if x.value < STIRLING_FROM {
        return end.ln_gamma() - x.ln_gamma();
    }
    n * x.ln() + (end - 0.5) * (n / x).ln_1p() - n - n / x / end / 12.0
}

/// The log probability of at most `k` successes in `n` beta-binomial trials, for whole numbers
/// `0 <= k < n`. It sums up to `n` terms.
pub fn ln_beta_binomial_lower(k: f64, n: f64, a: Dual, b: Dual) -> Dual {
    if !(0.0 <= k && k < n && n.is_finite()) {
        return Dual::NAN;
    }
    let sum = |k: f64, a: Dual, b: Dual| {
        let mut term = ln_rising(b, n.into()) - ln_rising(a + b, n.into());
        let mut total = term;
        for j in (0..k as u64).map(|j| j as f64) {
            term = term + ((a + j) * ((n - j) / (j + 1.0)) / (b + (n - j - 1.0))).ln();
            total = total + (term - total).softplus();
        }
        total
    };
    let lower = sum(k, a, b);
    if lower.value < -LN_2 { lower } else { sum(n - k - 1.0, b, a).complement() }
}
