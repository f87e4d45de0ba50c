//! Runge–Kutta steps with error control.
//!
//! A series starts with the explicit pair. Once stability and not accuracy limits its steps, it goes on with
//! the implicit one. Each slot of the rates has a lane for each stage of a step. So only what must wait for
//! the stage before is done a number at a time.

use fearless_simd::prelude::*;
use mixwell_numerics::{LANES, Pack};

use super::methods::{EXPLICIT, IMPLICIT, Method, advanced};
use super::rates::Rates;
use super::tangents::Tangents;

/// The error that a step may make, relative to each state.
const TOLERANCE: f64 = 1e-6;
/// A state that has fallen below this share of its largest value counts as that large.
const NEGLIGIBLE: f64 = 1e-9;
/// A step this short, relative to its interval, is taken whatever its error: a state that leaves zero
/// very flatly, or by a jump in its rate, has no relative accuracy to be had.
const SHORTEST: f64 = 1e-11;
/// So many steps at the edge of stability show that the system is stiff.
const STIFF_STEPS: usize = 15;
const NEWTON_STEPS: usize = 10;
/// What an implicit step costs, in explicit ones.
const IMPLICIT_COST: usize = 3;

pub(super) struct Solver<'a, S> {
    simd: S,
    rates: &'a Rates,
    slots: Vec<Pack>,
    /// Whether the first lane has the rates at `states`.
    has_first_stage: bool,
    pub states: Vec<f64>,
    pub tangents: Tangents<'a>,
    /// For each state: its largest size, a change to be judged, and its slopes in an implicit step.
    peaks: Vec<f64>,
    changes: Vec<f64>,
    slopes: Vec<Pack>,
    step: f64,
    limited_steps: usize,
    steps_left: usize,
    /// What all series have cost, in explicit steps.
    pub work: usize,
}

impl<'a, S: Simd> Solver<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, rates: &'a Rates) -> Self {
        let each = || vec![0.0; rates.states];
        let mut slots = Vec::from_iter(rates.slots.iter().map(|&it| Pack([it; LANES])));
        rates.steady.run_packs(simd, &mut slots);
        Self {
            simd,
            rates,
            slots,
            has_first_stage: false,
            states: each(),
            tangents: Tangents::new(rates),
            peaks: each(),
            changes: each(),
            slopes: vec![Pack::default(); rates.states],
            step: f64::INFINITY,
            limited_steps: 0,
            steps_left: 0,
            work: 0,
        }
    }

    /// Starts a series that may take so many steps, the rejected ones included.
    pub fn restart(&mut self, states: impl Iterator<Item = f64>, steps: usize) {
        self.states.iter_mut().zip(states).for_each(|(own, it)| *own = it);
        self.peaks.fill(0.0);
        (self.step, self.limited_steps, self.steps_left) = (f64::INFINITY, 0, steps);
        self.has_first_stage = false;
    }

    pub fn add(&mut self, state: usize, dose: f64) {
        self.states[state] += dose;
        self.has_first_stage &= dose == 0.0;
    }

    #[inline(always)]
    pub fn set_operands(&mut self, operands: impl Iterator<Item = f64>) {
        let mut has_changed = false;
        for (slot, operand) in self.slots[1 + self.rates.states..].iter_mut().zip(operands) {
            if slot.0[0].to_bits() != operand.to_bits() {
                (*slot, has_changed) = (Pack([operand; LANES]), true);
            }
        }
        if has_changed {
            self.rates.steady.run_packs(self.simd, &mut self.slots);
            self.has_first_stage = false;
        }
    }

    /// Whether the states got from `now` to `until`.
    #[inline(always)]
    pub fn advance(&mut self, mut now: f64, until: f64) -> bool {
        self.tangents.restart();
        if now >= until || self.states.iter().any(|state| !state.is_finite()) {
            return now == until;
        }
        let shortest = SHORTEST * (until - now);
        while self.steps_left > 0 {
            self.steps_left -= 1;
            // Equal steps to the end leave no sliver.
            let left = ((until - now) / self.step).ceil().max(1.0);
            let (step, is_stiff) = ((until - now) / left, self.limited_steps >= STIFF_STEPS);
            self.work += if is_stiff { IMPLICIT_COST } else { 1 };
            let (error, growth) = if is_stiff {
                let error = self.try_implicit(now, step);
                (error, IMPLICIT.growth(error))
            } else {
                let error = self.try_explicit(now, step);
                (error, EXPLICIT.growth(error))
            };
            self.step = shortest.max(step * growth);
            if error <= 1.0 || step <= shortest {
                if !error.is_finite() {
                    return false;
                }
                self.accept(step, is_stiff);
                now += step;
                if left == 1.0 {
                    return true;
                }
            }
        }
        false
    }

    #[inline(always)]
    fn accept(&mut self, step: f64, is_stiff: bool) {
        let last = if is_stiff { IMPLICIT.last() } else { EXPLICIT.last() };
        for (k, state) in self.states.iter_mut().enumerate() {
            *state = self.slots[1 + k].0[last];
            self.peaks[k] = larger(self.peaks[k], state.abs());
        }
        if is_stiff {
            self.tangents.follow_implicit(self.simd, step);
        } else {
            self.tangents.linearise(self.simd, &mut self.slots);
            self.tangents.follow_explicit(self.simd, step);
            // The last stage is the next step's first.
            for &slot in &self.rates.staged {
                self.slots[slot].0[0] = self.slots[slot].0[last];
            }
        }
    }

    #[inline(always)]
    fn set_times(&mut self, method: &Method, now: f64, step: f64) {
        self.slots[0].store(method.times.load(self.simd) * step + now);
        self.rates.timed.run_packs(self.simd, &mut self.slots);
    }

    /// Fills the stages of a step, and gives its error over what is allowed.
    #[inline(always)]
    fn try_explicit(&mut self, now: f64, step: f64) -> f64 {
        self.set_times(&EXPLICIT, now, step);
        let (outputs, slots) = (&self.rates.outputs, &mut self.slots[..]);
        macro_rules! stages {
            ($($stage:literal)*) => {$(
                for (k, (&state, &output)) in self.states.iter().zip(outputs).enumerate() {
                    slots[1 + k].0[$stage] = advanced(state, step, EXPLICIT.weights[$stage], &slots[output]);
                }
                self.rates.moving.run_lane(slots, $stage);
            )*};
        }
        if !std::mem::replace(&mut self.has_first_stage, true) {
            stages!(0);
        }
        stages!(1 2 3 4 5 6);
        let (mut moved, mut turned) = (0.0, 0.0);
        for (k, (change, &output)) in self.changes.iter_mut().zip(outputs).enumerate() {
            let (states, slopes) = (&slots[1 + k].0, &slots[output]);
            moved += (states[6] - states[5]).powi(2);
            turned += (slopes.0[6] - slopes.0[5]).powi(2);
            *change = advanced(0.0, step, EXPLICIT.error, slopes);
        }
        let error = self.relative(EXPLICIT.last());
        // The last two stages are at one time, so they show the fastest rate of decay.
        self.limited_steps += usize::from(error <= 1.0 && step * step * turned > 9.0 * moved);
        error
    }

    /// The same for an implicit step, whose stages are solved by Newton's method.
    #[inline(always)]
    fn try_implicit(&mut self, now: f64, step: f64) -> f64 {
        self.set_times(&IMPLICIT, now, step);
        let own = step * IMPLICIT.diagonal;
        for (stage, weights) in IMPLICIT.weights.iter().enumerate() {
            for (slot, &state) in self.slots[1..].iter_mut().zip(&self.states) {
                slot.0[stage] = if stage == 0 { state } else { slot.0[stage - 1] };
            }
            for round in 0.. {
                self.rates.moving.run_lane(&mut self.slots, stage);
                self.tangents.linearise(self.simd, &mut self.slots);
                for (k, &output) in self.rates.outputs.iter().enumerate() {
                    let known = advanced(self.states[k], step, weights, &self.slopes[k]);
                    self.changes[k] =
                        known + own * self.slots[output].0[stage] - self.slots[1 + k].0[stage];
                }
                self.tangents.solve((stage, own), &mut self.changes);
                for (slot, change) in self.slots[1..].iter_mut().zip(&self.changes) {
                    slot.0[stage] += change;
                }
                match self.relative(stage) {
                    ..0.1 => break,
                    error if error.is_nan() || round + 1 == NEWTON_STEPS => return f64::NAN,
                    _ => {}
                }
            }
            for (k, slopes) in self.slopes.iter_mut().enumerate() {
                let known = advanced(self.states[k], step, weights, slopes);
                slopes.0[stage] = (self.slots[1 + k].0[stage] - known) / own;
            }
        }
        for (change, slopes) in self.changes.iter_mut().zip(&self.slopes) {
            *change = advanced(0.0, step, IMPLICIT.error, slopes);
        }
        // The fast components' error is damped as they are.
        self.tangents.solve((IMPLICIT.last(), own), &mut self.changes);
        self.relative(IMPLICIT.last())
    }

    /// The largest of the `changes` of a stage's states, over what each may be off by.
    #[inline(always)]
    fn relative(&self, stage: usize) -> f64 {
        let (mut largest, mut poison) = (0.0, 0.0);
        for (k, change) in self.changes.iter().enumerate() {
            let (old, new) = (self.states[k].abs(), self.slots[1 + k].0[stage].abs());
            let size = larger(larger(old, larger(NEGLIGIBLE * self.peaks[k], 1e-290)), new);
            largest = larger(largest, change.abs() / (TOLERANCE * size));
            poison += 0.0 * new + 0.0 * change;
        }
        largest + poison
    }
}

/// Unlike `f64::max`, it takes one instruction.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}
