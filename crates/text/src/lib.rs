//! Numbers and users' words, as every other crate writes them.

mod digits;
mod marked;
mod numbers;
pub mod printf;
mod words;

pub use digits::Digits;
pub use marked::{MarkedLine, line_number};
pub use numbers::{number_label, round_decimals, round_significant, shortest};
pub use words::{counted, excerpt, listed, listed_up_to, nearest, printable, printable_lines};
