//! Recurrences: vectors whose each element depends on the ones before it.
//!
//! Only the linear recurrence is differentiated. One that is not linear is first run for its
//! values, and then linearised about them, which leaves its gradient exact.

use std::sync::Arc;

use foldhash::HashMap;

use crate::expr::Expr;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Op, Special};

/// One step of a recurrence, as a list of operations on numbered slots. The slots are the earlier
/// values, then this row's operands, then the result of each operation.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Body {
    order: usize,
    steps: Vec<(Op, Vec<usize>)>,
}

impl Body {
    /// `args[0]` gives the first rows, and the rest are the operands.
    pub fn run(&self, args: &[&[f64]], out: &mut [f64]) {
        let mut slots = Vec::with_capacity(self.order + args.len() + self.steps.len());
        for t in 0..out.len() {
            let now = |arg: &&[f64]| arg[t.min(arg.len() - 1)];
            if t < self.order {
                out[t] = now(&args[0]);
                continue;
            }
            slots.clear();
            slots.extend(out[t - self.order..t].iter().rev());
            slots.extend(args[1..].iter().map(now));
            for (op, operands) in &self.steps {
                let mut x = [0.0; Special::MAX_ARGUMENTS];
                x.iter_mut().zip(operands).for_each(|(x, &slot)| *x = slots[slot]);
                slots.push(op.element(&x[..operands.len()]));
            }
            out[t] = slots[slots.len() - 1];
        }
    }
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
        let lags: Vec<_> = (0..order).map(|_| self.placeholder(len)).collect();
        let next = next(&lags).broadcast(len);
        if len <= order {
            return first.broadcast(len);
        }
        let head = self.head(len, order);
        let given = |expr: Expr<'g>, values: &[Expr<'g>]| {
            self.substitute(
                &[expr],
                &lags.iter().copied().zip(values.iter().copied()).collect::<Vec<_>>(),
            )[0]
        };
        let slopes = self.derivatives(next.sum(), &lags);
        let scan = |offset: Expr<'g>, slopes: Vec<Expr<'g>>| {
            self.push(Op::Scan { transposed: false }, &[vec![offset], slopes].concat(), len)
        };

        let mut moving: Vec<NodeId> = lags.iter().map(|lag| lag.id()).collect();
        let mut is_linear = true;
        for expr in self.reach(&[next], |_| true) {
            let node = expr.node();
            let moves: Vec<bool> =
                node.args.iter().map(|id| moving.binary_search(id).is_ok()).collect();
            if moves.contains(&true) {
                assert!(node.op.is_elementwise(), "a recurrence is elementwise in its lags");
                moving.push(expr.id());
                is_linear &= match node.op {
                    Op::Binary(Binary::Add | Binary::Sub) => true,
                    Op::Binary(Binary::Mul) => moves.contains(&false),
                    Op::Select => !moves[0],
                    _ => false,
                };
            }
        }
        if is_linear {
            let zeros = vec![self.scalar(0.0); order];
            return scan(head.select(first, given(next, &zeros)), slopes);
        }

        let values = self.run_body(first, order, &moving, len);
        let earlier: Vec<_> = (1..=order).map(|k| values.shifted(k)).collect();
        let step = head.select(first, given(next, &earlier));
        let slopes = slopes.into_iter().map(|slope| given(slope, &earlier).broadcast(len).detach());
        values + scan(step - step.detach(), slopes.collect())
    }

    /// The values of a recurrence. `moving` is its lags, then the nodes that depend on them.
    fn run_body<'g>(
        &'g self,
        first: Expr<'g>,
        order: usize,
        moving: &[NodeId],
        len: usize,
    ) -> Expr<'g> {
        let (lags, body) = moving.split_at(order);
        let mut operands: Vec<_> = body.iter().flat_map(|&id| self.node(id).args.clone()).collect();
        operands.retain(|id| moving.binary_search(id).is_err());
        operands.sort_unstable();
        operands.dedup();
        let slots: HashMap<_, _> = lags.iter().chain(&operands).chain(body).zip(0..).collect();
        let step = |&id| {
            let node = self.node(id);
            (node.op.clone(), node.args.iter().map(|arg| slots[arg]).collect())
        };
        let body = Body { order, steps: body.iter().map(step).collect() };
        let args = std::iter::once(first).chain(operands.iter().map(|&id| self.expr(id)));
        self.push(Op::Recur(Arc::new(body)), &args.collect::<Vec<_>>(), len)
    }

    /// 1 in the first `order` of `len` rows, and 0 in the rest.
    pub(crate) fn head(&self, len: usize, order: usize) -> Expr<'_> {
        self.data((0..len).map(|t| f64::from(t < order)).collect::<Vec<_>>())
    }
}

impl Expr<'_> {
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
