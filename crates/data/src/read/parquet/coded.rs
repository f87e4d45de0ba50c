//! A column of texts, shown to the library as a column of their codes.
//!
//! The library would look up each row's text in the file's dictionary and count a reference to it,
//! which takes ten times as long as decoding the rest. So texts are swapped for codes in the pages.

use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int32Type;
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{ColumnDescriptor, Type};

use crate::texts::Texts;

/// A reader of each row's code in `texts`, which it adds to. It fails at a page in a rare encoding.
pub(super) fn reader(
    pages: Box<dyn PageReader>,
    field: &ColumnDescriptor,
    texts: Arc<Mutex<Texts>>,
) -> Result<ColumnReaderImpl<Int32Type>> {
    let integers = Arc::new(Type::primitive_type_builder(field.name(), Physical::INT32).build()?);
    let levels = field.max_def_level();
    let field = ColumnDescriptor::new(integers, levels, 0, field.path().clone());
    let pages = Coded { pages, texts, has_nulls: levels > 0 };
    Ok(ColumnReaderImpl::new(Arc::new(field), Box::new(pages)))
}

struct Coded {
    pages: Box<dyn PageReader>,
    texts: Arc<Mutex<Texts>>,
    has_nulls: bool,
}

impl Coded {
    fn swap(&self, mut page: Page) -> Option<Page> {
        let encoding = page.encoding();
        // What a page holds, and how much of that marks the nulls and comes before the values.
        let (bytes, start) = match &mut page {
            Page::DictionaryPage { buf, .. } => (buf, 0),
            _ if matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY) => {
                return Some(page);
            }
            _ if encoding != Encoding::PLAIN => return None,
            Page::DataPage { buf, .. } if !self.has_nulls => (buf, 0),
            Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
                let len = with_length(buf)?.0.len();
                (buf, 4 + len)
            }
            Page::DataPage { .. } => return None,
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
        };
        let mut texts = self.texts.lock().unwrap_or_else(PoisonError::into_inner);
        let (nulls, mut rest) = bytes.split_at_checked(start)?;
        let mut swapped = nulls.to_vec();
        while let Some((text, after)) = with_length(rest) {
            swapped.extend(texts.any_code(text).to_le_bytes());
            rest = after;
        }
        *bytes = Bytes::from(swapped);
        Some(page)
    }
}

/// The bytes that four before them count, and those that follow.
fn with_length(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*len) as usize)
}

impl Iterator for Coded {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        let rare = || ParquetError::NYI("texts in this encoding are not swapped".into());
        Some(self.pages.next()?.and_then(|page| self.swap(page).ok_or_else(rare)))
    }
}

impl PageReader for Coded {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.next().transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}
