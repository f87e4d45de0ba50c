//! Jobs on several threads, and the arrays that they share.

pub mod parallel;
mod shared;

pub use shared::Shared;
