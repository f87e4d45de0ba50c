//! Finding the header among a file's first records.

use super::cursor::{Cell, Cursor, Separator};
use crate::read::interpret::is_missing;
use crate::read::numbers::Readings;

/// The most columns in a table.
pub(super) const MOST_COLUMNS: usize = 1_000_000;

/// Records are sampled until there are this many, or until `ENOUGH_WIDE` are wider than a title.
const ENOUGH_RECORDS: usize = 48;
const ENOUGH_WIDE: usize = 12;

/// A record that is not empty.
pub(super) struct Record<'a> {
    pub(super) cells: Vec<Cell<'a>>,
    /// Its first line, from 0.
    pub(super) line: usize,
    /// The offset and the line that follow it.
    pub(super) end: (usize, usize),
}

impl Record<'_> {
    pub(super) fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| &cell.text)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| &*cell.text).filter(|text| !text.is_empty())
    }

    fn has_number(&self) -> bool {
        self.filled().any(is_number)
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    }
}

pub(super) fn is_number(text: &str) -> bool {
    Readings::of(text).is_number() && !text.starts_with(char::is_alphabetic)
}

/// The first records under one separator.
pub(super) struct Sample<'a> {
    pub(super) separator: Separator,
    pub(super) records: Vec<Record<'a>>,
}

impl<'a> Sample<'a> {
    pub(super) fn take(text: &'a str, separator: Separator) -> Self {
        let mut cursor = Cursor::new(text, separator);
        let (mut records, mut widest) = (Vec::new(), 0);

        let mut wide = 0;
        'records: while !cursor.is_done()
            && records.len() < ENOUGH_RECORDS
            && (wide < ENOUGH_WIDE || widest < 3)
            && (wide < 4 || wide * widest < MOST_COLUMNS)
        {
            let (line, mut cells) = (cursor.lines, Vec::with_capacity(widest));
            loop {
                let Ok(cell) = cursor.cell() else { break 'records };
                if cells.len() <= MOST_COLUMNS {
                    cells.push(cell);
                }
                if !cursor.advance() {
                    break;
                }
            }
            let record = Record { cells, line, end: (cursor.at, cursor.lines) };
            if record.extent() > 0 {
                widest = widest.max(record.cells.len());
                wide += usize::from(record.extent() > 2);
                records.push(record);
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
            && records[last].line > records[last - 1].end.1;
        let named = covers(&records[last]) && !records[last].filled().any(is_missing);
        Some(if set_off && named { last } else { first })
    }

    /// Whether each cell of a record is a number, or a label that its column has again below.
    fn is_data(&self, at: usize) -> bool {
        self.records[at].cells.iter().enumerate().all(|(column, Cell { text, .. })| {
            is_missing(text.as_bytes())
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
                && (row.cells[0].quoted
                    || (bare_will_do && !(is_number(name) && name.contains(['.', ',']))))
                && rows[..at].iter().all(|above| above.text(0) != name)
        };
        rows.iter().any(|row| row.extent() > width) && rows.iter().enumerate().all(is_name)
    }
}
