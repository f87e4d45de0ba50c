//! Products, factors and solves. They go a few rows at a time, and pass over the zeros of triangles.

use std::ops::Range;

use fearless_simd::Simd;

use super::Dense;
use crate::lanes::{LANES, Pack, Padded};
use crate::rows::{TILE_ROWS, tile, tile_width};
use crate::{Isa, dispatch, rows};

/// With fewer rows than this, looking for zeros costs more than it saves.
const SPARSE_FROM: usize = 24;

/// From the first of `len` places that `is_used` to the last.
#[inline(always)]
fn span(len: usize, is_used: impl Fn(usize) -> bool) -> Range<usize> {
    let start = (0..len).find(|&at| is_used(at)).unwrap_or(len);
    start..(start..len).rfind(|&at| is_used(at)).map_or(start, |last| last + 1)
}

#[inline(always)]
fn has_nonzero(values: &[f64]) -> bool {
    values.iter().fold(0, |bits, x| bits | x.to_bits()) << 1 != 0
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    let start = a.start.max(b.start);
    start..a.end.min(b.end).max(start)
}

/// A range in pieces of at most `size`.
#[inline(always)]
fn pieces(all: Range<usize>, size: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    all.clone().step_by(size).map(move |start| start..all.end.min(start + size))
}

/// Some columns of a few rows of a flat matrix. The last row stands in for any that are lacking.
#[inline(always)]
fn weights<'a>(
    (flat, stride): (&'a [f64], usize),
    rows: &Range<usize>,
    columns: &Range<usize>,
) -> [&'a [f64]; TILE_ROWS] {
    let mut all = [&flat[..0]; TILE_ROWS];
    for (own, row) in all.iter_mut().zip(rows.start..) {
        *own = &flat[row.min(rows.end - 1) * stride..][columns.clone()];
    }
    all
}

impl Dense {
    /// The rows outside which these packs are zero.
    #[inline(always)]
    fn used_rows(&self, packs: &Range<usize>) -> Range<usize> {
        span(self.height, |i| self.row_packs(i)[packs.clone()].iter().any(|it| has_nonzero(&it.0)))
    }

    /// The packs from one in some row on, and the stride between rows.
    #[inline(always)]
    fn corner(&self, row: usize, pack: usize) -> (&[Pack], usize) {
        (self.values.packs().get(row * self.stride() + pack..).unwrap_or_default(), self.stride())
    }

    /// Becomes the product of `right` and the matrix on its left, whose rows are `stride` apart.
    pub fn set_product(&mut self, isa: Isa, (left, stride): (&[f64], usize), right: &Self) {
        let used = |rows: Range<usize>| {
            let rows =
                weights((left, stride), &rows, &(0..right.height)).map(<[f64]>::as_chunks::<LANES>);
            let packs = span(rows[0].0.len(), |k| rows.iter().any(|row| has_nonzero(&row.0[k])));
            let has_rest = rows.iter().any(|row| has_nonzero(row.1));
            packs.start * LANES..if has_rest { right.height } else { packs.end * LANES }
        };
        let is_large = right.height >= SPARSE_FROM;
        let spans =
            Vec::from_iter(pieces(0..self.height, TILE_ROWS).filter(|_| is_large).map(used));
        let (own, mut sums) = (self.stride(), Default::default());
        dispatch!(isa, simd => for packs in pieces(0..own, tile_width(simd)) {
            let terms = if is_large { right.used_rows(&packs) } else { 0..right.height };
            for (at, rows) in pieces(0..self.height, TILE_ROWS).enumerate() {
                let terms = overlap(&terms, spans.get(at).unwrap_or(&terms));
                let from = right.corner(terms.start, packs.start);
                tile(simd, weights((left, stride), &rows, &terms), from, packs.len(), &mut sums);
                for (i, sums) in rows.zip(&sums) {
                    let out = &mut self.values.packs_mut()[i * own..][packs.clone()];
                    out.iter_mut().zip(sums).for_each(|(out, sum)| *out = *sum);
                }
            }
        });
    }

    /// `self · right`.
    pub fn times(&self, right: &Self) -> Self {
        let mut product = Self::zeros(self.height, right.width);
        product.set_product(Isa::chosen(), (&self.values, self.stride() * LANES), right);
        product
    }

    /// Within some packs, takes from each of a few `rows` the rows `terms`, weighted by its row of `triangle`.
    #[inline(always)]
    fn subtract<S: Simd>(
        &mut self,
        simd: S,
        triangle: &[f64],
        [rows, terms, packs]: [Range<usize>; 3],
    ) {
        if terms.is_empty() {
            return;
        }
        let (stride, mut sums) = (self.stride(), Default::default());
        let weights = weights((triangle, self.height), &rows, &terms);
        tile(simd, weights, self.corner(terms.start, packs.start), packs.len(), &mut sums);
        for (i, sums) in rows.zip(&sums) {
            for (own, sum) in
                self.values.packs_mut()[i * stride..][packs.clone()].iter_mut().zip(sums)
            {
                own.store(own.load(simd) - sum.load(simd));
            }
        }
    }

    /// Takes from one row a combination of the rows from `first` on, and scales what is left by
    /// `scale(its entry in column pivot)`. Packs before the pivot's are left alone.
    #[inline(always)]
    fn eliminate<S: Simd>(
        &mut self,
        simd: S,
        [row, first, pivot]: [usize; 3],
        weights: &[f64],
        scratch: &mut Padded,
        scale: impl Fn(f64) -> f64,
    ) {
        let (stride, skip, lane) = (self.stride(), pivot / LANES, pivot % LANES);
        let known = &mut scratch.packs_mut()[skip..stride];
        rows::combine(simd, weights, self.corner(first, skip).0, stride, known);
        let own = &mut self.values.packs_mut()[row * stride..][skip..stride];
        let factor = scale(own[0].0[lane] - known[0].0[lane]);
        for (own, known) in own.iter_mut().zip(known.iter()) {
            own.store((own.load(simd) - known.load(simd)) * factor);
        }
    }

    /// Writes the lower Cholesky factor of this symmetric matrix, flat, and spoils the matrix. The
    /// factor holds a NaN unless the matrix was positive definite. `scratch` is as long as a row.
    pub fn cholesky(&mut self, isa: Isa, lower: &mut [f64], scratch: &mut Padded) {
        let (n, stride) = (self.height, self.stride());
        lower.fill(0.0);
        dispatch!(isa, simd => for rows in pieces(0..n, TILE_ROWS) {
            for packs in pieces(rows.start / LANES..stride, tile_width(simd)) {
                self.subtract(simd, lower, [rows.clone(), 0..rows.start, packs]);
            }
            for i in rows.clone() {
                let weights = &lower[i * n..][rows.start..i];
                self.eliminate(simd, [i, rows.start, i], weights, scratch, |it| it.sqrt().recip());
                (i..rows.end).for_each(|j| lower[j * n + i] = self.row(i)[j]);
            }
            let [a, b, c, d] = weights((&self.values, stride * LANES), &rows, &(rows.end..n));
            let later = lower[rows.end * n..].chunks_exact_mut(n);
            for (out, (((&a, &b), &c), &d)) in later.zip(a.iter().zip(b).zip(c).zip(d)) {
                out[rows.start..][..TILE_ROWS].copy_from_slice(&[a, b, c, d]);
            }
        });
    }

    /// Replaces this matrix `B` by the solution of `T X = B`, where `T` is the lower or the upper
    /// triangle of a flat square matrix. `scratch` is as long as a row.
    pub fn solve(&mut self, isa: Isa, triangle: &[f64], upper: bool, scratch: &mut Padded) {
        let (n, stride) = (self.height, self.stride());
        let turned = |at: Range<usize>| if upper { n - at.end..n - at.start } else { at };
        dispatch!(isa, simd => {
            // The solution is zero for as long as `B` has been.
            let panels = || pieces(0..stride, tile_width(simd));
            let start = |packs| turned(self.used_rows(&packs)).start;
            let starts = Vec::from_iter(panels().filter(|_| n >= SPARSE_FROM).map(start));
            for steps in pieces(0..n, TILE_ROWS) {
                for (at, packs) in panels().enumerate() {
                    let start = starts.get(at).map_or(0, |&start| start.min(steps.start));
                    self.subtract(simd, triangle, [turned(steps.clone()), turned(start..steps.start), packs]);
                }
                for step in steps.clone() {
                    let (i, known) = (turned(step..step + 1).start, turned(steps.start..step));
                    let row = &triangle[i * n..][..n];
                    self.eliminate(simd, [i, known.start, 0], &row[known], scratch, |_| row[i].recip());
                }
            }
        });
    }
}
