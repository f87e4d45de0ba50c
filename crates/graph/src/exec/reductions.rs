//! Kernels between rows and parameters: sums, gathers, scatters and products with data matrices.

use std::sync::Arc;

use fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{LANES, Pack, elementary, first_lanes, lanes_before, rows};

use super::address::Address;
use super::{Block, Routine, routine};
use crate::plan::Kernel;
use crate::tiles::{BLOCK, Pattern};

/// How many columns of a tile are taken in one go.
const COLUMNS: usize = 64;

/// So many numbers share a logarithm, if each is above the least, which keeps their product from underflowing.
const FACTORS: usize = 8;
const LEAST_FACTOR: f64 = 1e-38;

impl Block {
    /// The number of packs before the last, and the number of rows in the last.
    #[inline(always)]
    fn split(self) -> (usize, usize) {
        let body = (self.len - 1) / LANES;
        (body, self.len - body * LANES)
    }

    /// Adds this block's part to a sum.
    #[inline(always)]
    fn add_to(self, out: Address, part: f64) {
        out.set(0, if self.is_first { part } else { out.get(0) + part });
    }
}

/// Folds the terms of a block into four accumulators, so that no step waits for the last, and then
/// folds those. Zero must be neutral.
#[inline(always)]
fn fold<S: Simd>(
    block: Block,
    term: impl Fn(usize) -> f64x8<S>,
    join: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>,
) -> f64x8<S> {
    let (body, kept) = block.split();
    let mut total = first_lanes(term(body * LANES), kept);
    let mut pack = 0;
    if body >= 4 {
        let mut parts = [term(0), term(LANES), term(2 * LANES), term(3 * LANES)];
        pack = 4;
        while pack + 4 <= body {
            for (k, part) in parts.iter_mut().enumerate() {
                *part = join(*part, term((pack + k) * LANES));
            }
            pack += 4;
        }
        total = join(total, join(join(parts[0], parts[1]), join(parts[2], parts[3])));
    }
    for pack in pack..body {
        total = join(total, term(pack * LANES));
    }
    total
}

pub(super) fn routine<S: Simd>(
    simd: S,
    kernel: &Kernel,
    args: &[Address],
    mut out: Address,
) -> Routine {
    let x = args[0].every_row();
    macro_rules! sum_of {
        (|$($x:ident),*| $term:expr) => {{
            let &[$($x),*] = args else { unreachable!("{kernel:?} has other operands") };
            routine!(simd, |block| {
                $(let $x = $x.block(block.start);)*
                let sum = fold(
                    block,
                    #[inline(always)]
                    |row| {
                        $(let $x = $x.load(simd, row);)*
                        $term
                    },
                    #[inline(always)]
                    |a, b| a + b,
                );
                block.add_to(out, sum.reduce_sum());
            })
        }};
    }
    match kernel {
        Kernel::Sum => sum_of!(|x| x),
        Kernel::Dot => sum_of!(|x, y| x * y),
        Kernel::DotOrZero => sum_of!(|x, y| x.simd_eq(0.0).select(x, x * y)),
        Kernel::SumLn => routine!(simd, |block| {
            let (x, one) = (x.block(block.start).every_row(), f64x8::splat(simd, 1.0));
            let (mut sum, end) = (f64x8::splat(simd, 0.0), block.len);
            for first in (0..end).step_by(FACTORS * LANES) {
                let rows = (first..end).step_by(LANES).take(FACTORS);
                let (mut product, mut least) = (one, one);
                for row in rows.clone() {
                    let factor = lanes_before(simd, end - row).select(x.load(simd, row), one);
                    product *= factor;
                    least = least.min(factor);
                }
                if (least.simd_gt(LEAST_FACTOR) & product.simd_lt(f64::MAX)).all_true() {
                    sum += elementary::ln(product);
                    continue;
                }
                for row in rows {
                    sum += elementary::ln(
                        lanes_before(simd, end - row).select(x.load(simd, row), one),
                    );
                }
            }
            block.add_to(out, sum.reduce_sum());
        }),
        // Carrying the product less one keeps the relative accuracy of tiny terms.
        Kernel::SumLn1p => routine!(simd, |block| {
            let x = x.block(block.start).every_row();
            let product = fold(
                block,
                #[inline(always)]
                |row| x.load(simd, row),
                #[inline(always)]
                |a, b| a.mul_add(b + 1.0, b),
            );
            block.add_to(out, elementary::ln_1p(product).reduce_sum());
        }),
        Kernel::Fold => routine!(simd, |block| for bin in 0..block.len {
            out.set(bin, x.every_row().load(simd, bin * LANES).reduce_sum());
        }),
        Kernel::Gather(route) => {
            let route = Arc::clone(route);
            routine!(simd, |block| {
                let (x, out) = (x.every_row(), out.block(block.start));
                let packs = &route.0[block.start / LANES..][..block.len.div_ceil(LANES)];
                for (pack, (pattern, from)) in packs.iter().enumerate() {
                    let (row, first) = (pack * LANES, from[0] as usize);
                    match pattern {
                        &Pattern::Runs(run) => {
                            let [first, last] = [first, from[LANES - 1] as usize]
                                .map(|at| f64x8::splat(simd, x.get(at)));
                            out.store(row, lanes_before(simd, run.into()).select(first, last));
                        }
                        Pattern::Consecutive => out.store(row, x.load(simd, first)),
                        Pattern::Mixed => {
                            (0..LANES).for_each(|k| out.set(row + k, x.get(from[k] as usize)))
                        }
                    }
                }
            })
        }
        Kernel::Scatter(route) => {
            let route = Arc::clone(route);
            routine!(simd, |block| {
                if block.is_first {
                    out.write().fill(0.0);
                }
                let (x, out) = (x.block(block.start).every_row(), out.every_row());
                let add =
                    |bin: u32, value: f64| out.set(bin as usize, out.get(bin as usize) + value);
                let (body, kept) = block.split();
                let packs = &route.0[block.start / LANES..][..=body];
                // A run of rows with one position is summed in a register.
                let zero = f64x8::splat(simd, 0.0);
                let (mut open, mut sum) = (packs[0].1[0], zero);
                for (pack, (pattern, to)) in packs[..body].iter().enumerate() {
                    let (row, first) = (pack * LANES, to[0] as usize);
                    match pattern {
                        &Pattern::Runs(run) => {
                            let (values, is_first) =
                                (x.load(simd, row), lanes_before(simd, run.into()));
                            if to[0] != open {
                                add(open, sum.reduce_sum());
                                sum = zero;
                            }
                            sum += is_first.select(values, zero);
                            open = to[LANES - 1];
                            if to[0] != open {
                                add(to[0], sum.reduce_sum());
                                sum = is_first.select(zero, values);
                            }
                        }
                        Pattern::Consecutive => {
                            out.store(first, out.load(simd, first) + x.load(simd, row))
                        }
                        Pattern::Mixed => (0..LANES).for_each(|k| add(to[k], x.get(row + k))),
                    }
                }
                add(open, sum.reduce_sum());
                (0..kept).for_each(|k| add(packs[body].1[k], x.get(body * LANES + k)));
            })
        }
        Kernel::MatVec(tiles) => {
            let tiles = Arc::clone(tiles);
            routine!(simd, |block| {
                let packs = block.len.div_ceil(LANES);
                rows::combine(
                    simd,
                    x.read(),
                    tiles.from(block.start),
                    packs,
                    out.block(block.start).packs_mut(packs),
                );
            })
        }
        Kernel::MatTVec(tiles) => {
            let tiles = Arc::clone(tiles);
            let mut aligned = vec![Pack::default(); BLOCK / LANES];
            routine!(simd, |block| {
                if block.is_first {
                    out.write().fill(0.0);
                }
                let (x, (body, kept)) = (x.block(block.start).every_row(), block.split());
                // The operand may be a view that starts in the middle of a pack.
                for (pack, to) in aligned[..body].iter_mut().enumerate() {
                    to.store(x.load(simd, pack * LANES));
                }
                let last = first_lanes(x.load(simd, body * LANES), kept);
                // The last columns of a wide tile are the ones that its product has left in cache.
                let (tile, packs) = (tiles.from(block.start), body + 1);
                for (i, out) in out.write().chunks_mut(COLUMNS).enumerate().rev() {
                    rows::add_dots(
                        &tile[i * COLUMNS * packs..],
                        packs,
                        &aligned[..body],
                        last,
                        out,
                    );
                }
            })
        }
        _ => unreachable!("{kernel:?} is not a reduction"),
    }
}
