//! Delimited text: find how it is laid out, gather its cells, and decide what each column holds.

mod blocks;
mod breaks;
mod columns;
mod cursor;
mod decimal;
mod gather;
mod grid;
mod header;
mod layout;
mod piece;

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use mixwell_system::{OutOfMemory, Shared};

use super::interpret::{Convention, interpret, tidy};
use super::source::Source;
use super::spellings::Spellings;
use crate::column::{Column, Origin};
use crate::error::{DataError, excerpt};
use crate::table::Table;
use crate::texts::Texts;
use columns::Gathered;
use gather::gather;
use layout::Layout;
use piece::Mode;

/// Why reading stopped.
enum Stop {
    NotUtf8,
    OutOfMemory,
    Failed(DataError),
}

impl Stop {
    fn into_error(self, file: &str) -> DataError {
        match self {
            Self::NotUtf8 => unreachable!("the text has been decoded, and blocks end at line ends"),
            Self::OutOfMemory => DataError::malformed(file, "the table does not fit in memory"),
            Self::Failed(error) => error,
        }
    }
}

impl From<OutOfMemory> for Stop {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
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
        Err(Stop::NotUtf8) => {
            read_str(&decode(&source.all()?), source.name, Writer::Unknown, Vec::new())
        }
        outcome => outcome.map_err(|stop| stop.into_error(source.name)),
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
    stream(Source::memory(text.as_bytes(), name), writer, notes)
        .map_err(|stop| stop.into_error(name))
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
    let mut columns = Vec::with_capacity(layout.names.len());
    let mut may_be_totals = Vec::new();
    for (place, (name, cells)) in layout.names.iter().zip(body.columns).enumerate() {
        let column = match cells {
            Gathered::Numbers(values) => Column::from_numbers(name, values),
            Gathered::Texts(texts) => {
                if !name.is_empty() && texts.last().is_some_and(is_called_total) {
                    may_be_totals.push(columns.len());
                }
                of_texts(name, texts, layout.convention).map_err(|(row, problem)| {
                    DataError::Cell { place: Origin::new(file).place(row, name), problem }
                })?
            }
            Gathered::Spoilt | Gathered::Skipped => unreachable!("every column has been read"),
        };
        if !name.is_empty() {
            columns.push(column);
        } else if !is_blank_or_row_numbers(&column) {
            notes.push(format!("{file}: column {} has no name, so it was left out", place + 1));
        }
    }
    let table = Table::checked(columns, body.rows, Origin::new(file))?.with_notes(notes);
    may_be_totals.iter().try_for_each(|&place| refuse_totals(&table, &table.columns()[place]))?;
    Ok(table)
}

/// A column of texts. It is interpreted now only if a number in it could be in doubt.
fn of_texts(
    name: &str,
    texts: Spellings,
    convention: Convention,
) -> Result<Column, (usize, String)> {
    let is_sure =
        matches!(convention, Convention::Known(_)) || !texts.lists.iter().any(Texts::has_marks);
    let rows = texts.codes.len();
    let cells = move || {
        let (texts, codes) = texts.merged();
        interpret(texts, &codes, convention)
    };
    Ok(match is_sure {
        true => Column::deferred(name, rows, || cells().expect("no number is in doubt")),
        false => Column::new(name, cells()?),
    })
}

fn is_blank_or_row_numbers(column: &Column) -> bool {
    column.as_numbers().is_some_and(|values| {
        values.iter().all(|value| value.is_nan())
            || values.windows(2).all(|pair| pair[0] < pair[1] && pair[1].fract() == 0.0)
    })
}

fn is_called_total(label: &[u8]) -> bool {
    const CALLED: [&str; 7] =
        ["total", "totals", "grand total", "sum", "mean", "average", "overall"];
    let label = tidy(&String::from_utf8_lossy(label));
    CALLED.iter().any(|word| label.trim_end_matches(':').eq_ignore_ascii_case(word))
}

/// Refuses a last row that `column` alone calls a total or a mean, if it is one in some column.
fn refuse_totals(table: &Table, column: &Column) -> Result<(), DataError> {
    let (levels, last) = (column.levels(), table.rows() - 1);
    let is_new = last >= 2 && !levels.codes()[..last].contains(&levels.codes()[last]);
    let Some(label) = levels.label(last).filter(|_| is_new) else { return Ok(()) };
    let sums_up = |values: &Shared<f64>| {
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
