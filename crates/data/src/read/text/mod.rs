//! Delimited text: find how it is laid out, gather its cells, and decide what each column holds.

mod blocks;
mod breaks;
mod cursor;
mod decimal;
mod gather;
mod header;
mod layout;
mod piece;

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

use super::cells::interpret;
use super::on_cores;
use super::source::Source;
use crate::column::{Cells, Column, Origin};
use crate::error::{DataError, excerpt};
use crate::table::Table;
use gather::{Gathered, gather};
use layout::Layout;
use piece::Mode;

/// Why reading stopped.
enum Stop {
    NotUtf8,
    Failed(DataError),
}

impl From<DataError> for Stop {
    fn from(error: DataError) -> Self {
        Self::Failed(error)
    }
}

/// What wrote the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writer {
    Unknown,
    /// Our own transcript of a worksheet: commas, decimal points, and rows that stop at their last cell.
    Sheet,
}

/// UTF-8 is read as it streams by. Any other encoding is first decoded whole.
pub(super) fn read(source: Source) -> Result<Table, DataError> {
    match stream(source, Writer::Unknown, Vec::new()) {
        Ok(table) => Ok(table),
        Err(Stop::Failed(error)) => Err(error),
        Err(Stop::NotUtf8) => {
            read_str(&decode(&source.all()?), source.name, Writer::Unknown, Vec::new())
        }
    }
}

/// Text in whatever encoding it was saved, without its byte-order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.trim_start_matches('\u{feff}').into();
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Deny).decode(bytes).0
}

pub(super) fn read_str(
    text: &str,
    name: &str,
    writer: Writer,
    notes: Vec<String>,
) -> Result<Table, DataError> {
    stream(Source::memory(text.as_bytes(), name), writer, notes).map_err(|stop| match stop {
        Stop::Failed(error) => error,
        Stop::NotUtf8 => unreachable!("a str is UTF-8, and blocks end at line ends"),
    })
}

fn stream(source: Source, writer: Writer, mut notes: Vec<String>) -> Result<Table, Stop> {
    let file = source.name;
    let layout = Layout::find(source, writer)?;
    let mut body = gather(source, &layout, &layout.modes)?;
    // A column that began as plain numbers and did not go on so is read again, as it is spelt.
    let again =
        |cells: &Gathered| if matches!(cells, Gathered::Spoilt) { Mode::Text } else { Mode::Skip };
    let modes: Vec<Mode> = body.columns.iter().map(again).collect();
    if modes.contains(&Mode::Text) {
        for (cells, texts) in body.columns.iter_mut().zip(gather(source, &layout, &modes)?.columns)
        {
            if matches!(cells, Gathered::Spoilt) {
                *cells = texts;
            }
        }
    }

    notes.extend(layout.notes.iter().map(|note| format!("{file}: {note}")));
    if body.gaps && layout.names.len() == 1 {
        notes.push(format!("{file}: empty lines were passed over; write NA for a missing value"));
    }
    let settled: Vec<OnceLock<_>> = layout.names.iter().map(|_| OnceLock::new()).collect();
    let unsettled = Mutex::new(body.columns.into_iter().zip(&settled));
    let next = || unsettled.lock().ok()?.next();
    on_cores(source.size / 16, || {
        while let Some((cells, slot)) = next() {
            slot.get_or_init(|| match cells {
                Gathered::Numbers(values) => Ok(Cells::Numbers(values.into())),
                Gathered::Texts(texts, codes) => {
                    interpret(texts.into_texts(), &codes, layout.convention)
                }
                Gathered::Spoilt | Gathered::Skipped => unreachable!("every column has been read"),
            });
        }
    });
    let mut columns = Vec::with_capacity(layout.names.len());
    let settled = settled.into_iter().filter_map(OnceLock::into_inner);
    for (place, (name, cells)) in layout.names.iter().zip(settled).enumerate() {
        let cells = cells.map_err(|(row, problem)| DataError::Cell {
            place: Origin::new(file).place(row, name),
            problem,
        })?;
        let column = Column::new(name, cells);
        if !name.is_empty() {
            columns.push(column);
        } else if !is_blank_or_row_numbers(&column) {
            notes.push(format!("{file}: column {} has no name, so it was left out", place + 1));
        }
    }
    let table = Table::checked(columns, body.rows, Origin::new(file))?.with_notes(notes);
    refuse_totals(&table)?;
    Ok(table)
}

fn is_blank_or_row_numbers(column: &Column) -> bool {
    column.as_numbers().is_some_and(|values| {
        values.iter().all(|value| value.is_nan())
            || values.windows(2).all(|pair| pair[0] < pair[1] && pair[1].fract() == 0.0)
    })
}

/// Refuses a last row that is called a total or a mean, and is one in some column.
fn refuse_totals(table: &Table) -> Result<(), DataError> {
    const CALLED: [&str; 7] =
        ["total", "totals", "grand total", "sum", "mean", "average", "overall"];
    let Some(last) = table.rows().checked_sub(1).filter(|&last| last >= 2) else { return Ok(()) };
    let label = table.columns().iter().find_map(|column| {
        let Cells::Labels(levels, _) = &column.cells else { return None };
        let label = levels.label(last)?;
        let called =
            CALLED.iter().any(|word| label.trim_end_matches(':').eq_ignore_ascii_case(word));
        (called && !levels.codes()[..last].contains(&levels.codes()[last]))
            .then_some((column, label))
    });
    let Some((column, label)) = label else { return Ok(()) };
    let sums_up = |values: &Arc<[f64]>| {
        let above = values[..last].iter().filter(|value| !value.is_nan());
        let (sum, count) = (above.clone().sum::<f64>(), above.count() as f64);
        [sum, sum / count].iter().any(|figure| (values[last] - figure).abs() < 0.005 * figure.abs())
    };
    if table.columns().iter().filter_map(Column::as_numbers).any(sums_up) {
        let problem = format!(
            "`{}` sums up the rows above it, and is not data; delete that row",
            excerpt(label)
        );
        return Err(column.error(last, problem));
    }
    Ok(())
}
