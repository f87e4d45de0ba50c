//! Finding every separator, quotation mark and line end in a block at once.
//!
//! A cell whose end is known in advance need not wait for the one before it to be parsed.

use mixwell_numerics::fearless_simd::{prelude::*, u8x64};

/// The offsets of those bytes in `text`, whether in quotes or not. The last few bytes are not
/// searched.
#[inline(always)]
pub(super) fn breaks<'a, S: Simd>(
    simd: S,
    text: &[u8],
    separators: [u8; 2],
    room: &'a mut Vec<u32>,
) -> &'a [u32] {
    if room.len() < text.len() {
        // New zeros cost nothing until they are written, and most never are.
        *room = vec![0; 2 * text.len()];
    }
    let mut count = 0;
    for (chunk, start) in text.as_chunks::<64>().0.iter().zip((0..).step_by(64)) {
        let bytes = u8x64::load_array_ref(simd, chunk);
        let separators = bytes.simd_eq(separators[0]) | bytes.simd_eq(separators[1]);
        let line_ends = bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r');
        let mut found = (separators | line_ends | bytes.simd_eq(b'"')).to_bitmask();
        let len = found.count_ones() as usize;
        // Writing a few too many is quicker than mispredicting how many there are.
        for slots in room[count..][..len.next_multiple_of(4)].as_chunks_mut::<4>().0 {
            for slot in slots {
                *slot = start + found.trailing_zeros();
                found &= found.wrapping_sub(1);
            }
        }
        count += len;
    }
    &room[..count]
}
