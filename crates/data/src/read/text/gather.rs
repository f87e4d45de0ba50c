//! Gathering the rows below the header into columns: blocks are parsed on all cores, and joined in
//! order.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Stop;
use super::blocks::{BLOCK, Blocks};
use super::cursor::{Cursor, Separator, Unclosed};
use super::layout::Layout;
use crate::error::{DataError, excerpt};
use crate::levels::{EXACT_INTEGERS, Interner};
use crate::read::cells::{Convention, is_missing};
use crate::read::numbers::Mark;
use crate::read::on_cores;
use crate::read::source::Source;

/// How to take a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Number,
    Text,
    Skip,
}

/// One column's cells.
pub(super) enum Gathered {
    Numbers(Vec<f64>),
    Texts(Interner, Vec<u32>),
    /// Taken for numbers, until a cell was not a plain one.
    Spoilt,
    Skipped,
}

pub(super) struct Body {
    pub(super) columns: Vec<Gathered>,
    pub(super) rows: usize,
    /// Whether an empty line stands above some row.
    pub(super) gaps: bool,
}

pub(super) fn gather(source: Source, layout: &Layout, modes: &[Mode]) -> Result<Body, Stop> {
    let blocks = Blocks::new(source.open()?, layout.body_start, layout.separator);
    let blocks = Mutex::new(blocks.map_err(|cause| source.unreadable(cause))?);
    let joiner = Mutex::new(Joiner::new(source, layout, modes));
    let work = || {
        const LOCKED: &str = "no reader panics while it holds a lock";
        let mut block = Vec::with_capacity((BLOCK + BLOCK / 8).min(source.size as usize + 1));
        let next = |block: &mut Vec<u8>| blocks.lock().expect(LOCKED).next(block);
        let mut spare = Vec::new();
        while let Some((number, outcome)) = next(&mut block) {
            let piece = outcome.map_err(|cause| source.unreadable(cause).into()).and_then(|()| {
                let text = str::from_utf8(&block).map_err(|_| Stop::NotUtf8)?;
                Ok(Piece::parse(text, layout, modes, std::mem::take(&mut spare)))
            });
            if !joiner.lock().expect(LOCKED).accept(number, piece, &mut spare) {
                blocks.lock().expect(LOCKED).close();
            }
        }
    };
    on_cores(source.size, work);
    let joiner = joiner.into_inner().expect("the readers have finished");
    joiner.stop.map_or(Ok(joiner.body), Err)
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
struct Piece {
    numbers: Vec<f64>,
    /// Texts end to end, and where each ends.
    text: String,
    ends: Vec<usize>,
    spoilt: Vec<bool>,
    /// For each column, how many from there on are numbers with another column after them.
    runs: Vec<usize>,
    rows: usize,
    lines: usize,
    /// How many rows stand above the first empty line.
    first_gap: Option<usize>,
    /// A line, from 0, that does not fit, and why. Parsing stops there.
    fault: Option<(usize, String)>,
}

impl Piece {
    fn parse(text: &str, layout: &Layout, modes: &[Mode], mut numbers: Vec<f64>) -> Self {
        numbers.clear();
        numbers.reserve(text.len() / 2);
        let mut piece = Self { numbers, spoilt: vec![false; modes.len()], ..Self::default() };
        piece.runs = vec![0; modes.len()];
        for column in (0..modes.len() - 1).rev().filter(|&column| modes[column] == Mode::Number) {
            piece.runs[column] = piece.runs[column + 1] + 1;
        }
        let mut cursor = Cursor::new(text, layout.separator);
        while !cursor.is_done() {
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

    /// Takes one record. Gives its number of cells if that does not fit the header.
    #[inline]
    fn record(
        &mut self,
        cursor: &mut Cursor,
        layout: &Layout,
        modes: &[Mode],
    ) -> Result<Option<usize>, Unclosed> {
        let mark = match layout.convention {
            Convention::Known(Mark::Point) | Convention::Unknown => Some(b'.'),
            Convention::Known(Mark::Comma) if layout.separator != Separator::Byte(b',') => {
                Some(b',')
            }
            _ => None,
        };
        let before = (self.numbers.len(), self.ends.len());
        let (mut cells, mut filled, mut more) = (0, 0, true);
        while more {
            if let (Some(mark), Some(&run @ 1..)) = (mark, self.runs.get(cells)) {
                let taken = cursor.short_numbers(mark, run, &mut self.numbers);
                cells += taken;
                filled = if taken > 0 { cells } else { filled };
            }
            let mode = modes.get(cells).copied().unwrap_or(Mode::Skip);
            cells += 1;
            if mode == Mode::Number
                && let Some(value) = mark.and_then(|mark| cursor.number(mark))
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
            self.numbers.truncate(before.0);
            self.ends.truncate(before.1);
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
                self.text.push_str(text);
                self.ends.push(self.text.len());
            }
            Mode::Skip => {}
        }
    }
}

/// Puts pieces together in the order of their blocks, so that the first fault is the one reported.
struct Joiner<'a> {
    file: &'a str,
    modes: &'a [Mode],
    body: Body,
    lines: usize,
    first_gap: Option<usize>,
    joined: usize,
    likely_blocks: usize,
    early: BTreeMap<usize, Result<Piece, Stop>>,
    stop: Option<Stop>,
}

impl<'a> Joiner<'a> {
    fn new(source: Source<'a>, layout: &Layout, modes: &'a [Mode]) -> Self {
        let empty = |mode: &Mode| match mode {
            Mode::Number => Gathered::Numbers(Vec::new()),
            Mode::Text => Gathered::Texts(Interner::default(), Vec::new()),
            Mode::Skip => Gathered::Skipped,
        };
        let body = Body { columns: modes.iter().map(empty).collect(), rows: 0, gaps: false };
        let (lines, early) = (layout.body_line, BTreeMap::new());
        let likely_blocks = 1 + source.size as usize / (BLOCK - BLOCK / 16);
        Self {
            file: source.name,
            likely_blocks,
            modes,
            body,
            lines,
            first_gap: None,
            joined: 0,
            early,
            stop: None,
        }
    }

    /// Takes the piece of a block, and says whether more are wanted. May leave a used buffer in `spare`.
    fn accept(&mut self, number: usize, piece: Result<Piece, Stop>, spare: &mut Vec<f64>) -> bool {
        self.early.insert(number, piece);
        while self.stop.is_none()
            && let Some(piece) = self.early.remove(&self.joined)
        {
            self.joined += 1;
            let joined = piece.and_then(|piece| {
                self.join(&piece).map_err(|problem| DataError::malformed(self.file, problem))?;
                *spare = piece.numbers;
                Ok(())
            });
            self.stop = joined.err();
        }
        self.stop.is_none()
    }

    fn join(&mut self, piece: &Piece) -> Result<(), String> {
        if let Some((line, problem)) = &piece.fault {
            return Err(format!("line {} {problem}", self.lines + line + 1));
        }
        self.first_gap = self.first_gap.or(piece.first_gap.map(|above| self.body.rows + above));
        self.lines += piece.lines;
        self.body.rows += piece.rows;
        self.body.gaps = self.first_gap.is_some_and(|above| above < self.body.rows);
        if self.body.rows >= u32::MAX as usize {
            return Err("there are more than 4,294,967,294 rows".into());
        }
        if piece.rows == 0 {
            return Ok(());
        }

        let full = |_| "the table does not fit in memory".to_string();
        let (numbers_wide, texts_wide) =
            (piece.numbers.len() / piece.rows, piece.ends.len() / piece.rows);
        let (mut number, mut text) = (0, 0);
        for ((column, mode), &spoilt) in
            self.body.columns.iter_mut().zip(self.modes).zip(&piece.spoilt)
        {
            match column {
                _ if spoilt => *column = Gathered::Spoilt,
                Gathered::Numbers(values) => {
                    if values.is_empty() {
                        // Room that is never touched costs nothing, and moving a column does.
                        let _ = values.try_reserve(piece.rows * self.likely_blocks);
                    }
                    values.try_reserve(piece.rows).map_err(full)?;
                    values.extend(piece.numbers.chunks_exact(numbers_wide).map(|row| row[number]));
                }
                Gathered::Texts(texts, codes) => {
                    codes.try_reserve(piece.rows).map_err(full)?;
                    codes.extend((text..piece.ends.len()).step_by(texts_wide).map(|cell| {
                        let start = cell.checked_sub(1).map_or(0, |last| piece.ends[last]);
                        texts.code(&piece.text[start..piece.ends[cell]])
                    }));
                }
                Gathered::Spoilt | Gathered::Skipped => {}
            }
            number += usize::from(*mode == Mode::Number);
            text += usize::from(*mode == Mode::Text);
        }
        Ok(())
    }
}
