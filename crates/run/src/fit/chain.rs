//! One chain's draws, held once, a column after another.

use serde::{Deserialize, Serialize};

use super::ModeList;
use crate::{Result, memory};

/// About how many numbers are in a piece of a chain that is [stored in pieces](Chain::reserve_pieces).
const PIECE: usize = 2048;

/// The draws of one chain. Its columns are the run's variables, then the sampler's statistics.
#[derive(Clone, Debug)]
pub struct Chain {
    #[doc(hidden)]
    pub identity: Identity,
    width: usize,
    len: usize,
    capacity: usize,
    /// The columns, in pieces of `together` each.
    pieces: Vec<Vec<f64>>,
    together: usize,
    /// Where the sampler had got to, if it can go on.
    #[doc(hidden)]
    pub checkpoint: Option<Checkpoint>,
}

/// What a chain is called, and where its random numbers come from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    pub number: usize,
    pub seed: u64,
    /// Which of the seed's streams, from 1: the chain's number, unless a merge had to change that.
    pub stream: usize,
}

/// A sampler's state at some moment, and what is known about it without decoding it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    /// Draws kept by then.
    pub draws: usize,
    /// Times that the chain had been retuned. It owes one for each that this is short of the goal's.
    pub retunes: i64,
    /// Iterations of warm-up made.
    pub warmup: u64,
    /// Iterations since the last retuning that were not warm-up, kept or not.
    pub iterations: u64,
    /// How many of those diverged.
    pub divergences: u64,
    /// The points that those iterations rejected because a differential equation could not be solved.
    pub failed_solves: u64,
    /// The iterations that diverged before the last retuning.
    pub discarded_divergences: u64,
    /// What the chain's search found, if that was more than one mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modes: Option<ModeList>,
    /// What each operator of an explicit sampler had done since warm-up.
    pub operators: Vec<OperatorTally>,
    /// Names the encoding of `state`.
    pub encoding: String,
    #[serde(skip)]
    pub state: Vec<u8>,
}

impl Checkpoint {
    /// The counts that a chain goes on with.
    pub fn counts(&self) -> Self {
        let (operators, encoding, state) = Default::default();
        Self { draws: 0, modes: self.modes.clone(), operators, encoding, state, ..*self }
    }

    /// The counts of a chain that is retuned.
    pub fn retuned(self) -> Self {
        let discarded_divergences = self.discarded_divergences.saturating_add(self.divergences);
        Self { iterations: 0, divergences: 0, failed_solves: 0, discarded_divergences, ..self }
    }
}

/// How often an operator's proposals were accepted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OperatorTally {
    pub name: String,
    pub updates: u64,
    pub accepted: f64,
    pub step: Option<f64>,
}

impl Chain {
    /// A chain with no draws yet. Chains are numbered from 1.
    pub fn new(number: usize, width: usize) -> Self {
        Self::identified(Identity { number, seed: 0, stream: number }, width)
    }

    #[doc(hidden)]
    pub fn identified(identity: Identity, width: usize) -> Self {
        Self {
            identity,
            width,
            len: 0,
            capacity: 0,
            pieces: Vec::new(),
            together: 1,
            checkpoint: None,
        }
    }

    /// The chain's number, from 1.
    pub fn number(&self) -> usize {
        self.identity.number
    }

    /// The number of draws.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no draws.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The draws of one column, in order.
    pub fn column(&self, column: usize) -> &[f64] {
        let start = column % self.together * self.capacity;
        self.pieces.get(column / self.together).map_or(&[], |piece| &piece[start..][..self.len])
    }

    /// Fills `values` with the leading columns of one draw.
    pub fn read_draw(&self, draw: usize, values: &mut [f64]) {
        assert!(draw < self.len && values.len() <= self.width);
        for (values, piece) in values.chunks_mut(self.together).zip(&self.pieces) {
            let stored = piece[draw..].iter().step_by(self.capacity);
            values.iter_mut().zip(stored).for_each(|(value, stored)| *value = *stored);
        }
    }

    /// Makes room for `draws` in all.
    pub fn reserve(&mut self, draws: usize) -> Result<()> {
        self.grow(draws, self.width.max(1))
    }

    /// The same in small pieces, which can go in the gaps that warm-up has left in the heap.
    #[doc(hidden)]
    pub fn reserve_pieces(&mut self, draws: usize) -> Result<()> {
        self.grow(draws, (PIECE / draws.max(1)).max(1))
    }

    fn grow(&mut self, draws: usize, together: usize) -> Result<()> {
        if draws <= self.capacity {
            return Ok(());
        }
        let moved = |first: usize| {
            let mut piece = memory::zeros(draws.saturating_mul(together.min(self.width - first)))?;
            for (column, moved) in (first..).zip(piece.chunks_exact_mut(draws)) {
                moved[..self.len].copy_from_slice(self.column(column));
            }
            Ok(piece)
        };
        self.pieces = (0..self.width).step_by(together).map(moved).collect::<Result<_>>()?;
        (self.capacity, self.together) = (draws, together);
        Ok(())
    }

    /// Adds a draw. Panics unless there is [room](Self::reserve) and the row is full.
    pub fn push(&mut self, variables: &[f64], statistics: &[f64]) {
        assert_eq!(variables.len() + statistics.len(), self.width);
        self.extend(&[variables, statistics].concat());
    }

    /// Adds draws that are given a row after another. Panics unless there is [room](Self::reserve).
    pub fn extend(&mut self, rows: &[f64]) {
        let count = rows.len() / self.width;
        let columns =
            self.pieces.iter_mut().flat_map(|piece| piece.chunks_exact_mut(self.capacity));
        for (at, column) in columns.enumerate() {
            let slots = column[self.len..][..count].iter_mut();
            slots.zip(rows.chunks_exact(self.width)).for_each(|(slot, row)| *slot = row[at]);
        }
        self.len += count;
    }

    /// Puts `count` draws after the first `first`, given a column after another.
    pub(crate) fn splice(&mut self, first: usize, count: usize, batch: &[f64]) {
        for (column, draws) in batch.chunks_exact(count).enumerate() {
            let start = column % self.together * self.capacity + first;
            self.pieces[column / self.together][start..][..count].copy_from_slice(draws);
        }
        self.len = self.len.max(first + count);
    }

    /// Forgets the draws, as retuning does, but not where the sampler had got to.
    #[doc(hidden)]
    pub fn discard_draws(&mut self) {
        self.len = 0;
        if let Some(checkpoint) = &mut self.checkpoint {
            checkpoint.draws = 0;
        }
    }

    #[doc(hidden)]
    pub fn truncate(&mut self, draws: usize) {
        self.len = self.len.min(draws);
    }
}
