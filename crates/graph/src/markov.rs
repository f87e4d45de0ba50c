//! Hidden Markov chains: the sum over their paths by the forward algorithm, and a draw of one path.

use std::sync::Arc;

use crate::expr::Expr;
use crate::routine::{Routine, Series};

/// Forward probabilities are scaled up only once they fall below this, which keeps a division out of
/// most steps.
const RESCALE_BELOW: f64 = 1e-20;

/// A chain of states down each of some series.
pub struct Markov<'a, 'g> {
    pub series: &'a Series,
    /// For each state, its log weight in each row. A series' first row includes the chance of the start.
    pub log_weights: &'a [Expr<'g>],
    /// For each state and then each next one, the log probability of that move into each row.
    pub log_moves: &'a [Expr<'g>],
}

impl<'g> Markov<'_, 'g> {
    /// The logarithm of the sum over paths, for each series.
    pub fn log_sums(&self) -> Expr<'g> {
        let ([weights, moves], shift) = self.operands();
        let (forward, count) = (self.forward(), self.series.each().len());
        let lens = [count, count + forward.record_len()];
        weights.graph().routine(Arc::new(forward), &[weights, moves], lens)
            + shift.scatter(&self.series.membership(), count)
    }

    /// Each row's state on a path that is drawn by its weight, given a uniform number for each row.
    pub fn draw(&self, uniforms: Expr<'g>) -> Expr<'g> {
        let ([weights, moves], _) = self.operands();
        let (forward, rows) = (self.forward(), self.series.rows());
        let lens = [rows, rows + self.series.each().len() + forward.record_len()];
        weights.graph().routine(Arc::new(Path(forward)), &[weights, moves, uniforms], lens)
    }

    fn forward(&self) -> Forward {
        Forward { states: self.log_weights.len(), series: self.series.clone() }
    }

    /// The weights over the largest in their row, the moves, and the logarithms of those largest.
    fn operands(&self) -> ([Expr<'g>; 2], Expr<'g>) {
        let (first, rows) = (self.log_weights[0], self.series.rows());
        let shift = self.log_weights[1..].iter().fold(first, |most, &it| most.max(it)).detach();
        let weights = self.log_weights.iter().map(|&it| (it - shift).exp().broadcast(rows));
        let moves: Vec<_> = self.log_moves.iter().map(|it| it.unrepeated()).collect();
        let len = moves.iter().map(|it| it.len()).max().unwrap_or(1);
        let moves: Vec<_> = moves.iter().map(|it| it.broadcast(len)).collect();
        let g = first.graph();
        let operands = [g.concat(&weights.collect::<Vec<_>>()), g.concat(&moves).exp()];
        (operands, shift.broadcast(rows))
    }
}

/// Its record is the log sums, and then for each row the forward probabilities and their scaling.
#[derive(Debug)]
struct Forward {
    states: usize,
    series: Series,
}

/// Where the moves into a row are: one after another, or a whole column apart.
#[derive(Clone, Copy)]
struct Moves {
    states: usize,
    len: usize,
}

impl Moves {
    #[inline(always)]
    fn of(all: &[f64], states: usize) -> Self {
        Self { states, len: all.len() / (states * states) }
    }

    #[inline(always)]
    fn at(self, from: usize, to: usize, row: usize) -> usize {
        (from * self.states + to) * self.len + row.min(self.len - 1)
    }
}

/// Calls `$body` with a constant where there are few states, so that its loops unroll.
macro_rules! with_states {
    ($states:expr, $body:expr) => {
        match $states {
            2 => $body(2),
            3 => $body(3),
            4 => $body(4),
            states => $body(states),
        }
    };
}

impl Forward {
    fn record_len(&self) -> usize {
        self.series.rows() * (self.states + 1)
    }

    #[inline(always)]
    fn forward(&self, states: usize, [weights, all]: [&[f64]; 2], record: &mut [f64]) {
        let (len, moves) = (self.series.rows(), Moves::of(all, states));
        let (sums, mut rest) = record.split_at_mut(self.series.each().len());
        for (rows, log_sum) in self.series.each().zip(sums) {
            let (mut before, mut total): (Option<&[f64]>, _) = (None, 0.0);
            *log_sum = 0.0;
            for row in rows.iter().map(|&row| row as usize) {
                let own = rest.split_off_mut(..=states).expect("each row has room");
                total = 0.0;
                for to in 0..states {
                    let arriving = before.map_or(1.0, |before| {
                        (0..states).map(|from| before[from] * all[moves.at(from, to, row)]).sum()
                    });
                    own[to] = arriving * weights[to * len + row];
                    total += own[to];
                }
                own[states] = 1.0;
                if (f64::MIN_POSITIVE..RESCALE_BELOW).contains(&total) {
                    own.iter_mut().for_each(|it| *it /= total);
                    (*log_sum, total) = (*log_sum + total.ln(), 1.0);
                }
                before = Some(own);
            }
            *log_sum += if total < f64::MIN_POSITIVE { f64::NEG_INFINITY } else { total.ln() };
        }
    }

    #[inline(always)]
    fn backward(&self, states: usize, given: [&[f64]; 4], out: [&mut [f64]; 2]) {
        let ([weights, all, record, adjoint], [of_weights, of_moves]) = (given, out);
        let (len, moves) = (self.series.rows(), Moves::of(all, states));
        let mut rest = &record[adjoint.len()..];
        let mut scratch = vec![0.0; 2 * states];
        let (later, arriving) = scratch.split_at_mut(states);
        for ((rows, adjoint), log_sum) in self.series.each().zip(adjoint).zip(record) {
            let own = rest.split_off(..rows.len() * (states + 1)).expect("each row has room");
            if !log_sum.is_finite() {
                continue;
            }
            let at = |place: usize| &own[place * (states + 1)..][..=states];
            later.fill(adjoint / at(rows.len() - 1)[..states].iter().sum::<f64>());
            for (place, row) in rows.iter().map(|&row| row as usize).enumerate().rev() {
                let (scaling, before) = (at(place)[states], place.checked_sub(1).map(at));
                for to in 0..states {
                    let chance = before.map_or(1.0, |before| {
                        (0..states).map(|from| before[from] * all[moves.at(from, to, row)]).sum()
                    });
                    of_weights[to * len + row] = later[to] * scaling * chance;
                    arriving[to] = later[to] * scaling * weights[to * len + row];
                }
                let Some(before) = before else { break };
                for from in 0..states {
                    later[from] = 0.0;
                    for (to, arriving) in arriving.iter().enumerate().take(states) {
                        of_moves[moves.at(from, to, row)] += before[from] * arriving;
                        later[from] += all[moves.at(from, to, row)] * arriving;
                    }
                }
            }
        }
    }
}

impl Routine for Forward {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        with_states!(self.states, |states| self.forward(states, [args[0], args[1]], record));
    }

    fn pull_back(&self, args: &[&[f64]], record: &[f64], adjoint: &[f64], out: &mut [&mut [f64]]) {
        let ([weights, moves], given) = (out, [args[0], args[1], record, adjoint]) else {
            unreachable!("there are two operands")
        };
        with_states!(self.states, |states| self.backward(states, given, [weights, moves]));
    }

    fn cost(&self) -> usize {
        16 * self.states
    }
}

/// Forward filtering, and then backward sampling.
#[derive(Debug)]
struct Path(Forward);

impl Routine for Path {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        let Forward { states, ref series } = self.0;
        let (path, record) = record.split_at_mut(series.rows());
        self.0.run(args, record);
        let (moves, mut rest) = (Moves::of(args[1], states), &record[series.each().len()..]);
        let mut totals = vec![0.0; states];
        for rows in series.each() {
            let own = rest.split_off(..rows.len() * (states + 1)).expect("each row has room");
            let mut next = None;
            for (&row, forward) in rows.iter().zip(own.chunks_exact(states + 1)).rev() {
                let mut total = 0.0;
                for (from, running) in totals.iter_mut().enumerate() {
                    let onward = next.map_or(1.0, |(to, row)| args[1][moves.at(from, to, row)]);
                    total += forward[from] * onward;
                    *running = total;
                }
                let mark = args[2][row as usize] * total;
                let state = totals.iter().filter(|&&running| running < mark).count();
                (path[row as usize], next) = (state as f64, Some((state, row as usize)));
            }
        }
    }

    /// A state does not move with a small change in the weights.
    fn pull_back(&self, _: &[&[f64]], _: &[f64], _: &[f64], _: &mut [&mut [f64]]) {}

    fn cost(&self) -> usize {
        self.0.cost()
    }
}
