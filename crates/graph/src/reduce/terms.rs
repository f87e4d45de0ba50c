//! A vector as a sum of products: the form in which reductions look for their patterns.

use std::collections::BTreeMap;

use crate::expr::Expr;
use crate::op::{Binary, Op};

/// Past this many steps, multiplying out costs more than it can save.
const MAX_STEPS: usize = 20_000;

/// `factor · column · atom`.
#[derive(Clone, Copy)]
pub(crate) struct Term<'g> {
    /// A scalar.
    pub factor: Expr<'g>,
    /// Data, or the number 1.
    pub column: Expr<'g>,
    /// A vector that depends on the inputs and is no sum or such product, if there is one.
    pub atom: Option<Expr<'g>>,
}

impl<'g> Term<'g> {
    /// The sum over the rows of each term that has an atom.
    pub fn sums(terms: &[Self]) -> Vec<Expr<'g>> {
        terms.iter().filter_map(|it| Some((it.column * it.atom?).sum() * it.factor)).collect()
    }
}

/// Terms that add up to `vector`.
pub(crate) fn expand<'g>(vector: Expr<'g>) -> Option<Vec<Term<'g>>> {
    let graph = vector.graph();
    let one = graph.scalar(1.0);
    // Keyed by node, then column. The last node has no users left, so its factor is complete.
    let mut pending = BTreeMap::from([((vector.id(), one.id()), one)]);
    let (mut terms, mut plain) = (Vec::new(), BTreeMap::new());
    for _ in 0..MAX_STEPS {
        let Some(((node, column), factor)) = pending.pop_last() else {
            let term = |(column, factor)| Term { factor, column: graph.expr(column), atom: None };
            terms.extend(plain.into_iter().map(term));
            return Some(terms);
        };
        let (x, column) = (graph.expr(node), graph.expr(column));
        let mut add = |x: Expr<'g>, column: Expr<'g>, factor: Expr<'g>| {
            pending
                .entry((x.id(), column.id()))
                .and_modify(|sum| *sum = *sum + factor)
                .or_insert(factor);
        };
        let mut finish = |column: Expr<'g>, factor: Expr<'g>| {
            plain.entry(column.id()).and_modify(|sum| *sum = *sum + factor).or_insert(factor);
        };
        // Infinite data would turn terms that cancel into NaN.
        let data =
            |i| x.arg(i).constant().is_some_and(|values| values.iter().all(|v| v.is_finite()));
        match x.node().op {
            _ if x.len() == 1 => finish(column, factor * x),
            Op::Constant(_) => finish(column * x, factor),
            Op::Broadcast => finish(column, factor * x.arg(0)),
            Op::Binary(op @ (Binary::Add | Binary::Sub)) => {
                add(x.arg(0), column, factor);
                add(x.arg(1), column, if op == Binary::Add { factor } else { -factor });
            }
            Op::Binary(Binary::Mul) if x.arg(1).len() == 1 => {
                add(x.arg(0), column, factor * x.arg(1))
            }
            Op::Binary(Binary::Mul) if data(0) => add(x.arg(1), column * x.arg(0), factor),
            Op::Binary(Binary::Mul) if data(1) => add(x.arg(0), column * x.arg(1), factor),
            _ => terms.push(Term { factor, column, atom: Some(x) }),
        }
    }
    None
}
