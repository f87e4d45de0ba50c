//! Deciding what a column of texts holds. Each distinct text is looked at once.

use mixwell_system::Shared;
use unicode_normalization::UnicodeNormalization;

use super::numbers::{Mark, Readings, evident_mark};
use super::spellings::Spellings;
use crate::cells::{Cells, Kind};
use crate::column::Column;
use crate::error::excerpt;
use crate::levels::{EXACT_INTEGERS, Levels, canonical, finite, logical, number_label};
use crate::texts::Texts;
use crate::write::needs_guard;

/// What a file as a whole suggests of its decimal mark, for a column that does not show its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    Known(Mark),
    /// Semicolons go with decimal commas, so `1.234` is in doubt.
    Semicolons,
    /// Nothing speaks against decimal points, so `1,234` is in doubt.
    Unknown,
}

/// Whether a cell is missing in a column of any kind.
pub(super) fn is_missing(text: impl AsRef<[u8]>) -> bool {
    matches!(
        text.as_ref(),
        b"" | b"NA"
            | b"N/A"
            | b"n/a"
            | b"#N/A"
            | b"<NA>"
            | b"NaN"
            | b"nan"
            | b"NULL"
            | b"null"
            | b"\\N"
    )
}

/// Whether a cell is missing among numbers, though it could be a label elsewhere.
fn is_missing_number(text: &str) -> bool {
    let spellings =
        ["na", "n/a", "n.a.", "nan", "null", "none", "missing", ".", "?", "-", "--", "–", "—"];
    spellings.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
}

/// Whether a text is a price or a percentage, and so no label.
fn is_dressed_number(text: &str) -> bool {
    const SIGNS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];
    text.contains(SIGNS) && Readings::of(text.replace(SIGNS, "").trim()).is_number()
}

/// A label or a name without padding or a spreadsheet guard, and with its accents composed.
pub(super) fn tidy(text: &str) -> String {
    let padding =
        |letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\u{200b}' | '\u{feff}');
    let text = text.trim_matches(padding);
    let text = text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text);
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

/// The cells of a column whose row `i` holds `texts[codes[i]]`, or a row whose number is in doubt
/// and why.
pub(super) fn interpret(
    texts: Vec<String>,
    codes: &[u32],
    convention: Convention,
) -> Result<Cells, (usize, String)> {
    let present = |text: String| Some(tidy(&text)).filter(|text| !is_missing(text));
    let mut labels: Vec<Option<String>> = texts.into_iter().map(present).collect();
    let readings: Vec<Readings> =
        labels.iter().map(|label| Readings::of(label.as_deref().unwrap_or(""))).collect();
    let (numbers, words) = census(&labels, &readings, codes);
    if words > numbers || (numbers == 0 && labels.iter().any(Option::is_some)) {
        spell_truths_alike(&mut labels);
        return Ok(Cells::Labels(Levels::sorted(&labels, codes), Kind::Text));
    }

    let mark = decimal_mark(&labels, &readings, convention).map_err(|level| {
        let row = codes.iter().position(|&code| code as usize == level).unwrap_or(0);
        let text = excerpt(labels[level].as_deref().unwrap_or(""));
        let problem = format!(
            "`{text}` could have a decimal mark or a thousands separator, and no other number \
             shows which; save the file with decimal points, commas between cells and no thousands \
             separators"
        );
        (row, problem)
    })?;
    for label in &mut labels {
        label.take_if(|label| is_missing_number(label));
    }
    let value = |(label, readings): (&Option<String>, &Readings)| match label {
        None => Some(f64::NAN),
        Some(label) => readings.under(mark).filter(|&value| !is_long_integer(label, value)),
    };
    let values: Vec<Option<f64>> = labels.iter().zip(&readings).map(value).collect();
    if values.iter().all(Option::is_some) {
        let cell = |&code: &u32| values.get(code as usize).copied().flatten().unwrap_or(f64::NAN);
        return Ok(Cells::Numbers(codes.iter().map(cell).collect()));
    }
    for (label, value) in labels.iter_mut().zip(values) {
        let Some(label) = label else { continue };
        match value {
            // Among words, `1.1` and `1.10` may be two ids.
            Some(value) if words > 0 && finite(label) == Some(value) => {}
            Some(value) => *label = number_label(value),
            None if finite(label).is_some() => *label = canonical(label).unwrap_or_default(),
            None => {}
        }
    }
    Ok(Cells::Labels(Levels::sorted(&labels, codes), Kind::Number))
}

impl Column {
    /// A column that a data frame or a typed file holds as strings. It is text, unless it is mostly
    /// numbers with a few words, which is what a stray cell leaves. An empty string is missing.
    pub fn from_strings<S: AsRef<str>>(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Option<S>>,
    ) -> Self {
        let mut texts = Texts::default();
        let mut code = |text: S| texts.any_code(text.as_ref().as_bytes());
        let codes = cells.into_iter().map(|cell| cell.map_or(Levels::MISSING, &mut code)).collect();
        Self::from_spellings(name, Spellings::of_one_list(texts, codes))
    }

    /// As [`from_strings`](Self::from_strings), where row `i` holds `texts[codes[i]]` if there is one.
    pub fn from_coded_strings(name: impl Into<String>, texts: Vec<String>, codes: &[u32]) -> Self {
        let codes = Shared::from(codes);
        Self::deferred(name, codes.len(), move || of_strings(texts, &codes))
    }

    pub(super) fn from_spellings(name: impl Into<String>, spellings: Spellings) -> Self {
        Self::deferred(name, spellings.codes.len(), || {
            let (texts, codes) = spellings.merged();
            of_strings(texts, &codes)
        })
    }
}

fn of_strings(texts: Vec<String>, codes: &[u32]) -> Cells {
    let present = |text: String| (!text.trim().is_empty()).then_some(text);
    let levels = Levels::sorted(&texts.into_iter().map(present).collect::<Vec<_>>(), codes);
    let labels: Vec<_> = levels.labels().iter().map(Some).collect();
    let readings: Vec<_> = levels.labels().iter().map(|label| Readings::of(label.trim())).collect();
    let (numbers, _) = census(&labels, &readings, levels.codes());
    let others = levels.codes().iter().filter(|&&code| code != Levels::MISSING).count() - numbers;
    let unplain = levels.labels().iter().any(|label| finite(label).is_none());
    Cells::Labels(levels, if unplain && numbers >= others { Kind::Number } else { Kind::Text })
}

/// How many rows hold something like a number, and how many a word.
fn census(
    labels: &[Option<impl AsRef<str>>],
    readings: &[Readings],
    codes: &[u32],
) -> (usize, usize) {
    let vote = |(label, readings): (&Option<_>, &Readings)| match label.as_ref().map(AsRef::as_ref)
    {
        None => (0, 0),
        Some(label) if is_missing_number(label) => (0, 0),
        Some(label) if readings.is_number() || is_dressed_number(label) => (1, 0),
        Some(_) => (0, 1),
    };
    let votes: Vec<(u8, u8)> = labels.iter().zip(readings).map(vote).collect();
    let cast = codes.iter().filter_map(|&code| votes.get(code as usize));
    cast.fold((0, 0), |(numbers, words), vote| (numbers + vote.0 as usize, words + vote.1 as usize))
}

/// The column's decimal mark, or a label whose value cannot be told.
fn decimal_mark(
    labels: &[Option<String>],
    readings: &[Readings],
    convention: Convention,
) -> Result<Mark, usize> {
    if let Some(mark) = evident_mark(readings.iter().copied()) {
        return Ok(mark);
    }
    let has =
        |level: usize, letter| labels[level].as_ref().is_some_and(|label| label.contains(letter));
    let in_doubt = |letter| {
        (0..labels.len()).find(|&level| readings[level].is_ambiguous() && has(level, letter))
    };
    match convention {
        Convention::Known(mark) => Ok(mark),
        Convention::Unknown => in_doubt(',').map_or(Ok(Mark::Point), Err),
        Convention::Semicolons => {
            // Beside `950`, `1,200` is more likely a thousand than a fraction.
            let large = |readings: &Readings| {
                !readings.is_ambiguous()
                    && readings.under(Mark::Point).is_some_and(|value| value.abs() >= 100.0)
            };
            let doubt = in_doubt('.').or(in_doubt(',').filter(|_| readings.iter().any(large)));
            doubt.map_or(Ok(Mark::Comma), Err)
        }
    }
}

fn is_long_integer(label: &str, value: f64) -> bool {
    value.abs() >= EXACT_INTEGERS && finite(label).is_some() && !label.contains(['e', 'E'])
}

/// Makes `true`, `True` and `TRUE` one label, in a column of nothing but truth values.
fn spell_truths_alike(labels: &mut [Option<String>]) {
    if labels.iter().flatten().all(|label| logical(label).is_some()) {
        labels.iter_mut().flatten().for_each(|label| label.make_ascii_uppercase());
    }
}
