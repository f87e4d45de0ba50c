//! Slice sampling of one coordinate, along the quantiles of a guess at its distribution (Heiner, Johnson,
//! Christensen and Dahl 2024, "Quantile slice sampling"). It is exact under any guess. Under a good
//! one, the first trial is usually taken and is all but independent of the start.

use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use crate::ChainRng;

/// By now the slice's interval has shrunk to the present point.
const MOST_TRIALS: usize = 100;

/// A Student distribution with two degrees of freedom, whose tails outlast most.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Guess {
    pub centre: f64,
    pub width: f64,
}

impl Guess {
    /// Moves `x[at]`, where the log density is `here`, and gives the log density where it ends.
    pub fn update(
        self,
        (x, at): (&mut [f64], usize),
        here: f64,
        log_density: &mut impl FnMut(&[f64]) -> f64,
        rng: &mut ChainRng,
    ) -> f64 {
        // Ranks are uniform on (-1, 1) under the guess, whose density is `(1 - rank²)^1.5`.
        let (start, score) = (x[at], (x[at] - self.centre) / self.width);
        let own = score / (1.0 + score * score).sqrt();
        let level = here + 1.5 * (score * score).ln_1p() - rng.sample::<f64, _>(Exp1);
        let (mut low, mut high) = (-1.0, 1.0);
        for _ in 0..MOST_TRIALS {
            let rank = low + (high - low) * rng.random::<f64>();
            let room: f64 = (1.0 - rank) * (1.0 + rank);
            x[at] = self.centre + self.width * rank / room.sqrt();
            let there = log_density(x);
            if there.is_finite() && there - 1.5 * room.ln() >= level {
                return there;
            }
            *(if rank < own { &mut low } else { &mut high }) = rank;
        }
        x[at] = start;
        here
    }
}
