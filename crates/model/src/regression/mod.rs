//! R's regression formulas: their terms, design matrices, and the model text that they stand for.

mod design;
mod error;
mod expansion;
mod syntax;
mod terms;

pub use design::Design;
pub(crate) use design::moments;
pub use error::FormulaError;
pub use expansion::{Choices, Expansion, Family, Regression};
pub use terms::Terms;
