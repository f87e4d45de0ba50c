//! A model as a sampler's target, and the running of its chains.

pub mod regression;
mod sampling;
pub mod target;

pub use sampling::{Progress, Sampler, initial_point, sample, search};
