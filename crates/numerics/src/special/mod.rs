//! Special functions of one number at a time.
//!
//! The incomplete gamma and beta functions take [`Dual`] numbers, and so give a derivative in any argument.

mod dual;
mod expansion;
mod gamma;
mod incomplete_beta;
mod incomplete_gamma;
mod normal;
mod skew_normal;
mod student;
mod von_mises;

pub use dual::Dual;
pub(crate) use gamma::stirling_terms;
pub use gamma::{digamma, ln_gamma, trigamma};
pub use incomplete_beta::{STIRLING_FROM, ln_beta_binomial_lower, ln_beta_lower};
pub use incomplete_gamma::{ln_gamma_lower, ln_gamma_upper};
pub use normal::{LN_SQRT_TAU, normal_lanes, normal_log_cdf, normal_log_cdf_slope};
pub use skew_normal::ln_skew_normal_lower;
pub use student::{StudentTail, ln_student_lower};
pub use von_mises::{ln_von_mises_arc, ln_von_mises_circle, von_mises_arc_mean};
