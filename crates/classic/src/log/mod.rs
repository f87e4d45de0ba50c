//! Classic logs: run files that are built up a command at a time, as FBM's log files are.
//!
//! Here are the log's records, the data files that it names, and its model as a density.

mod append;
mod data;
mod density;
mod entry;
mod evidence;
mod fit;
mod items;
mod read;
mod record;

pub use append::Appender;
pub use data::{DataSpec, Integers, Transform};
pub use density::Density;
pub use entry::{Detail, Entry, Iteration};
pub use evidence::evidence;
pub use items::Items;
pub use read::{Indexes, Item, Log};
pub use record::Setting;
