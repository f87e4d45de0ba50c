//! Reasons to think that a table does not hold what was meant.

use std::fmt;

use mixwell_text::{counted, excerpt};

use crate::column::{KEEP_AS_LABEL, UNUSABLE};

/// Something that the reader passed over or guessed, or a level that looks like a slip. It prints
/// as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The file, and the row and the column if they are known.
    pub place: String,
    /// What was found there.
    pub oddity: Oddity,
}

/// What a [`Remark`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Oddity {
    /// The text is not UTF-8, and was read in this encoding.
    GuessedEncoding(&'static str),
    /// Of a workbook's `sheets`, only the one called `name` was read.
    OneSheet { sheets: usize, name: String },
    /// Lines were passed over, from the cell `title` to the header, whose first name is `name`.
    Title { title: String, name: String },
    /// This many `rows` below the names were passed over, starting at the cell `first`.
    ExtraHeaders { rows: usize, first: String },
    /// Empty lines stand among the rows of a lone column.
    EmptyLines,
    /// This line, from 1, is the first that repeats the header.
    RepeatedHeader(usize),
    /// The column at this place, from 1, has no name and was left out.
    UnnamedColumn(usize),
    /// This column holds neither numbers nor labels, and was left out.
    UnusableColumn(String),
    /// New rows lack this column, which the model can do without.
    AbsentColumn(String),
    /// This word is in a column of numbers.
    WordAmongNumbers(String),
    /// These labels are one number, and two groups.
    OneNumber(String, String),
    /// `NA` stands among two-letter codes, and counts as missing.
    CodeTakenAsMissing,
    /// These two levels differ only in case, spacing or a full stop.
    Misspelt { rare: String, usual: String },
}

impl Oddity {
    /// The remark that this was found at `place`.
    pub fn at(self, place: impl Into<String>) -> Remark {
        Remark { place: place.into(), oddity: self }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = |text: &str| format!("`{}`", excerpt(text));
        write!(f, "{}: ", self.place)?;
        match &self.oddity {
            Oddity::GuessedEncoding(encoding) => write!(
                f,
                "the text is not UTF-8, and was read as {encoding}; if its letters look wrong, save \
                 it as UTF-8 or state its encoding"
            ),
            Oddity::OneSheet { sheets, name } => {
                write!(f, "of {sheets} sheets, {} was read", quote(name))
            }
            Oddity::Title { title, name } => {
                let (title, name) = (quote(title), quote(name));
                write!(f, "the lines from {title} down to the header ({name}, …) were passed over")
            }
            Oddity::ExtraHeaders { rows, first } => {
                let were = if *rows == 1 { "was" } else { "were" };
                let rows = counted(*rows, "extra header row");
                write!(f, "{rows} below the names ({}, …) {were} passed over", quote(first))
            }
            Oddity::EmptyLines => {
                f.write_str("empty lines were passed over; write NA for a missing value")
            }
            Oddity::RepeatedHeader(line) => {
                write!(f, "line {line} repeats the header; such lines were passed over")
            }
            Oddity::UnnamedColumn(place) => {
                write!(f, "column {place} has no name, so it was left out")
            }
            Oddity::UnusableColumn(name) => {
                write!(f, "column {} {UNUSABLE}, so it was left out", quote(name))
            }
            Oddity::AbsentColumn(name) => {
                write!(f, "it has no column {}, so it is taken as blank", quote(name))
            }
            Oddity::WordAmongNumbers(word) => {
                write!(f, "{} is among numbers, and is a level of its own", quote(word))
            }
            Oddity::OneNumber(a, b) => {
                write!(f, "`{a}` and `{b}` are one number, but as groups they are two")
            }
            Oddity::CodeTakenAsMissing => write!(f, "`NA` counts as missing; {KEEP_AS_LABEL}"),
            Oddity::Misspelt { rare, usual } => write!(
                f,
                "{} and {} differ only in case, spacing or a full stop, and are two levels; if they \
                 are one, spell them alike",
                quote(rare),
                quote(usual)
            ),
        }
    }
}
