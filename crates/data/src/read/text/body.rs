//! The rows below the header as columns: blocks are parsed on all cores, and joined in order.

use std::collections::BTreeMap;
use std::sync::Mutex;

use csv::ByteRecord;
use mixwell_system::{memory, parallel};
use mixwell_text::excerpt;

use super::Stop;
use super::blocks::Blocks;
use super::layout::Layout;
use super::records::{Block, line_ends, start_of};
use crate::error::DataError;
use crate::read::numbers::PlainNumbers;
use crate::read::source::Source;
use crate::read::threads_for;
use crate::rules::Rules;
use crate::texts::Texts;

/// How to take a column's cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Number,
    Text,
    Skip,
}

/// One column's cells.
pub(super) enum Gathered {
    Numbers(PlainNumbers),
    /// A list for each block.
    Texts(Vec<Texts>),
    Skipped,
}

/// The rows of some blocks.
#[derive(Default)]
pub(super) struct Body {
    pub(super) columns: Vec<Gathered>,
    pub(super) rows: usize,
    lines: usize,
    bytes: usize,
    /// Whether an empty line stands among the rows of a lone column.
    pub(super) gaps: bool,
    /// The first line, from 0, that repeats the header.
    pub(super) repeat: Option<usize>,
    pub(super) last: ByteRecord,
    /// A line that does not fit, and why. Parsing stops there.
    fault: Option<(usize, String)>,
}

impl Body {
    pub(super) fn read(
        source: Source,
        layout: &Layout,
        modes: &[Mode],
        rules: &Rules,
    ) -> Result<Self, Stop> {
        let blocks = Blocks::new(source.open()?, source.size, layout)
            .map_err(|cause| source.unreadable(cause))?;
        let body = Self { lines: layout.body_line, ..Self::empty(modes, 0) };
        // The body so far, the number of its blocks, and the blocks that came before their turn.
        let joined = Mutex::new((Ok(body), 0, BTreeMap::new()));
        let blocks = blocks.take_while(|_| joined.try_lock().map_or(true, |it| it.0.is_ok()));
        parallel::map(threads_for(source.size), blocks.enumerate(), |(number, block)| {
            let block = block.map_err(|cause| Stop::from(source.unreadable(cause)));
            let piece = block.and_then(|block| Self::parse(block, layout, modes, rules));
            // A thread that was refused memory has poisoned the lock, and that refusal is passed on.
            let Ok(mut joined) = joined.lock() else { return };
            let (body, count, early) = &mut *joined;
            early.insert(number, piece);
            while let Ok(so_far) = body
                && let Some(piece) = early.remove(&*count)
            {
                *count += 1;
                let refuse = |problem| DataError::malformed(source.name, problem).into();
                if let Err(stop) =
                    piece.and_then(|piece| so_far.append(piece, source.size).map_err(refuse))
                {
                    *body = Err(stop);
                }
            }
        });
        joined.into_inner().expect("no thread has failed").0
    }

    fn empty(modes: &[Mode], rows: usize) -> Self {
        let empty = |mode: &Mode| match mode {
            Mode::Number => Gathered::Numbers(PlainNumbers::with_capacity(rows)),
            Mode::Text => Gathered::Texts(vec![Texts::with_capacity(rows)]),
            Mode::Skip => Gathered::Skipped,
        };
        Self { columns: modes.iter().map(empty).collect(), ..Self::default() }
    }

    fn parse(
        mut block: Block,
        layout: &Layout,
        modes: &[Mode],
        rules: &Rules,
    ) -> Result<Self, Stop> {
        simdutf8::basic::from_utf8(&block.text).map_err(|_| Stop::NotUtf8)?;
        let lines = line_ends(&block.text).count();
        // Empty lines are no rows, and a row has a byte for each column.
        let rows = lines.min(block.text.len() / modes.len().max(1));
        memory::require::<f64>(rows * modes.len());
        let mut piece = Self { lines, bytes: block.text.len(), ..Self::empty(modes, rows) };
        if let Some(open) = block.unclosed {
            let line = line_ends(&block.text[..open]).count();
            piece.fault =
                Some(fault(&block, line, "opens a quotation mark that it does not close"));
            block.split_off_rest();
        }
        let text = block.regular();
        let line_of = |record: &_| line_ends(&text[..start_of(record, &text)]).count();
        let taken = Vec::from_iter((0..modes.len()).filter(|&place| modes[place] != Mode::Skip));
        let (mut records, mut record) = (layout.separator.records(&text), ByteRecord::new());
        while records.read_byte_record(&mut record).expect("any bytes in memory are records") {
            let cell = |place: usize| record.get(place).unwrap_or_default().trim_ascii();
            let filled = (0..record.len()).rfind(|&place| !cell(place).is_empty()).map(|it| it + 1);
            // Alone on a line, `""` is how a missing value differs from an empty line.
            let is_quoted =
                || modes.len() == 1 && text.get(start_of(&record, &text)) == Some(&b'"');
            let Some(filled) = filled.or_else(|| is_quoted().then_some(1)) else { continue };
            if filled > layout.most_cells || record.len() < layout.fewest_cells {
                let cells = if filled > layout.most_cells { filled } else { record.len() };
                piece.fault = Some(fault(&block, line_of(&record), &layout.misfit(cells)));
                break;
            }
            if layout.is_header(cell) {
                piece.repeat = piece.repeat.or_else(|| Some(line_of(&record)));
                continue;
            }
            for &place in &taken {
                match &mut piece.columns[place] {
                    Gathered::Numbers(numbers) => {
                        numbers.push(cell(place), layout.convention, rules)
                    }
                    Gathered::Texts(texts) => texts[0].push_to_part(cell(place)),
                    Gathered::Skipped => {}
                }
            }
            piece.rows += 1;
            std::mem::swap(&mut record, &mut piece.last);
        }
        piece.gaps = modes.len() == 1 && piece.lines > piece.rows + block.quoted_lines();
        Ok(piece)
    }

    /// Adds a `piece` of a file of this `size`.
    fn append(&mut self, piece: Self, size: u64) -> Result<(), String> {
        if let Some((line, problem)) = piece.fault {
            return Err(format!("line {} {problem}", self.lines + line + 1));
        } else if self.rows + piece.rows >= u32::MAX as usize {
            return Err("there are more than 4,294,967,294 rows".into());
        }
        // Later rows may be shorter, and room that is not used costs nothing.
        let blocks = (1.25 * size as f64 / piece.bytes.max(1) as f64).max(1.0);
        for pair in self.columns.iter_mut().zip(piece.columns) {
            match pair {
                (Gathered::Numbers(all), Gathered::Numbers(new)) => all.append(new, blocks),
                (Gathered::Texts(all), Gathered::Texts(new)) => all.extend(new),
                _ => {}
            }
        }
        self.repeat = self.repeat.or(piece.repeat.map(|line| self.lines + line));
        self.gaps |= piece.gaps;
        self.lines += piece.lines;
        self.rows += piece.rows;
        if piece.rows > 0 {
            self.last = piece.last;
        }
        Ok(())
    }
}

fn fault(block: &Block, line: usize, problem: &str) -> (usize, String) {
    let start = line_ends(&block.text).take(line).last().unwrap_or(0);
    let shown = block.text[start..].split(|byte| matches!(byte, b'\n' | b'\r')).next();
    (
        line,
        format!("(`{}`) {problem}", excerpt(&String::from_utf8_lossy(shown.unwrap_or_default()))),
    )
}
