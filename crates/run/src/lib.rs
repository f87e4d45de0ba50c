//! Draws, the file that holds them, and what they say of themselves: the summary and the verdict.
//!
//! [`Error`], [`Frame`] and [`Output`] are here because every crate that works with a [`Fit`] needs
//! them. Members that are hidden from the documentation are for the crates that make and read runs.

mod centred;
mod claim;
mod error;
mod estimate;
mod fit;
mod frame;
mod input;
mod interval;
pub mod memory;
mod merge;
mod model_file;
pub mod options;
mod output;
pub mod records;
pub mod run_file;
mod summary;
pub mod temporary;
pub mod text;
mod warning;

pub use error::{Error, Result};
pub use fit::{
    CLASSIC_NOTE, Checkpoint, Goal, Identity, ListedMode, ModeList, OperatorTally, ROLES_NOTE,
};
pub use fit::{Chain, DEFAULT_DRAWS, Dimension, Fit, STATISTICS, Specification, Variable};
pub use fit::{FamilyParameter, PARAMETERS_NOTE};
pub use frame::{Digits, Format, Frame, Values};
pub use input::reader_for;
pub use interval::Interval;
pub use merge::merge;
pub use mixwell_formula::{Part, Role};
pub use model_file::read_model;
pub use options::Options;
pub use output::{Output, Staged};
pub use summary::{MAX_AUTOMATIC_DRAWS, MAX_RETUNES, next_goal, tabulate, tabulate_within};
pub use summary::{MAX_DIVERGENT, MAX_EXHAUSTED, MAX_RHAT, MIN_BFMI, MIN_ESS, Verdict};
pub use summary::{Style, side_by_side, stacked};
pub use warning::Warning;
