//! Which inputs and marked vectors an expression uses, and for which of its rows.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashSet;

use crate::expr::Expr;
use crate::op::Op;

impl<'g> Expr<'g> {
    /// The runs of inputs that this uses other than by way of a [marked](Self::mark) node.
    pub fn direct_inputs(self) -> Vec<Range<usize>> {
        let run = |x: Self| match x.node().op {
            Op::Input { offset } => Some(offset..offset + x.len()),
            _ => None,
        };
        self.outside_marks().into_iter().filter_map(run).collect()
    }

    /// Whether this is computed from `other`.
    pub fn uses(self, other: Self) -> bool {
        self.graph().reach(&[self], |_| true).iter().any(|x| x.id() == other.id())
    }

    /// For each of the `marked` vectors, the element that each row of this expression's sums takes
    /// from it. The rows of several uses are end to end. A product with a matrix is no such use.
    pub fn elements_by_row(self, marked: &[Self]) -> Vec<Vec<u32>> {
        let sums = self.outside_marks().into_iter().filter(|x| x.node().op == Op::Sum);
        let mut pending: Vec<(Self, Rc<[u32]>)> =
            sums.map(|sum| (sum.arg(0), (0..sum.arg(0).len() as u32).collect())).collect();
        let (mut found, mut seen) = (vec![Vec::new(); marked.len()], HashSet::default());
        while let Some((x, elements)) = pending.pop() {
            if let Some(at) = marked.iter().position(|own| own.id() == x.id()) {
                found[at].extend_from_slice(&elements);
                continue;
            }
            if !seen.insert(x.id()) {
                continue;
            }
            let through = |place: &dyn Fn(u32) -> u32| elements.iter().map(|&i| place(i)).collect();
            match &x.node().op {
                Op::Gather(index) => pending.push((x.arg(0), through(&|i| index[i as usize]))),
                Op::Slice { start } => pending.push((x.arg(0), through(&|i| i + *start as u32))),
                op if op.is_elementwise() => {
                    let vectors = x.args().into_iter().filter(|arg| arg.len() == x.len());
                    pending.extend(vectors.map(|arg| (arg, Rc::clone(&elements))));
                }
                _ => {}
            }
        }
        found
    }

    fn outside_marks(self) -> Vec<Self> {
        self.graph().reach(&[self], |node| node.op != Op::Mark)
    }
}
