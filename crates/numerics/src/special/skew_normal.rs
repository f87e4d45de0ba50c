//! The distribution function of the standard skew normal, accurate in both tails.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};

use super::{Dual, LN_SQRT_TAU, normal_log_cdf};
use crate::quadrature::{LONG, NEGLIGIBLE};

/// `ln P(Z <= z)`, where `Z` has density `2 φ(z) Φ(alpha z)`.
pub fn ln_skew_normal_lower(z: Dual, alpha: Dual) -> Dual {
    let (x, shape) = (z.value, alpha.value);
    let value = match ln_lower(x, shape) {
        large if large > -LN_2 => (-ln_lower(-x, -shape).exp()).ln_1p(),
        small => small,
    };
    let spread = 1.0 + shape * shape;
    let along = z.chain(value, || (ln_density(x, shape) - value).exp());
    let across = alpha.chain(value, || -(-0.5 * x * x * spread - value).exp() / (PI * spread));
    Dual { value, slope: along.slope + across.slope }
}

fn ln_density(z: f64, alpha: f64) -> f64 {
    LN_2 - 0.5 * z * z - LN_SQRT_TAU + normal_log_cdf(alpha * z)
}

/// Owen's formula cancels in the short tail, so that is integrated, and the rest follows from it.
fn ln_lower(z: f64, alpha: f64) -> f64 {
    if z > 0.0 {
        // `|Z|` is half normal, whatever the shape.
        return (libm::erf(z * FRAC_1_SQRT_2) + ln_lower(-z, alpha).exp()).ln();
    }
    if alpha < 0.0 {
        let both = LN_2 + normal_log_cdf(z);
        return both + (-(ln_lower(z, -alpha) - both).exp()).ln_1p();
    }
    // The log density falls at least as fast as that of a normal with precision `1 + alpha²`.
    let (reach, top) = (2.0 * NEGLIGIBLE / (1.0 + alpha * alpha), ln_density(z, alpha));
    let length = reach / ((z * z + reach).sqrt() - z);
    top + LONG.integrate(length, |back| (ln_density(z - back, alpha) - top).min(0.0).exp()).ln()
}
