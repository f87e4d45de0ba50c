//! Threads and long arrays, got from the system quickly.

mod buffer;
pub mod parallel;
mod shared;

pub use buffer::{Buffer, OutOfMemory, keep_freed_memory};
pub use shared::Shared;
