//! Plain decimals, parsed eight bytes at a time and many cells at once.
//!
//! In a column of measurements the sign and the number of digits vary at random, and mispredicting
//! them is most of a general parser's time. Nothing here branches on either, so the compiler makes
//! vector code of the loop over the cells. AVX2 would not get that with a table or a bit count.

use std::ops::Range;

use super::blocks::MARGIN;
use crate::levels::EXACT_INTEGERS;

/// The most cells that are parsed together.
pub(super) const BATCH: usize = 64;

/// A cell is read in words that end where it does.
const WORDS: usize = MARGIN / 8;

const EACH_BYTE: u64 = u64::MAX / 255;
const FRACTION: u64 = (1 << 52) - 1;

/// Room to parse a batch of cells. Each array has an element for each cell.
pub(super) struct Decimals {
    /// The last word first.
    words: [[u64; BATCH]; WORDS],
    /// The bytes after any minus sign.
    lens: [u64; BATCH],
    signs: [u64; BATCH],
}

impl Default for Decimals {
    fn default() -> Self {
        Self { words: [[0; BATCH]; WORDS], lens: [0; BATCH], signs: [0; BATCH] }
    }
}

impl Decimals {
    /// Sets `values` to the correctly rounded values of the `cells` that are digits with at most a
    /// minus sign and a decimal `mark`. It gives NaN for the others, and for a few that are hard.
    #[inline(always)]
    pub(super) fn parse(
        &mut self,
        block: &[u8],
        cells: impl Iterator<Item = Range<usize>>,
        mark: u8,
        values: &mut [f64],
    ) {
        let mut longest = 0;
        for (i, Range { start, end }) in (0..BATCH).zip(cells) {
            let negative = (start < end) & (block.get(start) == Some(&b'-'));
            let len = end - start - usize::from(negative);
            let (words, _) = block[end - MARGIN..end].as_chunks();
            for word in 0..WORDS {
                self.words[word][i] = u64::from_le_bytes(words[WORDS - 1 - word]);
            }
            (self.lens[i], self.signs[i]) = (len as u64, u64::from(negative) << 63);
            longest = longest.max(len);
        }
        match longest {
            ..=8 => self.evaluate::<1>(mark, values),
            9..=16 => self.evaluate::<2>(mark, values),
            _ => self.evaluate::<WORDS>(mark, values),
        }
    }

    #[inline(always)]
    fn evaluate<const USED: usize>(&self, mark: u8, values: &mut [f64]) {
        let count = values.len().min(BATCH);
        for (i, value) in values[..count].iter_mut().enumerate() {
            let len = self.lens[i];
            let mut digits = Digits { faults: u64::from(len > MARGIN as u64), ..Digits::default() };
            for word in (0..USED).rev() {
                digits.append(self.words[word][i], len, 8 * word as u64, mark);
            }
            let Digits { integer, tail, faults } = digits;
            let size = quotient::<USED>(integer, tail.saturating_sub(1));
            let is_plain = (faults == 0) & (len > tail.min(1));
            *value =
                if is_plain { f64::from_bits(size.to_bits() | self.signs[i]) } else { f64::NAN };
        }
    }
}

/// The part of a cell that has been read.
#[derive(Default)]
struct Digits {
    /// They are taken as one number, whatever the mark.
    integer: u64,
    /// The cell's bytes from the decimal mark on, or zero until one is met.
    tail: u64,
    /// Not zero if the cell is no plain decimal, or has too many digits.
    faults: u64,
}

impl Digits {
    /// Reads the `word` that ends `later` bytes before a cell of length `len` does.
    #[inline(always)]
    fn append(&mut self, word: u64, len: u64, later: u64, mark: u8) {
        let taken = (len as i64 - later as i64).clamp(0, 8) as u64;
        let values = (word ^ (EACH_BYTE * u64::from(b'0'))) & !(!0 >> (4 * taken) >> (4 * taken));
        // The top bit of each byte that is no digit, its bottom bit, and all of its bits.
        let tops = (values.wrapping_add(EACH_BYTE * 0x76) | values) & (EACH_BYTE * 0x80);
        let (bottoms, has_mark) = (tops >> 7, tops != 0);
        let others = (tops << 1).wrapping_sub(bottoms);
        self.faults |= tops & tops.wrapping_sub(1)
            | (values ^ (EACH_BYTE * u64::from(mark ^ b'0'))) & others
            | u64::from(has_mark & (self.tail != 0))
            | self.integer >> 36;
        // The digits before the mark move up over it.
        let before = bottoms.saturating_sub(1);
        let closed = (values & !(before | others)) | (values & before) << 8;
        let pairs = closed.wrapping_mul(10).wrapping_add(closed >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let all = (fours & 0xffff_ffff) * 10_000 + (fours >> 32);
        let scale = if has_mark { 10_000_000 } else { 100_000_000 };
        self.integer = self.integer.wrapping_mul(scale).wrapping_add(all);
        let onwards = !before & EACH_BYTE;
        let tail =
            later + [32, 16, 8].iter().fold(onwards, |sum, shift| sum + (sum >> shift)) % 256;
        self.tail = if has_mark { tail } else { self.tail };
    }
}

/// `integer / 10^places` correctly rounded, or NaN, for a number that was spelt in `USED` words.
#[inline(always)]
fn quotient<const USED: usize>(integer: u64, places: u64) -> f64 {
    let factor = |bit: u64, power: f64| if places & bit != 0 { power } else { 1.0 };
    let small = factor(1, 1e1) * factor(2, 1e2) * factor(4, 1e4);
    // Two exact numbers have a correctly rounded quotient.
    if USED == 1 {
        return f64::from(integer as i32) / small;
    }
    let power = small * (factor(8, 1e8) * factor(16, 1e16));
    let near = integer as f64 / power;
    // If `integer` was rounded, this is out by under one and a half units in its last place. What it
    // leaves over tells which way, and is small enough to be found modulo 2^64.
    let parts = |x: f64| (x.to_bits() & FRACTION | 1 << 52, x.to_bits() >> 52);
    let ((digits, exponent), (unit, its_exponent)) = (parts(near), parts(power));
    let shift = (2 * (1023 + 52u64)).wrapping_sub(exponent + its_exponent) % 64;
    let over = (integer << shift).wrapping_sub(digits.wrapping_mul(unit));
    let (twice, unit) = ((over << 1) as i64, unit as i64);
    let step = i64::from(twice > unit) - i64::from(twice < -unit);
    let mended = f64::from_bits(near.to_bits().wrapping_add_signed(step));
    // Ties are left to the general parser, as is the change of unit at a power of two.
    let is_mended = (twice != unit) & (twice != -unit) & (digits != 1 << 52);
    let size = if integer >> 53 == 0 {
        near
    } else if is_mended {
        mended
    } else {
        f64::NAN
    };
    // No power above 10^22 is exact, and a long id must not be taken for a number.
    if (power <= 1e22) & (size < EXACT_INTEGERS) { size } else { f64::NAN }
}
