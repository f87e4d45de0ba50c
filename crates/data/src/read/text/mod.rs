//! Delimited text: find how it is laid out, gather its cells, and decide what each column holds.

mod blocks;
mod body;
mod header;
mod layout;
mod records;

use mixwell_system::Shared;
use mixwell_text::excerpt;

use super::Reader;
use super::interpret::tidy;
use super::source::Source;
use crate::column::Column;
use crate::error::DataError;
use crate::remark::Oddity;
use crate::table::Table;
use body::{Body, Gathered, Mode};
use layout::Layout;

/// Why reading stopped.
enum Stop {
    NotUtf8,
    Failed(DataError),
}

impl Stop {
    fn into_error(self) -> DataError {
        match self {
            Self::NotUtf8 => unreachable!("the text has been decoded, and blocks end at line ends"),
            Self::Failed(error) => error,
        }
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
pub(super) fn read(reader: &Reader, source: Source) -> Result<Table, DataError> {
    match stream(reader, source, Writer::Unknown, Vec::new()) {
        Err(Stop::NotUtf8) => {
            let (bytes, file) = (source.all()?, source.name);
            let (text, guess) = reader.rules.decode(&bytes);
            let notes = Vec::from_iter(guess.map(Oddity::GuessedEncoding));
            read_str(reader, &text, file, Writer::Unknown, notes)
        }
        outcome => outcome.map_err(Stop::into_error),
    }
}

pub(super) fn read_str(
    reader: &Reader,
    text: &str,
    name: &str,
    writer: Writer,
    notes: Vec<Oddity>,
) -> Result<Table, DataError> {
    stream(reader, Source::memory(text.as_bytes(), name), writer, notes).map_err(Stop::into_error)
}

fn stream(
    reader: &Reader,
    source: Source,
    writer: Writer,
    mut notes: Vec<Oddity>,
) -> Result<Table, Stop> {
    let (file, rules) = (source.name, &*reader.rules);
    let layout = Layout::find(source, writer, reader)?;
    let mode = |(name, &mode): (&String, &Mode)| match reader.fitted_labels(name) {
        _ if !name.is_empty() && !reader.wants(name) => Mode::Skip,
        Some(_) => Mode::Text,
        None => mode,
    };
    let modes = Vec::from_iter(layout.names.iter().zip(&layout.modes).map(mode));
    let mut body = Body::read(source, &layout, &modes, rules)?;
    let totals = Vec::from_iter((0..body.last.len()).filter(|&at| is_called_total(&body.last[at])));

    // A column that began as plain numbers and did not go on so is read again, as it is spelt. If
    // the last row may be a total, any column can show that it is.
    let again = |cells: &Gathered| match cells {
        Gathered::Numbers(numbers) if numbers.need_spellings() => Mode::Text,
        Gathered::Skipped if !totals.is_empty() => Mode::Text,
        _ => Mode::Skip,
    };
    let modes: Vec<Mode> = body.columns.iter().map(again).collect();
    if modes.contains(&Mode::Text) {
        let texts = Body::read(source, &layout, &modes, rules)?.columns;
        let pairs = body.columns.iter_mut().zip(texts);
        pairs
            .filter(|(_, new)| !matches!(new, Gathered::Skipped))
            .for_each(|(old, new)| *old = new);
    }

    notes.extend(layout.notes.iter().cloned());
    notes.extend(body.gaps.then_some(Oddity::EmptyLines));
    notes.extend(body.repeat.map(|line| Oddity::RepeatedHeader(line + 1)));
    let mut columns = Vec::with_capacity(layout.names.len());
    for (place, (name, cells)) in layout.names.iter().zip(body.columns).enumerate() {
        let column = match cells {
            Gathered::Numbers(numbers) => Column::from_numbers(name, numbers.joined),
            Gathered::Texts(texts) => {
                match reader.typed_texts(name, texts, layout.convention, file) {
                    Err(_) if !reader.wants(name) => Column::unread(name, body.rows),
                    outcome => outcome?,
                }
            }
            Gathered::Skipped => Column::unread(name, body.rows),
        };
        if !name.is_empty() {
            columns.push(column);
        } else if !is_blank_or_row_numbers(&column) {
            notes.push(Oddity::UnnamedColumn(place + 1));
        }
    }
    let table = reader.table(columns, file)?.with_notes(notes);
    let mut called_total = totals.iter().filter_map(|&place| table.get(layout.names.get(place)?));
    called_total.try_for_each(|column| refuse_totals(&table, column))?;
    Ok(table)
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
