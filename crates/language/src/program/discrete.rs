//! What a parameter has besides if it is discrete. It then has no coordinates: it is summed out of
//! the density, and drawn once the rest is known.

use std::sync::Arc;

use super::{LawSpec, TermId};

#[derive(Clone)]
pub(crate) struct Discrete {
    /// What an element can be.
    pub values: Arc<[f64]>,
    /// Whether its prior knows those by their places, from 0.
    pub is_coded: bool,
    pub chain: Option<Chain>,
}

/// A Markov chain down the rows. The parameter's own prior is for all but each series' first.
#[derive(Clone)]
pub(crate) struct Chain {
    pub first: LawSpec,
    /// The parameter by row, whose lag that prior reads.
    pub state: TermId,
    /// Each row's earlier one.
    pub links: TermId,
}

impl Discrete {
    /// The outcome of its prior that stands for the value at `place`.
    pub fn outcome(&self, place: usize) -> f64 {
        if self.is_coded { place as f64 } else { self.values[place] }
    }
}
