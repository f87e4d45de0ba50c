//! Slice sampling of a few coordinates, along the quantiles of a guess at their distribution (Heiner, Johnson,
//! Christensen and Dahl 2024, "Quantile slice sampling"). It is exact under any guess. Under a good
//! one, the first trial is usually taken and is all but independent of the start.

use mixwell_stats::{mean, sd};
use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use crate::ChainRng;
use crate::auto::policy::gibbs::{TOGETHER, WIDTH};

/// By now the slice's box has shrunk to the present point.
const MOST_TRIALS: usize = 100;

/// A slope is shrunk as if so many more draws had shown none.
const PRIOR_DRAWS: f64 = 2.0;

/// A Student distribution with two degrees of freedom, whose tails outlast most.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Guess {
    centre: f64,
    width: f64,
    /// How the centre follows the scores of the coordinates that come before it in its block.
    slopes: [f64; TOGETHER],
}

impl Guess {
    pub fn new(centre: f64, width: f64) -> Self {
        Self { centre, width, slopes: [0.0; TOGETHER] }
    }

    /// A guess for each coordinate of a block, from its draws.
    pub fn fit(columns: &[&[f64]]) -> Vec<Self> {
        let mut earlier: Vec<Vec<f64>> = Vec::new();
        let fit = |draws: &&[f64]| {
            let mut guess = Self::new(mean(draws), 0.0);
            let mut rest: Vec<f64> = draws.iter().map(|x| x - guess.centre).collect();
            for (scores, slope) in earlier.iter().zip(&mut guess.slopes) {
                let product: f64 = rest.iter().zip(scores).map(|(x, score)| x * score).sum();
                *slope = product * WIDTH * WIDTH / (draws.len() as f64 + PRIOR_DRAWS);
                rest.iter_mut().zip(scores).for_each(|(x, score)| *x -= *slope * score);
            }
            guess.width = WIDTH * sd(&rest);
            earlier.push(rest.iter().map(|x| x / guess.width).collect());
            guess
        };
        columns.iter().map(fit).collect()
    }

    fn centre_given(&self, scores: &[f64]) -> f64 {
        self.centre
            + self.slopes.iter().zip(scores).map(|(slope, score)| slope * score).sum::<f64>()
    }
}

/// Moves the scores of a `block` of `x`, or `only` one of them. It takes the log density `here`, and gives
/// that where it ends.
pub(super) fn update(
    guesses: &[Guess],
    (x, block, only): (&mut [f64], &[usize], Option<usize>),
    here: f64,
    log_density: &mut impl FnMut(&[f64]) -> f64,
    rng: &mut ChainRng,
) -> f64 {
    // Ranks are uniform on (-1, 1) under a guess, whose density is `(1 - rank²)^1.5`.
    let [mut start, mut scores, mut own, mut ranks] = [[0.0; TOGETHER]; 4];
    let (mut ends, mut room) = ([[-1.0, 1.0]; TOGETHER], 1.0);
    for (k, &at) in block.iter().enumerate() {
        start[k] = x[at];
        scores[k] = (x[at] - guesses[at].centre_given(&scores[..k])) / guesses[at].width;
        own[k] = scores[k] / (1.0 + scores[k] * scores[k]).sqrt();
        room /= 1.0 + scores[k] * scores[k];
    }
    let level = here - 1.5 * f64::ln(room) - rng.sample::<f64, _>(Exp1);
    for _ in 0..MOST_TRIALS {
        room = 1.0;
        for ((k, &at), [low, high]) in block.iter().enumerate().zip(ends) {
            if only.is_none_or(|only| only == k) {
                ranks[k] = low + (high - low) * rng.random::<f64>();
                scores[k] = ranks[k] / f64::sqrt((1.0 - ranks[k]) * (1.0 + ranks[k]));
            }
            room /= 1.0 + scores[k] * scores[k];
            x[at] = guesses[at].centre_given(&scores[..k]) + guesses[at].width * scores[k];
        }
        let there = log_density(x);
        if there.is_finite() && there - 1.5 * room.ln() >= level {
            return there;
        }
        (0..block.len()).for_each(|k| ends[k][usize::from(ranks[k] >= own[k])] = ranks[k]);
    }
    block.iter().zip(start).for_each(|(&at, start)| x[at] = start);
    here
}
