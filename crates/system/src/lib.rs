//! Threads and memory: jobs on several cores, the arrays that they share, and how they may fail.

mod filling;
pub mod memory;
pub mod panics;
pub mod parallel;
mod shared;

pub use filling::Filling;
pub use shared::Shared;
