//! A stream cut into blocks of whole records, so that threads can share it and no more than a few
//! blocks of it are ever in memory.

use std::io::{self, Read};

use super::layout::Layout;
use super::records::{Block, Separator};

/// The most bytes in one record.
pub(super) const LONGEST_RECORD: usize = 1 << 26;

pub(super) struct Blocks<'a> {
    /// The usual number of bytes in a block.
    size: usize,
    stream: Option<Box<dyn Read + Send + 'a>>,
    separator: Separator,
    /// The start of a record that the last block did not finish.
    carried: Vec<u8>,
}

impl<'a> Blocks<'a> {
    /// The blocks of what follows the header, in a file of about `stored` bytes.
    pub(super) fn new(
        mut stream: Box<dyn Read + Send + 'a>,
        stored: u64,
        layout: &Layout,
    ) -> io::Result<Self> {
        stream.read_exact(&mut vec![0; layout.body_start])?;
        // Enough to hold some dozens of rows, but if it can, to stay in cache. A long file has
        // larger blocks, since each must find its labels afresh.
        let usual = (stored / 64).clamp(120_000, 500_000) as usize;
        let size = (256 * layout.names.len()).clamp(usual, 1 << 23);
        Ok(Self { size, stream: Some(stream), separator: layout.separator, carried: Vec::new() })
    }

    fn fill(&mut self, mut stream: Box<dyn Read + Send + 'a>) -> io::Result<Block> {
        loop {
            let mut text = std::mem::take(&mut self.carried);
            let wanted = self.size.max(text.len());
            text.reserve_exact(wanted);
            if stream.by_ref().take(wanted as u64).read_to_end(&mut text)? < wanted {
                let blank = text.iter().rev().take_while(|byte| b" \r\n".contains(byte)).count();
                text.truncate(text.len() - blank);
                text.extend((!text.is_empty()).then_some(b'\n'));
                return Ok(Block::new(text, self.separator));
            }
            let mut block = Block::new(text, self.separator);
            self.carried = block.split_off_rest();
            if !block.text.is_empty() {
                self.stream = Some(stream);
                return Ok(block);
            } else if self.carried.len() >= LONGEST_RECORD {
                let problem = "a row is longer than 64 MB, or a quotation mark is never closed";
                return Err(io::Error::other(problem));
            }
        }
    }
}

impl Iterator for Blocks<'_> {
    type Item = io::Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        self.stream.take().map(|stream| self.fill(stream))
    }
}
