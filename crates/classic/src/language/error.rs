//! Errors in classic formulas.

/// A formula or specification that cannot be used. Where it can, the message points at the place.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ClassicError(pub(super) String);

impl ClassicError {
    /// An error at byte `at` of `text`.
    pub(super) fn at(text: &str, at: usize, message: impl AsRef<str>) -> Self {
        const CONTEXT: usize = 60;
        let before = text[..at].chars().count();
        let indent = before.min(CONTEXT);
        let tidy = |c: char| if c.is_whitespace() || c.is_control() { ' ' } else { c };
        let line: String = text.chars().skip(before - indent).take(2 * CONTEXT).map(tidy).collect();
        Self(format!("{}\n  {line}\n  {}^", message.as_ref(), " ".repeat(indent)))
    }
}

impl From<ClassicError> for mixwell_run::Error {
    fn from(error: ClassicError) -> Self {
        Self::invalid(error.to_string())
    }
}
