//! Independent proposals from the metric's normal, which may be warped, for a target that is all but that normal.
//!
//! Each is a quarter turn with no kicks, so it needs no gradient. Nor does it depend on where the
//! chain is, so a whole batch can share one pass over the data. A few come from a Student
//! distribution instead, which keeps the target's density over the proposal's bounded in a long tail.

use std::f64::consts::FRAC_PI_2;

use mixwell_numerics::Padded;
use mixwell_numerics::special::LN_SQRT_TAU;
use mixwell_stats::log_sum_exp;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::Tally;
use crate::auto::DrawStats;
use crate::auto::geometry::{Integrator, Outcome, Phase, Whitened, fill_normal};
use crate::auto::policy::kernels::{
    BENT_PROPOSALS_LOST, HEAVY_FREEDOM, HEAVY_SHARE, PROPOSALS_LOST, TAIL,
};
use crate::{BATCH, ChainRng, Student};

/// Whitened points that are yet to be proposed, with their [values](Whitened::values).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proposals(Vec<(Padded, [f64; 2])>);

impl Proposals {
    /// For each axis along which the target's tail is too long, how far the log density falls on each side.
    pub fn long_tails(space: &mut Whitened, error: f64) -> Vec<Option<[f64; 2]>> {
        let dim = space.metric.dim();
        let point = |at: usize| {
            let mut y = Padded::zeros(dim);
            y.iter_mut()
                .skip(at / 2)
                .take(1)
                .for_each(|y| *y = if at.is_multiple_of(2) { -TAIL } else { TAIL });
            y
        };
        let batch = |first: usize| space.values(&std::array::from_fn(|k| point(first + k)));
        let values: Vec<_> = (0..=2 * dim).step_by(BATCH).flat_map(batch).collect();
        let falls =
            (0..dim).map(|j| [0, 1].map(|side| values[2 * dim][0] - values[2 * j + side][0]));
        let is_normal =
            |falls: &[f64; 2]| falls.iter().all(|fall| 0.5 * TAIL * TAIL - fall < error);
        falls.map(|falls| (!is_normal(&falls)).then_some(falls)).collect()
    }

    /// Whether they serve, by a trial from `current`.
    pub fn serve(space: &mut Whitened, current: &Phase, rng: &mut ChainRng) -> bool {
        let allowed =
            if space.metric.warp.is_some() { BENT_PROPOSALS_LOST } else { PROPOSALS_LOST };
        let (mut proposals, mut at) = (Self::default(), current.clone());
        let lost = |_| 1.0 - proposals.transition(space, &mut at, rng).accept_stat;
        (0..BATCH).map(lost).sum::<f64>() < allowed * BATCH as f64
    }

    /// Moves `current` to the next proposal, if the Metropolis test accepts it. Its gradient is
    /// left out of date.
    pub fn transition(
        &mut self,
        space: &mut Whitened,
        current: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        let heavy = Student::new(current.y.len(), HEAVY_FREEDOM);
        let (y, [log_density, log_jacobian]) = self.0.pop().unwrap_or_else(|| {
            let mut points = [(); BATCH].map(|()| current.y.clone());
            for y in &mut points {
                if rng.random_bool(HEAVY_SHARE) { heavy.draw(y, rng) } else { fill_normal(y, rng) }
            }
            let values = space.values(&points);
            self.0.extend(points.into_iter().zip(values));
            self.0.remove(0)
        });
        // The turn swaps position and momentum, whose distribution is the proposals'.
        current.energy = kinetic_energy(&y, heavy) - current.log_density;
        let energy = kinetic_energy(&current.y, heavy) - log_density;
        let mut tally = Tally::new(current.energy);
        if rng.random::<f64>() < tally.add(Outcome::Whole, energy, 0.0).unwrap_or(0.0) {
            (current.y, current.log_density, current.energy) = (y, log_density, energy);
            (current.log_jacobian, current.lacks_gradient) = (log_jacobian, true);
        }
        tally.stats(current, Integrator::split(FRAC_PI_2), 0, 1)
    }
}

/// Minus the proposals' log density, less the standard normal's constant.
fn kinetic_energy(y: &Padded, heavy: Student) -> f64 {
    let squares = y.dot(y);
    let normal = (1.0 - HEAVY_SHARE).ln() - 0.5 * squares;
    let student = HEAVY_SHARE.ln() + heavy.log_density(squares) + LN_SQRT_TAU * y.len() as f64;
    -log_sum_exp(&[normal, student])
}
