//! A stream cut into blocks of whole records, so that threads can share it and no more than a few
//! blocks of it are ever in memory.

use std::io::{self, Read};

use super::cursor::Separator;
use super::layout::Layout;

/// Blanks at the start of a block, so that this many bytes can be read back from any cell's end.
pub(super) const MARGIN: usize = 24;

/// The most bytes in one record.
pub(super) const LONGEST_RECORD: usize = 1 << 26;

pub(super) struct Blocks<'a> {
    /// The usual number of bytes in a block.
    size: usize,
    stream: Option<Box<dyn Read + Send + 'a>>,
    separator: Separator,
    /// The start of a record that the last block did not finish.
    carried: Vec<u8>,
    given: usize,
}

impl<'a> Blocks<'a> {
    /// The blocks of what follows the header.
    pub(super) fn new(mut stream: Box<dyn Read + Send + 'a>, layout: &Layout) -> io::Result<Self> {
        stream.read_exact(&mut vec![0; layout.body_start])?;
        // Enough to be worth a lock and to hold some dozens of rows, but if it can, to stay in cache.
        let size = (256 * layout.names.len()).clamp(1 << 16, 1 << 23);
        let separator = layout.separator;
        Ok(Self { size, stream: Some(stream), separator, carried: Vec::new(), given: 0 })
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
        block.resize(MARGIN, b' ');
        block.append(&mut self.carried);
        while block.len() < LONGEST_RECORD {
            let wanted = self.size.max(block.len());
            block.reserve(wanted);
            if stream.by_ref().take(wanted as u64).read_to_end(block)? < wanted {
                return Ok(());
            }
            if let Some(end) = self.separator.last_record_end(&block[MARGIN..]) {
                self.carried.extend(block.drain(MARGIN + end..));
                self.stream = Some(stream);
                return Ok(());
            }
        }
        Err(io::Error::other("a row is longer than 64 MB, or a quotation mark is never closed"))
    }
}
