//! Finding the header among a file's first records.

use super::records::{Block, Separator, line_ends, start_of};
use crate::read::interpret::is_like_a_number;
use crate::read::numbers::Readings;
use crate::rules::{Edition, Rules};

/// The most columns in a table.
pub(super) const MOST_COLUMNS: usize = 1_000_000;

/// Records are sampled until there are this many, or until `ENOUGH_WIDE` are wider than a title.
const ENOUGH_RECORDS: usize = 48;
const ENOUGH_WIDE: usize = 12;

/// A record that is not empty.
pub(super) struct Record {
    pub(super) cells: Vec<String>,
    starts_with_quote: bool,
    /// Its first line, from 0, and the line that follows it.
    line: usize,
    pub(super) next_line: usize,
}

impl Record {
    pub(super) fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|text| !text.is_empty())
    }

    pub(super) fn has_number(&self) -> bool {
        self.filled().any(is_number)
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub(super) fn is_number(text: &str) -> bool {
    Readings::of(text).is_number() && !text.starts_with(char::is_alphabetic)
}

/// Whether no name would be spelt so, whichever marks the user has stated.
fn is_missing(text: &str) -> bool {
    Rules { edition: Edition::First, ..Rules::default() }.is_missing(text)
}

/// The first records under one separator.
pub(super) struct Sample {
    pub(super) separator: Separator,
    pub(super) records: Vec<Record>,
}

impl Sample {
    pub(super) fn take(text: &str, separator: Separator) -> Self {
        let mut block = Block::new(text.into(), separator);
        if block.unclosed.is_some() {
            block.split_off_rest();
        }
        let text = block.regular();
        let (mut records, mut widest, mut wide) = (Vec::new(), 0, 0);
        let (mut line, mut counted) = (0, 0);
        for found in separator.records(&text).byte_records().flatten() {
            let start = start_of(&found, &text);
            line += line_ends(&text[counted..start]).count();
            counted = start;
            let spell = |cell: &[u8]| String::from_utf8_lossy(cell.trim_ascii()).into_owned();
            let record = Record {
                cells: found.iter().take(MOST_COLUMNS + 1).map(spell).collect(),
                starts_with_quote: text.get(start) == Some(&b'"'),
                line,
                next_line: line + 1 + found.iter().flat_map(line_ends).count(),
            };
            if record.extent() > 0 {
                widest = widest.max(record.cells.len());
                wide += usize::from(record.extent() > 2);
                records.push(record);
            }
            if records.len() == ENOUGH_RECORDS
                || (wide >= ENOUGH_WIDE && widest >= 3)
                || (wide >= 4 && wide * widest >= MOST_COLUMNS)
            {
                break;
            }
        }
        Self { separator, records }
    }

    /// The usual number of cells in a record, and the share of records that have it.
    pub(super) fn width(&self) -> (usize, f64) {
        let widths = || self.records.iter().map(|record| record.cells.len());
        let count = |width: usize| widths().filter(|&other| other == width).count();
        // The last records vote, since titles come first.
        let usual = widths()
            .skip(self.records.len() / 2)
            .max_by_key(|&width| (count(width), width))
            .unwrap_or(0);
        (usual, count(usual) as f64 / self.records.len().max(1) as f64)
    }

    /// The index of the record that names the columns, or `None` if the data starts unnamed.
    pub(super) fn header(&self) -> Option<usize> {
        let records = &self.records[..];
        let late = &records[records.len() / 2..];
        let widest = late.iter().map(Record::extent).max()?;
        let in_use = |&column: &usize| {
            2 * late.iter().filter(|record| !record.text(column).is_empty()).count() > late.len()
        };
        let used: Vec<usize> = (0..widest).filter(in_use).collect();
        // R and pandas give their row names no heading.
        let needed = &used[usize::from(used.len() > 1)..];
        let covers = |record: &Record| needed.iter().all(|&column| !record.text(column).is_empty());
        let first = records.iter().position(covers).unwrap_or(0);

        if records[first].has_number() {
            // This is data, if something above can pass for a header with a name or two missing.
            let names = |at: usize| records[at].filled().filter(|text| !is_number(text)).count();
            let above = (0..first).filter(|&at| 2 * names(at) >= used.len().max(1));
            let best = above.max_by_key(|&at| (!records[at].has_number(), names(at)));
            return best.or((!self.is_data(first)).then_some(first));
        }
        // Details of an export may be as wide as a narrow table, but an empty line sets them off.
        let wordy = records.iter().skip(first).take_while(|record| !record.has_number()).count();
        let last = first + wordy - 1;
        let set_off = last > first
            && last + 1 < records.len()
            && records[last].line > records[last - 1].next_line;
        let named = covers(&records[last]) && !records[last].filled().any(is_missing);
        Some(if set_off && named { last } else { first })
    }

    /// How many records below the header describe the columns too, as questions or units do.
    pub(super) fn extra_headers(&self, header: usize, rules: &Rules) -> usize {
        const MOST: usize = 3;
        let rows = &self.records[header + 1..];
        let is_qualtrics = |row: &Record| row.text(0).starts_with("{\"ImportId\"");
        if let Some(last) = rows.iter().take(MOST).position(is_qualtrics) {
            return last + 1;
        }
        let late = &rows[rows.len() / 2..];
        let holds_numbers = |column: usize| {
            let cells = || late.iter().map(|row| row.text(column));
            cells().any(is_number) && cells().all(|it| is_number(it) || rules.is_missing_number(it))
        };
        // It has words above numbers, and nothing that the rows below have.
        let describes = |&(at, row): &(usize, &Record)| {
            let cells =
                || row.cells.iter().enumerate().filter(|(_, it)| !rules.is_missing_number(it));
            let is_word = |text: &str| {
                !text.starts_with(|it: char| it.is_numeric() || "-$".contains(it))
                    && !is_like_a_number(text)
            };
            let weight = |(column, text): (usize, &String)| match text.starts_with(['(', '[']) {
                _ if !is_word(text) || !holds_numbers(column) => 0,
                true => 2,
                false => 1,
            };
            let recurs = |(column, text): (usize, &String)| {
                rows[at + 1..].iter().any(|below| below.text(column) == text)
            };
            !row.has_number() && cells().map(weight).sum::<usize>() >= 2 && !cells().any(recurs)
        };
        rows.iter().enumerate().take(MOST).take_while(describes).count()
    }

    /// Whether each cell of a record is a number, or a label that its column has again below.
    fn is_data(&self, at: usize) -> bool {
        self.records[at].cells.iter().enumerate().all(|(column, text)| {
            is_missing(text)
                || is_number(text)
                || self.records[at + 1..].iter().any(|below| below.text(column) == text)
        })
    }

    /// Whether rows start with a name that the header leaves out, as under R's `write.table`.
    pub(super) fn has_row_names(&self, header: usize) -> bool {
        let (width, rows) = (self.records[header].cells.len(), &self.records[header + 1..]);
        // With commas or semicolons, one cell too many is more often a slip, so names must be quoted.
        let bare_will_do = !matches!(self.separator, Separator::Byte(b',' | b';'));
        let is_name = |(at, row): (usize, &Record)| {
            let name = row.text(0);
            row.cells.len() == width + 1
                && (row.starts_with_quote
                    || (bare_will_do && !(is_number(name) && name.contains(['.', ',']))))
                && rows[..at].iter().all(|above| above.text(0) != name)
        };
        rows.iter().any(|row| row.extent() > width) && rows.iter().enumerate().all(is_name)
    }
}
