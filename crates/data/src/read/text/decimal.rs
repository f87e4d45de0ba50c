//! Plain decimals, parsed eight bytes at once.
//!
//! In a column of measurements the sign and the number of digits vary at random, and mispredicting
//! them is most of a general parser's time. Nothing here branches on either.

use crate::levels::EXACT_INTEGERS;

const EACH_BYTE: u64 = u64::MAX / 255;

/// The longest decimal that is taken.
const LONGEST: usize = 24;

/// The powers of ten that are exact, and the powers of five that fit.
const POWERS: [(f64, u64); LONGEST] = {
    let (mut powers, mut k) = ([(1.0, 1); LONGEST], 1);
    while k < LONGEST {
        powers[k] = (10.0 * powers[k - 1].0, 5 * powers[k - 1].1);
        k += 1;
    }
    powers
};

/// The correctly rounded value of the first `len` of `bytes`, if they are digits with at most a minus
/// sign and a decimal `mark`. It declines what is too long, or too near the end of `bytes`.
#[inline(always)]
pub(super) fn decimal(bytes: &[u8], len: usize, mark: u8) -> Option<f64> {
    let words = bytes.first_chunk::<LONGEST>()?.as_chunks().0;
    let negative = bytes[0] == b'-';
    // The sign becomes a leading zero.
    let first = u64::from_le_bytes(words[0]) + u64::from(negative) * u64::from(b'0' - b'-');
    let (mut integer, mark_at) = digits(first, len.checked_sub(1)?.min(7) + 1, mark)?;
    let (mut marks, mut places) = (usize::from(mark_at < 8), 7usize.saturating_sub(mark_at));
    for start in [8, 16] {
        if len > start {
            let taken = (len - start).min(8);
            let (value, mark_at) = digits(u64::from_le_bytes(words[start / 8]), taken, mark)?;
            let count = taken - usize::from(mark_at < 8);
            integer = integer.checked_mul(POWERS[count].1 << count)?.checked_add(value)?;
            places += marks * taken + 7usize.saturating_sub(mark_at);
            marks += usize::from(mark_at < 8);
        }
    }
    if marks > 1 || len <= marks + usize::from(negative) || len > LONGEST {
        return None;
    }
    // Two exact numbers have a correctly rounded quotient.
    let size = match len <= 15 {
        true => integer as i64 as f64 / POWERS[places].0,
        false => Some(long_quotient(integer, places)).filter(|&size| size < EXACT_INTEGERS)?,
    };
    Some(f64::from_bits(size.to_bits() | u64::from(negative) << 63))
}

/// The number that the first `taken` bytes of `word` spell, without any one `mark` among them, and
/// where that was once they are moved to the end of the word: at 8 if there was none.
#[inline(always)]
fn digits(word: u64, taken: usize, mark: u8) -> Option<(u64, usize)> {
    let values = (word ^ (EACH_BYTE * u64::from(b'0'))) << (8 * (8 - taken));
    let others = (values.wrapping_add(EACH_BYTE * 0x76) | values) & (EACH_BYTE * 0x80);
    // The lowest bit of the byte that is no digit, if there is one.
    let unit = others >> 7;
    if others & others.wrapping_sub(1) != 0
        || values & (0xff * unit) != unit * u64::from(mark ^ b'0')
    {
        return None;
    }
    // The digits before the mark move up over it.
    let before = values & unit.saturating_sub(1);
    let closed = (values - before - unit * u64::from(mark ^ b'0')) | (before << 8);
    let pairs = (closed * 10 + (closed >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let all = (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff;
    Some((all, others.trailing_zeros() as usize / 8))
}

/// `integer / 10^places`, by a division of whole numbers that has bits to spare. The last of those
/// is set if there is a remainder, so that rounding the quotient rounds the true value.
#[inline(always)]
fn long_quotient(integer: u64, places: usize) -> f64 {
    let fives = POWERS[places].1;
    let (up, down) = (integer.leading_zeros() % 64, fives.leading_zeros());
    let (dividend, divisor) = (u128::from(integer << up) << 62, u128::from(fives << down));
    let quotient = dividend / divisor;
    let sticky = quotient as i64 | i64::from(quotient * divisor != dividend);
    let exponent = 1023 - 62 + u64::from(down) - u64::from(up) - places as u64;
    sticky as f64 * f64::from_bits(exponent << 52)
}
