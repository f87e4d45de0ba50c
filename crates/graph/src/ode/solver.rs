//! Runge–Kutta steps with error control, for the states and their derivatives together.
//!
//! A series starts with Dormand and Prince's explicit pair. Once stability and not accuracy limits its
//! steps, it goes on with an L-stable implicit one (Hairer and Wanner, Solving ODEs II, IV.2 and IV.6).

use super::rates::Rates;

/// The error that a step may make, relative to each state.
const TOLERANCE: f64 = 1e-6;
/// A state that has fallen below this share of its largest value counts as that large.
const NEGLIGIBLE: f64 = 1e-9;
/// A step this short, relative to its interval, is taken whatever its error: a state that leaves zero
/// very flatly, or by a jump in its rate, has no relative accuracy to be had.
const SHORTEST: f64 = 1e-11;
/// So many steps at the edge of stability show that the system is stiff.
const STIFF_STEPS: usize = 15;

type Pack = [f64; 4];

/// Each stage's time and its weights on the stages before. The last stage is the step's end.
struct Method {
    stages: &'static [(f64, &'static [f64])],
    /// The weight of a stage on itself.
    diagonal: f64,
    /// The weights that estimate the error, and the power of the step by which that grows.
    error: &'static [f64],
    order: f64,
}

#[rustfmt::skip]
const EXPLICIT: Method = Method {
    stages: &[
        (0.0, &[]),
        (0.2, &[0.2]),
        (0.3, &[3.0 / 40.0, 9.0 / 40.0]),
        (0.8, &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0]),
        (8.0 / 9.0, &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0]),
        (1.0, &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0]),
        (1.0, &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0]),
    ],
    diagonal: 0.0,
    error: &[71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -0.025],
    order: 5.0,
};

#[rustfmt::skip]
const IMPLICIT: Method = Method {
    stages: &[
        (0.25, &[]),
        (0.75, &[0.5]),
        (0.55, &[0.34, -0.04]),
        (0.5, &[371.0 / 1360.0, -137.0 / 2720.0, 15.0 / 544.0]),
        (1.0, &[25.0 / 24.0, -49.0 / 48.0, 125.0 / 16.0, -85.0 / 12.0]),
    ],
    diagonal: 0.25,
    error: &[-3.0 / 16.0, -27.0 / 32.0, 25.0 / 32.0, 0.0, 0.25],
    order: 4.0,
};

/// A point has a row of packs for each state: its value, and then its derivatives.
pub(super) struct Solver<'a> {
    rates: &'a Rates,
    slots: Vec<f64>,
    packs: usize,
    point: Vec<Pack>,
    trial: Vec<Pack>,
    /// The rate of change of a point at each stage, end to end.
    slopes: Vec<Pack>,
    /// For each state: its largest size, and a number for the step at hand.
    peaks: Vec<f64>,
    scratch: Vec<f64>,
    matrix: Vec<f64>,
    step: f64,
    limited_steps: usize,
    pub steps_left: usize,
}

#[inline(always)]
fn add_scaled(to: &mut [Pack], factor: f64, from: &[Pack]) {
    for (to, from) in to.iter_mut().zip(from) {
        *to = std::array::from_fn(|lane| to[lane] + factor * from[lane]);
    }
}

impl<'a> Solver<'a> {
    pub fn new(rates: &'a Rates) -> Self {
        let (count, packs) = (rates.states, rates.width().div_ceil(4));
        let points = |many: usize| vec![[0.0; 4]; many * count * packs];
        Self {
            rates,
            slots: rates.slots.clone(),
            packs,
            point: points(1),
            trial: points(1),
            slopes: points(EXPLICIT.stages.len()),
            peaks: vec![0.0; count],
            scratch: vec![0.0; count],
            matrix: Vec::new(),
            step: f64::INFINITY,
            limited_steps: 0,
            steps_left: 0,
        }
    }

    /// Starts a series that may take so many steps, the rejected ones included.
    pub fn restart(&mut self, steps: usize) {
        self.peaks.fill(0.0);
        (self.step, self.limited_steps, self.steps_left) = (f64::INFINITY, 0, steps);
    }

    pub fn set_operands(&mut self, operands: impl Iterator<Item = f64>) {
        self.slots[1 + self.rates.states..].iter_mut().zip(operands).for_each(|(to, it)| *to = it);
        self.rates.run_steady(&mut self.slots);
    }

    /// A state after [`advance`](Self::advance), and its derivatives in the starting states and the
    /// varying operands.
    pub fn end(&self, state: usize) -> &[f64] {
        self.point[state * self.packs..][..self.packs].as_flattened()
    }

    /// Whether it got from `states` at `now` to `until`.
    pub fn advance(&mut self, states: &[f64], mut now: f64, until: f64) -> bool {
        for (k, row) in self.point.chunks_exact_mut(self.packs).enumerate() {
            row.fill([0.0; 4]);
            (row[0][0], row[(1 + k) / 4][(1 + k) % 4]) = (states[k], 1.0);
        }
        if now >= until || states.iter().any(|state| !state.is_finite()) {
            return now == until;
        }
        let (shortest, size) = (SHORTEST * (until - now), self.point.len());
        self.trial.copy_from_slice(&self.point);
        self.evaluate(now);
        self.differentiate(0);
        while self.steps_left > 0 {
            self.steps_left -= 1;
            // Equal steps to the end leave no sliver.
            let left = ((until - now) / self.step).ceil().max(1.0);
            let (step, is_stiff) = ((until - now) / left, self.limited_steps >= STIFF_STEPS);
            let method = if is_stiff { &IMPLICIT } else { &EXPLICIT };
            let error = self.attempt(method, now, step).unwrap_or(f64::NAN);
            let factor = 0.9 * error.powf(-1.0 / method.order);
            self.step =
                shortest.max(step * if error.is_nan() { 0.2 } else { factor.clamp(0.2, 5.0) });
            if error <= 1.0 || step <= shortest {
                if error.is_nan() {
                    return false;
                }
                std::mem::swap(&mut self.point, &mut self.trial);
                for (peak, row) in self.peaks.iter_mut().zip(self.point.chunks_exact(self.packs)) {
                    *peak = peak.max(row[0][0].abs());
                }
                self.slopes.copy_within(6 * size.., 0);
                now += step;
                if left == 1.0 {
                    return true;
                }
            }
        }
        false
    }

    /// Puts a step's end in `trial`, and gives its error over what is allowed.
    fn attempt(&mut self, method: &Method, now: f64, step: f64) -> Option<f64> {
        let (size, packs, own) = (self.point.len(), self.packs, step * method.diagonal);
        for (stage, &(part, weights)) in
            method.stages.iter().enumerate().skip(usize::from(own == 0.0))
        {
            self.scratch
                .iter_mut()
                .zip(self.trial.iter().step_by(packs))
                .for_each(|(to, it)| *to = it[0]);
            self.trial.copy_from_slice(&self.point);
            for (weight, slope) in weights.iter().zip(self.slopes.chunks_exact(size)) {
                add_scaled(&mut self.trial, step * weight, slope);
            }
            if own == 0.0 {
                self.evaluate(now + part * step);
                self.differentiate(stage);
            } else {
                self.solve_stage(stage, now + part * step, own)?;
            }
        }
        let slope = |stage: usize, state: usize| self.slopes[stage * size + state * packs][0];
        let (mut moved, mut turned) = (0.0, 0.0);
        for (k, scratch) in self.scratch.iter_mut().enumerate() {
            moved += (self.trial[k * packs][0] - *scratch).powi(2);
            turned += (slope(6, k) - slope(5, k)).powi(2);
            *scratch =
                step * method.error.iter().enumerate().map(|(i, w)| w * slope(i, k)).sum::<f64>();
        }
        if own != 0.0 {
            // The fast components' error is damped as they are.
            let mut errors = Vec::from_iter(self.scratch.iter().map(|&it| [it; 4]));
            self.linearise(own);
            eliminate(&mut self.matrix, &mut errors, 1);
            self.scratch.iter_mut().zip(errors).for_each(|(to, it)| *to = it[0]);
        }
        let error = self.relative(self.scratch.iter().copied());
        // The last two explicit stages are at one time, so they show the fastest rate of decay.
        if own == 0.0 && error <= 1.0 && step * step * turned > 9.0 * moved {
            self.limited_steps += 1;
        }
        error.is_finite().then_some(error)
    }

    /// The largest of these changes of the states, over what each may be off by.
    fn relative(&self, changes: impl Iterator<Item = f64>) -> f64 {
        let ratio = |(k, change): (usize, f64)| {
            let sizes = [&self.point, &self.trial].map(|it| it[k * self.packs][0].abs());
            let size = sizes[0].max(NEGLIGIBLE * self.peaks[k]).max(1e-290).max(sizes[1]);
            if sizes[1].is_finite() { change.abs() / (TOLERANCE * size) } else { f64::NAN }
        };
        changes.enumerate().map(ratio).fold(0.0, |a, b| if b > a || b.is_nan() { b } else { a })
    }

    /// The rates and their derivatives at the states of `trial`.
    fn evaluate(&mut self, time: f64) {
        self.slots[0] = time;
        let states = self.trial.iter().step_by(self.packs);
        self.slots[1..].iter_mut().zip(states).for_each(|(to, it)| *to = it[0]);
        self.rates.run_moving(&mut self.slots);
    }

    /// Sets a stage's slopes, from the last evaluation.
    fn differentiate(&mut self, stage: usize) {
        let (size, packs) = (self.point.len(), self.packs);
        let slopes = &mut self.slopes[stage * size..][..size];
        slopes.fill([0.0; 4]);
        for partial in &self.rates.partials {
            let (row, by) = (&mut slopes[partial.rate * packs..][..packs], partial.by);
            let slope = finite_or_zero(self.slots[partial.slot]);
            if by < self.rates.states {
                add_scaled(row, slope, &self.trial[by * packs..]);
            } else {
                row[(1 + by) / 4][(1 + by) % 4] += slope;
            }
        }
        for (row, &slot) in slopes.chunks_exact_mut(packs).zip(&self.rates.outputs) {
            row[0][0] = self.slots[slot];
        }
    }

    /// Sets `matrix` to the identity less `weight` times the last evaluation's Jacobian.
    fn linearise(&mut self, weight: f64) {
        let count = self.rates.states;
        self.matrix.clear();
        self.matrix.extend((0..count * count).map(|i| f64::from(i / count == i % count)));
        for partial in self.rates.partials.iter().filter(|it| it.by < count) {
            self.matrix[partial.rate * count + partial.by] -=
                weight * finite_or_zero(self.slots[partial.slot]);
        }
    }

    /// Moves `trial` on by `weight` times its own slope, by Newton's method.
    fn solve_stage(&mut self, stage: usize, time: f64, weight: f64) -> Option<()> {
        let (size, packs, known) = (self.point.len(), self.packs, self.trial.clone());
        let mut change = known.clone();
        self.trial.copy_from_slice(&self.point);
        for _ in 0..10 {
            self.evaluate(time);
            self.differentiate(stage);
            change.copy_from_slice(&known);
            add_scaled(&mut change, -1.0, &self.trial);
            add_scaled(&mut change, weight, &self.slopes[stage * size..]);
            self.linearise(weight);
            eliminate(&mut self.matrix, &mut change, packs);
            add_scaled(&mut self.trial, 1.0, &change);
            if self.relative(change.iter().step_by(packs).map(|it| it[0])) < 0.1 {
                let slopes = &mut self.slopes[stage * size..][..size];
                slopes.fill([0.0; 4]);
                add_scaled(slopes, 1.0 / weight, &self.trial);
                add_scaled(slopes, -1.0 / weight, &known);
                return Some(());
            }
        }
        None
    }
}

/// A rate such as `sqrt(x)` has no derivative where its state starts from zero.
#[inline(always)]
fn finite_or_zero(slope: f64) -> f64 {
    if slope.is_finite() { slope } else { 0.0 }
}

/// Solves by Gauss and Jordan's elimination with pivoting, for rows of `packs` packs.
fn eliminate(matrix: &mut [f64], rows: &mut [Pack], packs: usize) {
    let count = rows.len() / packs;
    for k in 0..count {
        let size = |i: &usize| matrix[i * count + k].abs();
        let pivot = (k..count).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(k);
        (0..count).for_each(|j| matrix.swap(k * count + j, pivot * count + j));
        (0..packs).for_each(|j| rows.swap(k * packs + j, pivot * packs + j));
        let scale = 1.0 / matrix[k * count + k];
        matrix[k * count..][..count].iter_mut().for_each(|it| *it *= scale);
        rows[k * packs..][..packs].as_flattened_mut().iter_mut().for_each(|it| *it *= scale);
        for i in (0..count).filter(|&i| i != k) {
            let factor = matrix[i * count + k];
            (k..count).for_each(|j| matrix[i * count + j] -= factor * matrix[k * count + j]);
            for j in 0..packs {
                let from = [rows[k * packs + j]];
                add_scaled(&mut rows[i * packs + j..], -factor, &from);
            }
        }
    }
}
