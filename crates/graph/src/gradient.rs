//! Reverse-mode differentiation. A gradient is more nodes of the same graph, so one simplifier and
//! one evaluator serve the value and its derivatives, and they share what they have in common.

use foldhash::{HashMap, HashSet};
use mixwell_numerics::special::trigamma;

use crate::expr::Expr;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Op, Special, Unary};

/// What one user of a node contributes to the derivative with respect to that node.
#[derive(Clone, Copy)]
struct Share<'g> {
    /// The first element that the share is for.
    start: usize,
    value: Expr<'g>,
    /// Whether it came through a `select` or the like, where a zero must hide a derivative that is not finite.
    masked: bool,
}

impl Graph {
    /// The gradient of a scalar with respect to the whole input vector.
    pub fn gradient<'g>(&'g self, output: Expr<'g>) -> Expr<'g> {
        let inputs: Vec<_> = (self.reach(&[output], |_| true).into_iter())
            .filter_map(|expr| match expr.node().op {
                Op::Input { offset } => Some((offset, expr)),
                _ => None,
            })
            .collect();
        let leaves: Vec<_> = inputs.iter().map(|&(_, expr)| expr).collect();
        let shares = (inputs.iter().zip(self.derivatives(output, &leaves)))
            .map(|(&(start, _), value)| Share { start, value, masked: false });
        self.total(&shares.collect::<Vec<_>>(), self.input_len())
    }

    /// The derivatives of a scalar with respect to inputs or [marked](Expr::mark) nodes.
    pub fn derivatives<'g>(&'g self, output: Expr<'g>, nodes: &[Expr<'g>]) -> Vec<Expr<'g>> {
        assert_eq!(output.len(), 1, "only a scalar has a gradient");
        let order = self.reach(&[output], |_| true);
        let mut active: HashSet<NodeId> = nodes.iter().map(|expr| expr.id()).collect();
        for expr in &order {
            if expr.node().args.iter().any(|id| active.contains(id)) {
                active.insert(expr.id());
            }
        }

        let mut shares: HashMap<NodeId, Vec<Share>> = HashMap::default();
        shares
            .insert(output.id(), vec![Share { start: 0, value: self.scalar(1.0), masked: false }]);
        let mut totals = HashMap::default();
        for &expr in order.iter().rev() {
            let Some(own) = shares.remove(&expr.id()) else { continue };
            let adjoint = self.total(&own, expr.len());
            totals.insert(expr.id(), adjoint);
            let masked = own.iter().all(|share| share.masked);
            for (position, arg) in expr.args().into_iter().enumerate() {
                if active.contains(&arg.id()) {
                    let share =
                        pull_back(expr, position, Share { start: 0, value: adjoint, masked });
                    if let Some(share) = share {
                        shares.entry(arg.id()).or_default().push(share);
                    }
                }
            }
        }
        let zero = |expr: &Expr<'g>| self.scalar(0.0).broadcast(expr.len());
        nodes.iter().map(|x| totals.get(&x.id()).copied().unwrap_or_else(|| zero(x))).collect()
    }

    /// Adds up shares that each cover part of a vector of `len` elements.
    fn total<'g>(&'g self, shares: &[Share<'g>], len: usize) -> Expr<'g> {
        let (whole, partial): (Vec<&Share>, Vec<&Share>) =
            shares.iter().partition(|share| share.value.len() == len);
        let mut cuts: Vec<_> = partial
            .iter()
            .flat_map(|share| [share.start, share.start + share.value.len()])
            .collect();
        cuts.extend([0, len]);
        cuts.sort_unstable();
        cuts.dedup();
        let mut pieces = vec![self.scalar(0.0); cuts.len() - 1];
        for share in partial {
            let mut i = cuts.partition_point(|&cut| cut < share.start);
            while cuts[i] < share.start + share.value.len() {
                pieces[i] =
                    pieces[i] + share.value.slice(cuts[i] - share.start, cuts[i + 1] - cuts[i]);
                i += 1;
            }
        }
        let joined = match &pieces[..] {
            [only] => *only,
            _ => {
                let sized =
                    pieces.iter().zip(cuts.windows(2)).map(|(x, c)| x.broadcast(c[1] - c[0]));
                self.concat(&sized.collect::<Vec<_>>())
            }
        };
        whole.iter().fold(joined, |sum, share| sum + share.value).broadcast(len)
    }
}

/// The share of `y`'s operand at `position`, given the derivative with respect to `y`.
fn pull_back<'g>(y: Expr<'g>, position: usize, from: Share<'g>) -> Option<Share<'g>> {
    let (graph, node, x, adjoint) = (y.graph(), y.node(), y.arg(position), from.value);
    let mut share = from;
    share.value = match &node.op {
        op if op.is_elementwise() => {
            let rows = match op {
                Op::Select if position == 0 => return None,
                Op::Select => {
                    share.masked = true;
                    let taken = y.arg(0);
                    if position == 1 {
                        taken.select(adjoint, 0.0)
                    } else {
                        taken.select(0.0, adjoint)
                    }
                }
                Op::Binary(Binary::MulOrZero) if position == 1 => {
                    share.masked = true;
                    adjoint * y.arg(0)
                }
                _ => {
                    let slope = slope(y, position)?;
                    let is_finite =
                        slope.constant().is_some_and(|s| s.iter().all(|x| x.is_finite()));
                    share.masked |= *op == Op::Binary(Binary::LogAddExp);
                    if from.masked && !is_finite {
                        adjoint.mul_or_zero(slope)
                    } else {
                        adjoint * slope
                    }
                }
            };
            if x.len() == 1 { rows.sum() } else { rows }
        }
        Op::Mark => adjoint,
        Op::Broadcast => adjoint.sum(),
        Op::Sum => adjoint.broadcast(x.len()),
        Op::Slice { start } => {
            share.start = *start;
            adjoint
        }
        Op::Concat => {
            let start = node.args[..position].iter().map(|&id| graph.expr(id).len()).sum();
            adjoint.slice(start, x.len())
        }
        Op::Gather(index) => {
            share.masked |= !index.covers;
            adjoint.scatter_by(index)
        }
        Op::Scatter(index) => adjoint.gather_by(index),
        Op::MatVec(matrix) => {
            adjoint.linear(|a| graph.push(Op::MatTVec(matrix.clone()), &[a], x.len()))
        }
        Op::MatTVec(matrix) => graph.matvec(matrix, adjoint),
        &Op::MatMul { m, k, n } => match position {
            0 => adjoint.matmul(y.arg(1).transpose(k, n), m, n, k),
            // Transposing the thinner matrices is cheaper.
            _ if n < k => adjoint.transpose(m, n).matmul(y.arg(0), n, m, k).transpose(n, k),
            _ => y.arg(0).transpose(m, k).matmul(adjoint, k, m, n),
        },
        // Murray (2016), "Differentiation of the Cholesky decomposition". It is not symmetrised:
        // the matrix is symmetric for all inputs, so only the sum of each pair counts.
        &Op::Cholesky { n } => {
            let inner = y.transpose(n, n).matmul(adjoint, n, n, n) * lower(graph, n, 0.5);
            y.solve(y.solve(inner, n, true).transpose(n, n), n, true)
        }
        &Op::Solve { n, transposed } => {
            let solved = y.arg(0).solve(adjoint, n, !transposed);
            let (left, right) = if transposed { (y, solved) } else { (solved, y) };
            let width = y.len() / n;
            match position {
                0 => left.matmul(right.transpose(n, width), n, width, n) * -lower(graph, n, 1.0),
                _ => solved,
            }
        }
        &Op::Scan { transposed } => {
            let mut args = y.args();
            args[0] = adjoint;
            let carried = graph.push(Op::Scan { transposed: !transposed }, &args, y.len());
            let (later, earlier) = if transposed { (y, carried) } else { (carried, y) };
            match position {
                0 => carried,
                lag => later * earlier.shifted(lag) * (1.0 - graph.head(y.len(), args.len() - 1)),
            }
        }
        Op::Routine(call) => call.share(y, position, adjoint)?,
        Op::Detach => return None,
        op => unreachable!("{op:?} is never differentiated"),
    };
    Some(share)
}

/// An `n` by `n` matrix with ones below the diagonal and zeros above it.
fn lower(graph: &Graph, n: usize, diagonal: f64) -> Expr<'_> {
    let entry = |i: usize| if i / n == i % n { diagonal } else { f64::from(i / n > i % n) };
    graph.data((0..n * n).map(entry).collect::<Vec<_>>())
}

/// The derivative of an elementwise node in one operand, unless it is zero.
fn slope(y: Expr<'_>, position: usize) -> Option<Expr<'_>> {
    static TRIGAMMA: Special =
        Special { name: "trigamma", value: |x| trigamma(x[0]), partial: |_, _| f64::NAN };
    let (graph, x) = (y.graph(), y.arg(position));
    Some(match y.node().op {
        Op::Unary(function) => match function {
            Unary::Exp => y,
            Unary::ExpM1 => x.exp(),
            Unary::Ln => x.recip(),
            Unary::Ln1p => (1.0 + x).recip(),
            Unary::Sqrt => 0.5 / y,
            Unary::Square => 2.0 * x,
            Unary::Recip => -y.square(),
            Unary::Abs => x.sign(),
            Unary::Sign => return None,
            Unary::Sin => x.cos(),
            Unary::Cos => -x.sin(),
            Unary::Softplus => x.inv_logit(),
            Unary::InvLogit => y * (-x).inv_logit(),
            Unary::LnGamma => x.digamma(),
            Unary::NormalLogCdf => x.unary(Unary::NormalLogCdfSlope),
            Unary::NormalLogCdfSlope => -y * (x + y),
            Unary::Digamma => graph.special(&TRIGAMMA, &[x]),
            Unary::ExpNegAbs => -x.sign() * y,
        },
        Op::Binary(function) => match (function, position) {
            (Binary::Sub, 1) => graph.scalar(-1.0),
            (Binary::Add | Binary::Sub, _) => graph.scalar(1.0),
            (Binary::Mul | Binary::MulOrZero, _) => y.arg(1 - position),
            (Binary::Min, 0) => x.lt(y.arg(1)),
            (Binary::Min, _) => x.le(y.arg(0)),
            (Binary::Max, 0) => y.arg(1).lt(x),
            (Binary::Max, _) => y.arg(0).le(x),
            (Binary::Less | Binary::LessOrEqual | Binary::Equal, _) => return None,
            (Binary::LogAddExp, 0) => (x - y.arg(1)).inv_logit(),
            (Binary::LogAddExp, _) => (-(y.arg(0) - x)).inv_logit(),
            (Binary::Logistic, _) => unreachable!("only plans use it"),
        },
        Op::Special { function, partial: None } => {
            graph.elementwise(Op::Special { function, partial: Some(position) }, &y.args())
        }
        ref op => unreachable!("{op:?} is never differentiated"),
    })
}
