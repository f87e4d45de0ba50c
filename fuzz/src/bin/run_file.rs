//! A run file: as it is, and with its lengths and checksums made right, which gets past the frames.

#![no_main]

use std::ops::ControlFlow;

use mixwell::{Sampler, open_bytes};

const TAGS: [&[u8]; 5] = [b"RUN_", b"COLN", b"DRAW", b"STAT", b"GOAL"];
const FRAME: usize = 20;

/// Takes each record to run up to the next tag.
fn resealed(bytes: &[u8]) -> Vec<u8> {
    let is_tag = |at: &usize| TAGS.iter().any(|tag| bytes[*at..].starts_with(tag));
    let starts: Vec<usize> = (0..bytes.len()).filter(is_tag).chain([bytes.len()]).collect();
    let mut sealed = bytes.to_vec();
    for pair in starts.windows(2).filter(|pair| pair[1] - pair[0] >= FRAME) {
        let (frame, payload) = sealed[pair[0]..pair[1]].split_at_mut(FRAME);
        frame[4..12].copy_from_slice(&(payload.len() as u64).to_le_bytes());
        frame[12..16].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        let own = crc32fast::hash(&frame[..16]);
        frame[16..].copy_from_slice(&own.to_le_bytes());
    }
    sealed
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(open_bytes(bytes));
    let Ok(fit) = open_bytes(&resealed(bytes)) else { return };
    drop((fit.summary(), fit.verdict().to_string(), fit.to_bytes()));
    let draws = fit.draws_per_chain() + 1;
    drop(Sampler::resume(fit).threads(1).watch(|_| ControlFlow::Break(())).run_to(Some(draws)));
});
