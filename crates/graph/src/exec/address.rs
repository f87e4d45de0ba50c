//! The SIMD boundary: the raw addresses through which kernels read and write.
//!
//! All `unsafe` in the evaluator is here. It rests on four things that a layout guarantees:
//!
//! 1. Every value has room for its length rounded up to whole packs, and a block for `BLOCK` rows.
//! 2. A step's result overlaps none of its operands, and data is never a result.
//! 3. Steps run one after another, but for a loop's segments, which write to different rows.
//! 4. An evaluator keeps its memory and its layout for as long as it has addresses into them.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::slice;

use fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{LANES, Pack};

use crate::plan::Place;

/// Zeroed, aligned memory that is only ever reached through addresses.
pub(super) struct Memory(NonNull<[Pack]>);

// SAFETY: it owns its allocation, as the box that it came from did.
unsafe impl Send for Memory {}

impl Memory {
    pub fn new(len: usize) -> Self {
        Self(NonNull::from(Box::leak(
            mixwell_system::memory::zeros::<Pack>(len.div_ceil(LANES)).into_boxed_slice(),
        )))
    }

    /// Panics unless the whole packs of `len` numbers from `offset` are inside.
    pub fn at(&self, offset: usize, len: usize) -> Address {
        assert!(offset + len.next_multiple_of(LANES) <= self.0.len() * LANES);
        Address {
            start: self.0.as_ptr().cast::<f64>().wrapping_add(offset),
            len,
            by_block: !0,
            by_row: !0,
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and by (4) nothing uses it after this.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// Turns places into addresses.
pub(super) struct Binder<'a> {
    memory: &'a Memory,
    blocks: &'a Memory,
    partials: &'a Memory,
}

impl<'a> Binder<'a> {
    pub fn new(memory: &'a Memory) -> Self {
        Self::in_loop(memory, memory, memory)
    }

    /// `blocks` and `partials` are a segment's own memory.
    pub fn in_loop(memory: &'a Memory, blocks: &'a Memory, partials: &'a Memory) -> Self {
        Self { memory, blocks, partials }
    }

    pub fn bind(&self, (place, len): &(Place, usize)) -> Address {
        match *place {
            Place::Memory(offset) => self.memory.at(offset, *len),
            Place::Splat(offset) => {
                Address { by_block: 0, by_row: 0, ..self.memory.at(offset, LANES) }
            }
            Place::Block(offset) => {
                Address { by_block: 0, ..self.blocks.at(offset, crate::tiles::BLOCK) }
            }
            Place::Partial(offset) => self.partials.at(offset, *len),
            Place::Data(ref data) => Address {
                start: data.packs().as_ptr().cast_mut().cast(),
                len: *len,
                by_block: !0,
                by_row: !0,
            },
        }
    }
}

/// Where a value is. The two masks let one kernel serve whole vectors, blocks and scalars.
#[derive(Clone, Copy)]
pub(super) struct Address {
    start: *mut f64,
    len: usize,
    /// All ones if the address moves on with each block, else zero.
    by_block: usize,
    /// All ones if it moves on with each row of a block, else zero.
    by_row: usize,
}

// SAFETY: an address is used by one thread at a time, or by (3) for rows that no other one touches.
unsafe impl Send for Address {}

impl Address {
    /// The address of the block that begins at row `start`.
    #[inline(always)]
    pub fn block(self, start: usize) -> Self {
        let skipped = start & self.by_block;
        Self { start: self.start.wrapping_add(skipped), len: self.len - skipped, ..self }
    }

    /// The address of `count` numbers from `row` on.
    #[inline(always)]
    fn span(self, row: usize, count: usize) -> *mut f64 {
        debug_assert!((row & self.by_row) + count < self.len + LANES);
        self.start.wrapping_add(row & self.by_row)
    }

    /// The eight numbers from `row` on.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, row: usize) -> f64x8<S> {
        // SAFETY: in bounds by (1).
        f64x8::load_array(simd, unsafe { self.span(row, LANES).cast::<[f64; LANES]>().read() })
    }

    /// Overwrites the eight numbers from `row` on.
    #[inline(always)]
    pub fn store<S: Simd>(self, row: usize, value: f64x8<S>) {
        // SAFETY: in bounds by (1), and ours to write by (2) and (3).
        unsafe { self.every_row().span(row, LANES).cast::<[f64; LANES]>().write(value.to_array()) }
    }

    /// The same address, for a kernel that knows it not to be a repeated scalar's.
    #[inline(always)]
    pub fn every_row(self) -> Self {
        Self { by_row: !0, ..self }
    }

    /// Whether it is of one scalar that stands for every row.
    pub fn is_repeated(self) -> bool {
        self.by_row == 0
    }

    /// The number at `row`.
    #[inline(always)]
    pub fn get(self, row: usize) -> f64 {
        // SAFETY: in bounds by (1); the index of a gather was checked when it was made.
        unsafe { self.span(row, 1).read() }
    }

    /// Overwrites the number at `row`.
    #[inline(always)]
    pub fn set(self, row: usize, value: f64) {
        // SAFETY: as for `get`, and ours to write by (2) and (3).
        unsafe { self.every_row().span(row, 1).write(value) }
    }

    /// The whole value.
    #[inline(always)]
    pub fn read(&self) -> &[f64] {
        // SAFETY: in bounds by (1), and nothing writes to an operand while its user runs, by (2).
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }

    /// The whole result.
    #[inline(always)]
    pub fn write(&mut self) -> &mut [f64] {
        // SAFETY: in bounds by (1), and not otherwise borrowed, by (2).
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }

    /// The first `count` packs of a result.
    #[inline(always)]
    pub fn packs_mut(&mut self, count: usize) -> &mut [Pack] {
        assert!(self.start.cast::<Pack>().is_aligned());
        // SAFETY: as for `write`, and aligned.
        unsafe { slice::from_raw_parts_mut(self.span(0, count * LANES).cast(), count) }
    }

    /// The address of a scalar, in the smallest form.
    pub fn cell(self) -> Cell {
        Cell(self.start)
    }
}

/// Where a scalar is.
#[derive(Clone, Copy)]
pub(super) struct Cell(*mut f64);

// SAFETY: as for `Address`.
unsafe impl Send for Cell {}

impl Cell {
    /// The address of the pack that starts here.
    #[inline(always)]
    pub fn pack(self) -> Address {
        Address { start: self.0, len: 1, by_block: 0, by_row: 0 }
    }

    #[inline(always)]
    pub fn get(self) -> f64 {
        self.pack().get(0)
    }
}
