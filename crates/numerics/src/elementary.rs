//! Elementary functions of eight numbers at once, accurate to a few units in the last place.
//!
//! Each follows its scalar namesake at zeros, infinities, subnormals and NaN.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, LOG2_E, TAU};

use fearless_simd::{f64x8, prelude::*};

use crate::special;

/// ln 2 in two parts. The first has trailing zeros, so its multiples by exponents are exact.
const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & !0xffff_ffff);
const LN_2_LOW: f64 = 4.749_325_039_031_672_6e-7;
const TWO_TO_52: f64 = (1u64 << 52) as f64;

#[inline(always)]
fn like<S: Simd>(x: f64x8<S>, value: f64) -> f64x8<S> {
    f64x8::splat(x.simd, value)
}

/// A polynomial, lowest power first, as its even and odd halves: two short chains of dependent
/// operations instead of one long one.
#[inline(always)]
pub(crate) fn polynomial<S: Simd, const PAIRS: usize>(
    x: f64x8<S>,
    terms: [[f64; 2]; PAIRS],
) -> f64x8<S> {
    let square = x * x;
    let (mut even, mut odd) = (like(x, terms[PAIRS - 1][0]), like(x, terms[PAIRS - 1][1]));
    for i in (0..PAIRS - 1).rev() {
        even = even.mul_add(square, terms[i][0]);
        odd = odd.mul_add(square, terms[i][1]);
    }
    odd.mul_add(x, even)
}

/// `(p, a, b)` such that `e^x = (1 + p) a b`, where `a` and `b` are powers of two. There are two so
/// that their product can overflow or be subnormal.
#[inline(always)]
fn exp_parts<S: Simd>(x: f64x8<S>) -> [f64x8<S>; 3] {
    // 1/2!, 1/3!, … 1/13!
    const TAYLOR: [[f64; 2]; 6] = {
        let (mut terms, mut factorial, mut i) = ([[0.0; 2]; 6], 1.0, 0);
        while i < 12 {
            factorial *= (i + 2) as f64;
            terms[i / 2][i % 2] = 1.0 / factorial;
            i += 1;
        }
        terms
    };
    // Adding this rounds to an integer, and leaves it in the low bits with twice the exponent bias.
    const ROUND: f64 = 1.5 * TWO_TO_52 + 2046.0;
    let x = x.simd_lt(-746.0).select(like(x, -746.0), x);
    let x = x.simd_gt(710.0).select(like(x, 710.0), x);
    let shifted = x.mul_add(LOG2_E, ROUND);
    let n = shifted - ROUND;
    let r = n.mul_add(-LN_2_LOW, n.mul_add(-LN_2_HIGH, x));
    let (bits, half) = (shifted.to_bits(), shifted.to_bits() >> 1);
    let powers = [f64x8::from_bits(half << 52), f64x8::from_bits((bits - half) << 52)];
    [polynomial(r, TAYLOR).mul_add(r * r, r), powers[0], powers[1]]
}

/// `e^x`.
#[inline(always)]
pub fn exp<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let [p, a, b] = exp_parts(x);
    p.mul_add(a, a) * b
}

/// `e^x - 1`.
#[inline(always)]
pub fn exp_m1<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let [p, a, b] = exp_parts(x);
    x.simd_gt(40.0).select(p.mul_add(a, a) * b, p.mul_add(a * b, a * b - 1.0))
}

/// The natural logarithm.
#[inline(always)]
pub fn ln<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // 2/3, 2/5, … 2/21: the series of 2 atanh(s).
    const ATANH: [[f64; 2]; 5] = {
        let (mut terms, mut i) = ([[0.0; 2]; 5], 0);
        while i < 10 {
            terms[i / 2][i % 2] = 2.0 / (2 * i + 3) as f64;
            i += 1;
        }
        terms
    };
    let subnormal = x.simd_lt(f64::MIN_POSITIVE);
    let bits = subnormal.select(x * TWO_TO_52, x).to_bits();
    // Write x as m 2^n, with m between the square roots of 1/2 and 2.
    let biased = (bits + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits())) >> 52;
    let f = f64x8::from_bits(bits - (biased << 52) + 1f64.to_bits()) - 1.0;
    let bias = subnormal.select(like(x, TWO_TO_52 + 1075.0), like(x, TWO_TO_52 + 1023.0));
    let n = f64x8::from_bits(biased | TWO_TO_52.to_bits()) - bias;
    let s = f / (f + 2.0);
    // 2s = f - s f, and the second form keeps the leading term exact.
    let ln_m = s.mul_add((s * s).mul_sub(polynomial(s * s, ATANH), f), f);
    let result = n.mul_add(LN_2_HIGH, n.mul_add(LN_2_LOW, ln_m));
    let edge = x.simd_eq(0.0).select(like(x, f64::NEG_INFINITY), like(x, f64::NAN));
    x.simd_gt(0.0).select(x.simd_eq(f64::INFINITY).select(x, result), edge)
}

/// `ln(1 + x)`.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    let sum = x + 1.0;
    let lost = (x - (sum - 1.0)) / sum;
    ln(sum) + lost.abs().simd_lt(1.0).select(lost, like(x, 0.0))
}

/// `sin(x + quarters π/2)`, or `slow(x)` where `x` is too large to reduce.
#[inline(always)]
fn shifted_sine<S: Simd>(x: f64x8<S>, quarters: f64, slow: fn(f64) -> f64) -> f64x8<S> {
    // π/2 in three parts. The first two have 33 bits, so their multiples up to 2^20 are exact.
    const PARTS: [f64; 3] = [
        f64::from_bits(FRAC_PI_2.to_bits() & !0xf_ffff),
        6.077100506303966e-11,
        2.0222662487959506e-21,
    ];
    // -1/3!, 1/5!, … 1/25!
    const TAYLOR: [[f64; 2]; 6] = {
        let (mut terms, mut term, mut i) = ([[0.0; 2]; 6], 1.0, 0);
        while i < 12 {
            term /= -(((2 * i + 2) * (2 * i + 3)) as f64);
            terms[i / 2][i % 2] = term;
            i += 1;
        }
        terms
    };
    // The nearest number of half turns, whose lowest bit gives the sign.
    let rounded = x.mul_add(FRAC_1_PI, quarters / 2.0) + 1.5 * TWO_TO_52;
    let k = (rounded - 1.5 * TWO_TO_52).mul_add(2.0, -quarters);
    let r = k.mul_add(-PARTS[2], k.mul_add(-PARTS[1], k.mul_add(-PARTS[0], x)));
    let sine = (r * r * r).mul_add(polynomial(r * r, TAYLOR), r);
    let fast = f64x8::from_bits(sine.to_bits() ^ (rounded.to_bits() << 63));
    let small = x.abs().simd_lt(1e6);
    if small.all_true() {
        fast
    } else {
        small.select(fast, f64x8::load_array(x.simd, x.to_array().map(slow)))
    }
}

/// The sine.
#[inline(always)]
pub fn sin<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    shifted_sine(x, 0.0, f64::sin)
}

/// The cosine.
#[inline(always)]
pub fn cos<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    shifted_sine(x, 1.0, f64::cos)
}

/// Moves `x` up past 10, where Stirling's series holds. Gives the new argument, the product
/// `x (x + 1) …` of the steps taken, and that product's derivative.
#[inline(always)]
fn shift_up<S: Simd>(x: f64x8<S>) -> [f64x8<S>; 3] {
    let small = x.simd_lt(10.0);
    // The factors pair off from the two ends: (x + k)(x + 9 - k) = u + k(9 - k).
    let u = x * (x + 9.0);
    let (mut product, mut slope) = (u, like(x, 1.0));
    for offset in [8.0, 14.0, 18.0, 20.0] {
        slope = slope.mul_add(u + offset, product);
        product *= u + offset;
    }
    slope *= x.mul_add(2.0, 9.0);
    let shifted = small.select(x + 10.0, x);
    [shifted, small.select(product, like(x, 1.0)), small.select(slope, like(x, 0.0))]
}

/// `fast` where `x` is positive and finite, which is all that densities need; `slow` elsewhere.
#[inline(always)]
fn patch<S: Simd>(x: f64x8<S>, fast: f64x8<S>, slow: fn(f64) -> f64) -> f64x8<S> {
    let usual = x.simd_gt(0.0) & x.simd_lt(f64::INFINITY);
    if usual.all_true() {
        fast
    } else {
        usual.select(fast, f64x8::load_array(x.simd, x.to_array().map(slow)))
    }
}

/// `ln |Γ(x)|`. Near its zeros at 1 and 2 the error is absolute, about 1e-14.
#[inline(always)]
pub fn ln_gamma<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const SERIES: [[f64; 2]; 4] = special::stirling_terms(0);
    let [y, product, _] = shift_up(x);
    let inverse = like(x, 1.0) / y;
    let series = polynomial(inverse * inverse, SERIES).mul_add(inverse, 0.5 * TAU.ln());
    patch(x, (y - 0.5).mul_sub(ln(y), y) + series - ln(product), special::ln_gamma)
}

/// The derivative of [`ln_gamma`].
#[inline(always)]
pub fn digamma<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    const SERIES: [[f64; 2]; 4] = special::stirling_terms(1);
    let [y, product, slope] = shift_up(x);
    let inverse = like(x, 1.0) / y;
    let series = polynomial(inverse * inverse, SERIES).mul_sub(inverse, 0.5) * inverse;
    patch(x, ln(y) + series - slope / product, special::digamma)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Isa, dispatch};

    /// Every decade, both signs, a fine grid around the origin, and the awkward values.
    fn arguments() -> Vec<f64> {
        let decades = (-3230..3083).map(|i| 10f64.powf(f64::from(i) / 10.0));
        let grid = (0..7600).map(|i| f64::from(i) * 0.0987);
        let positive =
            decades.chain(grid).chain([0.0, 1.0, 709.78, 709.79, 745.1, f64::MAX, f64::INFINITY]);
        positive.flat_map(|x| [x, -x]).chain([f64::NAN]).collect()
    }

    macro_rules! agrees {
        ($($name:ident: $truth:expr, $absolute:expr;)*) => {$(
            #[test]
            fn $name() {
                for isa in Isa::available() {
                    for x in arguments() {
                        let got = dispatch!(isa, simd => super::$name(f64x8::splat(simd, x))[3]);
                        let want: f64 = $truth(x);
                        let close = (got - want).abs() <= 4.0 * f64::EPSILON * want.abs() + $absolute;
                        let same = got == want || got.is_nan() && want.is_nan();
                        assert!(same || close && want.is_finite(), "{}: at {x:e}, {got:e} is not {want:e}", isa.name());
                    }
                }
            }
        )*};
    }

    agrees! {
        exp: f64::exp, 5e-324;
        exp_m1: f64::exp_m1, 0.0;
        ln: f64::ln, 0.0;
        ln_1p: f64::ln_1p, 0.0;
        sin: f64::sin, 0.0;
        cos: f64::cos, 0.0;
        ln_gamma: libm::lgamma, 2e-14;
        digamma: special::digamma, 2e-15;
    }
}
