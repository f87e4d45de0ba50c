//! `mixwell._native`: the library as Python sees it. The package in `python/` is its only caller.
//!
//! Anything that may take long lets go of the GIL. Arrays cross as bytes, so that NumPy is not linked.

mod compare;
mod effects;
mod error;
mod figure;
mod frame;
mod problem;
mod run;
mod sampling;
mod table;
mod warning;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        compare::{Fold, Loo, check_comparable, compare},
        error::Error,
        figure::{Figure, plot, plot_distributions},
        problem::{Groups, Problem},
        run::{Run, merge, side_by_side},
        sampling::{check_destination, draw_seed},
        table::{Column, Reader, Table},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// `text` with its control characters spelt out, but for line ends and tabs.
    #[pyfunction]
    fn printable(text: &str) -> String {
        mixwell::text::printable_lines(text)
    }

    /// Runs the `mixwell` command, and returns its exit status.
    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| mixwell_cli::run(arguments))
    }
}
