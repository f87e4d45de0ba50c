//! Poisson draws, each with its own mean.

use mixwell_numerics::elementary::exp;
use mixwell_numerics::fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{Isa, LANES, dispatch};
use rand::{Rng, RngExt};

/// Below this mean, inversion beats the library's setting up.
const INVERTED: f64 = 30.0;

/// Replaces each logarithm of a mean by a count.
pub(crate) fn draw_counts(values: &mut [f64], rng: &mut dyn Rng) {
    dispatch!(Isa::chosen(), simd => for values in values.chunks_mut(LANES) {
        let (mut log_means, mut uniforms) = ([0.0; LANES], [0.0; LANES]);
        for (lane, &value) in values.iter().enumerate() {
            (log_means[lane], uniforms[lane]) = (value, rng.random());
        }
        let means = exp(f64x8::from_slice(simd, &log_means));
        let counts = quantiles(means, f64x8::from_slice(simd, &uniforms));
        for (lane, value) in values.iter_mut().enumerate() {
            *value = if means[lane] < INVERTED { counts[lane] } else { large(means[lane], rng) };
        }
    });
}

/// The least counts whose cumulative probabilities reach `left`, for the means that are small.
#[inline(always)]
fn quantiles<S: Simd>(means: f64x8<S>, mut left: f64x8<S>) -> f64x8<S> {
    let zero = f64x8::splat(means.simd, 0.0);
    let mut mass = means.simd_lt(INVERTED).select(exp(-means), zero);
    let (mut counts, mut next) = (zero, 1.0);
    loop {
        // Rounding can leave the sum of all the masses short.
        let goes_on = left.simd_gt(mass) & mass.simd_gt(1e-18);
        if goes_on.all_false() {
            return counts;
        }
        counts = goes_on.select(f64x8::splat(means.simd, next), counts);
        left -= mass;
        mass *= means * next.recip();
        next += 1.0;
    }
}

/// The library refuses a mean so large that the noise is below a part in a billion.
#[inline(never)]
fn large(mean: f64, rng: &mut dyn Rng) -> f64 {
    rand_distr::Poisson::new(mean).map_or(mean, |poisson| rng.sample(poisson))
}
