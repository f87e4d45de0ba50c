//! A dense matrix with padded rows, and its products with vectors.

mod cubic;

use serde::{Deserialize, Serialize};

use crate::lanes::{LANES, Pack, Padded};
use crate::{Isa, dispatch, rows};

/// A row-major matrix whose rows are padded with zeros to whole packs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dense {
    height: usize,
    width: usize,
    values: Padded,
}

impl Dense {
    /// A matrix of zeros.
    pub fn zeros(height: usize, width: usize) -> Self {
        Self { height, width, values: Padded::zeros(height * width.next_multiple_of(LANES)) }
    }

    /// The matrix whose entry in row `i` and column `j` is `entry(i, j)`.
    pub fn from_fn(
        height: usize,
        width: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut matrix = Self::zeros(height, width);
        for i in 0..height {
            matrix.row_mut(i).iter_mut().enumerate().for_each(|(j, x)| *x = entry(i, j));
        }
        matrix
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> usize {
        self.height
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    fn stride(&self) -> usize {
        self.width.div_ceil(LANES)
    }

    /// Row `i`.
    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.stride() * LANES..][..self.width]
    }

    /// Row `i`.
    #[inline]
    pub fn row_mut(&mut self, i: usize) -> &mut [f64] {
        let start = i * self.stride() * LANES;
        &mut self.values[start..][..self.width]
    }

    /// Row `i` with its padding.
    #[inline]
    pub fn row_packs(&self, i: usize) -> &[Pack] {
        &self.values.packs()[i * self.stride()..][..self.stride()]
    }

    /// Adds a row at the bottom.
    pub fn push_row(&mut self, row: &[f64]) {
        self.height += 1;
        self.values.grow(self.height * self.stride() * LANES);
        self.row_mut(self.height - 1).copy_from_slice(row);
    }

    /// The transpose.
    pub fn transposed(&self) -> Self {
        let mut transpose = Self::zeros(self.width, self.height);
        let stride = transpose.stride().max(1) * LANES;
        for i in 0..self.height {
            let rows = transpose.values.chunks_exact_mut(stride);
            rows.zip(self.row(i)).for_each(|(row, &x)| row[i] = x);
        }
        transpose
    }

    /// Copies from a matrix of the same shape.
    pub fn copy_from(&mut self, other: &Self) {
        self.values.packs_mut().copy_from_slice(other.values.packs());
    }

    /// Copies from rows laid end to end.
    pub fn read(&mut self, flat: &[f64]) {
        flat.chunks_exact(self.width)
            .enumerate()
            .for_each(|(i, row)| self.row_mut(i).copy_from_slice(row));
    }

    /// Copies to rows laid end to end.
    pub fn write(&self, flat: &mut [f64]) {
        flat.chunks_exact_mut(self.width)
            .enumerate()
            .for_each(|(i, row)| row.copy_from_slice(self.row(i)));
    }

    /// `out = Σ weights[i] · row i`, over as many rows as there are weights.
    pub fn combine(&self, isa: Isa, weights: &[f64], out: &mut [Pack]) {
        dispatch!(isa, simd => rows::combine(simd, weights, self.values.packs(), self.stride(), out));
    }

    /// `out[i] = row i · v`, for as many rows as `out` has room for.
    pub fn dots(&self, isa: Isa, v: &[Pack], out: &mut [f64]) {
        out.fill(0.0);
        if let Some((last, body)) = v.split_last() {
            let packs = self.values.packs();
            dispatch!(isa, simd => rows::add_dots(packs, self.stride(), body, last.load(simd), out));
        }
    }

    /// `count` steps of modified Gram-Schmidt on the rows. Returns `R`, of `count` rows, and leaves
    /// the later rows with what they do not share with the first `count`, so that for any `v`,
    /// `|Σ v[i] old row i|² = |R v|² + |Σ v[i] new row i, for i ≥ count|²`.
    pub fn orthogonalise(&mut self, count: usize) -> Self {
        let mut r = Self::zeros(count, self.height);
        let stride = self.stride();
        dispatch!(Isa::chosen(), simd => for i in 0..count {
            let (pivot, later) = self.values.packs_mut()[i * stride..].split_at_mut(stride);
            let norm = rows::dot(simd, pivot, pivot).sqrt();
            r.row_mut(i)[i] = norm;
            if norm > 0.0 {
                for (row, entry) in later.chunks_exact_mut(stride).zip(&mut r.row_mut(i)[i + 1..]) {
                    *entry = rows::dot(simd, pivot, row) / norm;
                    rows::add_scaled(simd, -*entry / norm, pivot, row);
                }
            }
        });
        r
    }
}
