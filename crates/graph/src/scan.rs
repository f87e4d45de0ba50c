//! Runs a recurrence of several states down some series, and carries its adjoint back up them.
//!
//! Only what must wait for the row before is done a row at a time: the states on the way down, and
//! their adjoints on the way up. Once the states are known, every slope is a plain vector, and so is
//! each operand's share of the gradient.

use std::array::from_fn;
use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;

use crate::expr::Expr;
use crate::graph::Graph;
use crate::recur::Recurrence;
use crate::routine::{Routine, Series};
use crate::tape::Tape;

/// Series that go side by side.
const LANES: usize = 4;
/// The most states whose slopes are each found apart.
const MOST_MULTIPLIED_OUT: usize = 16;

/// One row's work. The slots are the leaves, the operands, and then all that is made of them.
#[derive(Debug)]
struct Body {
    leaves: usize,
    slots: usize,
    tape: Tape,
    outputs: Vec<usize>,
}

impl Body {
    /// With its operands: what it reads that does not depend on the leaves. Single numbers are last.
    fn new<'g>(g: &'g Graph, leaves: &[Expr<'g>], outputs: &[Expr<'g>]) -> (Self, Vec<Expr<'g>>) {
        let made = g.between(leaves, outputs);
        let mut operands: Vec<_> = made.iter().flat_map(|it| it.args()).collect();
        operands.extend(outputs);
        operands.sort_unstable_by_key(|it| (it.len() == 1, it.id()));
        operands.dedup_by_key(|it| it.id());
        let moving = foldhash::HashSet::from_iter(leaves.iter().chain(&made).map(|it| it.id()));
        operands.retain(|it| !moving.contains(&it.id()));
        let all = leaves.iter().chain(&operands).chain(&made);
        let slots: HashMap<_, _> = all.map(|it| it.id()).zip(0..).collect();
        let outputs = outputs.iter().map(|it| slots[&it.id()] as usize).collect();
        let tape = Tape::new(&made, &slots);
        (Self { leaves: leaves.len(), slots: slots.len(), tape, outputs }, operands)
    }

    /// Slots with the single numbers in place, and the operands that each row must load.
    fn start<'a, const N: usize>(&self, all: &'a [&[f64]]) -> (Vec<[f64; N]>, &'a [&'a [f64]]) {
        let mut slots = vec![[0.0; N]; self.slots];
        slots[self.leaves..].iter_mut().zip(all).for_each(|(slot, it)| *slot = [it[0]; N]);
        (slots, &all[..all.partition_point(|it| it.len() > 1)])
    }

    #[inline(always)]
    fn run<const N: usize>(&self, slots: &mut [[f64; N]], operands: &[&[f64]], rows: [usize; N]) {
        for (slot, operand) in slots[self.leaves..].iter_mut().zip(operands) {
            *slot = from_fn(|lane| operand[rows[lane]]);
        }
        self.tape.run(slots);
    }
}

impl Graph {
    /// Each state of a recurrence, which need not be linear.
    pub(crate) fn scan<'g>(&'g self, recurrence: &Recurrence<'_, 'g>) -> Vec<Expr<'g>> {
        let &Recurrence { series, order, first, lags, next } = recurrence;
        let (rows, values) = (series.rows(), series.rows() * first.len());
        let leaves = Vec::from_iter(lags.iter().map(|lag| lag.value));
        let (down, operands) = Body::new(self, &leaves, next);

        let adjoints = Vec::from_iter(next.iter().map(|_| self.placeholder(rows)));
        let shares = self.shares(&adjoints, next, &leaves);
        let (up, slopes) = Body::new(self, &adjoints, &shares);

        let mut longest_first = Vec::from_iter(series.each().map(<[u32]>::to_vec));
        longest_first.sort_by_key(|rows| Reverse(rows.len()));
        let reads = lags.iter().map(|lag| (lag.state, lag.back)).collect();
        let scan = Arc::new(Scan { series: longest_first, rows, order, reads, down, up });
        let record = self.record(scan.clone(), &[first, &operands].concat(), values + 1);

        let earlier = Vec::from_iter(lags.iter().map(|lag| {
            let places = places_before(series, lag.back, lag.state * rows, values);
            (lag.value, record.gather(&places))
        }));
        let mut known = self.substitute(&[next, &slopes].concat(), &earlier);
        let (steps, slopes) = known.split_at_mut(next.len());
        let head = self.head_of(series, order);
        for (step, &first) in steps.iter_mut().zip(first) {
            *step = head.select(first, *step).broadcast(rows);
        }
        slopes.iter_mut().for_each(|slope| *slope = slope.detach());
        let all = self.recorded(scan, record, &known, values);
        (0..first.len()).map(|state| all.slice(state * rows, rows)).collect()
    }

    /// Each leaf's adjoint, given those of `next`. Slopes that are multiplied out beforehand leave less
    /// to do a row at a time, unless many states each read many lags.
    fn shares<'g>(
        &'g self,
        adjoints: &[Expr<'g>],
        next: &[Expr<'g>],
        leaves: &[Expr<'g>],
    ) -> Vec<Expr<'g>> {
        let weighed = adjoints.iter().zip(next).map(|(&adjoint, &next)| (adjoint * next).sum());
        let chained = self.derivatives(weighed.fold(self.scalar(0.0), |a, b| a + b), leaves);
        if next.len() > MOST_MULTIPLIED_OUT {
            return chained;
        }
        let mut direct = vec![self.scalar(0.0); leaves.len()];
        for (&adjoint, next) in adjoints.iter().zip(next) {
            for (share, slope) in direct.iter_mut().zip(self.derivatives(next.sum(), leaves)) {
                if slope.constant().is_none_or(|all| all.iter().any(|&it| it != 0.0)) {
                    *share = *share + adjoint * slope.detach();
                }
            }
        }
        let work = |shares: &Vec<Expr<'g>>| self.between(adjoints, shares).len();
        std::cmp::min_by_key(chained, direct, work)
    }
}

/// For each row, `start` plus the row that is `back` before it in its series, or else `none`.
fn places_before(series: &Series, back: usize, start: usize, none: usize) -> Vec<u32> {
    let mut places = vec![none as u32; series.rows()];
    for run in series.each().flat_map(|rows| rows.windows(back + 1)) {
        places[run[back] as usize] = start as u32 + run[0];
    }
    places
}

/// Its record is each state's column, and then a zero. That comes of the first values and the
/// operands of `down`. The adjoints go to each state's step, given the operands of `up`.
#[derive(Debug)]
struct Scan {
    /// The rows of each, with the longest first.
    series: Vec<Vec<u32>>,
    rows: usize,
    order: usize,
    /// The state that each lag reads, and how many rows back.
    reads: Vec<(usize, usize)>,
    /// From the lags to the states.
    down: Body,
    /// From the states' adjoints to those of the lags.
    up: Body,
}

/// A number for each state at the last few places of some series.
struct Ring<const N: usize> {
    cells: Vec<[f64; N]>,
    states: usize,
    mask: usize,
}

impl<const N: usize> Ring<N> {
    #[inline(always)]
    fn at(&mut self, place: usize, state: usize) -> &mut [f64; N] {
        &mut self.cells[(place & self.mask) * self.states + state]
    }
}

/// The rows at one place. A series that has ended repeats its last.
#[inline(always)]
fn rows_at<const N: usize>(series: &[Vec<u32>; N], place: usize) -> [usize; N] {
    from_fn(|lane| series[lane][place.min(series[lane].len() - 1)] as usize)
}

impl Scan {
    fn ring<const N: usize>(&self) -> Ring<N> {
        let (states, depth) = (self.down.outputs.len(), self.reads.iter().map(|it| it.1).max());
        let len = (depth.unwrap_or(0) + 1).next_power_of_two();
        Ring { cells: vec![[0.0; N]; len * states], states, mask: len - 1 }
    }

    fn go_down<const N: usize>(&self, all: &[[Vec<u32>; N]], args: &[&[f64]], record: &mut [f64]) {
        let (first, operands) = args.split_at(self.down.outputs.len());
        let (mut past, (mut slots, operands)) = (self.ring::<N>(), self.down.start::<N>(operands));
        for series in all {
            past.cells.fill([0.0; N]);
            for place in 0..series[0].len() {
                let rows = rows_at(series, place);
                if place >= self.order {
                    for (slot, &(state, back)) in slots.iter_mut().zip(&self.reads) {
                        *slot = *past.at(place.wrapping_sub(back), state);
                    }
                    self.down.run(&mut slots, operands, rows);
                }
                for (state, (&output, first)) in self.down.outputs.iter().zip(first).enumerate() {
                    let values = match place >= self.order {
                        true => slots[output],
                        false => rows.map(|row| first[row.min(first.len() - 1)]),
                    };
                    *past.at(place, state) = values;
                    for lane in (0..N).filter(|&lane| place < series[lane].len()) {
                        record[state * self.rows + rows[lane]] = values[lane];
                    }
                }
            }
        }
    }

    fn go_up<const N: usize>(
        &self,
        all: &[[Vec<u32>; N]],
        slopes: &[&[f64]],
        adjoint: &[f64],
        steps: &mut [&mut [f64]],
    ) {
        let (mut owed, (mut slots, slopes)) = (self.ring::<N>(), self.up.start::<N>(slopes));
        for series in all {
            owed.cells.fill([0.0; N]);
            for place in (0..series[0].len()).rev() {
                let (rows, mut is_read) = (rows_at(series, place), [false; N]);
                for (state, (slot, step)) in slots.iter_mut().zip(steps.iter_mut()).enumerate() {
                    *slot = std::mem::replace(owed.at(place, state), [0.0; N]);
                    for lane in (0..N).filter(|&lane| place < series[lane].len()) {
                        slot[lane] += adjoint[state * self.rows + rows[lane]];
                        step[rows[lane]] = slot[lane];
                        is_read[lane] |= slot[lane] != 0.0;
                    }
                }
                if place < self.order {
                    continue;
                }
                self.up.run(&mut slots, slopes, rows);
                for (&share, &(state, back)) in self.up.outputs.iter().zip(&self.reads) {
                    let Some(earlier) = place.checked_sub(back) else { continue };
                    let (total, share) = (owed.at(earlier, state), slots[share]);
                    // An overflow in rows that nothing reads must not spoil the rest.
                    *total = from_fn(|i| total[i] + if is_read[i] { share[i] } else { 0.0 });
                }
            }
        }
    }
}

impl Routine for Scan {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        let (packs, rest) = self.series.as_chunks::<LANES>();
        self.go_down(packs, args, record);
        self.go_down::<1>(rest.as_chunks().0, args, record);
        record[record.len() - 1] = 0.0;
    }

    fn pull_back(&self, args: &[&[f64]], _: &[f64], adjoint: &[f64], out: &mut [&mut [f64]]) {
        let (packs, rest) = self.series.as_chunks::<LANES>();
        let states = self.down.outputs.len();
        self.go_up(packs, &args[states..], adjoint, &mut out[..states]);
        self.go_up::<1>(rest.as_chunks().0, &args[states..], adjoint, &mut out[..states]);
    }

    fn cost(&self) -> usize {
        8 * (self.down.tape.len() + self.up.tape.len()).div_ceil(self.down.outputs.len()) + 8
    }
}
