//! The methods that a [`Fit`] gains from the crates that build on it.

pub use mixwell_present::export::Export;

use crate::classic::{self, Log};
use crate::evidence::{self, Evidence};
use crate::{Fit, Result};

/// Gives a [`Fit`] its [`evidence`](Self::evidence).
pub trait MarginalLikelihood {
    /// The log marginal likelihood of the model, as [`evidence::of_run`] describes it.
    fn evidence(&self, runs: usize, seed: Option<u64>) -> Result<Evidence>;
}

impl MarginalLikelihood for Fit {
    fn evidence(&self, runs: usize, seed: Option<u64>) -> Result<Evidence> {
        match self.path().filter(|_| self.is_classic()) {
            Some(path) => classic::evidence(&Log::open(path)?, self, runs, seed),
            None => evidence::of_run(self, runs, seed),
        }
    }
}
