//! The kernels behind every matrix product: combining rows, and taking dot products with them.
//!
//! A matrix here is rows of `stride` packs, padded with zeros.

use fearless_simd::{f64x8, prelude::*};

use crate::lanes::Pack;

/// `out = Σ weights[i] · row i`, over the first `out.len()` packs of each row.
#[inline(always)]
pub fn combine<S: Simd>(simd: S, weights: &[f64], rows: &[Pack], stride: usize, out: &mut [Pack]) {
    // As many packs as can stay in registers, which on AVX-512 is also enough to hide latency.
    let mut done = 0;
    if S::f64s::LEN == 8 {
        done = combine_by::<S, 8>(simd, weights, rows, stride, out, done);
    }
    done = combine_by::<S, 4>(simd, weights, rows, stride, out, done);
    done = combine_by::<S, 3>(simd, weights, rows, stride, out, done);
    done = combine_by::<S, 2>(simd, weights, rows, stride, out, done);
    combine_by::<S, 1>(simd, weights, rows, stride, out, done);
}

/// Does `N` packs at a time from `start` while that many are left, and returns where it stopped.
#[inline(always)]
fn combine_by<S: Simd, const N: usize>(
    simd: S,
    weights: &[f64],
    rows: &[Pack],
    stride: usize,
    out: &mut [Pack],
    mut start: usize,
) -> usize {
    while let Some(out) = out.get_mut(start..start + N) {
        let mut sums = [f64x8::splat(simd, 0.0); N];
        for (i, &weight) in weights.iter().enumerate() {
            let row = &rows[start + i * stride..][..N];
            for k in 0..N {
                sums[k] = row[k].load(simd).mul_add(weight, sums[k]);
            }
        }
        for k in 0..N {
            out[k].store(sums[k]);
        }
        start += N;
    }
    start
}

/// How many combinations a [`tile`] makes at once. Each pack that is loaded serves them all.
pub const TILE_ROWS: usize = 4;

/// How many packs wide a [`tile`] may be, for its sums to stay in registers.
#[inline(always)]
pub fn tile_width<S: Simd>(_: S) -> usize {
    if S::f64s::LEN == 8 { 4 } else { 1 }
}

/// [`combine`] for several lists of weights of one length, over the first `width` packs of each row.
#[inline(always)]
pub fn tile<S: Simd>(
    simd: S,
    weights: [&[f64]; TILE_ROWS],
    (rows, stride): (&[Pack], usize),
    width: usize,
    out: &mut [[Pack; 4]; TILE_ROWS],
) {
    match width.min(tile_width(simd)) {
        4 => tile_of::<S, 4>(simd, weights, rows, stride, out),
        3 => tile_of::<S, 3>(simd, weights, rows, stride, out),
        2 => tile_of::<S, 2>(simd, weights, rows, stride, out),
        _ => tile_of::<S, 1>(simd, weights, rows, stride, out),
    }
}

#[inline(always)]
fn tile_of<S: Simd, const N: usize>(
    simd: S,
    [a, b, c, d]: [&[f64]; TILE_ROWS],
    rows: &[Pack],
    stride: usize,
    out: &mut [[Pack; 4]; TILE_ROWS],
) {
    let mut sums = [[f64x8::splat(simd, 0.0); N]; TILE_ROWS];
    for (i, (((&a, &b), &c), &d)) in a.iter().zip(b).zip(c).zip(d).enumerate() {
        let row = &rows[i * stride..][..N];
        for k in 0..N {
            let x = row[k].load(simd);
            sums[0][k] = x.mul_add(a, sums[0][k]);
            sums[1][k] = x.mul_add(b, sums[1][k]);
            sums[2][k] = x.mul_add(c, sums[2][k]);
            sums[3][k] = x.mul_add(d, sums[3][k]);
        }
    }
    for r in 0..TILE_ROWS {
        for k in 0..N {
            out[r][k].store(sums[r][k]);
        }
    }
}

/// `out[i] += row i · v`, where `v` is `body` followed by `last`. That is passed apart so that the
/// caller can clear its padding.
#[inline(always)]
pub fn add_dots<S: Simd>(
    rows: &[Pack],
    stride: usize,
    body: &[Pack],
    last: f64x8<S>,
    out: &mut [f64],
) {
    let mut done = 0;
    if S::f64s::LEN == 8 {
        done = dots_by::<S, 8>(rows, stride, body, last, out, done);
    }
    done = dots_by::<S, 4>(rows, stride, body, last, out, done);
    done = dots_by::<S, 2>(rows, stride, body, last, out, done);
    dots_by::<S, 1>(rows, stride, body, last, out, done);
}

#[inline(always)]
fn dots_by<S: Simd, const N: usize>(
    rows: &[Pack],
    stride: usize,
    body: &[Pack],
    last: f64x8<S>,
    out: &mut [f64],
    mut start: usize,
) -> usize {
    let (simd, len) = (last.simd, body.len());
    while let Some(out) = out.get_mut(start..start + N) {
        let (mut sums, mut group) = ([last; N], [body; N]);
        for k in 0..N {
            let row = &rows[(start + k) * stride..][..=len];
            (sums[k], group[k]) = (row[len].load(simd) * last, &row[..len]);
        }
        for j in 0..len {
            let v = body[j].load(simd);
            for k in 0..N {
                sums[k] = group[k][j].load(simd).mul_add(v, sums[k]);
            }
        }
        for k in 0..N {
            out[k] += sums[k].reduce_sum();
        }
        start += N;
    }
    start
}

/// The dot product of two padded vectors.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[Pack], b: &[Pack]) -> f64 {
    let (mut even, mut odd) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for (a, b) in a.iter().zip(b) {
        (even, odd) = (odd, a.load(simd).mul_add(b.load(simd), even));
    }
    (even + odd).reduce_sum()
}

/// `out += weight · x`.
#[inline(always)]
pub fn add_scaled<S: Simd>(simd: S, weight: f64, x: &[Pack], out: &mut [Pack]) {
    for (out, x) in out.iter_mut().zip(x) {
        out.store(x.load(simd).mul_add(weight, out.load(simd)));
    }
}
