//! The texts of a column as they were spelt, each with a code.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use mixwell_system::{Buffer, OutOfMemory};

/// A list of texts, stored end to end. A text's code is its place in the list.
#[derive(Default)]
pub(crate) struct Texts {
    bytes: Buffer<u8>,
    ends: Buffer<usize>,
    /// The [`key`] and the code of each text. Short texts differ in their keys.
    known: HashTable<(u128, u32)>,
    hasher: RandomState,
}

impl Texts {
    /// Beyond this many, a column's texts are more likely ids or notes than levels.
    const WORTH_FINDING: usize = 1 << 13;

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn get(&self, code: u32) -> &[u8] {
        text(&self.bytes, &self.ends, code)
    }

    /// Adds `text`, even if it is there already.
    #[inline]
    fn add(&mut self, text: &[u8]) -> u32 {
        self.bytes.extend_from_slice(text);
        self.ends.extend_from_slice(&[self.bytes.len()]);
        self.ends.len() as u32 - 1
    }

    /// The one code of `text`, which is added if it is new.
    pub(crate) fn code(&mut self, text: impl AsRef<[u8]>) -> u32 {
        self.find_or_add(text.as_ref(), 0..text.as_ref().len())
    }

    /// A code for `text`. In a long list, repeats are not looked for.
    pub(crate) fn any_code(&mut self, text: &[u8]) -> u32 {
        if self.len() < Self::WORTH_FINDING { self.code(text) } else { self.add(text) }
    }

    /// Sets `codes` to [any codes](Self::any_code) of these `cells` of `block`.
    #[inline(never)]
    pub(crate) fn any_codes(
        &mut self,
        block: &[u8],
        cells: impl Iterator<Item = Range<usize>> + Clone,
        codes: &mut [u32],
    ) -> Result<(), OutOfMemory> {
        if self.len() >= Self::WORTH_FINDING {
            self.bytes.try_reserve(cells.clone().map(|cell| cell.len()).sum())?;
            self.ends.try_reserve(codes.len())?;
            codes.iter_mut().zip(cells).for_each(|(code, cell)| *code = self.add(&block[cell]));
            return Ok(());
        }
        for (code, Range { start, end }) in codes.iter_mut().zip(cells) {
            let quickly = || {
                let key = key(
                    block.get(start..)?.first_chunk()?,
                    Some(end - start).filter(|&len| len < 16)?,
                );
                self.known.find(self.hasher.hash_one(key), |known| known.0 == key)
            };
            *code = match quickly() {
                Some(&(_, code)) => code,
                None => self.find_or_add(block, start..end),
            };
        }
        Ok(())
    }

    #[inline(never)]
    fn find_or_add(&mut self, block: &[u8], cell: Range<usize>) -> u32 {
        let text = &block[cell.clone()];
        let key = match block[cell.start..].first_chunk() {
            Some(start) => key(start, text.len()),
            None => key(&std::array::from_fn(|at| *text.get(at).unwrap_or(&0)), text.len()),
        };
        let hash = hash(&self.hasher, key, || text);
        let same =
            |known: &(u128, u32)| known.0 == key && (text.len() < 16 || self.get(known.1) == text);
        match self.known.find(hash, same) {
            Some(&(_, code)) => code,
            None => self.add_known(hash, key, text),
        }
    }

    #[cold]
    fn add_known(&mut self, its_hash: u64, key: u128, new: &[u8]) -> u32 {
        let code = self.add(new);
        let Self { bytes, ends, known, hasher } = self;
        let rehash = |&(key, code): &(u128, u32)| hash(hasher, key, || text(bytes, ends, code));
        known.insert_unique(its_hash, (key, code), rehash);
        code
    }

    /// Whether the texts are all UTF-8.
    pub(crate) fn is_utf8(&self) -> bool {
        simdutf8::basic::from_utf8(&self.bytes)
            .is_ok_and(|all| self.ends.iter().all(|&end| all.is_char_boundary(end)))
    }

    /// Whether some text holds a full stop or a comma.
    pub(crate) fn has_marks(&self) -> bool {
        memchr::memchr2(b'.', b',', &self.bytes).is_some()
    }

    /// The texts, by code.
    pub(crate) fn into_strings(self) -> Vec<String> {
        (0..self.len() as u32).map(|code| String::from_utf8_lossy(self.get(code)).into()).collect()
    }
}

/// The first fifteen bytes of a text that has this `start`, and its length, up to sixteen.
#[inline(always)]
fn key(start: &[u8; 16], len: usize) -> u128 {
    const MASKS: [u128; 16] = {
        let (mut masks, mut len) = ([0; 16], 1);
        while len < 16 {
            masks[len] = (1 << (8 * len)) - 1;
            len += 1;
        }
        masks
    };
    u128::from_le_bytes(*start) & MASKS[len.min(15)] | (len.min(16) as u128) << 120
}

fn text<'a>(bytes: &'a [u8], ends: &[usize], code: u32) -> &'a [u8] {
    let code = code as usize;
    &bytes[code.checked_sub(1).map_or(0, |last| ends[last])..ends[code]]
}

#[inline(always)]
fn hash<'a>(hasher: &RandomState, key: u128, text: impl FnOnce() -> &'a [u8]) -> u64 {
    if key >> 120 < 16 { hasher.hash_one(key) } else { hasher.hash_one(text()) }
}
