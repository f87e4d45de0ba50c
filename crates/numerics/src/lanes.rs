//! Storage for vector kernels: numbers in aligned groups of eight.
//!
//! Kernels are written for eight lanes on every instruction set. Narrower ones use several
//! registers for each, which also hides their latency.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, mask64x8, prelude::*};
use mixwell_system::memory;
use serde::{Deserialize, Serialize};

use crate::{Isa, dispatch, rows};

/// How many numbers a [`Pack`] holds.
pub const LANES: usize = 8;

/// Eight numbers in one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Pack(pub [f64; LANES]);

impl Pack {
    /// Into registers.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }

    /// Out of registers.
    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: f64x8<S>) {
        value.store_array(&mut self.0);
    }
}

/// The mask of the first `count` lanes.
#[inline(always)]
pub fn lanes_before<S: Simd>(simd: S, count: usize) -> mask64x8<S> {
    Pack([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]).load(simd).simd_lt(count as i32 as f64)
}

/// `value` with every lane from `kept` on set to zero.
#[inline(always)]
pub fn first_lanes<S: Simd>(value: f64x8<S>, kept: usize) -> f64x8<S> {
    lanes_before(value.simd, kept).select(value, f64x8::splat(value.simd, 0.0))
}

/// A vector padded with zeros to a whole number of packs. It derefs to the numbers alone.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<f64>", into = "Vec<f64>")]
pub struct Padded {
    packs: Vec<Pack>,
    len: usize,
}

impl Padded {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        memory::require::<f64>(len);
        Self { packs: vec![Pack::default(); len.div_ceil(LANES)], len }
    }

    /// The numbers and their padding.
    #[inline(always)]
    pub fn packs(&self) -> &[Pack] {
        &self.packs
    }

    /// The numbers and their padding, which must stay zero for sums to be right.
    #[inline(always)]
    pub fn packs_mut(&mut self) -> &mut [Pack] {
        &mut self.packs
    }

    pub(crate) fn grow(&mut self, len: usize) {
        self.packs.resize(len.div_ceil(LANES), Pack::default());
        self.len = len;
    }

    /// The dot product.
    pub fn dot(&self, other: &Self) -> f64 {
        dispatch!(Isa::chosen(), simd => rows::dot(simd, &self.packs, &other.packs))
    }

    /// Adds `weight · other`.
    pub fn add_scaled(&mut self, weight: f64, other: &Self) {
        dispatch!(Isa::chosen(), simd => rows::add_scaled(simd, weight, &other.packs, &mut self.packs));
    }
}

impl Clone for Padded {
    fn clone(&self) -> Self {
        memory::require::<f64>(self.len);
        Self { packs: self.packs.clone(), len: self.len }
    }

    fn clone_from(&mut self, source: &Self) {
        self.packs.clone_from(&source.packs);
        self.len = source.len;
    }
}

impl Deref for Padded {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &bytemuck::cast_slice(&self.packs)[..self.len]
    }
}

impl DerefMut for Padded {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut bytemuck::cast_slice_mut(&mut self.packs)[..self.len]
    }
}

impl From<&[f64]> for Padded {
    fn from(values: &[f64]) -> Self {
        let mut padded = Self::zeros(values.len());
        padded.copy_from_slice(values);
        padded
    }
}

impl From<Vec<f64>> for Padded {
    fn from(values: Vec<f64>) -> Self {
        values[..].into()
    }
}

impl From<Padded> for Vec<f64> {
    fn from(padded: Padded) -> Self {
        padded.to_vec()
    }
}

impl FromIterator<f64> for Padded {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}
