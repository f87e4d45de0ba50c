//! A cursor over the words of a schedule, and errors that point at one.

use std::ops::Range;

use mixwell_text::MarkedLine;

/// A schedule that cannot be read, or cannot be used on this density.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}\n{line}")]
pub struct ScheduleError {
    /// What is wrong.
    pub message: String,
    /// The bytes of the schedule that it concerns.
    pub place: Range<usize>,
    line: MarkedLine,
}

impl ScheduleError {
    pub(crate) fn new(text: &str, place: Range<usize>, message: impl Into<String>) -> Self {
        Self { message: message.into(), line: MarkedLine::new(text, place.clone()), place }
    }
}

/// The words of a text. Spaces inside square brackets or backticks do not end one.
pub(super) struct Words<'t> {
    text: &'t str,
    places: Vec<Range<usize>>,
    taken: usize,
}

impl<'t> Words<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut places = split_outside_brackets(text, char::is_whitespace);
        places.retain(|place| !place.is_empty());
        Self { text, places, taken: 0 }
    }

    pub fn peek(&self) -> Option<&'t str> {
        self.places.get(self.taken).map(|place| &self.text[place.clone()])
    }

    pub fn take_if(&mut self, wanted: impl FnOnce(&str) -> bool) -> Option<&'t str> {
        let word = self.peek().filter(|word| wanted(word))?;
        self.taken += 1;
        Some(word)
    }

    pub fn take(&mut self) -> Option<&'t str> {
        self.take_if(|_| true)
    }

    /// Takes the next word if it is `word`.
    pub fn eat(&mut self, word: &str) -> bool {
        self.take_if(|next| next == word).is_some()
    }

    /// Takes the next word if it starts as a number does.
    pub fn numeric(&mut self) -> Option<&'t str> {
        self.take_if(|word| {
            word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) && !is_flag(word)
        })
    }

    /// Takes the next word, which must start as a number does.
    pub fn required(&mut self, what: &str) -> Result<&'t str, ScheduleError> {
        self.numeric().ok_or_else(|| self.error_ahead(format!("expected {what} here")))
    }

    /// Takes the next word if it is an option such as `-b`.
    pub fn flag(&mut self) -> Option<&'t str> {
        self.take_if(is_flag)
    }

    /// Where the word last taken stands.
    pub fn place(&self) -> Range<usize> {
        self.taken.checked_sub(1).map_or(0..0, |last| self.places[last].clone())
    }

    /// An error about the word last taken.
    pub fn error(&self, message: impl Into<String>) -> ScheduleError {
        ScheduleError::new(self.text, self.place(), message)
    }

    /// An error about the next word, or the end of the text.
    pub fn error_ahead(&self, message: impl Into<String>) -> ScheduleError {
        let end = self.text.len();
        let place = self.places.get(self.taken).cloned().unwrap_or(end..end);
        ScheduleError::new(self.text, place, message)
    }

    /// Reads `part` of the word last taken as a finite number within `domain`.
    pub fn real(&self, part: &str, what: &str, domain: Domain) -> Result<f64, ScheduleError> {
        let value = part.parse().ok().filter(|x: &f64| x.is_finite() && (domain.allows)(*x));
        value.ok_or_else(|| self.error(format!("{what} must be {}", domain.description)))
    }

    /// Reads `part` of the word last taken as a whole number.
    pub fn whole(&self, part: &str, what: &str, least: u32) -> Result<u32, ScheduleError> {
        const MOST: u32 = 1_000_000_000;
        let value = part.parse().ok().filter(|n| (least..=MOST).contains(n));
        value.ok_or_else(|| {
            self.error(format!("{what} must be a whole number from {least} to {MOST}"))
        })
    }
}

/// The values that a numeric argument may take.
#[derive(Clone, Copy)]
pub(super) struct Domain {
    pub description: &'static str,
    pub allows: fn(f64) -> bool,
}

pub(super) const ANY: Domain = Domain { description: "a number", allows: |_| true };
pub(super) const POSITIVE: Domain =
    Domain { description: "a positive number", allows: |x| x > 0.0 };
pub(super) const NON_ZERO: Domain =
    Domain { description: "a number other than zero", allows: |x| x != 0.0 };
pub(super) const UNIT: Domain =
    Domain { description: "a number from 0 to 1", allows: |x| (0.0..=1.0).contains(&x) };

fn is_flag(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()))
}

/// `text` up to `separator`, and what follows it if it occurs.
pub(super) fn cut(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, tail)| (head, Some(tail)))
}

/// The stretches of `text` between the separators that are outside brackets and backticks.
pub(super) fn split_outside_brackets(text: &str, separates: fn(char) -> bool) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    let (mut bracketed, mut quoted) = (false, false);
    for (at, c) in text.char_indices() {
        match c {
            '`' => quoted = !quoted,
            '[' | ']' if !quoted => bracketed = c == '[',
            _ if separates(c) && !quoted && !bracketed => {
                pieces.push(start..at);
                start = at + c.len_utf8();
            }
            _ => {}
        }
    }
    pieces.push(start..text.len());
    pieces
}
