//! A normal approximation of one mode, with what it says of that mode's mass.

use mixwell_stats::{log_mean_exp, quantiles};
use serde::{Deserialize, Serialize};

use super::ascent::Optimum;
use super::workers::Worker;
use crate::LogDensity;
use crate::auto::geometry::{Coordinates, Metric, Phase};
use crate::auto::policy::search::{ACCURATE, NEGLIGIBLE, doubt};
use crate::auto::warmup::Walker;

/// The draws in an estimate by importance sampling.
const DRAWS: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Normal {
    pub coordinates: Coordinates,
    /// Laplace's estimate, from the height and the determinant of the curvature.
    pub log_mass: f64,
    /// The estimate by importance sampling, which is seldom much too high.
    pub least_log_mass: f64,
    /// The span of the middle log weights of those draws, which is zero if the mode is normal.
    pub misfit: f64,
}

impl Normal {
    pub fn around(optimum: &Optimum, worker: &mut Worker) -> Option<Self> {
        let curved = Self::with(optimum.metric(worker), optimum, worker);
        if curved.as_ref().is_some_and(|it| it.misfit < doubt(optimum.x.len())) {
            return curved;
        }
        // Curvatures that are measured across a bend can be far worse than none.
        let plain = Self::with(Metric::diagonal(&optimum.x, &optimum.scale), optimum, worker);
        curved.into_iter().chain(plain).max_by(|a, b| a.least_log_mass.total_cmp(&b.least_log_mass))
    }

    fn with(metric: Metric, optimum: &Optimum, worker: &mut Worker) -> Option<Self> {
        let Worker { target, memory, rng, .. } = worker;
        let coordinates = Coordinates { knobs: optimum.knobs.clone(), metric };
        let (mut space, mut centre) =
            (coordinates.view(*target, &mut memory.work), Phase::zeros(optimum.x.len()));
        space.evaluate(&mut centre).then_some(())?;
        let log_mass = space.log_weight(&centre);
        // A draw that strays into a higher mode must not be counted for this one.
        let most = log_mass + doubt(optimum.x.len());
        let log_weights: Vec<f64> =
            space.random_log_weights(DRAWS, rng).into_iter().map(|own| own.min(most)).collect();
        let [low, high] = quantiles(&mut log_weights.clone(), [0.2, 0.8]);
        let misfit = (high - low).min(f64::MAX);
        Some(Self { coordinates, log_mass, least_log_mass: log_mean_exp(&log_weights), misfit })
    }

    /// The standard normal about `x`, which says nothing of the mass.
    pub fn unit(x: &[f64], target: &mut dyn LogDensity) -> Self {
        let coordinates =
            Coordinates { knobs: target.knobs(), metric: Metric::diagonal(x, &vec![1.0; x.len()]) };
        Self {
            coordinates,
            log_mass: f64::NEG_INFINITY,
            least_log_mass: f64::NEG_INFINITY,
            misfit: f64::MAX,
        }
    }

    /// Whether the target was in proportion to it at nearly all of its draws.
    pub fn is_accurate(&self) -> bool {
        self.misfit < ACCURATE
    }

    /// Whether a walker that started here is stuck, or has ended in a region of negligible mass. The one
    /// mass is an upper bound and the other a lower, so noise cannot set this off.
    pub fn has_lost(&self, walker: &Walker) -> bool {
        walker.is_stuck() || walker.most_log_mass() < self.least_log_mass - NEGLIGIBLE
    }

    /// Both estimates fall short on a mode that is far from normal, such as a curved one.
    pub fn most_log_mass(&self) -> f64 {
        let doubt = doubt(self.coordinates.metric.dim());
        self.log_mass.max(self.least_log_mass) + doubt + self.misfit.min(doubt)
    }
}
