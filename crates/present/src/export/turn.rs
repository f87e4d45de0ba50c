//! Turning columns of draws into rows, which is how arrays of draws are laid out.

use std::io::{self, Write};

use mixwell_system::{memory, parallel};

/// Values that are worth a thread.
pub(super) const VALUES_A_THREAD: usize = 1 << 17;

/// Columns of one length, such as a variable's in one chain.
pub(super) type Columns<'a> = Vec<&'a [f64]>;

/// The rows of each set of columns, end to end.
pub(super) fn by_draw(sets: &[Columns], most_threads: usize) -> Vec<f64> {
    let Some(column) = sets.first().and_then(|columns| columns.first()) else { return Vec::new() };
    let size = column.len() * sets[0].len();
    let mut values = memory::zeros(sets.len() * size);
    let threads = most_threads.min(values.len() / VALUES_A_THREAD);
    let jobs = sets.iter().zip(values.chunks_mut(size.max(1)));
    parallel::map(threads, jobs, |(columns, rows)| turn(columns, 0, rows));
    values
}

/// Writes the rows, with only as many in memory as fit in the cache.
pub(super) fn write_by_draw(columns: &[&[f64]], out: &mut impl Write) -> io::Result<()> {
    const VALUES_A_WRITE: usize = 1 << 16;
    let Some(len) = columns.first().map(|column| column.len()) else { return Ok(()) };
    let at_once = (VALUES_A_WRITE / columns.len()).max(1).next_multiple_of(TILE);
    let mut room = vec![0.0; at_once.min(len) * columns.len()];
    for first in (0..len).step_by(at_once) {
        let rows = &mut room[..at_once.min(len - first) * columns.len()];
        turn(columns, first, rows);
        out.write_all(bytemuck::cast_slice(rows))?;
    }
    Ok(())
}

/// Turning a few draws of a few columns at a time uses whole cache lines on both sides.
const TILE: usize = 32;
const ACROSS: usize = 8;

/// Fills `rows`, starting at draw `first`.
fn turn(columns: &[&[f64]], first: usize, rows: &mut [f64]) {
    let width = columns.len();
    let (groups, rest) = columns.as_chunks::<ACROSS>();
    for (first, tile) in (first..).step_by(TILE).zip(rows.chunks_mut(TILE * width)) {
        let draws = first..first + tile.len() / width;
        for (group, place) in groups.iter().zip((0..).step_by(ACROSS)) {
            let group = group.map(|column| &column[draws.clone()]);
            for draw in 0..draws.len() {
                tile[draw * width + place..][..ACROSS].copy_from_slice(&group.map(|own| own[draw]));
            }
        }
        for (column, place) in rest.iter().zip(width - rest.len()..) {
            for (row, &value) in tile.chunks_exact_mut(width).zip(&column[first..]) {
                row[place] = value;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_out_in_order_whatever_the_shape() {
        for (len, width) in [(1, 1), (5, 8), (33, 19), (100, 2051), (70_000, 1)] {
            let column = |place| Vec::from_iter((0..len).map(|draw| (draw * width + place) as f64));
            let columns = Vec::from_iter((0..width).map(column));
            let columns: Columns = columns.iter().map(Vec::as_slice).collect();
            let expected = Vec::from_iter((0..len * width).map(|place| place as f64));
            let mut written = Vec::new();
            write_by_draw(&columns, &mut written).unwrap();
            assert_eq!(written, bytemuck::cast_slice::<_, u8>(&expected));
            assert_eq!(by_draw(&[columns.clone(), columns], 2), expected.repeat(2));
        }
    }
}
