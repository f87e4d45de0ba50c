//! Reductions on the widest vectors that the processor has.

use mixwell_numerics::fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{Isa, dispatch, elementary};

/// Values taken in one turn of a loop: four vectors, so that their additions overlap.
pub(crate) const BLOCK: usize = 32;

/// The sum of `values`.
pub(crate) fn sum(values: &[f64]) -> f64 {
    dispatch!(Isa::chosen(), simd => sum_on(simd, values))
}

#[inline(always)]
fn sum_on<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let (pairs, rest) = values.as_chunks::<16>();
    let (mut a, mut b) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for pair in pairs {
        a += f64x8::from_slice(simd, &pair[..8]);
        b += f64x8::from_slice(simd, &pair[8..]);
    }
    (a + b).reduce_sum() + rest.iter().sum::<f64>()
}

/// The sum of `1 / value`.
pub(crate) fn sum_of_reciprocals(values: &[f64]) -> f64 {
    let (vectors, rest) = values.as_chunks::<8>();
    let total = dispatch!(Isa::chosen(), simd => {
        let mut total = f64x8::splat(simd, 0.0);
        for vector in vectors {
            total += f64x8::from_slice(simd, vector).recip();
        }
        total.reduce_sum()
    });
    total + rest.iter().map(|value| value.recip()).sum::<f64>()
}

/// Writes `exp(top - value)` for each of `values`.
pub(crate) fn exp_from(top: f64, values: &[f64], out: &mut [f64]) {
    let ((vectors, rest), (out, out_rest)) = (values.as_chunks::<8>(), out.as_chunks_mut::<8>());
    dispatch!(Isa::chosen(), simd => {
        for (vector, out) in vectors.iter().zip(out.iter_mut()) {
            elementary::exp(f64x8::splat(simd, top) - f64x8::from_slice(simd, vector)).store_slice(out);
        }
    });
    out_rest.iter_mut().zip(rest).for_each(|(to, from)| *to = (top - from).exp());
}

/// The sum of the products of two arrays' elements.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    dispatch!(Isa::chosen(), simd => dot_on(simd, &a[..len], &b[..len]))
}

#[inline(always)]
fn dot_on<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<BLOCK>(), b.as_chunks::<BLOCK>());
    let mut sums = [f64x8::splat(simd, 0.0); BLOCK / 8];
    for (a, b) in a.iter().zip(b) {
        for (part, sum) in sums.iter_mut().enumerate() {
            let at = part * 8..part * 8 + 8;
            let (a, b) = (f64x8::from_slice(simd, &a[at.clone()]), f64x8::from_slice(simd, &b[at]));
            *sum = a.mul_add(b, *sum);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + rest
}

/// The least and greatest of `values`, or `None` unless there are some and all are finite.
pub(crate) fn finite_range(values: &[f64]) -> Option<(f64, f64)> {
    let first = *values.first()?;
    dispatch!(Isa::chosen(), simd => finite_range_on(simd, values, first))
}

#[inline(always)]
fn finite_range_on<S: Simd>(simd: S, values: &[f64], first: f64) -> Option<(f64, f64)> {
    let (vectors, rest) = values.as_chunks::<8>();
    let mut last = [first; 8];
    last[..rest.len()].copy_from_slice(rest);
    let last = f64x8::from_slice(simd, &last);
    // Zero times a value is NaN just when the value is not finite, and a sum keeps the NaN.
    let (mut low, mut high, mut poison) = (last, last, last * 0.0);
    for vector in vectors {
        let vector = f64x8::from_slice(simd, vector);
        (low, high, poison) = (low.min(vector), high.max(vector), poison + vector * 0.0);
    }
    (poison.reduce_sum() == 0.0).then_some((low.reduce_min(), high.reduce_max()))
}

/// Runs `work`, whose inlined loops the compiler may then widen.
#[inline(always)]
pub(crate) fn widened<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Isa::chosen(), _simd => work())
}
