//! The statistics against ArviZ 1.3 on the same draws, and against closed forms.

mod loo;
mod scores;
mod summary;
mod weighted;

/// AR(1) chains on uniform noise, from a generator simple enough to repeat exactly in Python.
fn chains(seed: u64, count: usize, len: usize, correlation: f64) -> Vec<Vec<f64>> {
    let mut state = seed;
    let mut chain = || {
        let mut x = 0.0;
        let next = |_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            x = correlation * x + (((state >> 11) as f64 + 0.5) / (1u64 << 53) as f64 - 0.5);
            x
        };
        (0..len).map(next).collect()
    };
    (0..count).map(|_| chain()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-8 * b.abs();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(close),
        "{found:?} is not {expected:?}"
    );
}
