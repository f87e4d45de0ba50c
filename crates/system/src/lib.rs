//! Threads and memory: jobs on several cores, the arrays that they share, and how they may fail.

pub mod memory;
pub mod panics;
pub mod parallel;
mod shared;

pub use shared::Shared;
