//! Bayesian inference from a formula and a table.
