//! The place of a mistake, for models, formulas, schedules and classic formulas alike.

use std::fmt;
use std::ops::Range;

/// How much of a long line is kept on each side of the mistake's start.
const REACH: usize = 70;

/// The part of a line around a mistake. It prints with its number, above a row of carets.
#[derive(Clone, Debug, PartialEq)]
pub struct MarkedLine {
    /// Which line it is, from 1.
    pub number: usize,
    text: String,
    /// The characters before the carets, and above them.
    start: usize,
    width: usize,
}

impl MarkedLine {
    /// The line of `text` on which `bytes` start.
    pub fn new(text: &str, bytes: Range<usize>) -> Self {
        let (before, after) = text.split_at(bytes.start);
        let lead = before.rsplit(['\n', '\r']).next().unwrap_or("").trim_start_matches('\u{feff}');
        let rest = after.split(['\n', '\r']).next().unwrap_or("");
        let hidden = lead.chars().count().saturating_sub(REACH);
        let mut shown = String::from(if hidden > 0 { "…" } else { "" });
        shown.extend(lead.chars().skip(hidden));
        let start = shown.chars().count();
        shown.extend(rest.chars().take(REACH));
        if rest.chars().nth(REACH).is_some() {
            shown.push('…');
        }
        let width = rest[..rest.len().min(bytes.len())].chars().count().clamp(1, REACH);
        let number = line_number(text, bytes.start);
        Self { number, text: shown.replace(char::is_control, " "), start, width }
    }
}

impl fmt::Display for MarkedLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, text, start, width } = self;
        let margin = number.to_string().len();
        write!(f, "{number} | {}\n{:margin$} | {:start$}{:^<width$}", text.trim_end(), "", "", "")
    }
}

/// The line, from 1, on which the byte at `offset` stands, under any system's line ends.
pub fn line_number(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}
