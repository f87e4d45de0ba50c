//! One sweep, and the state that it moves.

use std::ops::Range;

use mixwell_numerics::{Dense, Isa, Padded};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::grouping::{Covariances, Grouping};
use super::model::{LOG_PRIOR, LinearModel, NOISE, Scales, Turn};
use super::nesting::Nesting;
use super::priors;
use super::slice::{self, Guess};
use crate::ChainRng;
use crate::auto::policy::gibbs as policy;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub scales: Vec<f64>,
    pub shared: Vec<f64>,
    /// What multiplies the precision of each shared prior.
    pub stiffness: Vec<f64>,
    pub groupings: Vec<Effects>,
    /// For each block's scales. With none, the scales stay where they are.
    pub guesses: Vec<Vec<Guess>>,
    /// Whether each block of a second step moves as one. That takes fewer trials, but needs good guesses.
    pub is_joint: bool,
}

/// A grouping's effects `u`, and all that the other turns need to know of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Effects {
    pub values: Padded,
    /// The sum of `u u'` over the levels.
    products: Vec<f64>,
    /// `X'Z u`.
    shared: Vec<f64>,
    /// What they add to the sum of squared residuals: alone, and with each other grouping.
    alone: f64,
    crossed: Vec<f64>,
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
    pub fn log_density(&self, model: &LinearModel, spreads: &[f64]) -> f64 {
        let squares = residual_squares(&self.gram_given(model, None), &self.shared);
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

    /// Leaves the posterior invariant, under any guesses.
    pub fn sweep(&mut self, model: &LinearModel, scales: &mut dyn Scales, rng: &mut ChainRng) {
        for turn in &model.turns {
            for (nesting, moved) in &turn.nestings {
                self.trade((turn, nesting, moved), model, scales, rng);
            }
            self.take(turn, model, scales, rng);
        }
        if model.priors.iter().any(|own| own.freedom.is_some()) {
            let spreads = scales.spreads(&self.scales);
            let pairs = model.priors.iter().zip(&mut self.stiffness);
            for (own, stiffness) in pairs.filter(|(own, _)| own.freedom.is_some()) {
                *stiffness = own.stiffness(spreads, &self.shared, rng);
            }
        }
    }

    fn take(
        &mut self,
        turn: &Turn,
        model: &LinearModel,
        scales: &mut dyn Scales,
        rng: &mut ChainRng,
    ) {
        let gram = self.gram_given(model, turn.grouping);
        let Some(g) = turn.grouping else {
            return self.move_shared(turn, model, scales, &mut |_| (gram.clone(), 0.0), rng);
        };
        let own = &model.groupings[g];
        let crossed = self.crossed(turn);
        let mut sums = own.projections.clone();
        crossed.iter().for_each(|(_, product)| sums.add_scaled(-1.0, product));
        let sums_given = |shared: &[f64]| {
            let (mut fitted, mut left) = (Padded::zeros(sums.len()), sums.clone());
            own.shared.combine(Isa::chosen(), shared, fitted.packs_mut());
            left.add_scaled(-1.0, &fitted);
            left
        };
        let mut covariances = own.covariances();
        let condition = |spreads: &[f64], out: &mut Covariances| {
            own.condition(&spreads[own.factor.clone()], spreads[NOISE], out);
        };

        let (products, squares) =
            (own.products(&sums_given(&self.shared)), residual_squares(&gram, &self.shared));
        let (mut point, start) = (self.scales.clone(), scales.spreads(&self.scales).to_vec());
        self.move_scales(&mut point, (model, &turn.moved), rng, |point| {
            let spreads = scales.spreads(point);
            condition(spreads, &mut covariances);
            log_likelihood(model, spreads, squares - covariances.explained(&products))
                - covariances.log_determinant
                + self.gain_of_others(model, turn.grouping.as_slice(), &start, spreads)
                + self.gain_of_shared(model, &start, spreads)
        });
        self.scales = point;

        let mut eliminated = |spreads: &[f64]| {
            condition(spreads, &mut covariances);
            let (mut matrix, p) = (gram.clone(), model.shared.len());
            own.eliminate(&covariances, &mut matrix);
            let (means, mut last) = (own.means(&covariances, &sums), vec![0.0; p]);
            own.shared.dots(Isa::chosen(), means.packs(), &mut last);
            last.push(means.dot(&sums));
            last.iter().enumerate().for_each(|(i, loss)| matrix.row_mut(i)[p] -= loss);
            (matrix, covariances.log_determinant)
        };
        self.move_shared(turn, model, scales, &mut eliminated, rng);

        let spreads = scales.spreads(&self.scales);
        condition(spreads, &mut covariances);
        let values = own.draw(&covariances, &sums_given(&self.shared), spreads[NOISE], rng);
        self.set(model, g, values, &crossed);
    }

    /// The product of each of a turn's crossings with the other grouping's effects.
    fn crossed(&self, turn: &Turn) -> Vec<(usize, Padded)> {
        turn.crossings.iter().map(|(h, it)| (*h, it.times(&self.groupings[*h].values))).collect()
    }

    fn set(&mut self, model: &LinearModel, g: usize, values: Padded, crossed: &[(usize, Padded)]) {
        for (h, product) in crossed {
            let both = 2.0 * values.dot(product);
            (self.groupings[g].crossed[*h], self.groupings[*h].crossed[g]) = (both, both);
        }
        let (own, effects) = (&model.groupings[g], &mut self.groupings[g]);
        let (products, fitted) = own.totals(&values);
        own.shared.dots(Isa::chosen(), values.packs(), &mut effects.shared);
        effects.alone = fitted - 2.0 * values.dot(&own.projections);
        (effects.products, effects.values) = (products, values);
    }

    /// Moves some scales with a nesting's shifts integrated out, and then draws those. The turn must
    /// follow, since what is known of its grouping's fit is left out of date.
    fn trade(
        &mut self,
        (turn, nesting, moved): (&Turn, &Nesting, &Range<usize>),
        model: &LinearModel,
        scales: &mut dyn Scales,
        rng: &mut ChainRng,
    ) {
        let Some(parent) = turn.grouping else { return };
        let both = [parent, nesting.child];
        let mut values = both.map(|g| self.groupings[g].values.clone());
        let families =
            nesting.families([&values[0], &values[1]], both.map(|g| model.groupings[g].size));
        let factors = both.map(|g| &model.groupings[g].factor);
        let (mut point, start) = (self.scales.clone(), scales.spreads(&self.scales).to_vec());
        // To keep the noise as it is spares the likelihood, and restricts the move both ways alike.
        let log_density = |point: &[f64]| {
            let spreads = scales.spreads(point);
            if spreads[NOISE] != start[NOISE] || !is_allowed(model, spreads) {
                return f64::NEG_INFINITY;
            }
            let others = self.gain_of_others(model, &both, &start, spreads);
            spreads[LOG_PRIOR]
                + others
                + self.gain_of_shared(model, &start, spreads)
                + families.log_marginal(factors.map(|own| &spreads[own.clone()]))
        };
        self.move_scales(&mut point, (model, moved), rng, log_density);
        let spreads = scales.spreads(&point);
        let [parents, children] = &mut values;
        families.shift(factors.map(|own| &spreads[own.clone()]), [parents, children], rng);
        let [parents, children] = values;
        self.scales = point;
        self.set(model, parent, parents, &[]);
        let crossed = self.crossed(&model.turns[nesting.child]);
        self.set(model, nesting.child, children, &crossed);
    }

    /// The second step of a turn, and the draw of the shared effects. `eliminated` gives the upper
    /// triangle of the gram matrix once the turn's grouping is integrated out, and what that costs.
    fn move_shared(
        &mut self,
        turn: &Turn,
        model: &LinearModel,
        scales: &mut dyn Scales,
        eliminated: &mut dyn FnMut(&[f64]) -> (Dense, f64),
        rng: &mut ChainRng,
    ) {
        let (p, start) = (model.shared.len(), scales.spreads(&self.scales).to_vec());
        let usual = eliminated(&start);
        let is_usual = |spreads: &[f64]| {
            turn.grouping.map(|g| model.groupings[g].factor.clone()).is_none_or(|factor| {
                spreads[NOISE] == start[NOISE] && spreads[factor.clone()] == start[factor]
            })
        };
        let (mut matrix, mut scratch) = (usual.0.clone(), Padded::zeros(p + 1));
        let mut lower = vec![0.0; (p + 1) * (p + 1)];
        let mut log_marginal = |point: &[f64], lower: &mut [f64]| {
            let spreads = scales.spreads(point);
            let other = (!is_usual(spreads)).then(|| eliminated(spreads));
            let (gram, mut log_determinant) =
                other.as_ref().map_or((&usual.0, usual.1), |it| (&it.0, it.1));
            let precision = spreads[NOISE].powi(-2);
            for i in 0..=p {
                matrix
                    .row_mut(i)
                    .iter_mut()
                    .zip(gram.row(i))
                    .for_each(|(x, own)| *x = precision * own);
            }
            for (own, &stiffness) in model.priors.iter().zip(&self.stiffness) {
                log_determinant += own.add_precision(spreads, stiffness, &mut matrix);
            }
            // The last pivot is the sum of squares that is left. One is added, in case that is nothing.
            matrix.row_mut(p)[p] += 1.0;
            matrix.cholesky(Isa::chosen(), lower, &mut scratch);
            log_determinant += (0..p).map(|i| lower[i * (p + 2)].ln()).sum::<f64>();
            log_likelihood(model, spreads, lower[p * (p + 2)].powi(2) / precision) - log_determinant
                + self.gain_of_others(model, turn.grouping.as_slice(), &start, spreads)
        };
        let (mut point, mut last) = (self.scales.clone(), (Vec::new(), f64::NAN));
        self.move_scales(&mut point, (model, &model.second), rng, |point| {
            point.clone_into(&mut last.0);
            last.1 = log_marginal(point, &mut lower);
            last.1
        });
        // Where rounding has spoilt the factor, the shared effects and their scales stay as they are.
        if if last.0 == point { last.1 } else { log_marginal(&point, &mut lower) }.is_finite() {
            self.scales = point;
            let (rows, last) = lower.split_at_mut(p * (p + 1));
            last[..p].iter_mut().for_each(|x| *x += rng.sample::<f64, _>(StandardNormal));
            for (i, row) in rows.chunks_exact(p + 1).enumerate().rev() {
                self.shared[i] = last[i] / row[i];
                last[..i].iter_mut().zip(row).for_each(|(x, l)| *x -= l * self.shared[i]);
            }
        }
    }

    fn move_scales(
        &self,
        point: &mut [f64],
        (model, blocks): (&LinearModel, &Range<usize>),
        rng: &mut ChainRng,
        mut log_density: impl FnMut(&[f64]) -> f64,
    ) {
        let mut here =
            if blocks.is_empty() || self.guesses.is_empty() { return } else { log_density(point) };
        let is_joint = self.is_joint && (*blocks == model.second);
        for (block, guesses) in
            model.blocks[blocks.clone()].iter().zip(&self.guesses[blocks.clone()])
        {
            for k in 0..if is_joint { 1 } else { block.len() } {
                let only = (!is_joint).then_some(k);
                here = slice::update(guesses, (point, block, only), here, &mut log_density, rng);
            }
        }
    }

    /// The model's gram matrix, for what is left of `y` by all groupings but one.
    fn gram_given(&self, model: &LinearModel, but: Option<usize>) -> Dense {
        let (mut gram, p) = (model.gram.clone(), model.shared.len());
        let others = || self.groupings.iter().enumerate().filter(|&(g, _)| Some(g) != but);
        for (g, own) in others() {
            own.shared.iter().enumerate().for_each(|(i, x)| gram.row_mut(i)[p] -= x);
            let earlier = others().take_while(|&(h, _)| h < g).map(|(h, _)| own.crossed[h]);
            gram.row_mut(p)[p] += own.alone + earlier.sum::<f64>();
        }
        gram
    }

    fn log_prior(&self, model: &LinearModel, g: usize, spreads: &[f64]) -> f64 {
        let own = &model.groupings[g];
        let count = (own.places.len() / own.size) as f64;
        priors::log_density(&spreads[own.factor.clone()], count, &self.groupings[g].products)
    }

    /// What the priors of the groupings that are held still gain by a move. It is seldom anything.
    fn gain_of_others(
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
    fn gain_of_shared(&self, model: &LinearModel, from: &[f64], to: &[f64]) -> f64 {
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
pub(super) fn is_allowed(model: &LinearModel, spreads: &[f64]) -> bool {
    let is_accurate = |own: &Grouping| {
        let mut covariances = own.covariances();
        own.condition(&spreads[own.factor.clone()], spreads[NOISE], &mut covariances);
        covariances.log_determinant.is_finite()
    };
    log_likelihood(model, spreads, 0.0).is_finite() && model.groupings.iter().all(is_accurate)
}

/// The scales' log prior plus the log likelihood, for a sum of squared residuals. A noise so small
/// that this sum would be lost in rounding is rejected.
fn log_likelihood(model: &LinearModel, spreads: &[f64], squares: f64) -> f64 {
    let (p, precision) = (model.shared.len(), spreads[NOISE].powi(-2));
    if model.gram.row(p)[p] * precision > policy::LOST_IN_ROUNDING {
        return f64::NEG_INFINITY;
    }
    spreads[LOG_PRIOR] - model.rows * spreads[NOISE].ln() - 0.5 * precision * squares
}

/// `|y - X b|²`, from the upper triangle of a gram matrix.
fn residual_squares(gram: &Dense, b: &[f64]) -> f64 {
    let p = b.len();
    let term = |i: usize| {
        let row = gram.row(i);
        let later: f64 = row[i + 1..p].iter().zip(&b[i + 1..]).map(|(x, b)| x * b).sum();
        b[i] * (row[i] * b[i] + 2.0 * (later - row[p]))
    };
    gram.row(p)[p] + (0..p).map(term).sum::<f64>()
}
