//! The data that nodes carry: cheap to clone, and cheap to compare when nodes are merged.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use mixwell_system::Shared;

use crate::tiles::Tiles;

/// Hashes a long array by a sample. Equal arrays still collide, and equality settles the rest.
fn sample_hash(len: usize, word: impl Fn(usize) -> u64) -> u64 {
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    hasher.write_usize(len);
    (0..len).step_by(1 + len / 256).for_each(|i| hasher.write_u64(word(i)));
    hasher.finish()
}

/// The numbers of a constant, compared bit for bit.
#[derive(Clone, Debug)]
pub(crate) struct Values(pub Shared<f64>);

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(&*self.0, &*other.0)
            || self.0.iter().map(|x| x.to_bits()).eq(other.0.iter().map(|x| x.to_bits()))
    }
}

impl Eq for Values {}

impl Hash for Values {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(sample_hash(self.0.len(), |i| self.0[i].to_bits()));
    }
}

/// For each row, a position in a vector of `bins` elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Index {
    pub bins: usize,
    /// Whether every bin has a row.
    pub covers: bool,
    positions: Arc<[u32]>,
}

impl Index {
    /// Panics on a position out of range; the vector kernels rely on this check.
    pub fn new(positions: &[u32], bins: usize) -> Self {
        let mut used = vec![false; bins];
        positions.iter().for_each(|&i| used[i as usize] = true);
        Self { bins, covers: !used.contains(&false), positions: positions.into() }
    }
}

impl Deref for Index {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.positions
    }
}

impl Hash for Index {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(sample_hash(self.len(), |i| self[i].into()));
    }
}

/// A matrix of data, which shares its columns with their table.
#[derive(Clone, Debug)]
pub struct Matrix {
    columns: Arc<[Values]>,
    /// One rearranged copy serves every plan that is alive.
    tiles: Arc<Mutex<Weak<Tiles>>>,
}

impl Matrix {
    /// Panics unless there is a column, and all columns have one length.
    pub fn new(columns: Vec<Shared<f64>>) -> Self {
        assert!(!columns.is_empty(), "a matrix needs a column");
        assert!(columns.iter().all(|c| c.len() == columns[0].len()), "ragged matrix");
        Self { columns: columns.into_iter().map(Values).collect(), tiles: Arc::default() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns[0].0.len()
    }

    /// One column.
    pub fn column(&self, position: usize) -> &[f64] {
        &self.columns[position].0
    }

    /// The columns, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = &Shared<f64>> {
        self.columns.iter().map(|column| &column.0)
    }

    pub(crate) fn tiles(&self) -> Arc<Tiles> {
        let mut cached = self.tiles.lock().unwrap_or_else(PoisonError::into_inner);
        let tiles = cached.upgrade().unwrap_or_else(|| Arc::new(Tiles::new(self)));
        *cached = Arc::downgrade(&tiles);
        tiles
    }
}

impl PartialEq for Matrix {
    fn eq(&self, other: &Self) -> bool {
        self.columns == other.columns
    }
}

impl Eq for Matrix {}

impl Hash for Matrix {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.columns.iter().take(4).for_each(|column| column.hash(state));
    }
}
