//! Special functions of one number at a time.

mod gamma;

pub(crate) use gamma::stirling_terms;
pub use gamma::{digamma, ln_gamma, trigamma};
