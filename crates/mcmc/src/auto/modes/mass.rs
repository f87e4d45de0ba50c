//! The mass of a mode, from draws of it.

use mixwell_numerics::special::LN_SQRT_TAU;
use mixwell_stats::{Bridge, mean, sd};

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

/// From the log weights at draws of a mode and at draws of its normal.
fn bridge(own: &[f64], normal: &[f64]) -> (f64, f64) {
    let Bridge { log_ratio, overlap, .. } = Bridge::new(normal, own);
    let least = own.iter().copied().fold(f64::INFINITY, f64::min);
    // If no draw of the normal comes near, the mode's own draws are the better guide.
    let log_mass = log_ratio.max(least - 10.0 * sd(own) - 5.0);
    let error = (overlap * own.len() as f64).sqrt().recip();
    (log_mass, (4.0 * error).min(3.0 + (least - log_mass).max(0.0)))
}
