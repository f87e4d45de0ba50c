//! Student's distribution function: of one number, and of many that share their degrees of freedom.

use std::f64::consts::LN_2;

use fearless_simd::{f64x8, prelude::*};

use super::Dual;
use super::incomplete_beta::{ln_beta, ln_beta_lower};
use crate::elementary::{exp, ln, ln_1p};

/// The textbook fraction loses a digit for each factor of ten in the degrees of freedom.
const FREEDOM: std::ops::Range<f64> = 1e-3..1e3;
/// A tail is found from the mass between it and its twin, if its square is below this and the freedom.
const INNER: f64 = 7.0;
/// Enough for any of those to converge.
const TERMS: usize = 96;

/// The log probability that Student's t with `nu` degrees of freedom is below `z`.
pub fn ln_student_lower(nu: Dual, z: Dual) -> Dual {
    let is_negative = z.value < 0.0;
    let size = if is_negative { -z } else { z };
    // At zero the logit is infinite, and would take the derivative with it.
    let size = if size.value < 1e-100 { Dual { value: 1e-100, ..size } } else { size };
    let outer = ln_beta_lower(nu * 0.5, 0.5.into(), nu.ln() - size.ln() * 2.0) - LN_2;
    if is_negative { outer } else { outer.complement() }
}

/// [`ln_student_lower`] for eight numbers at once. The terms of its continued fractions (DLMF 8.17.22) are
/// found once for all.
pub struct StudentTail {
    nu: f64,
    ln_beta: Dual,
    /// The factors of each term: for the outer mass, and for the inner.
    terms: [[Dual; 2]; TERMS],
}

impl StudentTail {
    /// There is none for extreme degrees of freedom.
    pub fn new(nu: f64) -> Option<Self> {
        FREEDOM.contains(&nu).then_some(())?;
        let (own, half) = (Dual { value: 0.5 * nu, slope: 0.5 }, Dual::from(0.5));
        let term = |at: usize, a: Dual, b: Dual| {
            let (m, n) = (at.div_ceil(2) as f64, at as f64);
            let top = if at.is_multiple_of(2) { -(a + m) * (a + b + m) } else { (b - m) * m };
            top / ((a + n) * (a + (n + 1.0)))
        };
        let terms = std::array::from_fn(|at| [term(at, own, half), term(at, half, own)]);
        Some(Self { nu, ln_beta: ln_beta(own, half), terms })
    }

    /// The degrees of freedom.
    pub fn nu(&self) -> f64 {
        self.nu
    }

    /// The log probabilities, and their derivatives in the degrees of freedom and in `z`. They are not
    /// finite where the square of `z` is not.
    #[inline(always)]
    pub fn at<S: Simd>(&self, z: f64x8<S>) -> [f64x8<S>; 3] {
        let (nu, square) = (self.nu, z * z);
        let (zero, one) = (f64x8::splat(z.simd, 0.0), f64x8::splat(z.simd, 1.0));
        let (x, ln_x) = (one / square.mul_add(1.0 / nu, one), -ln_1p(square * (1.0 / nu)));
        let (y, is_inner) = (square * x * (1.0 / nu), square.simd_lt(nu.min(INNER)));
        let (u, u_slope) = (is_inner.select(y, x), is_inner.select(-x, x) * y * (1.0 / nu));

        // Wallis's recurrence, on the last two numerators and denominators with their slopes.
        let (mut tops, mut bottoms) = ([[one, zero]; 2], [[zero, zero], [one, zero]]);
        let mut gap = one;
        for terms in self.terms.as_chunks::<4>().0 {
            for [outer, inner] in terms {
                let factor = is_inner.select(one * inner.value, one * outer.value);
                let factor_slope = is_inner.select(one * inner.slope, one * outer.slope);
                let (term, slope) = (factor * u, factor.mul_add(u_slope, factor_slope * u));
                for [old, new] in [&mut tops, &mut bottoms] {
                    let next = [
                        term.mul_add(old[0], new[0]),
                        term.mul_add(old[1], slope.mul_add(old[0], new[1])),
                    ];
                    (*old, *new) = (*new, next);
                }
                gap *= term.abs() + slope.abs();
            }
            if !gap.simd_gt((tops[1][0] * bottoms[0][0]).abs() * 1e-16).any_true() {
                break;
            }
        }
        let ([top, top_slope], [bottom, bottom_slope]) = (tops[1], bottoms[1]);
        let ln_shared = ln_x * (0.5 * nu) - self.ln_beta.value;
        let rest = y.sqrt() * bottom / top;
        let slope = (ln_x + y - x * (1.0 / nu)) * 0.5 - self.ln_beta.slope + bottom_slope / bottom
            - top_slope / top;

        let half_within = exp(ln_shared) * rest;
        let tail = is_inner.select(one * 0.5 - half_within, half_within * (1.0 / nu));
        let ln_tail =
            is_inner.select(zero, ln_shared) + ln(is_inner.select(tail, rest * (1.0 / nu)));
        let tail_slope = is_inner.select(-half_within * slope / tail, slope - 1.0 / nu);
        let is_negative = z.simd_lt(0.0);
        let value = is_negative.select(ln_tail, ln_1p(-tail));
        [
            value,
            is_negative.select(tail_slope, tail_slope * tail / (tail - 1.0)),
            exp(ln_shared + ln_x * 0.5 - value) * nu.sqrt().recip(),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Isa, dispatch};

    #[test]
    fn lanes_agree_with_the_general_fraction() {
        let sizes = (1..120).map(|i| f64::from(i) * 0.05).chain([1e-9, 9.0, 30.0, 1e3, 1e9, 1e100]);
        for nu in [1e-3, 0.2, 1.0, 2.0, 4.0, 6.9, 7.1, 30.0, 250.0, 999.0] {
            let tail = StudentTail::new(nu).unwrap();
            for z in sizes.clone().flat_map(|size| [size, -size]) {
                let general = |a, b| {
                    ln_student_lower(Dual { value: nu, slope: a }, Dual { value: z, slope: b })
                };
                let wanted =
                    [general(0.0, 0.0).value, general(1.0, 0.0).slope, general(0.0, 1.0).slope];
                for isa in Isa::available() {
                    let found =
                        dispatch!(isa, simd => tail.at(f64x8::splat(simd, z)).map(|it| it[3]));
                    for ((got, want), tolerance) in
                        found.into_iter().zip(wanted).zip([2e-10, 1e-7, 2e-10])
                    {
                        assert!(
                            (got - want).abs() <= tolerance * want.abs() + 1e-300,
                            "{nu}, {z}: {got:e}, {want:e}"
                        );
                    }
                }
            }
        }
    }
}
