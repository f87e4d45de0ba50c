//! Opening a file of either kind: a run, or a classic log.

use std::path::Path;

use crate::classic::Log;
use crate::records::Reader;
use crate::{Fit, Result};

/// Opens a run's file as [`Fit::open`] does, or a classic log as a run of one chain.
pub fn open(path: impl AsRef<Path>) -> Result<Fit> {
    let path = path.as_ref();
    let mut fit = read(Reader::open(path).map_err(Log::explain(path))?)?;
    fit.path = Some(path.to_owned());
    Ok(fit)
}

/// The same from the bytes of the file.
pub fn open_bytes(bytes: &[u8]) -> Result<Fit> {
    read(Reader::from_bytes(bytes)?)
}

fn read(reader: Reader) -> Result<Fit> {
    if Log::is_in(&reader) { Log::read(reader)?.into_fit() } else { Fit::read(reader) }
}
