//! Where a chain of sweeps is, and the parts of the log density there.

use mixwell_numerics::{Dense, Padded};
use serde::{Deserialize, Serialize};

use super::grouping::Grouping;
use super::model::{LOG_PRIOR, LinearModel, NOISE};
use super::priors;
use super::slice::Guess;
use super::workspace::Workspace;
use crate::auto::policy::gibbs as policy;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub scales: Vec<f64>,
    pub shared: Vec<f64>,
    /// What multiplies the precision of each shared prior.
    pub stiffness: Vec<f64>,
    pub groupings: Vec<Effects>,
    /// For each block's scales.
    pub guesses: Vec<Vec<Guess>>,
    /// Whether each block of a second step moves as one. That takes fewer trials, but needs good guesses.
    pub is_joint: bool,
}

/// A grouping's effects `u`, and all that the other turns need to know of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Effects {
    pub values: Padded,
    /// The sum of `u u'` over the levels.
    pub products: Vec<f64>,
    /// `X'Z u`.
    pub shared: Vec<f64>,
    /// What they add to the sum of squared residuals: alone, and with each other grouping.
    pub alone: f64,
    pub crossed: Vec<f64>,
}

impl State {
    /// With every effect at zero.
    pub fn new(model: &LinearModel, scales: Vec<f64>) -> Self {
        let zeros = |own: &Grouping| Effects {
            values: Padded::zeros(own.places.len()),
            products: vec![0.0; own.size * own.size],
            shared: vec![0.0; model.shared.len()],
            alone: 0.0,
            crossed: vec![0.0; model.groupings.len()],
        };
        Self {
            guesses: Vec::new(),
            is_joint: false,
            scales,
            shared: vec![0.0; model.shared.len()],
            stiffness: vec![1.0; model.priors.len()],
            groupings: model.groupings.iter().map(zeros).collect(),
        }
    }

    /// Fits the guesses to each scale's `draws`.
    pub fn tune<'a>(&mut self, model: &LinearModel, draws: impl Fn(usize) -> &'a [f64]) {
        let fit = |block: &Vec<_>| Guess::fit(&Vec::from_iter(block.iter().map(|&at| draws(at))));
        self.guesses = model.blocks.iter().map(fit).collect();
    }

    pub fn write(&self, model: &LinearModel, point: &mut [f64]) {
        point[..model.scales].copy_from_slice(&self.scales);
        let groupings = model.groupings.iter().zip(&self.groupings);
        let groupings = groupings.map(|(own, effects)| (&own.places, &effects.values[..]));
        for (places, values) in groupings.chain([(&model.shared, &self.shared[..])]) {
            places.iter().zip(values).for_each(|(&at, &value)| point[at] = value);
        }
    }

    /// The log posterior given the stiffnesses, but for a constant.
    pub fn log_density(&self, model: &LinearModel, spreads: &[f64], work: &mut Workspace) -> f64 {
        self.gram_given(model, None, &mut work.gram);
        let squares = residual_squares(&work.gram, &self.shared);
        let groupings: f64 =
            (0..self.groupings.len()).map(|g| self.log_prior(model, g, spreads)).sum();
        let shared = model.priors.iter().zip(&self.stiffness);
        let shared: f64 = shared.map(|(own, &it)| own.log_density(spreads, it, &self.shared)).sum();
        log_likelihood(model, spreads, squares) + groupings + shared
    }

    /// The size, in the log density's units, of the sums whose differences a sweep takes.
    pub fn magnitude(&self, model: &LinearModel, spreads: &[f64]) -> f64 {
        let terms = self.shared.iter().chain(&[1.0]).enumerate();
        terms.map(|(j, b)| model.gram.row(j)[j] * b * b).sum::<f64>() / spreads[NOISE].powi(2)
    }

    /// The model's gram matrix, for what is left of `y` by all groupings but one.
    pub fn gram_given(&self, model: &LinearModel, but: Option<usize>, gram: &mut Dense) {
        let p = model.shared.len();
        gram.copy_from(&model.gram);
        let others = || self.groupings.iter().enumerate().filter(|&(g, _)| Some(g) != but);
        for (g, own) in others() {
            own.shared.iter().enumerate().for_each(|(i, x)| gram.row_mut(i)[p] -= x);
            let earlier = others().take_while(|&(h, _)| h < g).map(|(h, _)| own.crossed[h]);
            gram.row_mut(p)[p] += own.alone + earlier.sum::<f64>();
        }
    }

    fn log_prior(&self, model: &LinearModel, g: usize, spreads: &[f64]) -> f64 {
        let own = &model.groupings[g];
        let count = (own.places.len() / own.size) as f64;
        priors::log_density(&spreads[own.factor.clone()], count, &self.groupings[g].products)
    }

    /// What the priors of the groupings that are held still gain by a move. It is seldom anything.
    pub fn gain_of_others(
        &self,
        model: &LinearModel,
        moving: &[usize],
        from: &[f64],
        to: &[f64],
    ) -> f64 {
        let others = model.groupings.iter().map(|own| &own.factor).enumerate();
        let others = others.filter(|(h, _)| !moving.contains(h));
        let changed = others.filter(|&(_, factor)| from[factor.clone()] != to[factor.clone()]);
        changed.map(|(h, _)| self.log_prior(model, h, to) - self.log_prior(model, h, from)).sum()
    }

    /// The same for the shared effects.
    pub fn gain_of_shared(&self, model: &LinearModel, from: &[f64], to: &[f64]) -> f64 {
        let priors = model.priors.iter().zip(&self.stiffness);
        let changed = priors.filter(|(own, _)| from[own.factor.clone()] != to[own.factor.clone()]);
        let gains = changed.map(|(own, &stiffness)| {
            own.log_density(to, stiffness, &self.shared)
                - own.log_density(from, stiffness, &self.shared)
        });
        gains.sum()
    }
}

/// Whether a chain may be at these spreads.
pub(super) fn is_allowed(model: &LinearModel, spreads: &[f64], work: &mut Workspace) -> bool {
    log_likelihood(model, spreads, 0.0).is_finite()
        && model.groupings.iter().zip(&mut work.groupings).all(|(own, room)| {
            own.condition(spreads, &mut room.covariances);
            room.covariances.log_determinant.is_finite()
        })
}

/// The scales' log prior plus the log likelihood, for a sum of squared residuals. A noise so small
/// that this sum would be lost in rounding is rejected.
pub(super) fn log_likelihood(model: &LinearModel, spreads: &[f64], squares: f64) -> f64 {
    let (p, precision) = (model.shared.len(), spreads[NOISE].powi(-2));
    if model.gram.row(p)[p] * precision > policy::LOST_IN_ROUNDING {
        return f64::NEG_INFINITY;
    }
    spreads[LOG_PRIOR] - model.rows * spreads[NOISE].ln() - 0.5 * precision * squares
}

/// `|y - X b|²`, from the upper triangle of a gram matrix.
pub(super) fn residual_squares(gram: &Dense, b: &[f64]) -> f64 {
    let p = b.len();
    let term = |i: usize| {
        let row = gram.row(i);
        let later: f64 = row[i + 1..p].iter().zip(&b[i + 1..]).map(|(x, b)| x * b).sum();
        b[i] * (row[i] * b[i] + 2.0 * (later - row[p]))
    };
    gram.row(p)[p] + (0..p).map(term).sum::<f64>()
}
