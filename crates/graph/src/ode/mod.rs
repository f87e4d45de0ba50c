//! Ordinary differential equations, solved from each row's time to the next.
//!
//! Each interval is solved with the derivatives of its end in its start and in its operands. The
//! adjoint then goes back through those small matrices, so operands may differ from row to row.

mod methods;
mod rates;
mod solver;
mod tangents;

use std::sync::Arc;

use fearless_simd::Simd;
use mixwell_numerics::{Isa, dispatch};

use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::Op;
use crate::routine::{Routine, Series, Stage};
use rates::Rates;
use solver::Solver;

/// What each row adds to the steps that its series may take.
const STEPS_A_ROW: usize = 20;

/// A record ends with the steps that were taken, and the series that failed.
const COUNTS: usize = 2;

/// A system of equations, in each of some series. Every expression has a number for each row, or
/// one for all.
pub struct Equations<'a, 'g> {
    pub series: Series,
    /// For each row, when its series starts and its own time.
    pub times: Vec<[f64; 2]>,
    /// Each state at the start, of which a series takes that of its first row.
    pub start: &'a [Expr<'g>],
    /// What is added to each state at a row's time.
    pub doses: &'a [Expr<'g>],
    /// What the rates read besides. A row's values hold over the interval that ends at it.
    pub operands: &'a [Expr<'g>],
    /// How many steps a series may take, besides a few for each row.
    pub steps: usize,
}

impl Graph {
    /// Each state in each row, or NaN from where the solver gave up. `rates` is given the time, the
    /// states and the operands as single numbers, and must be elementwise in them.
    pub fn solve<'g>(
        &'g self,
        equations: Equations<'_, 'g>,
        rates: impl FnOnce(Expr<'g>, &[Expr<'g>], &[Expr<'g>]) -> Vec<Expr<'g>>,
    ) -> Vec<Expr<'g>> {
        let Equations { series, times, start, doses, operands, steps } = equations;
        let (rates, rows) = (Rates::new(self, start.len(), operands, rates), series.rows());
        let values = rows * start.len();
        let lens = [values, values * (1 + rates.width()) + COUNTS];
        let args = [start, doses, operands].concat();
        let all = self.routine(Arc::new(Solution { series, times, rates, steps }), &args, lens);
        (0..start.len()).map(|state| all.slice(state * rows, rows)).collect()
    }
}

impl Expr<'_> {
    /// The steps that solvers take in computing this, and then the number of series that they give up on.
    pub fn solver_counts(self) -> Option<Self> {
        let is_solution = |it: &Self| matches!(&it.node().op, Op::Routine(it) if it.stage == Stage::Record && it.routine.is_solver());
        let solutions = self.graph().reach(&[self], |_| true).into_iter().filter(is_solution);
        solutions.map(|it| it.slice(it.len() - COUNTS, COUNTS)).reduce(|all, own| all + own)
    }
}

/// Its record is each state's column, then each row's derivatives, and then the counts.
#[derive(Debug)]
struct Solution {
    series: Series,
    times: Vec<[f64; 2]>,
    rates: Rates,
    steps: usize,
}

impl Solution {
    #[inline(always)]
    fn solve<S: Simd>(&self, simd: S, args: &[&[f64]], record: &mut [f64]) {
        let (count, len, slopes) = (self.rates.states, self.series.rows(), self.rates.width());
        let (values, rest) = record.split_at_mut(count * len);
        let (derivatives, counts) = rest.split_at_mut(count * len * slopes);
        let (mut solver, mut failures) = (Solver::new(simd, &self.rates), 0);
        for rows in self.series.each() {
            let at = |arg: &[f64], row: u32| arg[(row as usize).min(arg.len() - 1)];
            let (mut now, mut is_solved) = (self.times[rows[0] as usize][0], true);
            let allowed = self.steps + STEPS_A_ROW * rows.len();
            solver.restart(args.iter().map(|start| at(start, rows[0])), allowed);
            for &row in rows {
                let until = self.times[row as usize][1];
                solver.set_operands(args[2 * count..].iter().map(|arg| at(arg, row)));
                is_solved = solver.advance(now, until);
                for k in 0..count {
                    solver.add(k, if is_solved { at(args[count + k], row) } else { f64::NAN });
                    values[k * len + row as usize] = solver.states[k];
                    derivatives[(row as usize * count + k) * slopes..][..slopes]
                        .copy_from_slice(solver.tangents.of(k));
                }
                now = until;
            }
            failures += usize::from(!is_solved || solver.states.iter().any(|it| it.is_nan()));
        }
        counts.copy_from_slice(&[solver.work as f64, failures as f64]);
    }
}

impl Routine for Solution {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        dispatch!(Isa::chosen(), simd => self.solve(simd, args, record));
    }

    fn is_solver(&self) -> bool {
        true
    }

    fn pull_back(&self, _: &[&[f64]], record: &[f64], adjoint: &[f64], out: &mut [&mut [f64]]) {
        let (count, len, slopes) = (self.rates.states, self.series.rows(), self.rates.width());
        let mut add = |arg: usize, row: u32, share: f64| {
            let own = &mut out[arg];
            own[(row as usize).min(own.len() - 1)] += share;
        };
        let (mut later, mut earlier) = (vec![0.0; slopes], vec![0.0; slopes]);
        for rows in self.series.each() {
            later.fill(0.0);
            for &row in rows.iter().rev() {
                earlier.fill(0.0);
                for k in 0..count {
                    let share = later[k] + adjoint[k * len + row as usize];
                    add(count + k, row, share);
                    let own = &record[count * len + (row as usize * count + k) * slopes..];
                    // A failure in rows that nothing reads must not spoil the rest.
                    if share != 0.0 {
                        earlier.iter_mut().zip(own).for_each(|(sum, slope)| *sum += share * slope);
                    }
                }
                for (&operand, &share) in self.rates.varying.iter().zip(&earlier[count..]) {
                    add(2 * count + operand, row, share);
                }
                std::mem::swap(&mut later, &mut earlier);
            }
            (0..count).for_each(|k| add(k, rows[0], later[k]));
        }
    }

    fn cost(&self) -> usize {
        600
    }
}
