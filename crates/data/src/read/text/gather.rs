//! Gathering the rows below the header into columns: blocks are parsed on all cores, given their
//! places in order, and copied there.

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Mutex;

use mixwell_system::{OutOfMemory, parallel};

use super::Stop;
use super::blocks::Blocks;
use super::columns::{Columns, Gathered, LOCKED};
use super::layout::Layout;
use super::piece::{Mode, Parser, Piece};
use crate::error::DataError;
use crate::read::source::Source;
use crate::read::threads_for;

pub(super) struct Body {
    pub(super) columns: Vec<Gathered>,
    pub(super) rows: usize,
    /// Whether an empty line stands above some row.
    pub(super) gaps: bool,
}

pub(super) fn gather(source: Source, layout: &Layout, modes: &[Mode]) -> Result<Body, Stop> {
    let blocks = Blocks::new(source.open()?, layout);
    let blocks = Mutex::new(blocks.map_err(|cause| source.unreadable(cause))?);
    let order =
        Mutex::new(Order { file: source.name, lines: layout.body_line, ..Order::default() });
    let columns = Columns::new(modes, source.size);
    let threads = threads_for(source.size);
    let lists = parallel::map(threads, 0..threads, |number| {
        let next = |block: &mut Vec<u8>| blocks.lock().expect(LOCKED).next(block);
        let close = || blocks.lock().expect(LOCKED).close();
        let mut parser = Parser::new(number, layout, modes);
        let (mut block, mut spare) = Default::default();
        while let Some((number, outcome)) = next(&mut block) {
            let piece = (outcome.map_err(|cause| source.unreadable(cause).into()))
                .and_then(|()| parser.parse(&mut block, take(&mut spare)));
            let Some(placed) = order.lock().expect(LOCKED).accept(number, piece) else {
                close();
                break;
            };
            for (first_row, piece) in placed {
                columns.store(first_row, &piece).inspect_err(|_| close())?;
                spare = piece;
            }
        }
        Ok(parser.lists)
    });

    let Order { stop, rows, first_gap, runs, .. } = order.into_inner().expect(LOCKED);
    stop.map_or(Ok(()), Err)?;
    let lists = lists.into_iter().collect::<Result<_, OutOfMemory>>()?;
    let columns = columns.finish(lists, &runs);
    Ok(Body { columns, rows, gaps: first_gap.is_some_and(|above| above < rows) })
}

/// Takes pieces in the order of their blocks, so that the first fault is the one reported.
#[derive(Default)]
struct Order<'a> {
    file: &'a str,
    /// How many blocks, lines and rows have been taken.
    blocks: usize,
    lines: usize,
    rows: usize,
    /// The parser and the rows of each piece.
    runs: Vec<(usize, usize)>,
    first_gap: Option<usize>,
    early: BTreeMap<usize, Result<Piece, Stop>>,
    stop: Option<Stop>,
}

impl Order<'_> {
    /// Takes the piece of a block. Gives the pieces whose first rows are now known, or none after a fault.
    fn accept(&mut self, number: usize, piece: Result<Piece, Stop>) -> Option<Vec<(usize, Piece)>> {
        self.early.insert(number, piece);
        let mut placed = Vec::new();
        while self.stop.is_none()
            && let Some(piece) = self.early.remove(&self.blocks)
        {
            match piece.and_then(|piece| Ok((self.place(&piece)?, piece))) {
                Ok(piece) => placed.push(piece),
                Err(stop) => self.stop = Some(stop),
            }
        }
        self.stop.is_none().then_some(placed)
    }

    fn place(&mut self, Piece { tally, parser, .. }: &Piece) -> Result<usize, DataError> {
        let refuse = |problem: &str| Err(DataError::malformed(self.file, problem));
        if let Some((line, problem)) = &tally.fault {
            return refuse(&format!("line {} {problem}", self.lines + line + 1));
        }
        let first = self.rows;
        if first + tally.rows >= u32::MAX as usize {
            return refuse("there are more than 4,294,967,294 rows");
        }
        self.first_gap = self.first_gap.or(tally.first_gap.map(|above| first + above));
        self.blocks += 1;
        self.lines += tally.lines;
        self.rows += tally.rows;
        self.runs.extend((tally.rows > 0).then_some((*parser, tally.rows)));
        Ok(first)
    }
}
