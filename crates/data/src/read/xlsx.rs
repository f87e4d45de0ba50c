//! Excel workbooks. A worksheet has the titles, gaps and stray words of any file that people type,
//! so it is transcribed to CSV and read as that.

use std::io::{Cursor, Read, Seek};

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx, XlsxError};
use mixwell_text::number_label;

use super::Reader;
use super::source::{LARGEST_UNPACKED, Source};
use super::text::{Writer, read_str};
use crate::error::DataError;
use crate::remark::Oddity;
use crate::rules::Edition;
use crate::table::Table;

/// Reads the first visible worksheet that holds a number, or else the first that holds anything.
pub(super) fn read(reader: &Reader, source: Source) -> Result<Table, DataError> {
    let refuse = |cause: XlsxError| {
        DataError::malformed(
            source.name,
            format!("this zip file cannot be read as an xlsx workbook: {cause}"),
        )
    };
    let mut workbook = Xlsx::new(Cursor::new(source.all()?)).map_err(refuse)?;
    let sheets: Vec<String> = (workbook.sheets_metadata().iter())
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect();
    let mut chosen = None;
    for sheet in &sheets {
        let (text, has_number) =
            transcribe(&mut workbook, sheet, reader.rules.edition).map_err(refuse)?;
        if has_number || (chosen.is_none() && !text.is_empty()) {
            chosen = Some((sheet, text));
        }
        if has_number {
            break;
        }
    }
    let (sheet, text) =
        chosen.ok_or_else(|| DataError::malformed(source.name, "the workbook is empty"))?;
    let note = Oddity::OneSheet { sheets: sheets.len(), name: sheet.clone() };
    let notes = Vec::from_iter((sheets.len() > 1).then_some(note));
    read_str(reader, &text, source.name, Writer::Sheet, notes)
}

/// A worksheet as CSV, and whether any cell is a number.
fn transcribe(
    workbook: &mut Xlsx<impl Read + Seek>,
    sheet: &str,
    edition: Edition,
) -> Result<(String, bool), XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(sheet)?;
    let (mut text, mut at, mut has_number) = (String::new(), None, false);
    while let Some(cell) = cells.next_cell()? {
        let Some(spelling) = spell(cell.get_value(), edition) else { continue };
        let (row, column) = cell.get_position();
        if at.is_some_and(|at| (row, column) <= at) {
            return Err(XlsxError::Unexpected("its cells are out of order"));
        }
        let (last_row, last_column) = at.replace((row, column)).unwrap_or((0, 0));
        let commas = if row == last_row { column - last_column } else { column } as usize;
        let line_ends = (row - last_row) as usize;
        if text.len() + commas + line_ends > LARGEST_UNPACKED {
            return Err(XlsxError::Unexpected("the sheet holds over 512 MB"));
        }
        text.extend(std::iter::repeat_n('\n', line_ends).chain(std::iter::repeat_n(',', commas)));
        text.push_str(&spelling);
        has_number |= matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_));
    }
    Ok((text, has_number))
}

/// A cell as CSV, unless it is empty.
fn spell(cell: &DataRef, edition: Edition) -> Option<String> {
    let quoted =
        |text: &str| (!text.is_empty()).then(|| format!("\"{}\"", text.replace('"', "\"\"")));
    match cell {
        DataRef::Empty => None,
        DataRef::Int(value) => Some(value.to_string()),
        DataRef::Float(value) => Some(number_label(*value)),
        DataRef::Bool(truth) => Some(if *truth { "TRUE" } else { "FALSE" }.into()),
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
        DataRef::Error(error) => quoted(&error.to_string()),
        DataRef::DateTime(time) if time.is_duration() => Some(number_label(match edition {
            Edition::First => time.as_f64(),
            // Excel counts days, to the millisecond.
            Edition::Second => (time.as_f64() * 86_400_000.0).round() / 1000.0,
        })),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}:{second:02}");
            Some(match time.as_f64() {
                days if days < 1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            })
        }
    }
}
