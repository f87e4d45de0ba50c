//! Tables from files: columns, levels and labels.
//!
//! A [`Table`] is a list of named [`Column`]s. Reading never fails over a cell: a column is judged
//! only when it is used, so a stray word in a column that no model reads harms nothing.
//!
//! ```
//! use mixwell_data::Table;
//!
//! let table = Table::parse("dose;arm\n0,5;b\n1,25;a\n".as_bytes(), "trial.csv")?;
//! assert_eq!(*table.column("dose")?.numbers()?, [0.5, 1.25]);
//! assert_eq!(table.column("arm")?.levels().labels(), ["a", "b"]);
//! # Ok::<(), mixwell_data::DataError>(())
//! ```

mod cells;
mod column;
mod error;
mod levels;
mod order;
mod read;
mod remark;
mod rules;
mod square;
mod table;
mod texts;
mod times;
mod write;

pub use cells::Kind;
pub use column::Column;
pub use error::DataError;
pub use levels::{LabelIndex, Levels};
pub use mixwell_system::Shared;
pub use mixwell_text::number_label;
pub use read::Reader;
pub use remark::{Oddity, Remark};
pub use rules::{Edition, Rules, decode};
pub use square::Square;
pub use table::Table;
pub use times::{Clock, Notation};
pub use write::CsvWriter;
