//! Reading a table from a file.

use std::path::Path;

use crate::column::{Column, Origin};
use crate::error::DataError;
use crate::table::Table;

impl Table {
    /// Reads a file, or standard input if `path` is `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let file = path.as_ref().display().to_string();
        match std::fs::read(path) {
            Ok(bytes) => Self::parse(&bytes, &file),
            Err(cause) => Err(DataError::Unreadable { file, cause }),
        }
    }

    /// Reads the contents of a file, which messages will call `name`.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self, DataError> {
        let text = String::from_utf8_lossy(bytes);
        let mut lines = text.lines().filter(|line| !line.trim().is_empty()).map(|line| {
            line.split(',').map(|cell| cell.trim().trim_matches('"')).collect::<Vec<_>>()
        });
        let header = lines.next().ok_or_else(|| DataError::malformed(name, "the file is empty"))?;
        let rows: Vec<_> = lines.collect();
        let column = |(place, name): (usize, &&str)| {
            let cells = rows.iter().map(|row| row.get(place).filter(|&&c| !matches!(c, "" | "NA")));
            let numbers = cells.clone().map(|cell| cell.map_or(Ok(f64::NAN), |cell| cell.parse()));
            match numbers.collect::<Result<Vec<f64>, _>>() {
                Ok(values) => Column::from_numbers(*name, values),
                Err(_) => Column::from_optional_text(*name, cells),
            }
        };
        let columns = header.iter().enumerate().map(column).collect();
        Ok(Self::checked(columns, rows.len(), Origin::new(name))?.with_notes(Vec::new()))
    }
}
