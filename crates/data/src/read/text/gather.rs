//! Gathering the rows below the header into columns: blocks are parsed on all cores, and joined in
//! order.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::Stop;
use super::blocks::{BLOCK, Blocks};
use super::layout::Layout;
use super::piece::{Mode, Piece, Spare};
use crate::error::DataError;
use crate::levels::Interner;
use crate::read::on_cores;
use crate::read::source::Source;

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
        let mut spare = Spare::default();
        while let Some((number, outcome)) = next(&mut block) {
            let piece = outcome.map_err(|cause| source.unreadable(cause).into()).and_then(|()| {
                let text = str::from_utf8(&block).map_err(|_| Stop::NotUtf8)?;
                Ok(Piece::parse(text, layout, modes, &mut spare))
            });
            if !joiner.lock().expect(LOCKED).accept(number, piece, &mut spare.piece) {
                blocks.lock().expect(LOCKED).close();
            }
        }
    };
    on_cores(source.size, work);
    let joiner = joiner.into_inner().expect("the readers have finished");
    joiner.stop.map_or(Ok(joiner.body), Err)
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

    /// Takes the piece of a block, and says whether more are wanted. May leave a used one in `spare`.
    fn accept(&mut self, number: usize, piece: Result<Piece, Stop>, spare: &mut Piece) -> bool {
        self.early.insert(number, piece);
        while self.stop.is_none()
            && let Some(piece) = self.early.remove(&self.joined)
        {
            self.joined += 1;
            let joined = piece.and_then(|piece| {
                self.join(&piece).map_err(|problem| DataError::malformed(self.file, problem))?;
                *spare = piece;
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

        let (numbers_wide, texts_wide) =
            (piece.numbers.len() / piece.rows, piece.spans.len() / piece.rows);
        let (mut number, mut text) = (0, 0);
        for ((column, mode), &spoilt) in
            self.body.columns.iter_mut().zip(self.modes).zip(&piece.spoilt)
        {
            match column {
                _ if spoilt => *column = Gathered::Spoilt,
                Gathered::Numbers(values) => {
                    reserve(values, piece.rows, self.likely_blocks)?;
                    values.extend(piece.numbers.chunks_exact(numbers_wide).map(|row| row[number]));
                }
                Gathered::Texts(texts, codes) => {
                    reserve(codes, piece.rows, self.likely_blocks)?;
                    codes.extend(piece.spans.chunks_exact(texts_wide).map(|row| {
                        texts.code_of_start(
                            &piece.text.as_bytes()[row[text].start as usize..],
                            row[text].len(),
                        )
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

/// Makes room for a block's `rows`, and at first for those of all the `blocks` that are likely.
fn reserve<T>(cells: &mut Vec<T>, rows: usize, blocks: usize) -> Result<(), String> {
    if cells.is_empty() {
        // Room that is never touched costs nothing, and moving a column does.
        let _ = cells.try_reserve(rows * blocks);
    }
    cells.try_reserve(rows).map_err(|_| "the table does not fit in memory".into())
}
