//! The formula language of Radford Neal's Flexible Bayesian Modeling software (FBM).
//!
//! A formula gives an energy, which is minus a log density. It lowers to the same graph as model
//! text does.

mod error;
mod formula;
mod generate;
mod lower;
mod model;
mod parse;

pub use error::ClassicError;
pub use formula::{Formula, Name};
pub use generate::Generator;
pub use lower::{Products, Scope};
pub use model::{Cases, ClassicModel, Definition, Energy, define};
pub use parse::{MAX_FORMULA_DEPTH, MAX_FORMULA_LEN};
