//! The derivatives of the states in where an interval started and in its operands, a step at a time.
//!
//! They follow a step once it is accepted, when the rates' derivatives at all its stages are one pass.

use fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{LANES, Pack};

use super::methods::{EXPLICIT, IMPLICIT, eliminate};
use super::rates::Rates;

pub(super) struct Tangents<'a> {
    rates: &'a Rates,
    packs: usize,
    /// A row of packs for each state.
    point: Vec<Pack>,
    /// The same at a stage, and then the rows of the varying operands, which never change.
    trial: Vec<Pack>,
    /// For each pack of `point`, its rate of change at each stage.
    slopes: Vec<[Pack; EXPLICIT.last()]>,
    /// Each of the rates' partial derivatives, with a lane for each stage.
    partials: Vec<Pack>,
    /// For implicit steps. These are made by the first.
    identity: Vec<f64>,
    matrix: Vec<f64>,
}

fn set_identity(rows: &mut [Pack], packs: usize) {
    rows.fill(Pack::default());
    for (k, row) in rows.chunks_exact_mut(packs).enumerate() {
        row[k / LANES] = Pack(std::array::from_fn(|lane| f64::from(lane == k % LANES)));
    }
}

impl<'a> Tangents<'a> {
    pub fn new(rates: &'a Rates) -> Self {
        let packs = rates.width().div_ceil(LANES);
        let mut trial = vec![Pack::default(); rates.width() * packs];
        set_identity(&mut trial, packs);
        let point = trial[..rates.states * packs].to_vec();
        let (slopes, partials) =
            (vec![Default::default(); point.len()], vec![Pack::default(); rates.partials.len()]);
        Self {
            rates,
            packs,
            point,
            trial,
            slopes,
            partials,
            identity: Vec::new(),
            matrix: Vec::new(),
        }
    }

    /// Starts an interval.
    #[inline(always)]
    pub fn restart(&mut self) {
        set_identity(&mut self.point, self.packs);
    }

    pub fn of(&self, state: usize) -> &[f64] {
        &bytemuck::cast_slice(&self.point[state * self.packs..])[..self.rates.width()]
    }

    /// Takes the rates' derivatives at the stages that `slots` hold.
    #[inline(always)]
    pub fn linearise<S: Simd>(&mut self, simd: S, slots: &mut [Pack]) {
        self.rates.of_partials.run_packs(simd, slots);
        for (own, partial) in self.partials.iter_mut().zip(&self.rates.partials) {
            // A rate such as `sqrt(x)` has no derivative where its state starts from zero.
            let slopes = slots[partial.slot].load(simd);
            own.store(slopes.abs().simd_lt(f64::INFINITY).select(slopes, f64x8::splat(simd, 0.0)));
        }
    }

    /// Solves for `values` with the identity less `weight` times a stage's Jacobian.
    #[inline(always)]
    pub fn solve(&mut self, (stage, weight): (usize, f64), values: &mut [f64]) {
        self.set_matrix(stage, weight);
        eliminate(&mut self.matrix, values, 1);
    }

    #[inline(always)]
    fn set_matrix(&mut self, stage: usize, weight: f64) {
        let count = self.rates.states;
        if self.identity.is_empty() {
            self.identity.extend((0..count * count).map(|at| f64::from(at % (count + 1) == 0)));
        }
        self.matrix.clone_from(&self.identity);
        for (it, slopes) in self.rates.partials.iter().zip(&self.partials) {
            if it.by < count {
                self.matrix[it.rate * count + it.by] -= weight * slopes.0[stage];
            }
        }
    }

    #[inline(always)]
    pub fn follow_explicit<S: Simd>(&mut self, simd: S, step: f64) {
        macro_rules! stages {
            ($packs:expr; $($stage:literal)*) => {{$(
                self.advance(simd, step, EXPLICIT.weights[$stage]);
                self.differentiate(simd, $stage, $packs);
            )*}};
        }
        match self.packs {
            1 => stages!(1; 0 1 2 3 4 5),
            packs => stages!(packs; 0 1 2 3 4 5),
        }
        self.advance(simd, step, EXPLICIT.weights[EXPLICIT.last()]);
        self.accept();
    }

    #[inline(always)]
    pub fn follow_implicit<S: Simd>(&mut self, simd: S, step: f64) {
        let (size, own) = (self.point.len(), step * IMPLICIT.diagonal);
        for (stage, weights) in IMPLICIT.weights.iter().enumerate() {
            // The equation for a stage's slopes is linear, with their explicit value on its right.
            self.advance(simd, step, weights);
            self.differentiate(simd, stage, self.packs);
            self.set_matrix(stage, own);
            for (trial, slopes) in self.trial.iter_mut().zip(&self.slopes) {
                *trial = slopes[stage];
            }
            let rows = bytemuck::cast_slice_mut(&mut self.trial[..size]);
            match self.packs {
                1 => eliminate(&mut self.matrix, rows, LANES),
                packs => eliminate(&mut self.matrix, rows, packs * LANES),
            }
            for (trial, slopes) in self.trial.iter().zip(&mut self.slopes) {
                slopes[stage] = *trial;
            }
        }
        let mut weights = [IMPLICIT.diagonal; IMPLICIT.last() + 1];
        weights[..IMPLICIT.last()].copy_from_slice(IMPLICIT.weights[IMPLICIT.last()]);
        self.advance(simd, step, &weights);
        self.accept();
    }

    #[inline(always)]
    fn accept(&mut self) {
        for (point, trial) in self.point.iter_mut().zip(&self.trial) {
            *point = *trial;
        }
    }

    /// Puts in `trial` where some weights on the stages' slopes lead.
    #[inline(always)]
    fn advance<S: Simd>(&mut self, simd: S, step: f64, weights: &[f64]) {
        for ((trial, point), slopes) in self.trial.iter_mut().zip(&self.point).zip(&self.slopes) {
            let mut sum = point.load(simd);
            for (weight, slope) in weights.iter().zip(slopes) {
                sum = slope.load(simd).mul_add(step * weight, sum);
            }
            trial.store(sum);
        }
    }

    /// Sets a stage's slopes to those at `trial`.
    #[inline(always)]
    fn differentiate<S: Simd>(&mut self, simd: S, stage: usize, packs: usize) {
        for (rate, range) in self.rates.partials_of.iter().enumerate() {
            let own = self.rates.partials[range.clone()].iter().zip(&self.partials[range.clone()]);
            for pack in 0..packs {
                let mut sum = f64x8::splat(simd, 0.0);
                for (partial, slopes) in own.clone() {
                    sum = self.trial[partial.by * packs + pack]
                        .load(simd)
                        .mul_add(slopes.0[stage], sum);
                }
                self.slopes[rate * packs + pack][stage].store(sum);
            }
        }
    }
}
