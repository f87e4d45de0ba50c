//! Bytes that can be read from the start as often as needed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::error::DataError;

/// A file of up to this many bytes is read in one go.
pub(super) const SMALL: u64 = 1 << 16;

/// The most bytes that a compressed file may be unpacked to in memory.
pub(super) const LARGEST_UNPACKED: usize = 1 << 29;

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    File(&'a Path),
    Memory(&'a [u8]),
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) name: &'a str,
    pub(super) place: Place<'a>,
    /// The size as stored.
    pub(super) size: u64,
    pub(super) gzip: bool,
}

impl<'a> Source<'a> {
    pub(super) fn file(path: &'a Path, size: u64, name: &'a str) -> Self {
        Self { name, place: Place::File(path), size, gzip: false }
    }

    pub(super) fn memory(bytes: &'a [u8], name: &'a str) -> Self {
        Self { name, place: Place::Memory(bytes), size: bytes.len() as u64, gzip: false }
    }

    pub(super) fn open(&self) -> Result<Box<dyn Read + Send + 'a>, DataError> {
        let stored: Box<dyn Read + Send> = match self.place {
            Place::File(path) => {
                Box::new(File::open(path).map_err(|cause| self.unreadable(cause))?)
            }
            Place::Memory(bytes) => Box::new(bytes),
        };
        Ok(if self.gzip { Box::new(MultiGzDecoder::new(stored)) } else { stored })
    }

    /// The first `len` bytes, or all if there are fewer.
    pub(super) fn start(&self, len: usize) -> Result<Vec<u8>, DataError> {
        let mut bytes = Vec::with_capacity(len.min(self.size as usize + 1));
        self.open()?
            .take(len as u64)
            .read_to_end(&mut bytes)
            .map_err(|cause| self.unreadable(cause))?;
        Ok(bytes)
    }

    pub(super) fn all(&self) -> Result<Vec<u8>, DataError> {
        let bytes = self.start(if self.gzip { LARGEST_UNPACKED } else { usize::MAX })?;
        if self.gzip && bytes.len() == LARGEST_UNPACKED {
            return Err(DataError::malformed(
                self.name,
                "it unpacks to over 512 MB; unpack it first",
            ));
        }
        Ok(bytes)
    }

    pub(super) fn unreadable(&self, cause: std::io::Error) -> DataError {
        DataError::unreadable(self.name, cause)
    }
}
