//! The library's errors as one Python exception, with the command's messages.

use std::fmt::Display;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::create_exception!(
    mixwell,
    Error,
    PyValueError,
    "Something cannot be done. The message says what, where and why."
);

/// The exception for `error`.
pub fn raise(error: impl Display) -> PyErr {
    Error::new_err(mixwell::text::printable_lines(&error.to_string()))
}

/// Does `work` without the GIL.
pub fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> mixwell::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| mixwell::within_memory(work)).map_err(raise)
}
