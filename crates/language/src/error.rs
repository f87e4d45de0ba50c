//! Mistakes in a model, shown with their line, their place and what to write instead.

use std::fmt;

use mixwell_data::DataError;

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
    excerpt: Option<Excerpt>,
}

/// The part of a line around a mistake. Positions count characters.
#[derive(Clone, Debug)]
struct Excerpt {
    line: usize,
    text: String,
    start: usize,
    width: usize,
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
            self.0.excerpt = Some(Excerpt::new(text, span));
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
        self.0.excerpt.as_ref().map(|excerpt| excerpt.line)
    }
}

impl Excerpt {
    /// How much of a long line is kept on each side of the mistake's start.
    const REACH: usize = 70;

    fn new(text: &str, span: Span) -> Self {
        let (before, after) = text.split_at(span.start);
        let lead = before.rsplit(['\n', '\r']).next().unwrap_or("").trim_start_matches('\u{feff}');
        let rest = after.split(['\n', '\r']).next().unwrap_or("");
        let hidden = lead.chars().count().saturating_sub(Self::REACH);
        let mut shown = String::from(if hidden > 0 { "…" } else { "" });
        shown.extend(lead.chars().skip(hidden));
        let start = shown.chars().count();
        shown.extend(rest.chars().take(Self::REACH));
        if rest.chars().nth(Self::REACH).is_some() {
            shown.push('…');
        }
        let marked = rest[..rest.len().min(span.end - span.start)].chars().count();
        let text_line = shown.replace(char::is_control, " ");
        let line = line_number(text, span.start);
        Self { line, text: text_line, start, width: marked.clamp(1, Self::REACH) }
    }
}

/// The line, from 1, on which the byte at `offset` stands, under any system's line ends.
pub(crate) fn line_number(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { message, help, excerpt, .. } = &*self.0;
        f.write_str(message)?;
        let Some(Excerpt { line, text, start, width }) = excerpt else {
            return help.iter().try_for_each(|help| write!(f, "; {help}"));
        };
        let margin = line.to_string().len();
        write!(f, "\n{line} | {}\n{:margin$} | {:start$}{:^<width$}", text.trim_end(), "", "", "")?;
        help.iter().try_for_each(|help| write!(f, " {help}"))
    }
}

impl std::error::Error for ModelError {}

impl From<DataError> for ModelError {
    fn from(error: DataError) -> Self {
        Self::new(error.to_string())
    }
}

/// The name in `known` that `written` is most likely a slip for.
pub(crate) fn nearest<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST: usize = 100;
    if written.len() > LONGEST {
        return None;
    }
    let written = written.to_lowercase();
    let allowed = written.chars().count() / 3;
    known
        .into_iter()
        .filter(|name| name.len() <= LONGEST)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// The first few of `items`, quoted, for a message.
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(SHOWN).map(|it| format!("`{}`", it.as_ref())).collect();
    shown.join(", ") + if items.next().is_some() { ", …" } else { "" }
}

/// A count with its noun, as in "1 row" and "8 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
