//! The texts of a column as they were spelt, each with a code.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use mixwell_system::memory;

use crate::levels::Levels;

/// The most bytes in a word that marks a missing cell.
const SHORT: usize = 4;

/// A text for each of some rows. Each distinct text is stored once, and has its place as its code.
#[derive(Default)]
pub(crate) struct Texts {
    bytes: Vec<u8>,
    /// Where each text ends in `bytes`, by code.
    ends: Vec<usize>,
    known: HashTable<u32>,
    hasher: RandomState,
    keeps_repeats: bool,
    pub(crate) codes: Vec<u32>,
}

impl Texts {
    /// An empty list, with room for this many `rows`.
    pub(crate) fn with_capacity(rows: usize) -> Self {
        Self { codes: Vec::with_capacity(rows), ..Self::default() }
    }

    /// Adds a row, whose `text` is UTF-8.
    #[inline]
    pub(crate) fn push(&mut self, text: Option<&[u8]>) {
        let code = text.map_or(Levels::MISSING, |text| self.code(text));
        memory::reserve(&mut self.codes, 1);
        self.codes.push(code);
    }

    /// The same for a part that will be [merged](Self::merged) into another. If most of its first texts
    /// differ, as ids do, looking for repeats is left until then, except for those as short as marks.
    #[inline]
    pub(crate) fn push_to_part(&mut self, text: &[u8]) {
        const SAMPLE: usize = 256;
        if self.codes.len() == SAMPLE && self.ends.len() > SAMPLE / 16 * 15 {
            self.keeps_repeats = true;
            let rows = self.codes.capacity() - SAMPLE;
            memory::reserve(&mut self.ends, rows);
            let bytes = self.bytes.len().div_ceil(SAMPLE).min(64) * rows;
            memory::reserve(&mut self.bytes, bytes);
        }
        let is_kept = self.keeps_repeats && text.len() > SHORT;
        let code = if is_kept { self.add(text) } else { self.code(text) };
        self.codes.push(code);
    }

    /// The code of `text`, which is added if it is new.
    #[inline]
    pub(crate) fn code(&mut self, text: &[u8]) -> u32 {
        let hash = self.hasher.hash_one(text);
        self.find(hash, text).unwrap_or_else(|| {
            let code = self.add(text);
            let Self { bytes, ends, known, hasher, .. } = self;
            known.insert_unique(hash, code, |&code| hasher.hash_one(spelling(bytes, ends, code)));
            code
        })
    }

    #[inline]
    fn add(&mut self, text: &[u8]) -> u32 {
        memory::reserve(&mut self.bytes, text.len());
        self.bytes.extend_from_slice(text);
        memory::reserve(&mut self.ends, 1);
        self.ends.push(self.bytes.len());
        self.ends.len() as u32 - 1
    }

    #[inline(always)]
    fn find(&self, hash: u64, text: &[u8]) -> Option<u32> {
        self.known.find(hash, |&code| spelling(&self.bytes, &self.ends, code) == text).copied()
    }

    /// The distinct texts, by code.
    fn distinct(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len() as u32).map(|code| spelling(&self.bytes, &self.ends, code))
    }

    /// Whether some row has this short `text`.
    pub(crate) fn contains(&self, text: &str) -> bool {
        debug_assert!(text.len() <= SHORT);
        self.find(self.hasher.hash_one(text.as_bytes()), text.as_bytes()).is_some()
    }

    /// Whether some text holds a full stop or a comma.
    pub(crate) fn has_decimal_marks(&self) -> bool {
        memchr::memchr2(b'.', b',', &self.bytes).is_some()
    }

    /// The distinct texts of all `parts` in order of first appearance, and each row's code.
    pub(crate) fn merged(parts: impl IntoIterator<Item = Self>) -> (Vec<String>, Vec<u32>) {
        let mut parts = parts.into_iter().peekable();
        let mut all = parts.next_if(|part| part.known.len() == part.ends.len()).unwrap_or_default();
        for part in parts {
            let codes: Vec<u32> = part.distinct().map(|text| all.code(text)).collect();
            let recode = |&code: &u32| *codes.get(code as usize).unwrap_or(&Levels::MISSING);
            memory::extend(&mut all.codes, part.codes.iter().map(recode));
        }
        // Judging and sorting them takes a few copies of each, and of what is known of it.
        memory::require::<u8>(3 * all.bytes.len() + 200 * all.ends.len());
        let texts = all.distinct().map(|text| String::from_utf8_lossy(text).into());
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
fn spelling<'a>(bytes: &'a [u8], ends: &[usize], code: u32) -> &'a [u8] {
    let code = code as usize;
    &bytes[code.checked_sub(1).map_or(0, |before| ends[before])..ends[code]]
}
