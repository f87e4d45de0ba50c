//! The logarithm of the normal distribution function, accurate in both tails.

use std::f64::consts::FRAC_1_SQRT_2;

use super::Dual;
use super::expansion::continued_fraction;

/// `ln √(2π)`.
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// `ln Φ(z)`.
pub fn ln_normal_lower(z: Dual) -> Dual {
    let x = z.value;
    let ln_density = -0.5 * x * x - LN_SQRT_TAU;
    if x < -20.0 {
        // `erfc` underflows further out. Laplace's fraction gives the slope, φ / Φ, directly.
        let slope = continued_fraction((-x).into(), |n| (n.into(), (-x).into())).value;
        return z.chain(if x.is_finite() { ln_density - slope.ln() } else { x }, || slope);
    }
    let outer = 0.5 * libm::erfc(x.abs() * FRAC_1_SQRT_2);
    let value = if x < 0.0 { outer.ln() } else { (-outer).ln_1p() };
    z.chain(value, || (ln_density - value).exp())
}
