//! The choices that decide a run's draws.

use std::hash::{BuildHasher, RandomState};

use mixwell_mcmc::Schedule;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The most chains in a run.
pub const MAX_CHAINS: usize = 1_000;
/// The highest number that a chain can have.
pub const MAX_CHAIN_NUMBER: usize = 100_000;
/// The most numbers in one draw.
pub const MAX_COLUMNS: usize = 10_000_000;
/// The most numbers that a run keeps: chains times draws times columns, or 32 GB.
pub const MAX_VALUES: usize = 4_000_000_000;
/// The most iterations of a chain's warm-up, and the most after it, kept or not.
pub const MAX_ITERATIONS: usize = 1_000_000_000;

/// How to sample. The defaults suit nearly every model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The number of chains.
    pub chains: usize,
    /// The number of the first chain, from 1. A chain's path depends on the seed and its number.
    pub first_chain: usize,
    /// Draws to keep from each chain. With `None`, the run goes on until it passes its checks.
    pub draws: Option<usize>,
    /// Iterations to discard first. With `None`, warm-up ends when it has settled.
    pub warmup: Option<usize>,
    /// Keep one iteration in this many.
    pub thin: usize,
    /// With `None`, one is drawn, and stored with the run.
    pub seed: Option<u64>,
    /// Operators in the language of `mc-spec`, in place of the default sampler.
    pub sampler: Option<String>,
    /// The acceptance rate that step sizes are tuned towards.
    pub target_accept: Option<f64>,
    /// Starting values, such as `mu = 1, sigma = 0.5`.
    pub init: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            chains: 4,
            first_chain: 1,
            draws: None,
            warmup: None,
            thin: 1,
            seed: None,
            sampler: None,
            target_accept: None,
            init: None,
        }
    }
}

impl Options {
    /// The explicit sampler, if there is one.
    pub fn schedule(&self) -> Result<Option<Schedule>> {
        Ok(self.sampler.as_deref().map(Schedule::parse).transpose()?)
    }

    /// The same options, with a seed drawn if there was none.
    pub fn seeded(self) -> Self {
        // Short enough to type, and to be an integer in R.
        Self { seed: self.seed.or_else(|| Some(RandomState::new().hash_one(()) >> 33)), ..self }
    }

    /// Refuses values that make no sense, or that are past a limit.
    pub fn check(&self) -> Result<()> {
        let within = |name: &str, value: usize, low: usize, high: usize| {
            if (low..=high).contains(&value) {
                return Ok(());
            }
            Err(Error::invalid(format!("{name} must be from {low} to {high}, not {value}")))
        };
        within("--chains", self.chains, 1, MAX_CHAINS)?;
        within("--first-chain", self.first_chain, 1, MAX_CHAIN_NUMBER + 1 - self.chains)?;
        within("--warmup", self.warmup.unwrap_or(0), 0, MAX_ITERATIONS)?;
        let draws = self.draws.unwrap_or(1);
        within("--draws", draws, 1, MAX_ITERATIONS)?;
        within("--thin", self.thin, 1, MAX_ITERATIONS / draws)?;
        match self.target_accept {
            Some(rate) if !(rate > 0.0 && rate < 1.0) => Err(Error::invalid(format!(
                "--target-accept must be between 0 and 1, such as 0.9, not {rate}"
            ))),
            _ => Ok(()),
        }
    }
}
