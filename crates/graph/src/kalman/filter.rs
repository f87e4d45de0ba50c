//! A Kalman filter that makes one state or sees one residual at a time, and its adjoint.
//!
//! A new state takes the slot of one that is finished with, so nothing is shifted, and a sparse
//! transition costs only its terms.

use fearless_simd::{Simd, f64x8};
use mixwell_numerics::{Isa, LANES, dispatch};

use super::row::Row;
use crate::routine::Routine;

/// A residual costs the square of this.
pub(super) const MOST_SLOTS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(super) enum Slope {
    Known(f64),
    /// A place in the operand.
    At(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pub slot: u8,
    pub slope: Slope,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    Slot(u8),
    Residual(u32),
}

/// The sum of an offset and the next so many terms.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub target: Target,
    pub terms: u32,
    /// Places in the operand. The spread is a state's added variance, or a residual's precision.
    pub offset: u32,
    pub spread: u32,
}

/// Its values are each residual's mean given those before it, and then its variance. The record goes on
/// with the covariances of each residual, and the covariances and the mean behind each unknown slope.
#[derive(Debug)]
pub(super) struct Filter {
    pub steps: Vec<Step>,
    pub terms: Vec<Term>,
    pub slots: usize,
    pub residuals: usize,
}

/// A mean and a symmetric matrix over `W` slots, or their adjoints.
struct Normal<R, const W: usize> {
    matrix: [R; W],
    mean: R,
}

impl<R: Copy, const W: usize> Normal<R, W> {
    /// Sets a slot's mean, and its row and column.
    #[inline(always)]
    fn set<S: Simd>(&mut self, (slot, slots): (usize, usize), mean: f64, row: R)
    where
        R: Row<S>,
    {
        for (i, own) in self.matrix[..slots].iter_mut().enumerate() {
            *own = own.with(slot, row.at(i));
        }
        (self.matrix[slot], self.mean) = (row, self.mean.with(slot, mean));
    }
}

impl Term {
    #[inline(always)]
    fn read<const W: usize>(self, operand: &[f64]) -> (usize, f64) {
        let slope = match self.slope {
            Slope::Known(slope) => slope,
            Slope::At(at) => operand[at as usize],
        };
        (usize::from(self.slot) % W, slope)
    }
}

/// Calls a method with rows of the filter's width, compiled for the best instruction set.
macro_rules! with_rows {
    ($self:ident.$method:ident($($argument:expr),*)) => {
        dispatch!(Isa::chosen(), simd => match $self.width() {
            1 => $self.$method::<_, f64, 1>(simd, $($argument),*),
            8 => $self.$method::<_, [f64x8<_>; 1], 8>(simd, $($argument),*),
            16 => $self.$method::<_, [f64x8<_>; 2], 16>(simd, $($argument),*),
            32 => $self.$method::<_, [f64x8<_>; 4], 32>(simd, $($argument),*),
            _ => $self.$method::<_, [f64x8<_>; 8], MOST_SLOTS>(simd, $($argument),*),
        })
    };
}

impl Filter {
    fn width(&self) -> usize {
        if self.slots == 1 { 1 } else { self.slots.next_power_of_two().max(LANES) }
    }

    pub fn record_len(&self) -> usize {
        let unknown = self.terms.iter().filter(|it| matches!(it.slope, Slope::At(_))).count();
        self.residuals * (2 + self.width()) + unknown * (1 + self.width())
    }

    #[inline(always)]
    fn forward<S: Simd, R: Row<S>, const W: usize>(
        &self,
        simd: S,
        operand: &[f64],
        record: &mut [f64],
    ) {
        let (forecasts, mut rest) = record.split_at_mut(2 * self.residuals);
        let (zeros, mut all, slots) = (R::zeros(simd), &self.terms[..], self.slots.clamp(1, W));
        let mut state = Normal { matrix: [zeros; W], mean: zeros };
        for step in &self.steps {
            let terms = all.split_off(..step.terms as usize).expect("each step has its terms");
            let (mut mean, spread) = (operand[step.offset as usize], operand[step.spread as usize]);
            let (mut covariances, mut variance) = (zeros, 0.0);
            for term in terms {
                let (slot, slope) = term.read::<W>(operand);
                covariances = covariances.plus(slope, state.matrix[slot]);
                mean += slope * state.mean.at(slot);
                if let Slope::At(_) = term.slope {
                    let room = rest.split_off_mut(..W + 1).expect("there is room");
                    state.matrix[slot].store(room);
                    room[W] = state.mean.at(slot);
                }
            }
            for term in terms {
                let (slot, slope) = term.read::<W>(operand);
                variance += slope * covariances.at(slot);
            }
            match step.target {
                Target::Slot(slot) => {
                    let slot = usize::from(slot) % W;
                    state.set((slot, slots), mean, covariances.with(slot, variance + spread));
                }
                Target::Residual(at) => {
                    // A row that does not count need not be a number.
                    let mean = if spread == 0.0 { 0.0 } else { mean };
                    forecasts[at as usize] = mean;
                    forecasts[self.residuals + at as usize] = variance;
                    covariances.store(rest.split_off_mut(..W).expect("there is room"));
                    let weight = spread / (1.0 + spread * variance);
                    state.mean = state.mean.plus(-weight * mean, covariances);
                    // In this order the matrix stays symmetric to the last bit.
                    for (i, row) in state.matrix[..slots].iter_mut().enumerate() {
                        *row = row.plus(-weight, covariances.times(covariances.at(i)));
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn backward<S: Simd, R: Row<S>, const W: usize>(
        &self,
        simd: S,
        [operand, record, adjoint]: [&[f64]; 3],
        out: &mut [f64],
    ) {
        let (zeros, mut all, slots) = (R::zeros(simd), &self.terms[..], self.slots.clamp(1, W));
        let (mut owed, mut rest) = (Normal { matrix: [zeros; W], mean: zeros }, record);
        for step in self.steps.iter().rev() {
            let terms = last(&mut all, step.terms as usize);
            // The adjoints of the step's mean, of its variance and of its covariances.
            let (of_mean, of_variance, of_covariances);
            match step.target {
                Target::Slot(slot) => {
                    let slot = usize::from(slot) % W;
                    (of_mean, of_variance) = (owed.mean.at(slot), owed.matrix[slot].at(slot));
                    of_covariances = owed.matrix[slot].times(2.0).with(slot, 0.0);
                    owed.set((slot, slots), 0.0, zeros);
                    out[step.spread as usize] += of_variance;
                }
                Target::Residual(at) => {
                    let (mean_at, variance_at) = (at as usize, self.residuals + at as usize);
                    let (mean, spread) = (record[mean_at], operand[step.spread as usize]);
                    let (recorded, mut pushed) = (last(&mut rest, W), zeros);
                    for (&row, &covariance) in owed.matrix[..slots].iter().zip(recorded) {
                        pushed = pushed.plus(covariance, row);
                    }
                    let covariances = R::load(simd, recorded);
                    let shrink = (1.0 + spread * record[variance_at]).recip();
                    let (weight, along) = (spread * shrink, owed.mean.dot(covariances));
                    let of_weight = -mean * along - pushed.dot(covariances);
                    of_mean = adjoint[mean_at] - weight * along;
                    of_variance = adjoint[variance_at] - weight * weight * of_weight;
                    of_covariances = owed.mean.times(-weight * mean).plus(-2.0 * weight, pushed);
                    out[step.spread as usize] += shrink * shrink * of_weight;
                }
            }
            out[step.offset as usize] += of_mean;
            let mut slopes = zeros;
            for term in terms {
                let (slot, slope) = term.read::<W>(operand);
                slopes = slopes.plus(slope, zeros.with(slot, 1.0));
            }
            let of_covariances = of_covariances.plus(of_variance, slopes);
            let half = of_covariances.times(0.5);
            owed.mean = owed.mean.plus(of_mean, slopes);
            for (i, row) in owed.matrix[..slots].iter_mut().enumerate() {
                *row = row.plus(half.at(i), slopes);
            }
            for term in terms.iter().rev() {
                let (slot, slope) = term.read::<W>(operand);
                owed.matrix[slot] = owed.matrix[slot].plus(slope, half);
                if let Slope::At(at) = term.slope {
                    let recorded = last(&mut rest, W + 1);
                    let of_row = of_covariances.plus(of_variance, slopes);
                    out[at as usize] += of_mean * recorded[W] + R::load(simd, recorded).dot(of_row);
                }
            }
        }
    }
}

/// Takes the last `len` items off a list.
#[inline(always)]
fn last<'a, T>(list: &mut &'a [T], len: usize) -> &'a [T] {
    list.split_off(list.len() - len..).expect("it has so many")
}

impl Routine for Filter {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        with_rows!(self.forward(args[0], record));
    }

    fn pull_back(&self, args: &[&[f64]], record: &[f64], adjoint: &[f64], out: &mut [&mut [f64]]) {
        with_rows!(self.backward([args[0], record, adjoint], out[0]));
    }

    fn cost(&self) -> usize {
        self.steps.len() * (300 + 3 * self.slots * self.width()) / self.record_len()
    }
}
