//! Bayesian inference from a formula and a table.

mod error;
mod estimate;
pub mod export;
mod fit;
mod frame;
mod memory;
mod merge;
mod model_file;
pub mod options;
mod output;
pub mod parallel;
pub mod prediction;
pub mod records;
pub mod regression;
mod run_file;
mod sampling;
mod summary;
pub mod target;

pub use error::{Error, Result};
pub use fit::{Chain, DEFAULT_DRAWS, Dimension, Fit, STATISTICS, Specification, Variable};
pub use frame::{Digits, Format, Frame, Values};
pub use merge::merge;
pub use mixwell_data::{self as data, Table};
pub use mixwell_mcmc as mcmc;
pub use mixwell_model::{self as model, Model, ModelOptions};
pub use mixwell_stats as stats;
pub use model_file::read_model;
pub use options::Options;
pub use output::{Output, Staged};
pub use regression::fit;
pub use sampling::{MAX_AUTOMATIC_DRAWS, MAX_RETUNES, Progress, Sampler, sample};
pub use summary::{MAX_DIVERGENT, MAX_RHAT, MIN_ESS, Verdict};
