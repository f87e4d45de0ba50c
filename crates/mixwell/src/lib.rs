//! Bayesian inference from a formula and a table.

mod error;
pub mod export;
mod fit;
mod frame;
mod memory;
mod merge;
pub mod options;
mod output;
pub mod parallel;
pub mod records;
mod run_file;
mod summary;

pub use error::{Error, Result};
pub use fit::{Chain, DEFAULT_DRAWS, Dimension, Fit, STATISTICS, Specification, Variable};
pub use frame::{Digits, Format, Frame, Values};
pub use merge::merge;
pub use mixwell_data::{self as data, Table};
pub use mixwell_stats as stats;
pub use options::Options;
pub use output::{Output, Staged};
pub use summary::{MAX_DIVERGENT, MAX_RHAT, MIN_ESS, Verdict};
