//! Classic logs: run files that are built up a command at a time, as FBM's log files are.
//!
//! This module holds what both the classic commands and [`Fit::open`](crate::Fit::open) need: the
//! log's records, the data files that it names, and its model as a density.

mod append;
mod data;
mod density;
mod entry;
mod fit;
mod items;
mod log;
mod record;

pub use append::Appender;
pub use data::{DataSpec, Integers, Transform};
pub use density::Density;
pub use entry::{Detail, Entry, Iteration};
pub use items::Items;
pub use log::{Indexes, Item, Log};
pub use mixwell_language::classic::*;
pub use record::Setting;

impl From<ClassicError> for crate::Error {
    fn from(error: ClassicError) -> Self {
        Self::invalid(error.to_string())
    }
}
