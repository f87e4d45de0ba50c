//! Markov chain operators and their tuning.

mod density;
mod random;

pub use density::LogDensity;
pub use random::{ChainRng, chain_rng};
