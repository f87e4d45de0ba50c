//! Deciding what a column of texts holds. Each distinct text is looked at once.

use foldhash::{HashMap, HashSet};
use mixwell_text::{excerpt, number_label};
use unicode_normalization::UnicodeNormalization;

use super::Reader;
use super::numbers::{Convention, Mark, Readings, Spelling, evident_mark};
use crate::cells::{Cells, Kind};
use crate::column::{Column, Origin};
use crate::error::DataError;
use crate::levels::{EXACT_INTEGERS, Levels, canonical, finite, logical};
use crate::rules::{Edition, Rules, WORDS};
use crate::texts::Texts;
use crate::times::Notation;
use crate::write::needs_guard;

/// Whether a text is a price or a percentage, and so no label.
fn is_dressed_number(text: &str) -> bool {
    const SIGNS: [char; 6] = ['%', '$', '€', '£', '¥', '₹'];
    text.contains(SIGNS) && Readings::of(text.replace(SIGNS, "").trim()).is_number()
}

/// Whether a text could stand for a number or for a label: a measurement that was out of range, as
/// in `<0.5` and `ND`, or an accountant's negative, as in `(0.5)` and `0.5-`.
pub(super) fn is_like_a_number(text: &str) -> bool {
    let limits = ["nd", "n.d.", "bdl", "blq", "bql", "lod", "loq"];
    let negated = text.strip_suffix('-').or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    text.starts_with(['<', '>', '≤', '≥'])
        || limits.iter().any(|limit| text.eq_ignore_ascii_case(limit))
        || negated.is_some_and(|number| Readings::of(number).is_number())
}

/// A label or a name without padding or a spreadsheet guard, and with its accents composed.
pub(super) fn tidy(text: &str) -> String {
    let padding =
        |letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\u{200b}' | '\u{feff}');
    let text = text.trim_matches(padding);
    let text = text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text);
    if text.is_ascii() { text.into() } else { text.nfc().collect() }
}

impl Reader {
    /// The column of this name in the fitted table, if that holds labels.
    pub(super) fn fitted_labels(&self, name: &str) -> Option<&Column> {
        self.fitted.as_ref()?.get(name).filter(|column| column.as_numbers().is_none())
    }

    fn judge(&self, name: &str) -> Judge {
        let fitted = self.fitted_labels(name).map(|column| (column.kind(), column.levels()));
        Judge { rules: (*self.rules).clone(), fitted }
    }

    /// A column of cells as people type them. It is judged now only if a number could be in doubt.
    pub(super) fn typed_texts(
        &self,
        name: &str,
        parts: Vec<Texts>,
        convention: Convention,
        file: &str,
    ) -> Result<Column, DataError> {
        let is_sure = matches!(convention, Convention::Known(_))
            || !parts.iter().any(Texts::has_decimal_marks);
        let is_there = |word: &&str| parts.iter().any(|part| part.contains(word));
        let missing_word =
            WORDS.into_iter().filter(|word| self.rules.is_missing(word)).find(is_there);
        let (judge, rows) = (self.judge(name), parts.iter().map(|part| part.codes.len()).sum());
        let cells = move || {
            let (texts, codes) = Texts::merged(parts);
            judge.typed(texts, &codes, convention)
        };
        let refuse =
            |(row, problem)| DataError::Cell { place: Origin::new(file).place(row, name), problem };
        let mut column = match is_sure {
            true => Column::deferred(name, rows, || cells().expect("no number is in doubt")),
            false => Column::new(name, cells().map_err(refuse)?),
        };
        column.missing_word = missing_word;
        Ok(column)
    }

    /// A column that a data frame or a typed file holds as strings, where row `i` holds
    /// `texts[codes[i]]` if there is one. It is text, unless it is dates, or numbers with a few
    /// words or marks, which is what a stray cell leaves. An empty string is missing.
    pub fn strings(&self, name: &str, texts: Vec<String>, codes: Vec<u32>) -> Column {
        let judge = self.judge(name);
        Column::deferred(name, codes.len(), move || judge.strings(texts, &codes))
    }
}

impl Column {
    /// A column of [strings](Reader::strings), by the usual rules.
    pub fn from_strings<S: AsRef<str>>(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Option<S>>,
    ) -> Self {
        let (texts, codes) = Texts::merged([cells.into_iter().collect()]);
        Reader::default().strings(&name.into(), texts, codes)
    }
}

/// What bears on one column, other than its cells.
struct Judge {
    rules: Rules,
    fitted: Option<(Kind, Levels)>,
}

type Labels = [Option<String>];

impl Judge {
    fn is_first_edition(&self) -> bool {
        self.rules.edition == Edition::First
    }

    fn fitted_labels(&self) -> HashSet<&str> {
        self.fitted.iter().flat_map(|(_, levels)| levels.labels()).map(String::as_str).collect()
    }

    fn sorted(&self, labels: &Labels, codes: &[u32], kind: Kind) -> Cells {
        Cells::Labels(Levels::sorted(labels, codes, self.rules.edition), kind)
    }

    /// Makes missing the marks that are so among numbers, unless the model has them as levels.
    fn blank_marks(&self, labels: &mut Labels) {
        let fitted = self.fitted_labels();
        for label in labels {
            label.take_if(|it| self.rules.is_missing_number(it.trim()) && !fitted.contains(&**it));
        }
    }

    /// The cells of a file's column, or a row whose number is in doubt and why.
    fn typed(
        &self,
        texts: Vec<String>,
        codes: &[u32],
        convention: Convention,
    ) -> Result<Cells, (usize, String)> {
        let present = |text: String| Some(tidy(&text)).filter(|text| !self.rules.is_missing(text));
        let mut labels: Vec<Option<String>> = texts.into_iter().map(present).collect();
        let readings = readings(&labels);
        if !self.holds_numbers(&labels, &readings, codes) {
            spell_truths_alike(&mut labels);
            return Ok(self.words_or_times(&mut labels, codes));
        }

        let mark = decimal_mark(&labels, &readings, convention).map_err(|level| {
            let row = codes.iter().position(|&code| code as usize == level).unwrap_or(0);
            let text = excerpt(labels[level].as_deref().unwrap_or(""));
            let problem = format!(
                "`{text}` could have a decimal mark or a thousands separator, and no other number \
                 shows which; save the file with decimal points, commas between cells and no \
                 thousands separators"
            );
            (row, problem)
        })?;
        self.blank_marks(&mut labels);
        let value = |(label, readings): (&Option<String>, &Readings)| match label {
            None => Some(f64::NAN),
            Some(label) => readings.under(mark).filter(|&value| !is_long_integer(label, value)),
        };
        let values: Vec<Option<f64>> = labels.iter().zip(&readings).map(value).collect();
        let fitted = self.fitted_labels();
        let are_codes = !self.is_first_edition() && are_codes(&labels, &values);
        let is_a_level = labels.iter().flatten().any(|label| fitted.contains(&**label));
        if !are_codes && !is_a_level && values.iter().all(Option::is_some) {
            let cell =
                |&code: &u32| values.get(code as usize).copied().flatten().unwrap_or(f64::NAN);
            return Ok(Cells::Numbers(codes.iter().map(cell).collect()));
        }
        let is_word = |(label, readings): (&Option<String>, &Readings)| {
            label.as_ref().is_some_and(|label| !readings.is_number() && !is_dressed_number(label))
        };
        let has_words = labels.iter().zip(&readings).any(is_word);
        for (label, value) in labels.iter_mut().zip(values) {
            let Some(label) = label.as_mut().filter(|it| !fitted.contains(it.as_str())) else {
                continue;
            };
            let is_code = are_codes && Spelling::of(label.as_bytes()).is_code();
            match value {
                // Among words, `1` and `1.0` may be two ids too.
                Some(value) if (has_words || is_code) && finite(label) == Some(value) => {}
                Some(value) => *label = number_label(value),
                None if is_code || finite(label).is_none() => {}
                None => *label = canonical(label).unwrap_or_default(),
            }
        }
        Ok(self.sorted(&labels, codes, Kind::Number))
    }

    fn strings(&self, texts: Vec<String>, codes: &[u32]) -> Cells {
        let present = |text: String| (!text.trim().is_empty()).then_some(text);
        let mut labels: Vec<_> = texts.into_iter().map(present).collect();
        let is_plain = labels.iter().flatten().all(|label| finite(label).is_some());
        labels.iter_mut().for_each(|label| drop(label.take_if(|it| self.rules.states(it.trim()))));
        if is_plain || !self.holds_numbers(&labels, &readings(&labels), codes) {
            return self.words_or_times(&mut labels, codes);
        } else if !self.is_first_edition() {
            self.blank_marks(&mut labels);
        }
        self.sorted(&labels, codes, Kind::Number)
    }

    fn words_or_times(&self, labels: &mut Labels, codes: &[u32]) -> Cells {
        let filled = labels.iter().flatten().map(String::as_str);
        let filled = Vec::from_iter(filled.filter(|label| !self.rules.is_missing_number(label)));
        let notation = Notation::of(&filled, self.fitted.as_ref().map(|(kind, _)| *kind));
        let Some(notation) = notation.filter(|_| !self.is_first_edition()) else {
            return self.sorted(labels, codes, Kind::Text);
        };
        self.blank_marks(labels);
        Cells::Labels(Levels::in_time_order(labels, codes, notation), Kind::Time(notation))
    }

    /// Whether the numbers fill as many rows as the words, or are far more varied. Marks have no say.
    fn holds_numbers(&self, labels: &Labels, readings: &[Readings], codes: &[u32]) -> bool {
        let is_first = self.is_first_edition();
        let vote =
            |(label, readings): (&Option<String>, &Readings)| match label.as_deref().map(str::trim)
            {
                None => (0, 0),
                Some(label) if self.rules.is_missing_number(label) => (0, 0),
                Some(label) if readings.is_number() || is_dressed_number(label) => (1, 0),
                Some(label) => (0, usize::from(is_first || !is_like_a_number(label))),
            };
        let votes: Vec<(usize, usize)> = labels.iter().zip(readings).map(vote).collect();
        let add = |sum: (usize, usize), vote: &(usize, usize)| (sum.0 + vote.0, sum.1 + vote.1);
        let (numbers, words) =
            codes.iter().filter_map(|&it| votes.get(it as usize)).fold((0, 0), add);
        let (distinct_numbers, distinct_words) = votes.iter().fold((0, 0), add);
        if numbers == 0 {
            // `none` and `missing` are as likely to be levels.
            let is_sign = |label: &String| {
                self.rules.is_missing_number(label) && !label.starts_with(char::is_alphabetic)
            };
            return labels.iter().flatten().all(|label| !is_first && is_sign(label));
        }
        numbers >= words || (!is_first && distinct_numbers > 2 * distinct_words)
    }
}

/// Whether two labels spell one number as different codes, as `0117` and `117` do.
fn are_codes(labels: &Labels, values: &[Option<f64>]) -> bool {
    let is_code = |label: &str| Spelling::of(label.as_bytes()).is_code();
    let mut seen = HashMap::default();
    labels.iter().flatten().any(|label| is_code(label))
        && labels.iter().zip(values).any(|(label, value)| {
            let Some(label) = label.as_deref() else { return false };
            let Some(value) = value.or_else(|| finite(label)) else { return false };
            let spelling = Some(label).filter(|label| is_code(label));
            *seen.entry(value.to_bits()).or_insert(spelling) != spelling
        })
}

fn readings(labels: &Labels) -> Vec<Readings> {
    labels.iter().map(|label| Readings::of(label.as_deref().unwrap_or("").trim())).collect()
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
