//! A target in whitened coordinates, where the mass matrix is the identity.

use mixwell_numerics::fearless_simd::prelude::*;
use mixwell_numerics::special::LN_SQRT_TAU;
use mixwell_numerics::{Isa, Padded, dispatch};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::metric::{Metric, Scratch};
use super::warp::Warp;
use crate::{BATCH, ChainRng, LogDensity};

/// A position with its log density and gradient, and a momentum.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Phase {
    pub y: Padded,
    pub gradient: Padded,
    /// With the Jacobian of any warp, which is also kept apart.
    pub log_density: f64,
    pub log_jacobian: f64,
    /// See [`LogDensity::rounding`].
    pub rounding: f64,
    pub momentum: Padded,
    /// Infinite if the point is rejected.
    pub energy: f64,
    /// Whether it was reached by a move that left the gradient out of date.
    pub lacks_gradient: bool,
}

impl Phase {
    pub fn zeros(dim: usize) -> Self {
        let zeros = || Padded::zeros(dim);
        Self { y: zeros(), gradient: zeros(), momentum: zeros(), ..Self::default() }
    }

    /// A draw from the standard normal times `spread`, which has yet to be evaluated.
    pub fn random(dim: usize, spread: f64, rng: &mut ChainRng) -> Self {
        let mut phase = Self::zeros(dim);
        phase.y.fill_with(|| spread * rng.sample::<f64, _>(StandardNormal));
        phase
    }

    /// Draws a new momentum.
    pub fn refresh(&mut self, rng: &mut ChainRng) {
        fill_normal(&mut self.momentum, rng);
        self.energy = 0.5 * self.momentum.dot(&self.momentum) - self.log_density;
    }
}

pub fn fill_normal(values: &mut [f64], rng: &mut ChainRng) {
    values.iter_mut().for_each(|x| *x = rng.sample(StandardNormal));
}

/// Memory for evaluating the target.
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    x: Padded,
    gradient: Padded,
    pub scratch: Scratch,
    /// What a warp gave at the last point.
    curves: [Padded; 3],
    pub(super) spare: [Phase; 2],
}

impl Workspace {
    pub fn new(dim: usize) -> Self {
        let spare = [Phase::zeros(dim), Phase::zeros(dim)];
        Self {
            x: Padded::zeros(dim),
            gradient: Padded::zeros(dim),
            scratch: Scratch::new(dim),
            curves: [(); 3].map(|()| Padded::zeros(dim)),
            spare,
        }
    }
}

/// A target as its metric makes it look.
pub struct Whitened<'a> {
    pub target: &'a mut dyn LogDensity,
    pub metric: &'a Metric,
    pub work: &'a mut Workspace,
    /// Gradients so far.
    pub evaluations: u32,
    /// Whether any step so far was too long as it stood.
    pub has_halved: bool,
}

impl<'a> Whitened<'a> {
    pub fn new(
        target: &'a mut dyn LogDensity,
        metric: &'a Metric,
        work: &'a mut Workspace,
    ) -> Self {
        Self { target, metric, work, evaluations: 0, has_halved: false }
    }

    /// Puts the target's own coordinates for `y` in the workspace.
    #[inline(always)]
    fn locate<S: Simd>(&mut self, simd: S, y: &Padded) {
        let Workspace { x, scratch, curves, .. } = self.work;
        let mut v = y;
        if let Some(warp) = &self.metric.warp {
            warp.apply(simd, y, curves);
            v = &curves[0];
        }
        self.metric.position(v, x, scratch);
    }

    #[inline(always)]
    pub(super) fn evaluate_on<S: Simd>(&mut self, simd: S, at: &mut Phase) {
        self.evaluations += 1;
        self.locate(simd, &at.y);
        let Workspace { x, gradient, scratch, curves, .. } = self.work;
        let log_density = self.target.value_and_gradient(x, gradient);
        at.rounding = self.target.rounding();
        self.metric.whiten_gradient(gradient, &mut at.gradient, scratch);
        at.log_jacobian = match self.metric.warp {
            Some(_) => Warp::pull_back(simd, curves, &mut at.gradient),
            None => 0.0,
        };
        (at.log_density, at.lacks_gradient) = (log_density + at.log_jacobian, false);
    }

    /// The state at `x`, if it has a density.
    pub fn enter(&mut self, x: &[f64]) -> Option<Phase> {
        let mut state =
            Phase { y: self.metric.whiten(x, &mut self.work.scratch), ..Phase::zeros(x.len()) };
        self.metric.warp.iter().for_each(|warp| warp.invert(&mut state.y));
        self.evaluate(&mut state).then_some(state)
    }

    /// Fills in the log density and gradient at `at.y`. Returns whether both are finite.
    pub fn evaluate(&mut self, at: &mut Phase) -> bool {
        dispatch!(Isa::chosen(), simd => self.evaluate_on(simd, at));
        let is_finite = at.log_density.is_finite() && at.gradient.dot(&at.gradient).is_finite();
        if !is_finite {
            self.clear(at);
        }
        is_finite
    }

    /// The log density of `at` with every Jacobian, so that it integrates to the target's mass.
    pub fn log_density(&self, at: &Phase) -> f64 {
        at.log_density + self.metric.log_det()
    }

    /// The logarithm of the target's density over the standard normal's. If the target is that
    /// normal but for its mass, this is the logarithm of the mass.
    pub fn log_weight(&self, at: &Phase) -> f64 {
        self.log_density(at) + 0.5 * at.y.dot(&at.y) + LN_SQRT_TAU * at.y.len() as f64
    }

    /// The log weights of `count` draws from the standard normal.
    pub fn random_log_weights(&mut self, count: usize, rng: &mut ChainRng) -> Vec<f64> {
        let mut at = Phase::zeros(self.metric.dim());
        let mut weigh = || {
            fill_normal(&mut at.y, rng);
            self.evaluate(&mut at);
            self.log_weight(&at)
        };
        (0..count).map(|_| weigh()).collect()
    }

    /// The log density at each of `points`, and the part of it that is the Jacobian of any warp.
    pub fn values(&mut self, points: &[Padded; BATCH]) -> [[f64; 2]; BATCH] {
        let mut jacobians = [0.0; BATCH];
        let points = std::array::from_fn(|k| {
            let x = self.position(&points[k]).to_vec();
            if self.metric.warp.is_some() {
                let Workspace { curves, gradient, .. } = self.work;
                gradient.fill(0.0);
                jacobians[k] =
                    dispatch!(Isa::chosen(), simd => Warp::pull_back(simd, curves, gradient));
            }
            x
        });
        let values = self.target.values(&points);
        std::array::from_fn(|k| [values[k] + jacobians[k], jacobians[k]])
    }

    /// What is not finite reaches the padding, where it would spoil later sums.
    #[cold]
    pub(super) fn clear(&mut self, at: &mut Phase) {
        let dim = self.metric.dim();
        *at = Phase { log_density: f64::NEG_INFINITY, energy: f64::INFINITY, ..Phase::zeros(dim) };
        self.work.scratch = Scratch::new(dim);
    }

    /// The target's own coordinates for `y`.
    pub fn position(&mut self, y: &Padded) -> &[f64] {
        dispatch!(Isa::chosen(), simd => self.locate(simd, y));
        &self.work.x
    }
}
