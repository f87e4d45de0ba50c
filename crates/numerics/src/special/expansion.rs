//! Sums series and continued fractions until both value and derivative have settled.

use super::Dual;

/// Near the mode an expansion takes a few times the square root of its shape parameter, so this
/// allows shapes past 1e9. One that has not settled by then gives NaN.
const MAX_TERMS: u32 = 500_000;

const VALUE_TOLERANCE: f64 = 4.0 * f64::EPSILON;
const SLOPE_TOLERANCE: f64 = 1e-13;

/// A slope that still moves so long after its value has stopped is moved by rounding alone.
const SLOPE_TERMS: u32 = 300;

/// `1 + r(1) + r(1) r(2) + …`, for positive ratios `r`.
pub(super) fn series(ratio: impl Fn(f64) -> Dual) -> Dual {
    let (mut term, mut sum) = (Dual::from(1.0), Dual::from(1.0));
    for n in 1..MAX_TERMS {
        term = term * ratio(n.into());
        sum = sum + term;
        let unsettled = term.value > 0.1 * f64::EPSILON * sum.value
            || term.slope.abs() > SLOPE_TOLERANCE * sum.slope.abs();
        if !unsettled {
            return sum;
        }
    }
    Dual::NAN
}

/// `first + a(1) / (b(1) + a(2) / (b(2) + …))` by Lentz's method, where `terms(n)` gives
/// `(a(n), b(n))`. No partial denominator may vanish.
pub(super) fn continued_fraction(first: Dual, terms: impl Fn(f64) -> (Dual, Dual)) -> Dual {
    let (mut fraction, mut c, mut d) = (first, first, Dual::from(0.0));
    let rate = |x: Dual| (x.slope / x.value).abs();
    let mut last_move = 0;
    for n in 1..MAX_TERMS {
        let (a, b) = terms(n.into());
        c = b + a / c;
        d = Dual::from(1.0) / (b + a * d);
        let change = c * d;
        fraction = fraction * change;
        let is_moving = (change.value - 1.0).abs() > VALUE_TOLERANCE;
        last_move = if is_moving { n } else { last_move };
        let is_turning = rate(change) > SLOPE_TOLERANCE * (rate(fraction) + rate(c));
        if !is_moving && (!is_turning || n > 2 * last_move + SLOPE_TERMS) {
            return fraction;
        }
    }
    Dual::NAN
}
