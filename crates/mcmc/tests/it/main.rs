//! Tests of the operators and their language, through the public interface.

mod chains;
mod invariance;
mod language;
mod targets;
mod tempering;
mod trajectories;
