//! Bayesian inference from a formula and a table.

mod error;
mod fit;
mod frame;
mod memory;
pub mod options;
mod output;
pub mod parallel;
pub mod records;
mod run_file;

pub use error::{Error, Result};
pub use fit::{Chain, DEFAULT_DRAWS, Dimension, Fit, STATISTICS, Specification, Variable};
pub use frame::{Digits, Format, Frame, Values};
pub use mixwell_data::{self as data, Table};
pub use options::Options;
pub use output::{Output, Staged};
