//! The mass of a mode, from draws of it.

use mixwell_numerics::special::LN_SQRT_TAU;
use mixwell_stats::{Bridge, mean, sd};

use super::normal::Normal;
use crate::ChainRng;
use crate::auto::geometry::{Phase, Whitened};
use crate::auto::policy::{pilots::MOST_DOUBT, search};

/// The draws of the normal for each of the mode's. They cost far less.
const PROPOSALS: usize = 5;

/// A log mass, and how far off it may be. The pilot that made the draws began at `start`.
pub fn by_bridge(
    space: &mut Whitened,
    draws: &[Phase],
    start: &Normal,
    rng: &mut ChainRng,
) -> (f64, f64) {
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
    let proposed: Vec<f64> = (0..PROPOSALS * draws.len()).map(propose).collect();
    let Bridge { log_ratio, overlap, .. } = Bridge::new(&proposed, &own);
    let doubt = 4.0 / (overlap * own.len() as f64).sqrt();
    // Where the two samples hardly meet, the bridge could be anywhere between them. A pilot that went
    // astray is no reason to drop its mode, so the estimate stays near the one that it began with.
    let least =
        start.least_log_mass.max(start.log_mass - search::doubt(moments.len()) - start.misfit);
    match doubt < MOST_DOUBT {
        true => (log_ratio.max(start.least_log_mass), doubt),
        false => (log_ratio.max(least).min(start.most_log_mass()), MOST_DOUBT),
    }
}
