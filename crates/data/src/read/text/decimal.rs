//! Short decimals, parsed sixteen bytes at once.
//!
//! In a column of measurements the sign and the number of digits vary at random, and mispredicting
//! them is most of a general parser's time. Nothing here branches on either.

use std::hint::select_unpredictable;

const EACH_BYTE: u128 = u128::MAX / 255;

const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// The value and length of the digits that start `bytes`, with a minus sign and a decimal `mark` if
/// there are any. Declines if they fill all the bytes.
///
/// Fifteen digits and a power of ten are both exact, so their quotient is correctly rounded.
#[inline(always)]
pub(super) fn short_decimal(bytes: &[u8; 16], mark: u8) -> Option<(f64, usize)> {
    let negative = bytes[0] == b'-';
    // The sign becomes a leading zero, and each digit its value.
    let text = u128::from_le_bytes(*bytes) + u128::from(negative) * u128::from(b'0' - b'-');
    let digits = text ^ (EACH_BYTE * u128::from(b'0'));
    let others = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let first = others.trailing_zeros() as usize / 8;
    let second = (others & others.wrapping_sub(1)).trailing_zeros() as usize / 8;
    let marked = *bytes.get(first)? == mark;
    let len = select_unpredictable(marked, second, first);
    if len > 15 || len <= usize::from(negative) + usize::from(marked) {
        return None;
    }

    // The whole part moves up over the mark, and then the last digit to the last byte.
    let whole = (1u128 << (8 * first)) - 1;
    let closed = ((digits & whole) << 8) | (digits & (!whole << 8));
    let aligned = select_unpredictable(marked, closed, digits) << (8 * (16 - len));
    let integer = eight_digits(aligned as u64) * 100_000_000 + eight_digits((aligned >> 64) as u64);
    let size = integer as i64 as f64 / POWERS_OF_TEN[(len - first - usize::from(marked)) % 16];
    Some((f64::from_bits(size.to_bits() | u64::from(negative) << 63), len))
}

/// The number whose digits are the bytes of `digits`, lowest byte first: pairs, then fours, then all.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff
}
