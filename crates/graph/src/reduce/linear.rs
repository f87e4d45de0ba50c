//! A weighted sum of rows that are linear in the parameters, with the data summed first.

use super::terms::{Term, expand};
use crate::expr::Expr;
use crate::op::Op;

impl<'g> Expr<'g> {
    /// `Σ weights · self` at a cost that does not grow with the rows, if it has a form that allows that.
    pub fn linear_total(self, weights: &[f64]) -> Option<Self> {
        let graph = self.graph();
        let total = |Term { factor, column, atom }: Term<'g>| {
            let column = (column * graph.data(weights.to_vec())).broadcast(self.len());
            let Some(atom) = atom else { return Some(factor * column.sum()) };
            let summed = match &atom.node().op {
                Op::MatVec(matrix) => {
                    let own = column.constant()?;
                    let dot = |x: &[f64]| x.iter().zip(own.iter()).map(|(x, w)| x * w).sum::<f64>();
                    graph.data(Vec::from_iter(matrix.columns().map(|x| dot(x))))
                }
                Op::Gather(index) if index.covers => column.scatter_by(index),
                // An element that no row takes may have no value.
                Op::Gather(_) => return Some(factor * (column * atom).sum()),
                _ => return None,
            };
            Some(factor * (summed * atom.arg(0)).sum())
        };
        expand(self)?.into_iter().try_fold(graph.scalar(0.0), |sum, term| Some(sum + total(term)?))
    }
}
