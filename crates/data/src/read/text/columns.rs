//! Columns that several threads fill at once, a piece at a time.

use std::sync::Mutex;

use bytemuck::Pod;
use mixwell_system::{Buffer, OutOfMemory};

use super::piece::{Mode, Piece};
use crate::read::spellings::Spellings;
use crate::texts::Texts;

pub(super) const LOCKED: &str = "no reader panics while it holds a lock";

/// One column's cells.
pub(super) enum Gathered {
    Numbers(Buffer<f64>),
    Texts(Spellings),
    /// Taken for numbers, until a cell was not a plain one.
    Spoilt,
    Skipped,
}

pub(super) struct Columns {
    /// Each one's place among those of its mode, and its cells.
    each: Vec<(usize, Mutex<Gathered>)>,
    file_size: u64,
}

impl Columns {
    pub(super) fn new(modes: &[Mode], file_size: u64) -> Self {
        let mut places = [0.., 0.., 0..];
        let empty = |&mode: &Mode| {
            let cells = match mode {
                Mode::Number => Gathered::Numbers(Buffer::default()),
                Mode::Text => Gathered::Texts(Spellings::default()),
                Mode::Skip => Gathered::Skipped,
            };
            (places[mode as usize].next().unwrap_or_default(), Mutex::new(cells))
        };
        Self { each: modes.iter().map(empty).collect(), file_size }
    }

    pub(super) fn store(&self, first_row: usize, piece: &Piece) -> Result<(), OutOfMemory> {
        let rows = piece.tally.rows;
        // Room that is never touched costs nothing, and moving a column does.
        let likely =
            (1.03 * rows as f64 * self.file_size as f64 / piece.tally.bytes as f64) as usize;
        let store = |column: usize, cells: &mut Gathered| {
            let start = self.each[column].0 * rows;
            match cells {
                _ if piece.spoilt[column] => *cells = Gathered::Spoilt,
                Gathered::Numbers(all) => {
                    copy(all, first_row, &piece.numbers[start..][..rows], likely)?
                }
                Gathered::Texts(all) => {
                    copy(&mut all.codes, first_row, &piece.codes[start..][..rows], likely)?;
                }
                Gathered::Spoilt | Gathered::Skipped => {}
            }
            Ok(())
        };
        // A thread that waits for the system to supply a column's next page must not hold up the rest.
        let mut busy = Vec::new();
        for (column, (_, cells)) in self.each.iter().enumerate() {
            match cells.try_lock() {
                Ok(mut cells) => store(column, &mut cells)?,
                Err(_) => busy.push(column),
            }
        }
        let wait = |column: usize| store(column, &mut self.each[column].1.lock().expect(LOCKED));
        busy.into_iter().try_for_each(wait)
    }

    /// Takes each parser's `lists` of texts, and the `runs` of rows that say whose codes are whose.
    pub(super) fn finish(self, lists: Vec<Vec<Texts>>, runs: &[(usize, usize)]) -> Vec<Gathered> {
        let mut lists: Vec<_> = lists.into_iter().map(Vec::into_iter).collect();
        let finish = |(_, cells): (usize, Mutex<Gathered>)| match cells.into_inner().expect(LOCKED)
        {
            Gathered::Texts(Spellings { codes, .. }) => {
                let lists = lists.iter_mut().filter_map(Iterator::next).collect();
                Gathered::Texts(Spellings { lists, runs: runs.to_vec(), codes })
            }
            other => other,
        };
        self.each.into_iter().map(finish).collect()
    }
}

fn copy<T: Pod>(
    all: &mut Buffer<T>,
    at: usize,
    new: &[T],
    likely: usize,
) -> Result<(), OutOfMemory> {
    if all.is_empty() {
        *all = Buffer::expecting(likely);
    }
    all.try_grow((at + new.len()).saturating_sub(all.len()))?;
    all[at..][..new.len()].copy_from_slice(new);
    Ok(())
}
