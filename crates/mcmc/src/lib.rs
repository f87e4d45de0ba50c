//! Markov chain operators and their tuning.

mod abilities;
pub mod auto;
mod density;
mod operators;
mod random;
mod schedule;
mod student;

pub use abilities::{
    BATCH, BATCH_COST, Batches, Candidates, Centring, Elements, Hints, Meter, Outlook, Tempering,
};
pub use density::LogDensity;
pub use operators::{
    Acceptance, ChainError, Event, Fault, Host, Level, Report, Sampler, ScheduleChain, State,
    Temperature, Tuning,
};
pub use random::{ChainRng, chain_rng};
pub use schedule::{
    Adaptation, Direction, Drift, Integrator, Interval, Ladder, MAX_GROUP_DEPTH, Method, Operation,
    Operator, Rung, Schedule, ScheduleError, Selection, Shrinkage, SliceAxes, StepSize, Sweep,
};
pub use student::Student;
