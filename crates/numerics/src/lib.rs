//! Vector kernels, special functions and small linear algebra.
//!
//! Each kernel is written once, generic over the instruction set; [`dispatch!`] picks the copy.

mod eigen;
pub mod elementary;
mod isa;
mod lanes;
mod matrix;
mod passes;
pub mod quadrature;
pub mod rows;
pub mod special;

pub use eigen::{extreme_eigenpairs, singular_vectors, symmetric_eigenpairs};
pub use fearless_simd;
pub use isa::Isa;
pub use lanes::{LANES, Pack, Padded, first_lanes, lanes_before};
pub use matrix::Dense;
pub use passes::{first_where, sum_of};
