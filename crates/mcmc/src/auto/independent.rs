//! Independent proposals from the metric's normal, for a target that is all but that normal.
//!
//! Each is a quarter turn with no kicks, so it needs no gradient. Nor does it depend on where the
//! chain is, so a whole batch can share one pass over the data.

use std::f64::consts::FRAC_PI_2;

use mixwell_numerics::Padded;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::curvature::WHOLE_HESSIAN;
use super::dynamics::{Integrator, Outcome, Phase, Whitened, fill_normal};
use super::{DrawStats, Tally};
use crate::{BATCH, BATCH_COST, ChainRng};

/// This many standard deviations out along each axis, the log density must be this near the normal's.
/// Proposals alone would never show a long tail, since they do not go there.
const TAIL: f64 = 4.0;
const TAIL_ERROR: f64 = 0.5;

/// The share of a batch that a trial may lose.
const ALLOWED: f64 = 0.2;

/// Whitened points that are yet to be proposed, with their log densities.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Proposals(Vec<(Padded, f64)>);

impl Proposals {
    /// Whether they serve, by a trial from `current`. `peak` is the log density at the centre of the
    /// metric, which must have no warp.
    pub fn serve(space: &mut Whitened, peak: f64, current: &Phase, rng: &mut ChainRng) -> bool {
        let is_promising = space.target.cost() > BATCH_COST && space.metric.dim() <= WHOLE_HESSIAN;
        if !is_promising || !has_normal_tails(space, peak) {
            return false;
        }
        let (mut proposals, mut at) = (Self::default(), current.clone());
        let lost = |_| 1.0 - proposals.transition(space, &mut at, rng).accept_stat;
        (0..BATCH).map(lost).sum::<f64>() < ALLOWED * BATCH as f64
    }

    /// Moves `current` to the next proposal, if the Metropolis test accepts it. Its gradient is
    /// left out of date.
    pub fn transition(
        &mut self,
        space: &mut Whitened,
        current: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        let (y, log_density) = self.0.pop().unwrap_or_else(|| {
            let mut points = [(); BATCH].map(|()| current.y.clone());
            points.iter_mut().for_each(|y| fill_normal(y, rng));
            let values = space.values(&points);
            self.0.extend(points.into_iter().zip(values));
            self.0.remove(0)
        });
        // The turn swaps position and momentum.
        current.energy = 0.5 * y.dot(&y) - current.log_density;
        let energy = 0.5 * current.y.dot(&current.y) - log_density;
        let mut tally = Tally::new(current.energy);
        if rng.random::<f64>() < tally.add(Outcome::Whole, energy).unwrap_or(0.0) {
            (current.y, current.log_density, current.energy) = (y, log_density, energy);
        }
        tally.stats(current, Integrator::split(FRAC_PI_2), 0, 1)
    }
}

fn has_normal_tails(space: &mut Whitened, peak: f64) -> bool {
    let dim = space.metric.dim();
    let expected = peak - 0.5 * TAIL * TAIL;
    (0..2 * dim).step_by(BATCH).all(|first| {
        let points = std::array::from_fn(|k| {
            let mut y = Padded::zeros(dim);
            y[(first + k) / 2 % dim] = if k % 2 == 0 { TAIL } else { -TAIL };
            y
        });
        space.values(&points).iter().all(|value| (value - expected).abs() < TAIL_ERROR)
    })
}
