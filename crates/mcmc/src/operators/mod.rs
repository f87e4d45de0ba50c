//! Carries out a [`Schedule`](crate::Schedule): one file for each family of operators.
//!
//! The operators speak of energy, which is minus the log density, as the literature on them does.
//! All working space belongs to the [`Sampler`], so an iteration allocates nothing.

mod chain;
mod decision;
mod dynamics;
mod gibbs;
mod hybrid;
mod metropolis;
mod momentum;
mod mover;
mod nuts;
mod point;
mod program;
mod sampler;
mod slice_axis;
mod slice_joint;
mod slice_reflect;
mod state;
mod tempering;
mod tuning;

pub use chain::{ChainError, ScheduleChain};
pub use sampler::{Acceptance, Event, Fault, Host, Sampler};
pub use state::{Level, Report, State, Temperature};
pub use tuning::Tuning;
