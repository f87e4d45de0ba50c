//! The library's errors as Python exceptions, with the command's messages.

use std::fmt::Display;

use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    mixwell,
    Error,
    PyValueError,
    "Something cannot be done. The message says what, where and why."
);

/// The library's messages name the command's options.
const KEYWORDS: [(&str, &str); 6] = [
    ("--drop-missing", "drop_missing=True"),
    ("--prior-only", "prior_only=True"),
    ("--force", "force=True"),
    ("--prior ", "prior="),
    ("--init ", "init="),
    ("--show-model", "model_text()"),
];

/// The exception for `error`.
pub fn raise(error: impl Display) -> PyErr {
    let respell = |text: String, (option, keyword): &(&str, &str)| text.replace(option, keyword);
    Error::new_err(mixwell::text::printable_lines(
        &KEYWORDS.iter().fold(error.to_string(), respell),
    ))
}

/// Does `work` without the GIL. A refusal of memory becomes a `MemoryError`.
pub fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> mixwell::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| guarded(work))
}

/// The same for work that cannot otherwise fail.
pub fn made<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| attached(work))
}

/// The same for work that needs the GIL.
pub fn attached<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    guarded(|| Ok(work()))
}

fn guarded<T>(work: impl FnOnce() -> mixwell::Result<T>) -> PyResult<T> {
    mixwell::panics::reported(|| mixwell::within_memory(work)).map_err(|error| match error {
        mixwell::Error::Memory(_) => PyMemoryError::new_err(error.to_string()),
        _ => raise(error),
    })
}
