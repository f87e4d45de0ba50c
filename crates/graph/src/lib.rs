//! Expression graphs, their gradients, and their evaluation in blocks of rows.
//!
//! Every node is a vector. A density is written as an expression, its gradient is derived as more
//! nodes, and a [`Plan`] evaluates both together with no tape and no allocation.

mod dense;
mod exec;
mod expr;
mod form;
mod gradient;
mod graph;
mod inequality;
mod kalman;
mod links;
mod markov;
mod ode;
mod op;
pub mod plain;
mod plan;
mod quadratic;
mod random;
mod recur;
mod reduce;
mod routine;
mod scan;
mod separate;
mod shape;
mod shared;
mod simplify;
mod smoother;
mod sources;
mod tape;
mod tiles;
mod uses;

pub use exec::Evaluator;
pub use expr::{Expr, Operand};
pub use form::Form;
pub use graph::{Graph, NodeId};
pub use inequality::{Solution, Thresholds};
pub use kalman::{Shocks, StateSpace};
pub use links::Blend;
pub use markov::Markov;
pub use ode::Equations;
pub use op::{Special, Unary};
pub use plan::Plan;
pub use random::Stream;
pub use recur::{Lag, Recurrence};
pub use routine::Series;
pub use separate::Separated;
pub use shared::Matrix;
pub use smoother::{Driven, Smoothed};
pub use sources::Source;
