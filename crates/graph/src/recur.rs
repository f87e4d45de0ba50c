//! Recurrences: vectors whose each element depends on the ones before it.
//!
//! One state that is linear in its lags is a node of its own, which the smoother can read. Any other
//! recurrence is a [scan](crate::scan).

use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::{Binary, Op};
use crate::routine::Series;

/// A state of a recurrence, some rows earlier. It is 0 before its series starts.
#[derive(Clone, Copy)]
pub struct Lag<'g> {
    pub state: usize,
    pub back: usize,
    /// The placeholder that stands for it.
    pub value: Expr<'g>,
}

/// Some states, in each of some series. Every expression has a number for each row, or one for all.
pub struct Recurrence<'a, 'g> {
    pub series: &'a Series,
    /// How many rows of each series take `first`.
    pub order: usize,
    pub first: &'a [Expr<'g>],
    pub lags: &'a [Lag<'g>],
    /// Each state in the other rows. It must be elementwise in the lags.
    pub next: &'a [Expr<'g>],
}

impl Graph {
    /// A vector of `len` elements, of which the first `order` are `first`. The rest are `next`,
    /// which is given the vector as it was 1, 2, … `order` rows before, and must be elementwise
    /// in those.
    pub fn recur<'g>(
        &'g self,
        len: usize,
        order: usize,
        first: Expr<'g>,
        next: impl FnOnce(&[Expr<'g>]) -> Expr<'g>,
    ) -> Expr<'g> {
        let lag = |back| Lag { state: 0, back, value: self.placeholder(len) };
        let (series, lags) = (&Series::single(len), &Vec::from_iter((1..=order).map(lag)));
        let next = &[next(&Vec::from_iter(lags.iter().map(|lag| lag.value)))];
        self.states(&Recurrence { series, order, first: &[first], lags, next })[0]
    }

    /// Each state of a recurrence, in each row.
    pub fn states<'g>(&'g self, recurrence: &Recurrence<'_, 'g>) -> Vec<Expr<'g>> {
        let &Recurrence { series, order, first, lags, next } = recurrence;
        if series.each().all(|rows| rows.len() <= order) {
            return first.iter().map(|first| first.broadcast(series.rows())).collect();
        }
        let leaves = Vec::from_iter(lags.iter().map(|lag| lag.value));
        match next {
            &[next] if next.is_linear_in(&leaves) => vec![self.linear_state(recurrence)],
            _ => self.scan(recurrence),
        }
    }

    /// One node runs through all the series, end to end. A slope is zero wherever it would reach out
    /// of its own, and zeros go first for the lags that reach further than `order`.
    fn linear_state<'g>(&'g self, recurrence: &Recurrence<'_, 'g>) -> Expr<'g> {
        let &Recurrence { series, order, first, lags, next } = recurrence;
        let (len, zero) = (series.rows(), self.scalar(0.0));
        let depth = lags.iter().map(|lag| lag.back).fold(order, usize::max);
        let zeros = Vec::from_iter(lags.iter().map(|lag| (lag.value, zero)));
        let mut args = vec![zero; 1 + depth];
        args[0] = self.head_of(series, order).select(first[0], self.substitute(next, &zeros)[0]);
        let leaves = Vec::from_iter(lags.iter().map(|lag| lag.value));
        for (lag, slope) in lags.iter().zip(self.derivatives(next[0].sum(), &leaves)) {
            args[lag.back] = match series.each().len() {
                1 => slope,
                _ => self.head_of(series, order.max(lag.back)).select(0.0, slope),
            };
        }
        let (rows, lead) = (Vec::from_iter(series.each().flatten().copied()), depth - order);
        for arg in &mut args {
            *arg = self.concat(&[self.data(vec![0.0; lead]), arg.broadcast(len).gather(&rows)]);
        }
        let values = self.push(Op::Scan { transposed: false }, &args, lead + len);
        values.slice(lead, len).scatter(&rows, len)
    }

    /// The nodes that depend on `leaves` on their way to `outputs`, operands first.
    pub(crate) fn between<'g>(
        &'g self,
        leaves: &[Expr<'g>],
        outputs: &[Expr<'g>],
    ) -> Vec<Expr<'g>> {
        let mut moving = foldhash::HashSet::from_iter(leaves.iter().map(|it| it.id()));
        let mut nodes = self.reach(outputs, |_| true);
        nodes.retain(|it| {
            it.node().args.iter().any(|arg| moving.contains(arg)) && moving.insert(it.id())
        });
        nodes
    }

    /// 1 in the first `order` rows of each series, and 0 in the rest.
    pub(crate) fn head_of(&self, series: &Series, order: usize) -> Expr<'_> {
        let mut marks = vec![0.0; series.rows()];
        let heads = series.each().flat_map(|rows| rows.iter().take(order));
        heads.for_each(|&row| marks[row as usize] = 1.0);
        self.data(marks)
    }

    /// 1 in the first `order` of `len` rows, and 0 in the rest.
    pub(crate) fn head(&self, len: usize, order: usize) -> Expr<'_> {
        self.data((0..len).map(|t| f64::from(t < order)).collect::<Vec<_>>())
    }
}

impl Expr<'_> {
    fn is_linear_in(self, leaves: &[Self]) -> bool {
        let made = self.graph().between(leaves, &[self]);
        let moving = foldhash::HashSet::from_iter(leaves.iter().chain(&made).map(|it| it.id()));
        made.iter().map(|it| it.node()).all(|node| match node.op {
            Op::Binary(Binary::Add | Binary::Sub) => true,
            Op::Binary(Binary::Mul) => !node.args.iter().all(|arg| moving.contains(arg)),
            Op::Select => !moving.contains(&node.args[0]),
            _ => false,
        })
    }

    /// The running total.
    pub fn cumulative_sum(self) -> Self {
        let graph = self.graph();
        match self.len() {
            1 => self,
            len => graph.push(
                Op::Scan { transposed: false },
                &[self, graph.scalar(1.0).broadcast(len)],
                len,
            ),
        }
    }

    /// The vector `rows` rows earlier, with its first element standing in before the start.
    pub(crate) fn shifted(self, rows: usize) -> Self {
        self.gather(&(0..self.len()).map(|t| t.saturating_sub(rows) as u32).collect::<Vec<_>>())
    }
}
