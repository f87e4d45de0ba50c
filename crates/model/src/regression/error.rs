//! What is wrong with a formula, and where.

use std::fmt;
use std::ops::Range;

use crate::ModelError;

/// A range of bytes in a formula.
pub type Span = Range<usize>;

/// A mistake in a formula, or a table that does not suit it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FormulaError {
    /// What is wrong.
    pub message: String,
    /// The bytes of the formula that are at fault.
    pub span: Span,
    /// What to write instead.
    pub help: Option<String>,
}

pub(super) type Result<T> = std::result::Result<T, FormulaError>;

impl FormulaError {
    pub(super) fn new(message: impl fmt::Display, span: &Span) -> Self {
        Self { message: message.to_string(), span: span.clone(), help: None }
    }

    /// The error as a model's, showing the `text` that it points into.
    pub(super) fn within(self, text: &str) -> ModelError {
        let span = crate::syntax::Span { start: self.span.start, end: self.span.end };
        let error = ModelError::at(span, self.message).shown_in(text);
        self.help.into_iter().fold(error, ModelError::help)
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for FormulaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl std::error::Error for FormulaError {}
