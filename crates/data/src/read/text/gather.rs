//! Gathering the rows below the header into columns: blocks are parsed on all cores, and joined in
//! order.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Mutex;

use bytemuck::Pod;
use mixwell_system::{Buffer, OutOfMemory, parallel};

use super::Stop;
use super::blocks::Blocks;
use super::layout::Layout;
use super::piece::{Mode, Parser, Piece};
use crate::error::DataError;
use crate::read::source::Source;
use crate::read::spellings::Spellings;
use crate::read::threads_for;

/// One column's cells.
pub(super) enum Gathered {
    Numbers(Buffer<f64>),
    Texts(Spellings),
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
    let blocks = Blocks::new(source.open()?, layout);
    let blocks = Mutex::new(blocks.map_err(|cause| source.unreadable(cause))?);
    let joiner = Mutex::new(Joiner::new(source, layout, modes));
    let threads = threads_for(source.size);
    let lists = parallel::map(threads, 0..threads, |number| {
        const LOCKED: &str = "no reader panics while it holds a lock";
        let next = |block: &mut Vec<u8>| blocks.lock().expect(LOCKED).next(block);
        let mut parser = Parser::new(number, layout, modes);
        let (mut block, mut spare) = Default::default();
        while let Some((number, outcome)) = next(&mut block) {
            let piece = (outcome.map_err(|cause| source.unreadable(cause).into()))
                .and_then(|()| parser.parse(&mut block, take(&mut spare)));
            if !joiner.lock().expect(LOCKED).accept(number, piece, &mut spare) {
                blocks.lock().expect(LOCKED).close();
            }
        }
        parser.lists
    });
    let Joiner { mut body, stop, runs, .. } =
        joiner.into_inner().expect("the readers have finished");
    let mut lists: Vec<_> = lists.into_iter().map(Vec::into_iter).collect();
    for column in &mut body.columns {
        if let Gathered::Texts(spellings) = column {
            spellings.lists.extend(lists.iter_mut().filter_map(Iterator::next));
            spellings.runs.clone_from(&runs);
        }
    }
    stop.map_or(Ok(body), Err)
}

/// Puts pieces together in the order of their blocks, so that the first fault is the one reported.
struct Joiner<'a> {
    file: &'a str,
    size: u64,
    modes: &'a [Mode],
    body: Body,
    /// The parser and the rows of each piece.
    runs: Vec<(usize, usize)>,
    lines: usize,
    first_gap: Option<usize>,
    joined: usize,
    early: BTreeMap<usize, Result<Piece, Stop>>,
    stop: Option<Stop>,
}

impl<'a> Joiner<'a> {
    fn new(source: Source<'a>, layout: &Layout, modes: &'a [Mode]) -> Self {
        let empty = |mode: &Mode| match mode {
            Mode::Number => Gathered::Numbers(Buffer::default()),
            Mode::Text => Gathered::Texts(Spellings::default()),
            Mode::Skip => Gathered::Skipped,
        };
        Self {
            file: source.name,
            size: source.size,
            modes,
            body: Body { columns: modes.iter().map(empty).collect(), rows: 0, gaps: false },
            runs: Vec::new(),
            lines: layout.body_line,
            first_gap: None,
            joined: 0,
            early: BTreeMap::new(),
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
        let Piece { tally, parser, .. } = piece;
        if let Some((line, problem)) = &tally.fault {
            return Err(format!("line {} {problem}", self.lines + line + 1));
        }
        self.first_gap = self.first_gap.or(tally.first_gap.map(|above| self.body.rows + above));
        self.lines += tally.lines;
        self.body.rows += tally.rows;
        self.body.gaps = self.first_gap.is_some_and(|above| above < self.body.rows);
        if self.body.rows >= u32::MAX as usize {
            return Err("there are more than 4,294,967,294 rows".into());
        }
        if tally.rows == 0 {
            return Ok(());
        }
        self.runs.push((*parser, tally.rows));
        self.append(piece).map_err(|OutOfMemory| "the table does not fit in memory".into())
    }

    fn append(&mut self, piece: &Piece) -> Result<(), OutOfMemory> {
        let rows = piece.tally.rows;
        // Room that is never touched costs nothing, and moving a column does.
        let likely = (1.03 * rows as f64 * self.size as f64 / piece.tally.bytes as f64) as usize;
        let (mut numbers, mut codes) = (piece.numbers.chunks(rows), piece.codes.chunks(rows));
        for ((column, &mode), &spoilt) in
            self.body.columns.iter_mut().zip(self.modes).zip(&piece.spoilt)
        {
            let numbers = if mode == Mode::Number { numbers.next() } else { None };
            match (&mut *column, numbers) {
                _ if spoilt => *column = Gathered::Spoilt,
                (Gathered::Numbers(values), Some(new)) => extend(values, new, likely)?,
                (Gathered::Texts(texts), _) => {
                    extend(&mut texts.codes, codes.next().unwrap_or_default(), likely)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn extend<T: Pod>(cells: &mut Buffer<T>, new: &[T], likely: usize) -> Result<(), OutOfMemory> {
    if cells.is_empty() {
        *cells = Buffer::expecting(likely);
    }
    cells.try_grow(new.len()).map(|room| room.copy_from_slice(new))
}
