//! Errors in classic formulas.

use mixwell_text::MarkedLine;

/// A formula or specification that cannot be used. Where it can, the message points at the place.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ClassicError(pub(super) String);

impl ClassicError {
    /// An error at byte `at` of `text`.
    pub(super) fn at(text: &str, at: usize, message: impl AsRef<str>) -> Self {
        Self(format!("{}\n{}", message.as_ref(), MarkedLine::new(text, at..at)))
    }
}

impl From<ClassicError> for mixwell_run::Error {
    fn from(error: ClassicError) -> Self {
        Self::invalid(error.to_string())
    }
}
