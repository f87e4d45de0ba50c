//! The model languages and the distributions.
pub mod centring;
pub mod distributions;

pub mod regression;
