//! Probability distributions as graph expressions: density, tails, mean, support and random draws.
//!
//! A [`Family`] with arguments makes a [`Distribution`], which works element by element, or a
//! [`Joint`], which covers whole vectors or matrices. Arguments and outcomes have one common length,
//! or length 1. Nothing here knows of syntax or dimensions.
//!
//! To add a family, write one file in `families/` and list it in `families/mod.rs`.

mod combinators;
mod counts;
mod density;
mod domain;
mod families;
mod family;
mod joint;
pub mod logs;
mod sampler;
mod specials;
mod spline;
mod structure;
mod support;
mod univariate;
mod vectors;

pub use domain::{Domain, Requirement};
pub use families::{FAMILIES, family};
pub use family::{Argument, Family, Outcome, Shape};
pub use joint::Joint;
pub use logs::log_sum_exp;
pub use sampler::{Sampler, class as draw_class};
pub use structure::Structure;
pub use univariate::{Distribution, LocationScale};

use mixwell_graph::Expr;

/// A parameter, made from unconstrained coordinates.
#[derive(Clone, Copy, Debug)]
pub struct Parameter<'g> {
    /// The value, which lies in its prior's support.
    pub value: Expr<'g>,
    /// The log density of the coordinates, a scalar: the prior and the Jacobian together.
    pub log_prior: Expr<'g>,
}

/// Distributions combined in a way that has no meaning. The message says what to write instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Misuse(String);

/// Refuses with `message` unless `condition` holds.
fn ensure(condition: bool, message: impl Into<String>) -> Result<(), Misuse> {
    if condition { Ok(()) } else { Err(Misuse(message.into())) }
}
