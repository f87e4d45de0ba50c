//! Vector kernels, special functions and small linear algebra.
