//! R's regression formulas: their terms and the design matrices that those stand for.

mod design;
mod error;
mod syntax;
mod terms;

pub use design::Design;
pub(crate) use design::moments;
pub use error::FormulaError;
pub use terms::Terms;
