//! A number for each of the filter's slots, in registers.

use fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{LANES, Pack};

pub(super) trait Row<S: Simd>: Copy {
    fn zeros(simd: S) -> Self;

    fn load(simd: S, values: &[f64]) -> Self;

    fn store(&self, values: &mut [f64]);

    fn at(&self, slot: usize) -> f64;

    /// With one number replaced. It is never stored alone, which would stall the next load of the row.
    fn with(self, slot: usize, value: f64) -> Self;

    fn times(self, factor: f64) -> Self;

    /// `self + factor · other`.
    fn plus(self, factor: f64, other: Self) -> Self;

    fn dot(self, other: Self) -> f64;
}

impl<S: Simd> Row<S> for f64 {
    #[inline(always)]
    fn zeros(_: S) -> Self {
        0.0
    }

    #[inline(always)]
    fn load(_: S, values: &[f64]) -> Self {
        values[0]
    }

    #[inline(always)]
    fn store(&self, values: &mut [f64]) {
        values[0] = *self;
    }

    #[inline(always)]
    fn at(&self, _: usize) -> f64 {
        *self
    }

    #[inline(always)]
    fn with(self, _: usize, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn times(self, factor: f64) -> Self {
        self * factor
    }

    #[inline(always)]
    fn plus(self, factor: f64, other: Self) -> Self {
        self + factor * other
    }

    #[inline(always)]
    fn dot(self, other: Self) -> f64 {
        self * other
    }
}

impl<S: Simd, const PACKS: usize> Row<S> for [f64x8<S>; PACKS] {
    #[inline(always)]
    fn zeros(simd: S) -> Self {
        [f64x8::splat(simd, 0.0); PACKS]
    }

    #[inline(always)]
    fn load(simd: S, values: &[f64]) -> Self {
        let mut row = Self::zeros(simd);
        for (at, pack) in row.iter_mut().enumerate() {
            *pack = f64x8::from_slice(simd, &values[at * LANES..][..LANES]);
        }
        row
    }

    #[inline(always)]
    fn store(&self, values: &mut [f64]) {
        for (at, pack) in self.iter().enumerate() {
            pack.store_slice(&mut values[at * LANES..][..LANES]);
        }
    }

    #[inline(always)]
    fn at(&self, slot: usize) -> f64 {
        self[slot / LANES % PACKS][slot % LANES]
    }

    #[inline(always)]
    fn with(mut self, slot: usize, value: f64) -> Self {
        let simd = self[0].simd;
        let lanes = Pack([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).load(simd);
        for (at, pack) in self.iter_mut().enumerate() {
            let is_slot = (lanes + (at * LANES) as f64).simd_eq(f64::from(slot as u8));
            *pack = is_slot.select(f64x8::splat(simd, value), *pack);
        }
        self
    }

    #[inline(always)]
    fn times(mut self, factor: f64) -> Self {
        for pack in &mut self {
            *pack *= factor;
        }
        self
    }

    #[inline(always)]
    fn plus(mut self, factor: f64, other: Self) -> Self {
        for (pack, other) in self.iter_mut().zip(&other) {
            *pack = other.mul_add(factor, *pack);
        }
        self
    }

    #[inline(always)]
    fn dot(self, other: Self) -> f64 {
        let mut sums = self[0] * other[0];
        for at in 1..PACKS {
            sums = self[at].mul_add(other[at], sums);
        }
        sums.reduce_sum()
    }
}
