//! Slice sampling of a few coordinates, along the quantiles of a guess at their distribution (Heiner, Johnson,
//! Christensen and Dahl 2024, "Quantile slice sampling"). It is exact under any guess. Under a good
//! one, the first trial is usually taken and is all but independent of the start.

use mixwell_stats::{mean, sd};
use rand::RngExt;
use rand_distr::Exp1;
use serde::{Deserialize, Serialize};

use crate::ChainRng;
use crate::auto::policy::gibbs::{FEW_DRAWS, LARGEST_BLOCK, WIDTH};

/// By now the slice's box has shrunk to the present point.
const MOST_TRIALS: usize = 100;

/// A Student distribution with two degrees of freedom, whose tails outlast most.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Guess {
    centre: f64,
    width: f64,
    /// How the centre follows the scores of the coordinates that come before it in its block.
    slopes: [f64; LARGEST_BLOCK],
}

impl Guess {
    pub fn new(centre: f64, width: f64) -> Self {
        Self { centre, width, slopes: [0.0; LARGEST_BLOCK] }
    }

    /// A guess for each coordinate of a block, from its draws.
    pub fn fit(columns: &[&[f64]]) -> Vec<Self> {
        let mut earlier: Vec<Vec<f64>> = Vec::new();
        let fit = |draws: &&[f64]| {
            let mut guess = Self::new(mean(draws), 0.0);
            let mut rest: Vec<f64> = draws.iter().map(|x| x - guess.centre).collect();
            let freedom = draws.len().saturating_sub(2 + earlier.len()) as f64;
            for (scores, slope) in earlier.iter().zip(&mut guess.slopes) {
                let (product, squares) = (dot(&rest, scores), dot(scores, scores));
                let explained = product * product / squares;
                // James and Stein's factor drops a slope that may be noise.
                let noise = (dot(&rest, &rest) - explained) / (freedom * explained);
                *slope = if noise < 1.0 { (1.0 - noise) * product / squares } else { 0.0 };
                rest.iter_mut().zip(scores).for_each(|(x, score)| *x -= *slope * score);
            }
            // Few draws of a slow chain understate its spread, and too narrow a guess keeps it slow.
            guess.width = WIDTH * sd(&rest) * (1.0 + FEW_DRAWS / draws.len() as f64);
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

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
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
    let [mut start, mut scores, mut own, mut ranks] = [[0.0; LARGEST_BLOCK]; 4];
    let (mut ends, mut room) = ([[-1.0, 1.0]; LARGEST_BLOCK], 1.0);
    for (k, &at) in block.iter().enumerate() {
        start[k] = x[at];
        scores[k] = (x[at] - guesses[k].centre_given(&scores[..k])) / guesses[k].width;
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
            x[at] = guesses[k].centre_given(&scores[..k]) + guesses[k].width * scores[k];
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
