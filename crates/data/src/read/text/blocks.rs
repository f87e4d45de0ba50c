//! A stream cut into blocks of whole records, so that threads can share it and no more than a few
//! blocks of it are ever in memory.

use std::io::{self, Read};

use super::cursor::Separator;

/// Bytes in a block: enough to be worth a lock, and few enough to stay in cache.
pub(super) const BLOCK: usize = 1 << 17;

/// The most bytes in one record.
pub(super) const LONGEST_RECORD: usize = 1 << 26;

pub(super) struct Blocks<'a> {
    stream: Option<Box<dyn Read + Send + 'a>>,
    separator: Separator,
    /// The start of a record that the last block did not finish.
    carried: Vec<u8>,
    given: usize,
}

impl<'a> Blocks<'a> {
    /// Blocks of what follows the first `skip` bytes.
    pub(super) fn new(
        mut stream: Box<dyn Read + Send + 'a>,
        skip: usize,
        separator: Separator,
    ) -> io::Result<Self> {
        stream.read_exact(&mut vec![0; skip])?;
        Ok(Self { stream: Some(stream), separator, carried: Vec::new(), given: 0 })
    }

    /// Fills `block`, and gives its number and whether all went well; `None` at the end.
    pub(super) fn next(&mut self, block: &mut Vec<u8>) -> Option<(usize, io::Result<()>)> {
        let stream = self.stream.take()?;
        self.given += 1;
        Some((self.given - 1, self.fill(stream, block)))
    }

    /// Gives no more blocks.
    pub(super) fn close(&mut self) {
        self.stream = None;
    }

    fn fill(
        &mut self,
        mut stream: Box<dyn Read + Send + 'a>,
        block: &mut Vec<u8>,
    ) -> io::Result<()> {
        block.clear();
        block.append(&mut self.carried);
        while block.len() < LONGEST_RECORD {
            let wanted = BLOCK.max(block.len());
            if stream.by_ref().take(wanted as u64).read_to_end(block)? < wanted {
                return Ok(());
            }
            if let Some(end) = self.separator.last_record_end(block) {
                self.carried.extend(block.drain(end..));
                self.stream = Some(stream);
                return Ok(());
            }
        }
        Err(io::Error::other("a row is longer than 64 MB, or a quotation mark is never closed"))
    }
}
