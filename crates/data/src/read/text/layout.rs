//! How a text file is laid out: its separator, its header and its decimal mark.

use mixwell_text::counted;

use super::blocks::LONGEST_RECORD;
use super::body::Mode;
use super::header::{MOST_COLUMNS, Record, Sample, is_number};
use super::records::{Separator, line_ends};
use super::{Stop, Writer};
use crate::error::DataError;
use crate::read::Reader;
use crate::read::interpret::tidy;
use crate::read::numbers::{Convention, Mark, Readings, evident_mark, plain_number};
use crate::read::source::Source;
use crate::remark::Oddity;
use crate::rules::Edition;

const COMMA: Separator = Separator::Byte(b',');

pub(super) struct Layout {
    pub(super) separator: Separator,
    pub(super) convention: Convention,
    /// Empty for a column that has no name.
    pub(super) names: Vec<String>,
    /// The header's cells as they are spelt, if a row that repeats them can be told from data.
    header: Vec<String>,
    /// How each column's first cells suggest that it be read.
    pub(super) modes: Vec<Mode>,
    /// The bytes and the lines above the first row.
    pub(super) body_start: usize,
    pub(super) body_line: usize,
    /// The cells that a row must have, and the cells that it may fill.
    pub(super) fewest_cells: usize,
    pub(super) most_cells: usize,
    pub(super) notes: Vec<Oddity>,
}

impl Layout {
    pub(super) fn find(source: Source, writer: Writer, reader: &Reader) -> Result<Self, Stop> {
        let head = head(source)?;
        let head = str::from_utf8(&head).map_err(|_| Stop::NotUtf8)?;
        Ok(Self::of(head, writer, reader)
            .map_err(|problem| DataError::malformed(source.name, problem))?)
    }

    fn of(head: &str, writer: Writer, reader: &Reader) -> Result<Self, String> {
        let mut text = head.trim_start_matches('\u{feff}');
        let mut separator = (writer == Writer::Sheet).then_some(COMMA);
        // Excel's own way to state the separator.
        if let [b's', b'e', b'p', b'=', stated @ (b'\t' | b'#'..=b'~'), b'\r' | b'\n', ..] =
            text.as_bytes()
        {
            (separator, text) = (Some(Separator::Byte(*stated)), &text[5..]);
        }
        let mut last_comment = None;
        while let Some(comment) =
            text.strip_prefix('#').filter(|rest| rest.starts_with([' ', '#', '\r', '\n']))
        {
            last_comment = Some(comment);
            text = comment
                .split_once(['\n', '\r'])
                .map_or("", |(_, rest)| rest.trim_start_matches(['\n', '\r']));
        }
        let attempt = |text: &str| {
            let above = &head[..head.len() - text.len()];
            let mut layout = Self::below_comments(text, separator, writer, reader)?;
            layout.body_start += above.len();
            layout.body_line += line_ends(above.as_bytes()).count();
            Ok(layout)
        };
        // NumPy writes the header as a comment.
        attempt(text)
            .or_else(|problem| last_comment.and_then(|text| attempt(text).ok()).ok_or(problem))
    }

    fn below_comments(
        text: &str,
        stated: Option<Separator>,
        writer: Writer,
        reader: &Reader,
    ) -> Result<Self, String> {
        let rules = &*reader.rules;
        let sample =
            stated.map_or_else(|| best_sample(text), |separator| Sample::take(text, separator));
        let Some(first) = sample.records.first() else {
            let unclosed = text.contains('"');
            return Err(if unclosed {
                "the header opens a quotation mark that it does not close"
            } else {
                "the file is empty"
            }
            .into());
        };
        // Fixed-width exports pad with NUL, but no text has the other low control characters.
        let controls = text.bytes().take(2048).filter(|byte| (1..9).contains(byte)).count();
        if controls > 2 || first.cells.iter().any(|cell| cell.trim_end_matches('\0').contains('\0'))
        {
            return Err("this is not text, Parquet or xlsx; save it as CSV in UTF-8".into());
        }
        let is_distinct =
            || first.cells.iter().collect::<foldhash::HashSet<_>>().len() == first.cells.len();
        let found = sample.header();
        let at = found
            .or_else(|| (reader.is_companion && is_distinct()).then_some(0))
            .ok_or("the data starts with no header; add a first line that names the columns")?;
        let has_one_header = rules.edition == Edition::First || found.is_none();
        let extra = if has_one_header { 0 } else { sample.extra_headers(at, rules) };
        let (header, rows) = (&sample.records[at], &sample.records[at + extra + 1..]);
        if header.cells.len() > MOST_COLUMNS {
            return Err("there are more than 1,000,000 columns".into());
        }

        let mut names: Vec<String> = header.cells.iter().map(|cell| tidy(cell)).collect();
        if writer != Writer::Sheet && sample.has_row_names(at) {
            names.insert(0, String::new());
        } else if names[0] == "Unnamed: 0" {
            names[0].clear();
        }
        if reader.is_companion && names[0].is_empty() {
            names[0] = "rownames".into();
        }
        let mut notes = Vec::new();
        if at > 0 {
            let name = names.iter().find(|name| !name.is_empty()).cloned().unwrap_or_default();
            notes.push(Oddity::Title { title: first.text(0).into(), name });
        }
        if extra > 0 {
            let first = sample.records[at + 1].filled().next().unwrap_or("").into();
            notes.push(Oddity::ExtraHeaders { rows: extra, first });
        }

        let cells = rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.contains(['.', ',']));
        // A few telling numbers are enough, and a clean file should not pay for more.
        let telling = cells
            .map(|cell| Readings::of(cell))
            .filter(|read| read.is_number() && !read.is_ambiguous());
        let convention = match (evident_mark(telling.take(9)), sample.separator) {
            _ if writer == Writer::Sheet => Convention::Known(Mark::Point),
            (Some(mark), _) => Convention::Known(mark),
            (None, COMMA) => Convention::Known(Mark::Point),
            (None, Separator::Byte(b';')) => Convention::Semicolons,
            (None, _) => Convention::Unknown,
        };
        let mode = |column| match rows
            .iter()
            .take(4)
            .all(|row| plain_number(row.text(column).as_bytes(), convention, rules).is_some())
        {
            true => Mode::Number,
            false => Mode::Text,
        };
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        // A worksheet's cells cannot slip sideways, so its rows may be of any length.
        let (fewest_cells, most_cells) =
            if writer == Writer::Sheet { (0, usize::MAX) } else { (named, names.len()) };
        let body_line = sample.records[at + extra].next_line;
        let is_telling =
            !has_one_header && header.filled().count() > 1 && rows.iter().any(Record::has_number);
        Ok(Self {
            header: if is_telling { header.cells.clone() } else { Vec::new() },
            separator: sample.separator,
            convention,
            modes: (0..names.len()).map(mode).collect(),
            names,
            body_start: line_ends(text.as_bytes()).nth(body_line - 1).unwrap_or(text.len()),
            body_line,
            fewest_cells,
            most_cells,
            notes,
        })
    }

    /// Whether a row repeats the header, as where files have been joined.
    #[inline]
    pub(super) fn is_header<'a>(&self, cell: impl Fn(usize) -> &'a [u8]) -> bool {
        let mut names = self.header.iter().enumerate();
        !self.header.is_empty() && names.all(|(place, name)| cell(place) == name.as_bytes())
    }

    /// What is wrong with a row of this many cells.
    pub(super) fn misfit(&self, cells: usize) -> String {
        let advice = match self.separator {
            Separator::Spaces | Separator::Gaps => {
                "write NA for a missing value, and put a label that holds a space in quotes"
            }
            _ if cells < self.fewest_cells => "complete the line, or delete it if it is not data",
            COMMA => "a label or a number that holds a comma must be in quotes",
            _ => "a label that holds the separator must be in quotes",
        };
        let header = if cells < self.fewest_cells { self.fewest_cells } else { self.most_cells };
        format!("has {}, but the header has {header}; {advice}", counted(cells, "cell"))
    }
}

/// The start of the file, in whole lines: enough of them to show its layout, however long they are.
fn head(source: Source) -> Result<Vec<u8>, DataError> {
    const ENOUGH_LINES: usize = 16;
    let mut len = 1 << 15;
    loop {
        let mut bytes = source.start(len)?;
        if bytes.len() < len {
            return Ok(bytes);
        }
        let mut ends = memchr::memchr2_iter(b'\n', b'\r', &bytes[..len - 1]);
        if len >= LONGEST_RECORD || ends.clone().nth(ENOUGH_LINES).is_some() {
            let last = ends.next_back().ok_or_else(|| {
                DataError::malformed(source.name, "the first line is longer than 64 MB")
            })?;
            bytes.truncate(last + if bytes[last..].starts_with(b"\r\n") { 2 } else { 1 });
            return Ok(bytes);
        }
        len = (len * 8).min(LONGEST_RECORD);
    }
}

/// The first records under the separator that cuts them most evenly.
fn best_sample(text: &str) -> Sample {
    let present = |&byte: &u8| memchr::memchr(byte, text.as_bytes()).is_some();
    let marks = [b'\t', b';', b',', b'|'].into_iter().filter(present).map(Separator::Byte);
    let blanks = [Separator::Spaces, Separator::Gaps]
        .into_iter()
        .filter(|_| present(&b' ') || present(&b'\t'));
    let mut best: Option<(f64, Sample)> = None;
    for separator in marks.chain(blanks) {
        // Words cut evenly by chance, so blanks count for less than a mark does.
        let weight = if matches!(separator, Separator::Byte(_)) { 1.0 } else { 0.7 };
        if best.as_ref().is_some_and(|(score, _)| *score >= weight) {
            break;
        }
        let sample = Sample::take(text, separator);
        let score = weight * evenness(&sample);
        if score > best.as_ref().map_or(0.0, |(score, _)| *score) {
            best = Some((score, sample));
        }
    }
    best.map_or_else(|| Sample::take(text, Separator::None), |(_, sample)| sample)
}

/// How well a sample's separator suits it, from 0 for not at all to 1.
fn evenness(sample: &Sample) -> f64 {
    let (width, share) = sample.width();
    let header = sample.header();
    let named = header
        .map_or(width, |at| sample.records[at].cells.len() + usize::from(sample.has_row_names(at)));
    let has_numbers =
        || sample.records.iter().flat_map(|record| &record.cells).any(|cell| is_number(cell));
    match sample.separator {
        // One name over rows of several cells: one column, whose numbers or labels hold the mark.
        _ if named < 2 => 0.0,
        // Rows narrower than their header are a fault to report, if nothing else fits.
        Separator::Byte(_) if width < 2 => 0.01,
        Separator::Byte(_) if named == width && header.is_some() => {
            share.max(0.75) * (0.9 + 0.1 * share)
        }
        Separator::Byte(_) => 0.6 * share,
        _ if width < 2 || (header != Some(0) && !has_numbers()) => 0.0,
        _ => {
            if named == width {
                share
            } else {
                0.5 * share
            }
        }
    }
}
