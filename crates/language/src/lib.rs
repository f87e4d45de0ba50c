//! The model language: its syntax, checking and lowering.
//!
//! Model text passes through three phases, each with a type of its own:
//!
//! 1. `syntax` parses it into statements.
//! 2. `check` resolves names against a table, matches dimensions and freezes whatever is computed
//!    from whole columns. It finds every mistake, and gives a `program`.
//! 3. `lower` writes that into a graph: as a posterior over unconstrained coordinates, or as
//!    predictions for any rows, with a draw as input.
//!
//! [`Model`] is the door to all three. Inside `design(…)` and `I(…)` the syntax is R's, and belongs to
//! [`design`].

mod cases;
pub mod centring;
mod check;
mod derive;
pub mod design;
pub mod edition;
mod error;
mod inspect;
mod likelihood;
mod limits;
mod lower;
mod model;
mod prior;
mod program;
mod regularity;
mod start;
pub mod syntax;
mod top_priors;
mod variables;

pub use cases::{Cases, Prediction};
pub use derive::Measure;
pub use error::{ModelError, listed};
pub use likelihood::Likelihood;
pub use lower::{Coordinates, Effects, Law, Linear, Lowered, Spread};
pub use mixwell_distributions as distributions;
pub use model::{Model, ModelOptions, TemperedRow, distribution};
pub use prior::Prior;
pub use syntax::{check_syntax, quote_name, quote_text};
pub use top_priors::TopPrior;
pub use variables::{Dimension, Observed, Response, Variable};
