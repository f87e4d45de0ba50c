//! The mass of a mode, from draws of it.

use mixwell_numerics::special::LN_SQRT_TAU;
use mixwell_stats::{log_mean_exp, mean, sd};

use crate::ChainRng;
use crate::auto::geometry::{Phase, Whitened};

/// The draws of the normal for each of the mode's. They cost far less.
const PROPOSALS: usize = 5;

/// A log mass, and how far off it may be.
pub fn by_bridge(space: &mut Whitened, draws: &[Phase], rng: &mut ChainRng) -> (f64, f64) {
    // A metric need not have the draws' moments. Fitting noise would bias the estimate, though.
    let moments = |at: usize| {
        let values: Vec<f64> = draws.iter().map(|draw| draw.y[at]).collect();
        Some((mean(&values), sd(&values)))
            .filter(|&(mean, sd)| sd > 0.0 && mean.abs().max(sd.ln().abs()) > 0.5)
            .unwrap_or((0.0, 1.0))
    };
    let moments: Vec<(f64, f64)> = (0..space.metric.dim()).map(moments).collect();
    let constant: f64 = moments.iter().map(|(_, sd)| sd.ln() + LN_SQRT_TAU).sum();
    let log_weight = |space: &Whitened, at: &Phase| {
        let squares: f64 =
            at.y.iter().zip(&moments).map(|(y, (mean, sd))| ((y - mean) / sd).powi(2)).sum();
        space.log_density(at) + 0.5 * squares + constant
    };
    let own: Vec<f64> = draws.iter().map(|draw| log_weight(space, draw)).collect();
    let propose = |_| {
        let mut at = Phase::random(moments.len(), 1.0, rng);
        at.y.iter_mut().zip(&moments).for_each(|(y, (mean, sd))| *y = mean + sd * *y);
        space.evaluate(&mut at);
        log_weight(space, &at)
    };
    bridge(&own, &(0..PROPOSALS * draws.len()).map(propose).collect::<Vec<_>>())
}

/// A log mass and how far off it may be, from the log weights at draws of a mode and at draws of its
/// normal: the bridge of Meng and Wong (1996), "Simulating ratios of normalizing constants".
fn bridge(own: &[f64], normal: &[f64]) -> (f64, f64) {
    let least = own.iter().copied().fold(f64::INFINITY, f64::min);
    let most = own.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    // The share of each sample that the other could have given, if the log mass were `guess`.
    let overlap = |weights: &[f64], guess: f64, sign: f64| {
        let logs: Vec<f64> = weights
            .iter()
            .map(|w| -mixwell_stats::log_sum_exp(&[0.0, sign * (w - guess)]))
            .collect();
        log_mean_exp(&logs)
    };
    // If no draw of the normal comes near, the mode's own draws are the better guide.
    let (mut low, mut high) = (least - 2.0 * (most - least) - 5.0, most + 5.0);
    for _ in 0..40 {
        let guess = 0.5 * (low + high);
        if overlap(normal, guess, -1.0) > overlap(own, guess, 1.0) {
            low = guess
        } else {
            high = guess
        }
    }
    let doubt = (-0.5 * overlap(own, low, 1.0)).exp() / (own.len() as f64).sqrt();
    (low, (3.0 * doubt).min(3.0 + (least - low).max(0.0)))
}
