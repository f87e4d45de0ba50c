//! Which element of one vector each element of an expression is computed from.

use foldhash::HashMap;

use crate::expr::Expr;
use crate::graph::NodeId;
use crate::op::Op;

/// The elements of a vector that one number depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    None,
    One(u32),
    Several,
}

impl Source {
    /// What a number depends on if it is made of two.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, only) | (only, Self::None) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

impl Expr<'_> {
    /// For each element, those of `placeholder` that it reads. `None` if none reads any.
    pub fn sources(self, placeholder: Self) -> Option<Vec<Source>> {
        let mut known: HashMap<NodeId, Vec<Source>> = HashMap::default();
        known.insert(placeholder.id(), (0..placeholder.len() as u32).map(Source::One).collect());
        for expr in self.graph().reach(&[self], |_| true) {
            let node = expr.node();
            let args: Vec<_> = node.args.iter().map(|id| known.get(id)).collect();
            let Some(&first) = args.iter().flatten().next() else { continue };
            let all = 0..node.len;
            let own = match &node.op {
                op if op.is_elementwise() || matches!(op, Op::Detach | Op::Mark) => {
                    let at =
                        |i: usize| args.iter().flatten().map(move |it| it[i.min(it.len() - 1)]);
                    all.map(|i| at(i).fold(Source::None, Source::and)).collect()
                }
                &Op::Slice { start } => first[start..][..node.len].to_vec(),
                Op::Concat => {
                    let piece = |(arg, own): (Expr, &Option<&Vec<Source>>)| {
                        own.cloned().unwrap_or_else(|| vec![Source::None; arg.len()])
                    };
                    expr.args().into_iter().zip(&args).flat_map(piece).collect()
                }
                Op::Gather(index) => index.iter().map(|&i| first[i as usize]).collect(),
                Op::Scatter(index) => {
                    let mut bins = vec![Source::None; node.len];
                    for (&bin, &source) in index.iter().zip(first) {
                        bins[bin as usize] = bins[bin as usize].and(source);
                    }
                    bins
                }
                _ => {
                    let every = args.iter().flatten().flat_map(|it| it.iter().copied());
                    vec![every.fold(Source::None, Source::and); node.len]
                }
            };
            known.insert(expr.id(), own);
        }
        known.remove(&self.id())
    }
}
