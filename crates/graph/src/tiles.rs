//! Data rearranged for the kernels that read it.

use mixwell_numerics::{LANES, Pack, Padded};

use crate::shared::Matrix;

/// Rows in a block: enough to spread the cost of starting a kernel, few enough to stay in cache.
pub(crate) const BLOCK: usize = 256;

/// A matrix of data with each block of rows in one piece, column after column.
#[derive(Debug)]
pub(crate) struct Tiles {
    pub columns: usize,
    values: Padded,
}

impl Tiles {
    pub fn new(matrix: &Matrix) -> Self {
        let (rows, columns) = (matrix.rows(), matrix.columns().len());
        let mut values = Padded::zeros(rows.next_multiple_of(LANES) * columns);
        for start in (0..rows).step_by(BLOCK) {
            let len = BLOCK.min(rows - start);
            let tile = values[start * columns..].chunks_exact_mut(len.next_multiple_of(LANES));
            for (to, column) in tile.zip(matrix.columns()) {
                to[..len].copy_from_slice(&column[start..][..len]);
            }
        }
        Self { columns, values }
    }

    /// The tile whose first row is `start`, and all after it.
    #[inline(always)]
    pub fn from(&self, start: usize) -> &[Pack] {
        &self.values.packs()[start / LANES * self.columns..]
    }
}

/// How the positions of eight consecutive rows are related. Sorted data needs few scalar moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pattern {
    /// This many rows at the first position, and the rest, if any, at the last.
    Runs(u8),
    Consecutive,
    Mixed,
}

/// The index of a gather or scatter, by packs. The last pack is padded with its last position.
#[derive(Debug)]
pub(crate) struct Route(pub Vec<(Pattern, [u32; LANES])>);

impl Route {
    pub fn new(positions: &[u32]) -> Self {
        let pack = |rows: &[u32]| {
            let all: [u32; LANES] = std::array::from_fn(|lane| rows[lane.min(rows.len() - 1)]);
            let run = all.iter().take_while(|&&position| position == all[0]).count();
            if all[run..].iter().all(|&position| position == all[LANES - 1]) {
                (Pattern::Runs(run as u8), all)
            } else if all.windows(2).all(|pair| pair[1] == pair[0] + 1) {
                (Pattern::Consecutive, all)
            } else {
                (Pattern::Mixed, all)
            }
        };
        Self(positions.chunks(LANES).map(pack).collect())
    }

    pub fn is_mostly_mixed(&self) -> bool {
        2 * self.0.iter().filter(|(pattern, _)| *pattern == Pattern::Mixed).count() > self.0.len()
    }
}
