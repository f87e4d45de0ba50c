//! Mistakes in a model, shown with their line, their place and what to write instead.

use std::fmt;

use mixwell_data::DataError;
use mixwell_text::MarkedLine;
pub use mixwell_text::{counted, line_number, listed, nearest};

use crate::syntax::Span;

pub(crate) type Result<T> = std::result::Result<T, ModelError>;

/// A mistake in a model's text, or in the data that it was given.
#[derive(Clone, Debug)]
pub struct ModelError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    message: String,
    help: Option<String>,
    span: Option<Span>,
    excerpt: Option<MarkedLine>,
}

impl ModelError {
    /// A mistake that has no place.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), help: None, span: None, excerpt: None }))
    }

    /// A mistake in these bytes of some text.
    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Self::new(message).or_at(span)
    }

    /// Gives the mistake a place, unless it has one.
    pub(crate) fn or_at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Says what to write instead.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Suggests the nearest of `known`, or else gives the general advice.
    pub(crate) fn suggest<'a>(
        self,
        written: &str,
        known: impl IntoIterator<Item = &'a str>,
        otherwise: impl Into<String>,
    ) -> Self {
        match nearest(written, known) {
            Some(near) => self.help(format!("did you mean `{near}`?")),
            None => self.help(otherwise),
        }
    }

    /// Copies the offending line out of `text`, which the span refers to.
    pub fn shown_in(mut self, text: &str) -> Self {
        if let (Some(span), None) = (self.0.span, &self.0.excerpt) {
            self.0.excerpt = Some(MarkedLine::new(text, span.start..span.end));
        }
        self
    }

    /// The same mistake, at `span` of another text.
    pub fn moved_to(mut self, span: Span, text: &str) -> Self {
        (self.0.span, self.0.excerpt) = (Some(span), None);
        self.shown_in(text)
    }

    /// The bytes at fault, if the mistake has a place.
    pub fn span(&self) -> Option<Span> {
        self.0.span
    }

    /// What is wrong, without the line and the advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line of the model text, from 1, if the mistake has one.
    pub fn line(&self) -> Option<usize> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt.number)
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, help, excerpt, .. } = &*self.0;
        f.write_str(message)?;
        let Some(excerpt) = excerpt else {
            return help.iter().try_for_each(|help| write!(f, "; {help}"));
        };
        write!(f, "\n{excerpt}")?;
        help.iter().try_for_each(|help| write!(f, " {help}"))
    }
}

impl std::error::Error for ModelError {}

impl From<DataError> for ModelError {
    fn from(error: DataError) -> Self {
        Self::new(error.to_string())
    }
}
