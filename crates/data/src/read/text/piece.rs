//! Parsing one block of rows.

use std::ops::Range;

use memchr::memchr;
use mixwell_numerics::{Isa, dispatch};

use super::breaks::breaks;
use super::cursor::{Cursor, Separator, Unclosed};
use super::decimal::decimal;
use super::layout::Layout;
use crate::error::excerpt;
use crate::levels::EXACT_INTEGERS;
use crate::read::cells::{Convention, is_missing};
use crate::read::numbers::Mark;

/// How to take a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Number,
    Text,
    Skip,
}

/// The value of a cell that needs no judgement: missing, or a number in the file's own convention.
pub(super) fn plain_number(text: &str, convention: Convention) -> Option<f64> {
    if is_missing(text) {
        return Some(f64::NAN);
    }
    let mut spelling = [0; 40];
    let bytes = match convention {
        Convention::Known(Mark::Point) | Convention::Unknown => text.as_bytes(),
        _ if text.contains('.') => return None,
        Convention::Semicolons => text.as_bytes(),
        Convention::Known(Mark::Comma) => {
            let spelling = spelling.get_mut(..text.len())?;
            for (to, from) in spelling.iter_mut().zip(text.bytes()) {
                *to = if from == b',' { b'.' } else { from };
            }
            spelling
        }
    };
    let exact = |value: &f64| value.abs() < EXACT_INTEGERS || text.contains(['e', 'E']);
    fast_float2::parse(bytes).ok().filter(exact)
}

/// One block's cells, row by row.
#[derive(Default)]
pub(super) struct Piece {
    pub numbers: Vec<f64>,
    /// The block and then any texts that were changed, and where each text is in that.
    pub text: String,
    pub spans: Vec<Range<u32>>,
    pub spoilt: Vec<bool>,
    pub rows: usize,
    pub lines: usize,
    /// How many rows stand above the first empty line.
    pub first_gap: Option<usize>,
    /// A line, from 0, that does not fit, and why. Parsing stops there.
    pub fault: Option<(usize, String)>,
}

/// What a thread uses again from one block to the next.
#[derive(Default)]
pub(super) struct Spare {
    pub piece: Piece,
    breaks: Vec<u32>,
}

impl Piece {
    pub fn parse(text: &str, layout: &Layout, modes: &[Mode], spare: &mut Spare) -> Self {
        let Self { numbers, text: copy, spans, .. } = std::mem::take(&mut spare.piece);
        let spoilt = vec![false; modes.len()];
        let mut piece = Self { numbers, text: copy, spans, spoilt, ..Self::default() };
        piece.truncate((0, 0));
        piece.text.clear();
        piece.text.push_str(if modes.contains(&Mode::Text) { text } else { "" });
        let mut breaks = match layout.separator {
            Separator::Byte(byte) => {
                dispatch!(Isa::chosen(), simd => breaks(simd, text.as_bytes(), byte, &mut spare.breaks))
            }
            _ => &[],
        };
        let mut cursor = Cursor::new(text, layout.separator);
        loop {
            dispatch!(Isa::chosen(), _simd => piece.plain_records(text, &mut cursor, &mut breaks, layout, modes));
            if cursor.is_done() {
                break;
            }
            let (start, line) = (cursor.at, cursor.lines);
            let problem = match piece.record(&mut cursor, layout, modes) {
                Ok(None) => continue,
                Ok(Some(cells)) => layout.misfit(cells),
                Err(Unclosed) => "opens a quotation mark that it does not close".into(),
            };
            let shown = excerpt(text[start..].split(['\n', '\r']).next().unwrap_or(""));
            piece.fault = Some((line, format!("(`{shown}`) {problem}")));
            break;
        }
        piece.lines = cursor.lines;
        piece
    }

    fn lengths(&self) -> (usize, usize) {
        (self.numbers.len(), self.spans.len())
    }

    fn truncate(&mut self, (numbers, spans): (usize, usize)) {
        self.numbers.truncate(numbers);
        self.spans.truncate(spans);
    }

    /// Takes records for as long as their `breaks` are where their cells end. This is where a clean
    /// file's time goes.
    #[inline(always)]
    fn plain_records(
        &mut self,
        text: &str,
        cursor: &mut Cursor,
        breaks: &mut &[u32],
        layout: &Layout,
        modes: &[Mode],
    ) {
        loop {
            while let [passed, later @ ..] = *breaks
                && (*passed as usize) < cursor.at
            {
                *breaks = later;
            }
            let Some((ends, later)) = breaks.split_at_checked(modes.len()) else { return };
            let before = self.lengths();
            let Some(end) = self.plain_record(text, cursor.at, ends, layout, modes) else {
                return self.truncate(before);
            };
            (cursor.at, *breaks, self.rows) = (end, later, self.rows + 1);
            cursor.advance();
        }
    }

    /// Gives the record's end, unless it is empty, does not fit, or has padding or intricate quotes.
    #[inline(always)]
    fn plain_record(
        &mut self,
        text: &str,
        mut start: usize,
        ends: &[u32],
        layout: &Layout,
        modes: &[Mode],
    ) -> Option<usize> {
        let (bytes, mark, last) = (text.as_bytes(), layout.mark(), *ends.last()? as usize);
        let is_line_end = |end: usize| matches!(bytes[end], b'\n' | b'\r');
        if !is_line_end(last) || last - start < ends.len() {
            return None;
        }
        for (column, (&end, &mode)) in ends.iter().zip(modes).enumerate() {
            let mut cell = std::mem::replace(&mut start, end as usize + 1)..end as usize;
            if cell.end != last && is_line_end(cell.end) {
                return None;
            }
            if mode == Mode::Number
                && let Some(mark) = mark
                && let Some(value) = decimal(&bytes[cell.start..], cell.len(), mark)
            {
                self.numbers.push(value);
                continue;
            }
            match bytes[cell.clone()] {
                [b'"', ref inside @ .., b'"']
                    if !inside.is_empty() && memchr(b'"', inside).is_none() =>
                {
                    cell = cell.start + 1..cell.end - 1;
                }
                [b'"' | b' ' | b'\t', ..] | [.., b' ' | b'\t' | b'\x0c'] => return None,
                _ => {}
            }
            match mode {
                Mode::Text => self.spans.push(cell.start as u32..cell.end as u32),
                _ => self.push(column, mode, &text[cell], layout.convention),
            }
        }
        Some(last)
    }

    /// Takes one record of any form. Gives its number of cells if that does not fit the header.
    fn record(
        &mut self,
        cursor: &mut Cursor,
        layout: &Layout,
        modes: &[Mode],
    ) -> Result<Option<usize>, Unclosed> {
        let (before, has_points) = (self.lengths(), layout.mark() == Some(b'.'));
        let (mut cells, mut filled, mut more) = (0, 0, true);
        while more {
            let mode = modes.get(cells).copied().unwrap_or(Mode::Skip);
            cells += 1;
            if mode == Mode::Number
                && has_points
                && let Some(value) = cursor.number()
            {
                self.numbers.push(value);
                filled = cells;
            } else {
                let cell = cursor.cell()?;
                // Alone on a line, `""` is how a missing value differs from an empty line.
                if !cell.text.is_empty() || (cell.quoted && modes.len() == 1 && cells == 1) {
                    filled = cells;
                }
                self.push(cells - 1, mode, &cell.text, layout.convention);
            }
            more = cursor.advance();
        }
        if filled == 0 {
            self.truncate(before);
            self.first_gap.get_or_insert(self.rows);
            return Ok(None);
        }
        if filled > layout.most_cells || cells < layout.fewest_cells {
            return Ok(Some(if cells < layout.fewest_cells { cells } else { filled }));
        }
        for (column, &mode) in modes.iter().enumerate().skip(cells) {
            self.push(column, mode, "", layout.convention);
        }
        self.rows += 1;
        Ok(None)
    }

    fn push(&mut self, column: usize, mode: Mode, text: &str, convention: Convention) {
        match mode {
            Mode::Number => {
                let value = plain_number(text, convention);
                self.spoilt[column] |= value.is_none();
                self.numbers.push(value.unwrap_or(f64::NAN));
            }
            Mode::Text => {
                let start = self.text.len() as u32;
                self.text.push_str(text);
                self.spans.push(start..self.text.len() as u32);
            }
            Mode::Skip => {}
        }
    }
}
