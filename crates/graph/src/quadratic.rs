//! Recognises a sum of quadratics, each in one element of a vector.

use foldhash::HashMap;

use crate::expr::Expr;
use crate::op::{Binary, Op, Unary};
use crate::sources::Source;

impl<'g> Expr<'g> {
    /// The first and second derivatives of this scalar in each element of `placeholder`, if it is such a
    /// sum. Only the first uses the placeholder.
    pub fn separate_quadratics(self, placeholder: Self) -> Option<[Self; 2]> {
        (self.degree_in(placeholder)? == 2).then_some(())?;
        let slope = |of: Self| self.graph().derivatives(of, &[placeholder])[0];
        let first = slope(self);
        let is_own = |(source, j)| source == Source::None || source == Source::One(j);
        let are_separate = first.sources(placeholder)?.into_iter().zip(0..).all(is_own);
        are_separate.then(|| [first, slope(first.sum())])
    }

    /// Its degree as a polynomial in `placeholder`, if that is at most 2.
    pub(crate) fn degree_in(self, placeholder: Self) -> Option<u32> {
        let mut degrees = HashMap::default();
        for expr in self.graph().reach(&[self], |_| true) {
            let node = expr.node();
            let operands: Vec<u32> = node.args.iter().map(|id| degrees[id]).collect();
            let highest = operands.iter().copied().max().unwrap_or(0);
            let degree = match node.op {
                _ if highest == 0 => u32::from(expr.id() == placeholder.id()),
                Op::Select if operands[0] == 0 => highest,
                Op::Binary(Binary::Add | Binary::Sub) | Op::Sum | Op::Scatter(_) => highest,
                Op::Broadcast | Op::Slice { .. } | Op::Concat | Op::Gather(_) => highest,
                Op::Binary(Binary::Mul | Binary::MulOrZero) => operands.iter().sum(),
                Op::Unary(Unary::Square) => 2 * highest,
                _ => return None,
            };
            degrees.insert(expr.id(), Some(degree).filter(|&it| it <= 2)?);
        }
        Some(degrees[&self.id()])
    }
}
