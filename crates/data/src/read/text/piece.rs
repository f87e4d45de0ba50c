//! Turning one block's cells into numbers and codes.

use std::ops::Range;

use mixwell_numerics::{Isa, dispatch};
use mixwell_system::OutOfMemory;

use super::Stop;
use super::decimal::{BATCH, Decimals};
use super::grid::{Grid, Tally};
use super::layout::Layout;
use crate::levels::EXACT_INTEGERS;
use crate::read::interpret::{Convention, is_missing};
use crate::read::numbers::Mark;
use crate::texts::Texts;

/// How to take a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Number,
    Text,
    Skip,
}

/// The value of a cell that needs no judgement: missing, or a number in the file's own convention.
#[inline]
pub(super) fn plain_number(text: &[u8], convention: Convention) -> Option<f64> {
    let parse = |bytes: &[u8]| {
        let exact = |value: &f64| {
            value.abs() < EXACT_INTEGERS || text.iter().any(|byte| b"eE".contains(byte))
        };
        fast_float2::parse(bytes).ok().filter(exact)
    };
    let number = match convention {
        Convention::Known(Mark::Point) | Convention::Unknown => parse(text),
        _ if text.contains(&b'.') => None,
        Convention::Semicolons => parse(text),
        Convention::Known(Mark::Comma) => {
            let mut spelling = [0; 40];
            let spelling = spelling.get_mut(..text.len())?;
            for (to, &from) in spelling.iter_mut().zip(text) {
                *to = if from == b',' { b'.' } else { from };
            }
            parse(spelling)
        }
    };
    number.or_else(|| is_missing(text).then_some(f64::NAN))
}

/// One block's cells, column by column.
#[derive(Default)]
pub(super) struct Piece {
    pub tally: Tally,
    pub numbers: Vec<f64>,
    /// These point into the lists of the parser that has this number.
    pub codes: Vec<u32>,
    pub parser: usize,
    /// For each column, whether a cell that was taken for a number is not a plain one.
    pub spoilt: Vec<bool>,
}

/// What one thread keeps from block to block.
pub(super) struct Parser<'a> {
    number: usize,
    layout: &'a Layout,
    modes: &'a [Mode],
    grid: Grid,
    decimals: Decimals,
    /// One for each column of texts.
    pub lists: Vec<Texts>,
}

impl<'a> Parser<'a> {
    pub fn new(number: usize, layout: &'a Layout, modes: &'a [Mode]) -> Self {
        let lists = modes.iter().filter(|&&mode| mode == Mode::Text).map(|_| Texts::default());
        let (grid, decimals) = Default::default();
        Self { number, layout, modes, grid, decimals, lists: lists.collect() }
    }

    /// Parses `block` into a piece whose room has been used before.
    pub fn parse(&mut self, block: &mut Vec<u8>, mut piece: Piece) -> Result<Piece, Stop> {
        let text = simdutf8::basic::from_utf8(block).map_err(|_| Stop::NotUtf8)?;
        (piece.tally, piece.parser) = (self.grid.cut(text, self.layout), self.number);
        block.append(&mut self.grid.respelt);
        let numbers = self.modes.iter().filter(|&&mode| mode == Mode::Number).count();
        piece.numbers.resize(piece.tally.rows * numbers, 0.0);
        piece.codes.resize(piece.tally.rows * self.lists.len(), 0);
        piece.spoilt.resize(self.modes.len(), false);
        // A few rows at a time, so that their text stays in the nearest cache.
        for first in (0..piece.tally.rows).step_by(BATCH) {
            let rows = first..piece.tally.rows.min(first + BATCH);
            dispatch!(Isa::chosen(), _simd => self.parse_rows(block, rows, &mut piece))?;
        }
        Ok(piece)
    }

    #[inline(always)]
    fn parse_rows(
        &mut self,
        block: &[u8],
        rows: Range<usize>,
        piece: &mut Piece,
    ) -> Result<(), OutOfMemory> {
        let (width, convention) = (self.modes.len(), self.layout.convention);
        let grid = &self.grid.cells[rows.start * width..rows.end * width];
        let mut numbers = piece.numbers.chunks_exact_mut(piece.tally.rows);
        let mut codes = piece.codes.chunks_exact_mut(piece.tally.rows).zip(&mut self.lists);
        for (column, (mode, spoilt)) in self.modes.iter().zip(&mut piece.spoilt).enumerate() {
            let cells = grid.chunks_exact(width).map(|row| row[column].range());
            if *mode == Mode::Text
                && let Some((codes, texts)) = codes.next()
            {
                texts.any_codes(block, cells, &mut codes[rows.clone()])?;
            } else if *mode == Mode::Number
                && let Some(values) = numbers.next().filter(|_| !*spoilt)
            {
                let values = &mut values[rows.clone()];
                self.decimals.parse(block, cells.clone(), self.layout.mark(), values);
                if values.iter().fold(false, |any, value| any | value.is_nan()) {
                    *spoilt = parse_the_rest(block, cells, convention, values).is_none();
                }
            }
        }
        Ok(())
    }
}

/// Fills in the `values` that are NaN, unless one of their cells is no plain number.
#[inline(never)]
fn parse_the_rest(
    block: &[u8],
    cells: impl Iterator<Item = Range<usize>>,
    convention: Convention,
    values: &mut [f64],
) -> Option<()> {
    for (value, cell) in values.iter_mut().zip(cells).filter(|(value, _)| value.is_nan()) {
        *value = plain_number(&block[cell], convention)?;
    }
    Some(())
}
