//! Writing a classic log.

use std::fs;
use std::path::{Path, PathBuf};

use mixwell_run::records::Writer;
use mixwell_run::{Error, Output, Result};

use super::record::{ENTRIES, SETTING, batch_head};
use super::{Entry, Log, Setting};

/// Entries are gathered into records of about this size.
const BATCH_BYTES: usize = 1 << 19;

/// The only writer of a log. Nothing is safe until [`flush`](Self::flush).
pub struct Appender {
    writer: Writer,
    batch: Vec<u8>,
    span: Option<(i64, i64)>,
    /// The file that is being replaced, and the name that it is to be kept under.
    backup: Option<(PathBuf, PathBuf)>,
}

impl Appender {
    /// Starts a log afresh; at the first flush it replaces any log of that name.
    ///
    /// A replaced log that holds iterations is kept as `NAME~`. A file that is not a log, or is one
    /// of `inputs`, is never replaced.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self> {
        let output = Output::new(path, true, inputs)?;
        let mut backup = None;
        if holds_iterations(path)? {
            let mut name = path.as_os_str().to_owned();
            name.push("~");
            holds_iterations(name.as_ref())?;
            Output::new(&name, true, inputs)?;
            backup = Some((fs::canonicalize(path).map_err(Error::io("read", path))?, name.into()));
        }
        Ok(Self { writer: Writer::create(output)?, batch: Vec::new(), span: None, backup })
    }

    /// Opens a log to add to it, and gives what it holds.
    pub fn open(path: &Path) -> Result<(Self, Log<'static>)> {
        let (writer, reader) = Writer::open(path).map_err(Log::explain(path))?;
        Ok((Self { writer, batch: Vec::new(), span: None, backup: None }, Log::read(reader)?))
    }

    /// Adds a setting.
    pub fn set(&mut self, index: i64, setting: &Setting) -> Result<()> {
        self.end_batch()?;
        let payload = postcard::to_stdvec(&(index, setting)).map_err(unencodable)?;
        self.writer.append(SETTING, &[&payload])
    }

    /// Adds a state, whose index must be no less than any before it.
    pub fn push(&mut self, entry: &Entry) -> Result<()> {
        entry.encode(&mut self.batch).map_err(unencodable)?;
        self.span.get_or_insert((entry.index, 0)).1 = entry.index;
        if self.batch.len() >= BATCH_BYTES { self.end_batch() } else { Ok(()) }
    }

    /// Starts a new record, so that the next entry can be read without those before it.
    pub fn end_batch(&mut self) -> Result<()> {
        if let Some((first, last)) = self.span.take() {
            let head = batch_head(first, last);
            self.writer.append(ENTRIES, &[bytemuck::bytes_of(&head), &self.batch])?;
            self.batch.clear();
        }
        Ok(())
    }

    /// Hands everything so far to the system.
    pub fn flush(&mut self) -> Result<()> {
        self.end_batch()?;
        if let Some((old, name)) = self.backup.take() {
            fs::rename(old, &name).map_err(Error::io("keep the old log as", &name))?;
        }
        self.writer.flush()
    }
}

/// Whether there is a log at `path` that is worth keeping. Fails if there is something else.
fn holds_iterations(path: &Path) -> Result<bool> {
    if !fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Ok(false);
    }
    match Log::open(path) {
        Ok(log) => Ok(log.has_iterations()),
        Err(Error::Damaged { .. }) => Ok(true),
        Err(error) => Err(Error::invalid(format!("{error}; it is left as it is"))),
    }
}

fn unencodable(fault: postcard::Error) -> Error {
    Error::invalid(format!("a record of the log cannot be encoded: {fault}"))
}
