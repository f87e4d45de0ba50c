//! Writing CSV that reloads bit for bit, and whose labels no spreadsheet will run.

use std::io::{self, Write};

use crate::cells::Cells;
use crate::levels::finite;
use crate::table::Table;

/// Bytes gathered before each write.
const BUFFER: usize = 1 << 16;

/// Writes CSV a cell at a time. It buffers by itself; end with [`finish`](Self::finish).
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    sink: W,
    buffer: Vec<u8>,
    row_start: usize,
}

impl<W: Write> CsvWriter<W> {
    /// Starts writing to `sink`.
    pub fn new(sink: W) -> Self {
        Self { sink, buffer: Vec::new(), row_start: 0 }
    }

    /// Adds a number in its shortest exact spelling. NaN is written `NA`.
    #[inline]
    pub fn number(&mut self, value: f64) {
        let mut digits = zmij::Buffer::new();
        let text = if value.is_finite() {
            let text = digits.format_finite(value);
            text.strip_suffix(".0").unwrap_or(text)
        } else if value.is_nan() {
            "NA"
        } else if value > 0.0 {
            "Inf"
        } else {
            "-Inf"
        };
        self.buffer.extend_from_slice(text.as_bytes());
        self.buffer.push(b',');
    }

    /// Adds a label. One that a spreadsheet would take for a formula gets a leading apostrophe,
    /// which the reader removes.
    pub fn text(&mut self, text: &str) {
        let guarded = needs_guard(text);
        let quoted = guarded || text.contains([',', ';', '"', '\t', '\n', '\r']);
        if quoted {
            self.buffer.extend_from_slice(if guarded { b"\"'" } else { b"\"" });
            self.buffer.extend_from_slice(text.replace('"', "\"\"").as_bytes());
            self.buffer.push(b'"');
        } else {
            self.buffer.extend_from_slice(text.as_bytes());
        }
        self.buffer.push(b',');
    }

    /// Adds a missing cell.
    pub fn missing(&mut self) {
        self.number(f64::NAN);
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        if self.buffer.len() > self.row_start {
            self.buffer.pop();
        }
        self.buffer.push(b'\n');
        if self.buffer.len() >= BUFFER {
            self.sink.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        self.row_start = self.buffer.len();
        Ok(())
    }

    /// Writes a whole row of labels, such as the header.
    pub fn header(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        names.into_iter().for_each(|name| self.text(name.as_ref()));
        self.end_row()
    }

    /// Writes the rows of `table`, without a header.
    pub fn rows(&mut self, table: &Table) -> io::Result<()> {
        for row in 0..table.rows() {
            for column in table.columns() {
                match &*column.cells {
                    Cells::Numbers(values) => self.number(values[row]),
                    Cells::Labels(levels, _) => match levels.label(row) {
                        Some(label) => self.text(label),
                        None => self.missing(),
                    },
                }
            }
            self.end_row()?;
        }
        Ok(())
    }

    /// Writes what is left, and gives the sink back.
    pub fn finish(mut self) -> io::Result<W> {
        self.sink.write_all(&self.buffer)?;
        self.sink.flush()?;
        Ok(self.sink)
    }
}

impl Table {
    /// Writes the table as CSV, with a header.
    pub fn write_csv(&self, sink: impl Write) -> io::Result<()> {
        let mut writer = CsvWriter::new(sink);
        writer.header(self.names())?;
        writer.rows(self)?;
        writer.finish().map(drop)
    }
}

/// Whether `text` starts as a formula does, behind any apostrophes, so that guarding can be undone.
pub(crate) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.trim_start().starts_with(['=', '+', '-', '@']) && finite(bare).is_none()
}
