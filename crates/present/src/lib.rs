//! A run for people and for other tools: plots, the report and exported draws.

pub mod export;
pub mod plot;
mod report;

pub use report::{report, report_within};
