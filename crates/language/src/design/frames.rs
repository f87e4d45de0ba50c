//! Orthonormal sets of vectors, as the rows of matrices.
//!
//! A run stores only its model's text, so a basis must come out the same under any eigen-solver.
//! Whatever a solver is free to choose, a sign or a rotation among ties, is settled here.

use mixwell_numerics::{Dense, Padded, symmetric_eigenpairs};

/// A vector is dependent if earlier ones leave less than this share of its length.
const DEPENDENT: f64 = 1e-7;

/// Some of the rows of `matrix`.
pub(super) fn rows_of(matrix: &Dense, rows: impl IntoIterator<Item = usize>) -> Dense {
    let rows: Vec<usize> = rows.into_iter().collect();
    let mut taken = Dense::zeros(rows.len(), matrix.width());
    rows.iter()
        .enumerate()
        .for_each(|(to, &from)| taken.row_mut(to).copy_from_slice(matrix.row(from)));
    taken
}

/// The rows of `top`, and then those of `bottom`.
pub(super) fn stacked(mut top: Dense, bottom: &Dense) -> Dense {
    (0..bottom.height()).for_each(|row| top.push_row(bottom.row(row)));
    top
}

/// Gram-Schmidt on the rows: the combination of them that gives each orthonormal vector. That of a
/// dependent row is zero.
pub(super) fn orthonormalising(vectors: &Dense) -> Dense {
    orthonormalising_above(DEPENDENT, vectors)
}

/// The same, where a row is dependent if no more than `share` of its length is its own.
pub(super) fn orthonormalising_above(share: f64, vectors: &Dense) -> Dense {
    let count = vectors.height();
    let mut found: Vec<(Padded, Padded)> = Vec::new();
    let mut combinations = Dense::zeros(count, count);
    for row in 0..count {
        let (mut vector, mut weights) = (Padded::from(vectors.row(row)), Padded::zeros(count));
        weights[row] = 1.0;
        let before = vector.dot(&vector).sqrt();
        // Once is not enough when most of a vector cancels.
        for (unit, own) in found.iter().chain(&found) {
            let shared = vector.dot(unit);
            vector.add_scaled(-shared, unit);
            weights.add_scaled(-shared, own);
        }
        let after = vector.dot(&vector).sqrt();
        if after > share * before {
            vector.iter_mut().chain(weights.iter_mut()).for_each(|value| *value /= after);
            combinations.row_mut(row).copy_from_slice(&weights);
            found.push((vector, weights));
        }
    }
    combinations
}

/// Fixed vectors that share no symmetry with any data, from the SplitMix64 generator.
fn probes(count: usize, width: usize) -> Dense {
    Dense::from_fn(count, width, |i, j| {
        let mut bits = ((i as u64) << 32 | (j as u64 + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64 - 0.5
    })
}

/// Orthonormal vectors at right angles to `constraints`, as many as those leave room for.
pub(super) fn complement(constraints: &Dense) -> Dense {
    let (count, width) = (constraints.height(), constraints.width());
    let all = stacked(constraints.clone(), &probes(width - count, width));
    rows_of(&orthonormalising(&all), count..width).times(&all)
}

/// Eigenvalues, the largest in magnitude first, and eigenvectors that owe nothing to the solver:
/// those of each tie are the probes' projections on its eigenspace, made orthonormal.
pub(super) fn settled_eigenpairs(matrix: &Dense) -> Option<(Vec<f64>, Dense)> {
    let (values, vectors) = symmetric_eigenpairs(matrix)?;
    let tied = |a: &f64, b: &f64| (a - b).abs() <= 1e-4 * a.abs() + 1e-12 * values[0].abs();
    let mut settled = Dense::zeros(0, values.len());
    for tie in values.chunk_by(tied) {
        let space = rows_of(&vectors, settled.height()..settled.height() + tie.len());
        let seen = probes(tie.len(), values.len()).times(&space.transposed());
        settled = stacked(settled, &orthonormalising(&seen).times(&seen).times(&space));
    }
    Some((values, settled))
}

/// The triangle of a QR factorisation of columns that arrive in blocks of rows.
pub(super) struct Triangle(Dense);

impl Triangle {
    pub fn new(columns: usize) -> Self {
        Self(Dense::zeros(columns, columns))
    }

    /// How many rows a block should have.
    pub fn block(&self) -> usize {
        (2 * self.0.height()).max(512)
    }

    /// Takes in `rows` more rows, of which `cell` gives each value by its column and its row.
    pub fn absorb(&mut self, rows: usize, cell: impl Fn(usize, usize) -> f64) {
        let side = self.0.height();
        let cell =
            |i, j: usize| j.checked_sub(side).map_or_else(|| self.0.row(i)[j], |j| cell(i, j));
        self.0 = Dense::from_fn(side, side + rows, cell).orthogonalise(side).transposed();
    }

    /// A short vector for each column. They have the inner products of the columns themselves.
    pub fn vectors(self) -> Dense {
        self.0
    }
}
