//! Default priors. They are in the units of the data and blind to its coding (`scales`, `blocks`), and
//! a quick fit without them (`pilot`) widens any that would pull against the likelihood (`widening`).

mod blocks;
pub(crate) mod identification;
mod pilot;
mod scales;
mod widening;

pub(crate) use blocks::{Block, Shape, blocks};
pub(crate) use scales::{
    BREADTH, Magnitudes, Scales, counted, is_dummy, robust_spread, rounded, rounded_for,
};
pub(crate) use widening::{Fidelity, Kind, Unknown, Widening};

/// At most `most` of `rows` places, spread over all of them.
pub(crate) fn scattered(rows: usize, most: usize) -> Vec<usize> {
    if rows <= most {
        return (0..rows).collect();
    }
    // One from each stretch, at an irrational offset, which cannot fall in step with a table's pattern.
    let offset = |i: usize| (i as f64 * std::f64::consts::FRAC_1_SQRT_2).fract();
    (0..most).map(|i| ((i as f64 + offset(i)) * rows as f64 / most as f64) as usize).collect()
}
