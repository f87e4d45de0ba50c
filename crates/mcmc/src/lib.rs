//! Markov chain operators and their tuning.

pub mod auto;
mod density;
mod random;

pub use density::LogDensity;
pub use random::{ChainRng, chain_rng};
