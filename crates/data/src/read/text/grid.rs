//! Cutting one block into rows of cells.

use std::borrow::Cow;
use std::ops::Range;

use mixwell_numerics::{Isa, dispatch};

use super::blocks::MARGIN;
use super::breaks::breaks;
use super::cursor::{Cursor, Separator, Unclosed};
use super::layout::Layout;
use crate::error::excerpt;

/// Where a cell is in its block.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline(always)]
    fn of(Range { start, end }: Range<usize>) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline(always)]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What cutting a block has found, other than its cells.
#[derive(Default)]
pub(super) struct Tally {
    pub bytes: usize,
    pub rows: usize,
    pub lines: usize,
    /// How many rows stand above the first empty line.
    pub first_gap: Option<usize>,
    /// A line, from 0, that does not fit, and why. Cutting stops there.
    pub fault: Option<(usize, String)>,
}

/// The cells of a block, row by row. A thread uses one for block after block.
#[derive(Default)]
pub(super) struct Grid {
    pub cells: Vec<Span>,
    /// The texts that are not in the block as they stand. Their spans take this to follow it.
    pub respelt: Vec<u8>,
    breaks: Vec<u32>,
}

impl Grid {
    pub fn cut(&mut self, block: &str, layout: &Layout) -> Tally {
        let (mut tally, mut room) = (Tally::default(), std::mem::take(&mut self.breaks));
        self.cells.clear();
        let bytes = block.as_bytes();
        let mut breaks = match layout.separator.bytes() {
            Some(pair) => dispatch!(Isa::chosen(), simd => breaks(simd, bytes, pair, &mut room)),
            None => &[],
        };
        let mut cursor = Cursor::new(block, layout.separator);
        cursor.at = MARGIN;
        loop {
            tally.rows += self.plain_records(bytes, &mut cursor, &mut breaks, layout);
            if cursor.is_done() {
                break;
            }
            let (start, line) = (cursor.at, cursor.lines);
            let problem = match self.record(block, &mut cursor, layout, &mut tally) {
                Ok(None) => continue,
                Ok(Some(cells)) => layout.misfit(cells),
                Err(Unclosed) => "opens a quotation mark that it does not close".into(),
            };
            let shown = excerpt(block[start..].split(['\n', '\r']).next().unwrap_or(""));
            tally.fault = Some((line, format!("(`{shown}`) {problem}")));
            break;
        }
        (tally.bytes, tally.lines) = (block.len(), cursor.lines);
        self.breaks = room;
        tally
    }

    /// Takes records for as long as their `breaks` show where their cells are, and counts them.
    fn plain_records(
        &mut self,
        bytes: &[u8],
        cursor: &mut Cursor,
        breaks: &mut &[u32],
        layout: &Layout,
    ) -> usize {
        let (first, width) = (self.cells.len(), layout.names.len());
        *breaks = &breaks[breaks.iter().take_while(|&&at| (at as usize) < cursor.at).count()..];
        loop {
            let before = self.cells.len();
            self.cells.resize(before + width, Span::of(0..0));
            let row = &mut self.cells[before..];
            let Some(end) = plain_record(bytes, cursor.at, breaks, layout.separator, row) else {
                self.cells.truncate(before);
                return (before - first) / width;
            };
            cursor.at = end;
            cursor.advance();
        }
    }

    /// Takes one record of any form. Gives its number of cells if that does not fit the header.
    fn record(
        &mut self,
        block: &str,
        cursor: &mut Cursor,
        layout: &Layout,
        tally: &mut Tally,
    ) -> Result<Option<usize>, Unclosed> {
        let (before, width) = (self.cells.len(), layout.names.len());
        let (mut cells, mut filled, mut more) = (0, 0, true);
        while more {
            let cell = cursor.cell()?;
            cells += 1;
            // Alone on a line, `""` is how a missing value differs from an empty line.
            if !cell.text.is_empty() || (cell.quoted && width == 1 && cells == 1) {
                filled = cells;
            }
            if cells <= width {
                let mut start = cell.start;
                if let Cow::Owned(text) = &cell.text {
                    start = block.len() + self.respelt.len();
                    self.respelt.extend(text.as_bytes());
                }
                self.cells.push(Span::of(start..start + cell.text.len()));
            }
            more = cursor.advance();
        }
        if filled == 0 {
            self.cells.truncate(before);
            tally.first_gap.get_or_insert(tally.rows);
            return Ok(None);
        }
        if filled > layout.most_cells || cells < layout.fewest_cells {
            return Ok(Some(if cells < layout.fewest_cells { cells } else { filled }));
        }
        self.cells.resize(before + width, Span::of(MARGIN..MARGIN));
        tally.rows += 1;
        Ok(None)
    }
}

/// Fills `row` from the record at `start` and gives its end, unless it is empty, does not fit, or has
/// intricate quotes.
#[inline(always)]
fn plain_record(
    bytes: &[u8],
    mut start: usize,
    breaks: &mut &[u32],
    separator: Separator,
    row: &mut [Span],
) -> Option<usize> {
    let mut ahead = breaks.iter();
    let mut next_from = |start: usize| {
        let at = *ahead.find(|&&at| at as usize >= start)? as usize;
        Some((at, bytes[at]))
    };
    let is_line_end = |byte: u8| matches!(byte, b'\n' | b'\r');
    let (mut filled, mut ended) = (0, false);
    let fits = row.iter_mut().try_for_each(|cell| {
        while separator.is_padding(*bytes.get(start)?) {
            start += 1;
        }
        let (mut end, mut byte) = next_from(start).filter(|_| !ended)?;
        let mut inside = start..end;
        if byte == b'"' {
            let opens = end == start;
            byte = 0;
            while byte != b'"' {
                (end, byte) = next_from(0).filter(|&(_, byte)| !is_line_end(byte))?;
            }
            inside = start + 1..end;
            (end, byte) =
                next_from(0).filter(|&(at, byte)| opens && at == end + 1 && byte != b'"')?;
        } else if inside.is_empty() && separator == Separator::Spaces {
            return None;
        } else if bytes[end - 1] <= b' ' {
            inside.end = start + bytes[start..end].trim_ascii_end().len();
        }
        filled |= inside.end - inside.start;
        (*cell, start, ended) = (Span::of(inside), end + 1, is_line_end(byte));
        Some(())
    });
    if fits.is_none() || !ended || filled == 0 {
        return None;
    }
    *breaks = ahead.as_slice();
    Some(start - 1)
}
