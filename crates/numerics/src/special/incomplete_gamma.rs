//! The regularised incomplete gamma functions, in logarithms (DLMF 8.7.1 and 8.9.2).

use super::Dual;
use super::expansion::{continued_fraction, series};

/// `ln P(a, x)`: the log probability that a gamma variable of shape `a` and rate 1 is below `x`.
pub fn ln_gamma_lower(a: Dual, ln_x: Dual) -> Dual {
    let (tail, is_lower) = nearer_tail(a, ln_x);
    if is_lower { tail } else { tail.complement() }
}

/// `ln Q(a, x) = ln(1 - P(a, x))`.
pub fn ln_gamma_upper(a: Dual, ln_x: Dual) -> Dual {
    let (tail, is_lower) = nearer_tail(a, ln_x);
    if is_lower { tail.complement() } else { tail }
}

/// The tail whose expansion converges quickly at `x`, and whether it is the lower one.
fn nearer_tail(a: Dual, ln_x: Dual) -> (Dual, bool) {
    let x = ln_x.exp();
    if !(a.value > 0.0 && a.value.is_finite()) {
        return (Dual::NAN, true);
    }
    if ln_x.value == f64::NEG_INFINITY || x.value == f64::INFINITY {
        return (f64::NEG_INFINITY.into(), x.value == 0.0);
    }
    let prefactor = a * ln_x - x - a.ln_gamma();
    if x.value < a.value + 1.0 {
        (prefactor + (series(|n| x / (a + n)) / a).ln(), true)
    } else {
        let first = x - a + 1.0;
        (prefactor - continued_fraction(first, |n| ((a - n) * n, first + 2.0 * n)).ln(), false)
    }
}
