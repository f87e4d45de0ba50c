//! The texts of a column as they were spelt, each with a code.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::levels::Levels;

/// A text for each of some rows. Each distinct text is stored once, and has its place as its code.
#[derive(Default)]
pub(crate) struct Texts {
    bytes: Vec<u8>,
    /// Where each text is in `bytes`, and its code.
    known: HashTable<(usize, u32, u32)>,
    hasher: RandomState,
    pub(crate) codes: Vec<u32>,
}

impl Texts {
    /// Adds a row, whose `text` is UTF-8.
    #[inline]
    pub(crate) fn push(&mut self, text: Option<&[u8]>) {
        let code = text.map_or(Levels::MISSING, |text| self.code(text));
        self.codes.push(code);
    }

    #[inline]
    fn code(&mut self, text: &[u8]) -> u32 {
        let Self { bytes, known, hasher, .. } = self;
        let hash = hasher.hash_one(text);
        if let Some(found) = known.find(hash, |entry| spelling(bytes, entry) == text) {
            return found.2;
        }
        let entry = (bytes.len(), text.len() as u32, known.len() as u32);
        bytes.extend_from_slice(text);
        known.insert_unique(hash, entry, |entry| hasher.hash_one(spelling(bytes, entry)));
        entry.2
    }

    /// The distinct texts, by code.
    fn distinct(&self) -> Vec<&[u8]> {
        let mut texts = vec![&[][..]; self.known.len()];
        self.known.iter().for_each(|entry| texts[entry.2 as usize] = spelling(&self.bytes, entry));
        texts
    }

    pub(crate) fn contains(&self, text: &str) -> bool {
        let is_it = |entry: &_| spelling(&self.bytes, entry) == text.as_bytes();
        self.known.find(self.hasher.hash_one(text.as_bytes()), is_it).is_some()
    }

    /// Whether some text holds a full stop or a comma.
    pub(crate) fn has_decimal_marks(&self) -> bool {
        memchr::memchr2(b'.', b',', &self.bytes).is_some()
    }

    /// The distinct texts of all `parts` in order of first appearance, and each row's code.
    pub(crate) fn merged(parts: impl IntoIterator<Item = Self>) -> (Vec<String>, Vec<u32>) {
        let mut parts = parts.into_iter();
        let mut all = parts.next().unwrap_or_default();
        for part in parts {
            let codes: Vec<u32> = part.distinct().into_iter().map(|text| all.code(text)).collect();
            let recode = |&code: &u32| *codes.get(code as usize).unwrap_or(&Levels::MISSING);
            all.codes.extend(part.codes.iter().map(recode));
        }
        let texts = all.distinct().into_iter().map(|text| String::from_utf8_lossy(text).into());
        (texts.collect(), all.codes)
    }
}

impl<S: AsRef<str>> FromIterator<Option<S>> for Texts {
    fn from_iter<I: IntoIterator<Item = Option<S>>>(cells: I) -> Self {
        let mut texts = Self::default();
        cells
            .into_iter()
            .for_each(|cell| texts.push(cell.as_ref().map(|it| it.as_ref().as_bytes())));
        texts
    }
}

#[inline]
fn spelling<'a>(bytes: &'a [u8], &(start, len, _): &(usize, u32, u32)) -> &'a [u8] {
    &bytes[start..][..len as usize]
}
