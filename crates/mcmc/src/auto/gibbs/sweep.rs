//! One sweep.

use std::ops::Range;

use mixwell_numerics::{Dense, Isa};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::model::{LOG_PRIOR, LinearModel, NOISE, Scales, Turn};
use super::nesting::Nesting;
use super::slice;
use super::state::{State, is_allowed, log_likelihood, residual_squares};
use super::workspace::{GroupingRoom, SharedRoom, Workspace};
use crate::ChainRng;

impl State {
    /// Leaves the posterior invariant, under any guesses.
    pub fn sweep(
        &mut self,
        (model, scales): (&LinearModel, &mut dyn Scales),
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) {
        for turn in &model.turns {
            for (nesting, moved) in &turn.nestings {
                self.trade((turn, nesting, moved), (model, scales), work, rng);
            }
            self.take(turn, (model, scales), work, rng);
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
        (model, scales): (&LinearModel, &mut dyn Scales),
        Workspace { gram, shared, groupings }: &mut Workspace,
        rng: &mut ChainRng,
    ) {
        self.gram_given(model, turn.grouping, gram);
        let Some(g) = turn.grouping else {
            let whole = &mut |_: &[f64], matrix: &mut Dense| {
                matrix.copy_from(gram);
                0.0
            };
            return self.move_shared(turn, (model, scales), whole, shared, rng);
        };
        let (own, room) = (&model.groupings[g], &mut groupings[g]);
        self.cross(turn, room);
        let GroupingRoom { covariances, crossed, sums, vector, products, losses } = room;
        sums.clone_from(&own.projections);
        crossed.iter().for_each(|product| sums.add_scaled(-1.0, product));

        own.leave(sums, &self.shared, vector);
        own.products(vector, products);
        let squares = residual_squares(gram, &self.shared);
        let (mut point, start) = (self.scales.clone(), scales.spreads(&self.scales).to_vec());
        self.move_scales(&mut point, (model, &turn.moved), rng, |point| {
            let spreads = scales.spreads(point);
            own.condition(spreads, covariances);
            log_likelihood(model, spreads, squares - covariances.explained(products))
                - covariances.log_determinant
                + self.gain_of_others(model, turn.grouping.as_slice(), &start, spreads)
                + self.gain_of_shared(model, &start, spreads)
        });
        self.scales = point;

        let (p, mut last) = (model.shared.len(), self.shared.clone());
        let eliminated = &mut |spreads: &[f64], matrix: &mut Dense| {
            own.condition(spreads, covariances);
            matrix.copy_from(gram);
            own.eliminate(covariances, losses, matrix);
            own.means(covariances, sums, vector);
            own.shared.dots(Isa::chosen(), vector.packs(), &mut last);
            last.iter().enumerate().for_each(|(i, loss)| matrix.row_mut(i)[p] -= loss);
            matrix.row_mut(p)[p] -= vector.dot(sums);
            covariances.log_determinant
        };
        self.move_shared(turn, (model, scales), eliminated, shared, rng);

        own.condition(scales.spreads(&self.scales), covariances);
        own.leave(sums, &self.shared, vector);
        own.draw(covariances, vector, rng, &mut self.groupings[g].values);
        self.review(model, g, room);
    }

    /// Takes the product of each of a turn's crossings with the other grouping's effects.
    fn cross(&self, turn: &Turn, room: &mut GroupingRoom) {
        let crossings = turn.crossings.iter().zip(&mut room.crossed);
        crossings.for_each(|((h, it), product)| it.times(&self.groupings[*h].values, product));
    }

    /// Brings what is known of a grouping's fit up to date with its effects.
    fn review(&mut self, model: &LinearModel, g: usize, room: &mut GroupingRoom) {
        for ((h, _), product) in model.turns[g].crossings.iter().zip(&room.crossed) {
            let both = 2.0 * self.groupings[g].values.dot(product);
            (self.groupings[g].crossed[*h], self.groupings[*h].crossed[g]) = (both, both);
        }
        let (own, effects) = (&model.groupings[g], &mut self.groupings[g]);
        own.products(&effects.values, &mut room.products);
        let fitted = own.totals(&room.products, &mut effects.products);
        own.shared.dots(Isa::chosen(), effects.values.packs(), &mut effects.shared);
        effects.alone = fitted - 2.0 * effects.values.dot(&own.projections);
    }

    /// Moves some scales with a nesting's shifts integrated out, and then draws those. The turn must
    /// follow, since what is known of its grouping's fit is left out of date.
    fn trade(
        &mut self,
        (turn, nesting, moved): (&Turn, &Nesting, &Range<usize>),
        (model, scales): (&LinearModel, &mut dyn Scales),
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) {
        let Some(parent) = turn.grouping else { return };
        let both = [parent, nesting.child];
        let values = both.map(|g| &self.groupings[g].values[..]);
        let families = nesting.families(values, both.map(|g| model.groupings[g].size));
        let factors = both.map(|g| &model.groupings[g].factor);
        let (mut point, start) = (self.scales.clone(), scales.spreads(&self.scales).to_vec());
        // To keep the noise as it is spares the likelihood, and restricts the move both ways alike.
        let log_density = |point: &[f64]| {
            let spreads = scales.spreads(point);
            if spreads[NOISE] != start[NOISE] || !is_allowed(model, spreads, work) {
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
        let [parents, children] =
            self.groupings.get_disjoint_mut(both).expect("no grouping is nested in itself");
        let factors = factors.map(|own| &spreads[own.clone()]);
        families.shift(factors, [&mut parents.values, &mut children.values], rng);
        self.scales = point;
        self.cross(&model.turns[nesting.child], &mut work.groupings[nesting.child]);
        self.review(model, nesting.child, &mut work.groupings[nesting.child]);
    }

    /// The second step of a turn, and the draw of the shared effects. `eliminated` sets the upper
    /// triangle of the gram matrix once the turn's grouping is integrated out, and gives what that costs.
    fn move_shared(
        &mut self,
        turn: &Turn,
        (model, scales): (&LinearModel, &mut dyn Scales),
        eliminated: &mut dyn FnMut(&[f64], &mut Dense) -> f64,
        SharedRoom { usual, matrix, lower, scratch }: &mut SharedRoom,
        rng: &mut ChainRng,
    ) {
        let (p, start) = (model.shared.len(), scales.spreads(&self.scales).to_vec());
        let usual_cost = eliminated(&start, usual);
        let is_usual = |spreads: &[f64]| {
            turn.grouping.map(|g| model.groupings[g].factor.clone()).is_none_or(|factor| {
                spreads[NOISE] == start[NOISE] && spreads[factor.clone()] == start[factor]
            })
        };
        let mut log_marginal = |point: &[f64], lower: &mut [f64]| {
            let spreads = scales.spreads(point);
            matrix.copy_from(usual);
            let mut log_determinant =
                if is_usual(spreads) { usual_cost } else { eliminated(spreads, matrix) };
            let precision = spreads[NOISE].powi(-2);
            (0..=p).for_each(|i| matrix.row_mut(i).iter_mut().for_each(|x| *x *= precision));
            for (own, &stiffness) in model.priors.iter().zip(&self.stiffness) {
                log_determinant += own.add_precision(spreads, stiffness, matrix);
            }
            // The last pivot is the sum of squares that is left. One is added, in case that is nothing.
            matrix.row_mut(p)[p] += 1.0;
            matrix.cholesky(Isa::chosen(), lower, scratch);
            log_determinant += (0..p).map(|i| lower[i * (p + 2)].ln()).sum::<f64>();
            log_likelihood(model, spreads, lower[p * (p + 2)].powi(2) / precision) - log_determinant
                + self.gain_of_others(model, turn.grouping.as_slice(), &start, spreads)
        };
        let (mut point, mut last) = (self.scales.clone(), (Vec::new(), f64::NAN));
        self.move_scales(&mut point, (model, &model.second), rng, |point| {
            point.clone_into(&mut last.0);
            last.1 = log_marginal(point, lower);
            last.1
        });
        // Where rounding has spoilt the factor, the shared effects and their scales stay as they are.
        if if last.0 == point { last.1 } else { log_marginal(&point, lower) }.is_finite() {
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
        let mut here = if blocks.is_empty() { return } else { log_density(point) };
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
}
