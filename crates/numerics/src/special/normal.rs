//! The logarithm of the normal distribution function and its derivative, accurate in both tails.

use std::f64::consts::FRAC_1_SQRT_2;

use super::expansion::continued_fraction;

/// `ln √(2π)`.
pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;

/// Below this, Laplace's continued fraction is quick, and `erfc` would soon underflow.
const FAR_TAIL: f64 = -20.0;

fn ln_density(z: f64) -> f64 {
    -0.5 * z * z - LN_SQRT_TAU
}

/// `ln Φ(z)`.
pub fn normal_log_cdf(z: f64) -> f64 {
    if z < FAR_TAIL {
        return ln_density(z) - normal_log_cdf_slope(z).ln();
    }
    let outer = 0.5 * libm::erfc(z.abs() * FRAC_1_SQRT_2);
    if z < 0.0 { outer.ln() } else { (-outer).ln_1p() }
}

/// `φ(z) / Φ(z)`.
pub fn normal_log_cdf_slope(z: f64) -> f64 {
    match z {
        ..-1e10 => -z,
        ..FAR_TAIL => continued_fraction((-z).into(), |n| (n.into(), (-z).into())).value,
        _ => ln_density(z).exp() / (0.5 * libm::erfc(-z * FRAC_1_SQRT_2)),
    }
}

/// The same functions, of eight numbers at once.
pub mod normal_lanes {
    use fearless_simd::{f64x8, prelude::*};

    use super::LN_SQRT_TAU;
    use crate::elementary::{exp, ln, polynomial};

    /// The Chebyshev approximation, to 3e-17, of `(1 + a) Φ(-a) / φ(a)` on `a >= 0`, in rising powers
    /// of `(a - 5) / (a + 5)`.
    const MILLS: [[f64; 2]; 12] = [
        [1.1568486282918946, -0.2294875382521129],
        [0.07778159886873764, 0.02507217930161715],
        [-0.06617760077909461, 0.06150504584074597],
        [-0.03802659218586716, 0.016348231274349995],
        [-0.0042012903289861386, 1.9530682704043245e-05],
        [0.00045704392266071716, -0.00013437445842160895],
        [-2.480583582899027e-05, 2.2710081536657103e-05],
        [-1.763372113921792e-07, -3.2780889332986443e-06],
        [3.205488634084886e-07, 4.928894127928421e-07],
        [-6.589393320029905e-08, -7.821049222700612e-08],
        [9.094218439961766e-09, 1.12816455347525e-08],
        [-7.077031856227449e-10, -9.99802242623603e-10],
    ];

    /// Mills's ratio `Φ(-|z|) / φ(z)`, and `ln φ(z)`.
    #[inline(always)]
    fn parts<S: Simd>(z: f64x8<S>) -> [f64x8<S>; 2] {
        let size = z.abs();
        let t = f64x8::splat(z.simd, -10.0) / (size + 5.0) + 1.0;
        [polynomial(t, MILLS) / (size + 1.0), (z * -0.5).mul_sub(z, LN_SQRT_TAU)]
    }

    /// `ln Φ(z)`.
    #[inline(always)]
    pub fn log_cdf<S: Simd>(z: f64x8<S>) -> f64x8<S> {
        let [ratio, ln_density] = parts(z);
        let outer = ratio * exp(ln_density);
        let (negative, inner) = (z.simd_lt(0.0), -outer + 1.0);
        // One logarithm serves both sides. On the right, add back what `inner` lost to rounding.
        let lost = (-inner + 1.0 - outer) / inner;
        ln(negative.select(ratio, inner)) + negative.select(ln_density, lost)
    }

    /// `φ(z) / Φ(z)`.
    #[inline(always)]
    pub fn log_cdf_slope<S: Simd>(z: f64x8<S>) -> f64x8<S> {
        let [ratio, ln_density] = parts(z);
        let (negative, density) = (z.simd_lt(0.0), exp(ln_density));
        negative.select(f64x8::splat(z.simd, 1.0), density)
            / negative.select(ratio, (-ratio).mul_add(density, 1.0))
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{f64x8, prelude::*};

    use super::*;
    use crate::{Isa, dispatch};

    #[test]
    fn lanes_agree_with_the_library_error_function() {
        let far = [1e3, 1e9, 1e11, 1e200, f64::INFINITY, f64::NAN];
        let sizes = (0..3700).map(|i| f64::from(i) * 0.01).chain(far);
        for z in sizes.flat_map(|size| [size, -size]) {
            for isa in Isa::available() {
                let found = dispatch!(isa, simd => {
                    let z = f64x8::splat(simd, z);
                    [normal_lanes::log_cdf(z)[3], normal_lanes::log_cdf_slope(z)[3]]
                });
                // Rounding z² alone moves the density by this much.
                let tolerance = f64::EPSILON * (8.0 + 2.0 * (z * z).min(1600.0));
                for (got, want) in
                    found.into_iter().zip([normal_log_cdf(z), normal_log_cdf_slope(z)])
                {
                    let same = got == want || got.is_nan() && want.is_nan();
                    assert!(same || (got / want - 1.0).abs() < tolerance, "{z}: {got:e}, {want:e}");
                }
            }
        }
    }
}
