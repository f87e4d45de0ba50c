//! Ordinary differential equations, solved from each row's time to the next.
//!
//! Each interval is solved with the derivatives of its end in its start and in its operands. The
//! adjoint then goes back through those small matrices, so operands may differ from row to row.

mod rates;
mod solver;

use std::cell::Cell;
use std::sync::Arc;

use crate::expr::Expr;
use crate::graph::Graph;
use crate::routine::{Routine, Series};
use rates::Rates;
use solver::Solver;

/// What each row adds to the steps that its series may take.
const STEPS_A_ROW: usize = 20;

thread_local! {
    static RATION: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// Lets this thread's solvers take so many more steps in all, and gives what was left of the last
/// ration. Once it is spent every solution is NaN.
pub fn ration_steps(steps: usize) -> usize {
    RATION.replace(steps)
}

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
        let lens = [values, values * rates.width()];
        let args = [start, doses, operands].concat();
        let all = self.routine(Arc::new(Solution { series, times, rates, steps }), &args, lens);
        (0..start.len()).map(|state| all.slice(state * rows, rows)).collect()
    }
}

/// Its record is each state's column, and then each row's derivatives.
#[derive(Debug)]
struct Solution {
    series: Series,
    times: Vec<[f64; 2]>,
    rates: Rates,
    steps: usize,
}

impl Routine for Solution {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        let (count, len, slopes) = (self.rates.states, self.series.rows(), self.rates.width() - 1);
        let (values, derivatives) = record.split_at_mut(count * len);
        let (mut solver, mut states) = (Solver::new(&self.rates), vec![0.0; count]);
        for rows in self.series.each() {
            let at = |arg: &[f64], row: u32| arg[(row as usize).min(arg.len() - 1)];
            states.iter_mut().zip(args).for_each(|(state, start)| *state = at(start, rows[0]));
            let mut now = self.times[rows[0] as usize][0];
            let allowed = RATION.get().min(self.steps + STEPS_A_ROW * rows.len());
            solver.restart(allowed);
            for &row in rows {
                let until = self.times[row as usize][1];
                solver.set_operands(args[2 * count..].iter().map(|arg| at(arg, row)));
                let is_solved = solver.advance(&states, now, until);
                for (k, state) in states.iter_mut().enumerate() {
                    let end = solver.end(k);
                    *state = if is_solved { end[0] + at(args[count + k], row) } else { f64::NAN };
                    values[k * len + row as usize] = *state;
                    derivatives[(row as usize * count + k) * slopes..][..slopes]
                        .copy_from_slice(&end[1..=slopes]);
                }
                now = until;
            }
            RATION.set(RATION.get() - (allowed - solver.steps_left));
        }
    }

    fn pull_back(&self, _: &[&[f64]], record: &[f64], adjoint: &[f64], out: &mut [&mut [f64]]) {
        let (count, len, slopes) = (self.rates.states, self.series.rows(), self.rates.width() - 1);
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
        1_000
    }
}
