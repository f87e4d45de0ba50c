//! The operator language: a schedule says, as plain data, what one iteration does.
//!
//! The words are those of `mc-spec` in Radford Neal's Flexible Bayesian Modeling software, with
//! `nuts`, `auto` step sizes, `on NAME` and `/ temperatures` added.

mod caveats;
mod integrator;
mod ladder;
mod operator;
mod parse;
mod words;

use std::ops::Range;

pub use integrator::{Direction, Integrator, Method};
pub(crate) use integrator::{Splitting, Stage};
pub use ladder::{Ladder, Rung};
pub use operator::{Adaptation, Drift, Interval, Operator, Shrinkage, SliceAxes, Sweep};
pub use words::ScheduleError;

use serde::{Deserialize, Serialize};

/// Groups (`repeat`, `temp-trans`) nest no deeper than this.
pub const MAX_GROUP_DEPTH: usize = 32;

/// The operations that make up one iteration, and the settings that they share.
#[derive(Debug, Clone, PartialEq)]
pub struct Schedule {
    /// The text that was parsed.
    pub text: String,
    /// Applied in order.
    pub operations: Vec<Operation>,
    /// How trajectories are computed; leapfrog if `None`.
    pub integrator: Option<Integrator>,
    /// The temperatures that the tempering operators move among.
    pub ladder: Option<Ladder>,
}

/// An operator with its step size, its coordinates and, for a group, its members.
#[derive(Debug, Clone, PartialEq)]
pub struct Operation {
    /// What is done.
    pub operator: Operator,
    /// `None` for an operator that takes no step size.
    pub step: Option<StepSize>,
    /// The coordinates that it may change.
    pub on: Selection,
    /// The members of a `repeat` or `temp-trans` group.
    pub body: Vec<Operation>,
    /// Whether the group was closed by `end` rather than by the end of the list.
    pub closed: bool,
    /// Where it stands in the schedule's text, members excluded.
    pub place: Range<usize>,
}

/// How an operator chooses the factor that multiplies each coordinate's own step size.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct StepSize {
    /// The factor, or `None` for `auto`.
    pub size: Option<f64>,
    /// Treat every coordinate's own step size as one (written as a minus sign).
    pub uniform: bool,
    /// Multiply by the chain's adaptive factor (written `^`).
    pub adaptive: bool,
    /// Zero for a constant step. If positive, divide by the root of a gamma variate of mean one and
    /// shape `spread / 2`; if negative, spread log-uniformly over `-spread` powers of ten.
    pub spread: f64,
}

/// The coordinates that an operator may change.
#[derive(Debug, Clone, PartialEq)]
pub enum Selection {
    /// Every coordinate.
    All,
    /// `first:last`, counted from zero, both included.
    Range(usize, usize),
    /// `on a,b`: whole parameters such as `beta`, or elements such as `beta[2]`.
    Named(Vec<String>),
}

impl Operation {
    /// Whether its step size is `auto`.
    pub fn is_tuned(&self) -> bool {
        self.step.is_some_and(|step| step.size.is_none())
    }
}

impl Schedule {
    /// Reads a schedule such as `heatbath hybrid 25:2 0.01`.
    pub fn parse(text: &str) -> Result<Self, ScheduleError> {
        parse::schedule(text)
    }

    /// Every operation, each group before its members.
    pub fn flattened(&self) -> Vec<&Operation> {
        let mut flat = Vec::new();
        let mut pending: Vec<_> = self.operations.iter().rev().collect();
        while let Some(operation) = pending.pop() {
            flat.push(operation);
            pending.extend(operation.body.iter().rev());
        }
        flat
    }

    /// Whether any step size is `auto`.
    pub fn is_tuned(&self) -> bool {
        self.flattened().into_iter().any(Operation::is_tuned)
    }

    /// An operation as it was typed.
    pub fn label(&self, operation: &Operation) -> &str {
        &self.text[operation.place.clone()]
    }

    /// An error that points at `operation`.
    pub(crate) fn error(&self, operation: &Operation, message: impl Into<String>) -> ScheduleError {
        ScheduleError::new(&self.text, operation.place.clone(), message)
    }
}
