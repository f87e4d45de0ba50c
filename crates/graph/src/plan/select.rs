//! Instruction selection: a kernel for each node, or for a pair of nodes that one can fuse.

use std::sync::Arc;

use foldhash::HashMap;
use mixwell_numerics::LANES;

use crate::expr::Expr;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Op, Unary};
use crate::tiles::{Route, Tiles};

/// With more bins than this, the rows of a scatter seldom wait for each other.
const FEW_BINS: usize = 64;

/// A product and a sum in one pass.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fused {
    /// `a b + c`.
    MulAdd,
    /// `a b - c`.
    MulSub,
    /// `c - a b`.
    SubMul,
}

#[derive(Clone, Debug)]
pub(crate) enum Kernel {
    /// A constant, input or knob.
    Leaf(Op),
    /// Part of its operand, in place.
    View {
        start: usize,
    },
    /// A scalar repeated across one pack, for a vector kernel to read.
    Splat,
    /// An elementwise operation.
    Map(Op),
    Fused(Fused),
    Copy,
    Gather(Arc<Route>),
    MatVec(Arc<Tiles>),
    Sum,
    Dot,
    /// The same, of products that are zero wherever their first factor is.
    DotOrZero,
    /// `Σ ln x`, as logarithms of products.
    SumLn,
    /// `Σ ln(1 + x)` for `x` between 0 and 1, as the logarithm of a product.
    SumLn1p,
    Scatter(Arc<Route>),
    MatTVec(Arc<Tiles>),
    /// The sum of each pack.
    Fold,
    /// An operation on whole vectors, which cannot go a block at a time.
    Whole(Op),
}

/// A kernel with its operands, which are earlier tasks.
#[derive(Debug)]
pub(super) struct Task {
    pub kernel: Kernel,
    pub args: Vec<usize>,
    pub len: usize,
    /// The number of rows that it runs over, if it can do so a block at a time.
    pub rows: Option<usize>,
}

impl Task {
    pub fn reads_blocks(&self) -> bool {
        self.rows.is_some() && !matches!(self.kernel, Kernel::Gather(_) | Kernel::MatVec(_))
    }

    pub fn writes_blocks(&self) -> bool {
        use Kernel::{Dot, DotOrZero, MatTVec, Scatter, Sum, SumLn, SumLn1p};
        self.rows.is_some()
            && !matches!(
                self.kernel,
                Sum | Dot | DotOrZero | SumLn | SumLn1p | Scatter(_) | MatTVec(_)
            )
    }

    /// Whether its value is there without any work.
    pub fn is_free(&self) -> bool {
        matches!(self.kernel, Kernel::Leaf(_) | Kernel::View { .. })
    }

    pub fn is_scalar(&self) -> bool {
        self.rows.is_none()
            && matches!(self.kernel, Kernel::Map(_) | Kernel::Fused(_) | Kernel::Splat)
    }
}

/// The tasks that compute `outputs`, operands first, and the task of each output.
pub(super) fn tasks<'g>(graph: &'g Graph, outputs: &[Expr<'g>]) -> (Vec<Task>, Vec<usize>) {
    let outputs = graph.rewrite(outputs, |old, args| {
        share_exponentials(old, args).or_else(|| spread_crowded_bin(old, args))
    });
    let order = graph.reach(&outputs, |_| true);
    let mut uses: HashMap<NodeId, usize> = HashMap::default();
    let used = order.iter().flat_map(|expr| expr.args()).chain(outputs.iter().copied());
    used.for_each(|expr| *uses.entry(expr.id()).or_default() += 1);

    // Users choose first, since they may absorb an operand.
    let mut chosen: HashMap<NodeId, Option<(Kernel, Vec<Expr>)>> = HashMap::default();
    chosen.extend(outputs.iter().map(|output| (output.id(), None)));
    for &expr in order.iter().rev() {
        if chosen.contains_key(&expr.id()) {
            let (kernel, args) = choose(expr, |arg| uses[&arg.id()] == 1);
            chosen.extend(args.iter().map(|arg| (arg.id(), None)));
            chosen.insert(expr.id(), Some((kernel, args)));
        }
    }

    let mut list = TaskList::default();
    for expr in order {
        if let Some(Some((kernel, args))) = chosen.remove(&expr.id()) {
            list.add(expr, kernel, &args);
        }
    }
    let outputs = outputs.iter().map(|output| list.of_node[&output.id()]).collect();
    (list.tasks, outputs)
}

/// Writes softplus, the inverse logit and their kin in terms of `exp(-|x|)`, which a density and its
/// derivative then share.
fn share_exponentials<'g>(old: Expr<'g>, args: &[Expr<'g>]) -> Option<Expr<'g>> {
    let x = *args.first()?;
    let tail = || x.unary(Unary::ExpNegAbs);
    match old.node().op {
        Op::Unary(Unary::Softplus) => Some(x.max(0.0) + tail().ln_1p()),
        Op::Unary(Unary::InvLogit) => Some(x.binary(Binary::Logistic, tail())),
        Op::Binary(Binary::LogAddExp) => {
            Some(x.max(args[1]) + (x - args[1]).unary(Unary::ExpNegAbs).ln_1p())
        }
        Op::Sum => {
            let is_softplus = matches!(
                old.arg(0).node().op,
                Op::Unary(Unary::Softplus) | Op::Binary(Binary::LogAddExp)
            );
            (is_softplus && x.node().op == Op::Binary(Binary::Add))
                .then(|| x.arg(0).sum() + x.arg(1).sum())
        }
        _ => None,
    }
}

/// Rows that add to one bin wait for each other, so a bin that has a large share of scattered rows gets
/// a sum for each lane.
fn spread_crowded_bin<'g>(old: Expr<'g>, args: &[Expr<'g>]) -> Option<Expr<'g>> {
    let (Op::Scatter(index), len @ FEW_BINS..) = (&old.node().op, old.len()) else { return None };
    let mut counts = vec![0; len];
    index.iter().for_each(|&bin| counts[bin as usize] += 1);
    let crowded = (0..len).find(|&bin| 4 * counts[bin] > index.len())? as u32;
    Route::new(index).is_mostly_mixed().then_some(())?;
    let lanes = (len as u32..(len + LANES) as u32).cycle();
    let place = |(&bin, lane)| if bin == crowded { lane } else { bin };
    let spread = Vec::from_iter(index.iter().zip(lanes).map(place));
    let sums = args[0].scatter(&spread, len + LANES);
    let [before, after] = [(0, crowded as usize), (crowded as usize + 1, len)]
        .map(|(start, end)| sums.slice(start, end - start));
    Some(old.graph().concat(&[before, sums.slice(len, LANES).sum(), after]))
}

fn choose<'g>(expr: Expr<'g>, used_once: impl Fn(Expr) -> bool) -> (Kernel, Vec<Expr<'g>>) {
    let (node, args) = (expr.node(), expr.args());
    let factors = |x: Expr<'g>| match x.node().op {
        Op::Binary(Binary::Mul) => Some(x.args()),
        Op::Unary(Unary::Square) => Some(vec![x.arg(0); 2]),
        _ => None,
    };
    let absorb = |i: usize, fused| {
        let factors =
            factors(args[i]).filter(|_| used_once(args[i]) && args[i].len() == expr.len())?;
        Some((Kernel::Fused(fused), [factors, vec![args[1 - i]]].concat()))
    };
    let fused = match node.op {
        Op::Binary(Binary::Add) => absorb(1, Fused::MulAdd).or_else(|| absorb(0, Fused::MulAdd)),
        Op::Binary(Binary::Sub) => absorb(1, Fused::SubMul).or_else(|| absorb(0, Fused::MulSub)),
        Op::Sum => match args[0].operand_of(Unary::Ln1p) {
            Some(x)
                if x.operand_of(Unary::ExpNegAbs).is_some()
                    && args[0].node().op.is_elementwise() =>
            {
                Some((Kernel::SumLn1p, vec![x]))
            }
            _ if !used_once(args[0]) => None,
            _ => match args[0].node().op {
                Op::Unary(Unary::Ln) => Some((Kernel::SumLn, args[0].args())),
                Op::Binary(Binary::MulOrZero) => Some((Kernel::DotOrZero, args[0].args())),
                _ => factors(args[0]).map(|factors| (Kernel::Dot, factors)),
            },
        },
        _ => None,
    };
    fused.unwrap_or_else(|| {
        let kernel = match &node.op {
            op if args.is_empty() => Kernel::Leaf(op.clone()),
            op if op.is_elementwise() => Kernel::Map(op.clone()),
            Op::Slice { start } => Kernel::View { start: *start },
            Op::Detach | Op::Mark => Kernel::View { start: 0 },
            Op::Broadcast => Kernel::Copy,
            Op::Sum => Kernel::Sum,
            Op::Gather(index) => Kernel::Gather(Arc::new(Route::new(index))),
            Op::Scatter(index) => Kernel::Scatter(Arc::new(Route::new(index))),
            Op::MatVec(matrix) => Kernel::MatVec(matrix.tiles()),
            Op::MatTVec(matrix) => Kernel::MatTVec(matrix.tiles()),
            op => Kernel::Whole(op.clone()),
        };
        (kernel, args)
    })
}

#[derive(Default)]
struct TaskList {
    tasks: Vec<Task>,
    of_node: HashMap<NodeId, usize>,
    splats: HashMap<usize, usize>,
}

impl TaskList {
    fn push(&mut self, kernel: Kernel, args: Vec<usize>, len: usize, rows: Option<usize>) -> usize {
        self.tasks.push(Task { kernel, args, len, rows });
        self.tasks.len() - 1
    }

    fn add(&mut self, expr: Expr, kernel: Kernel, operands: &[Expr]) {
        let len = expr.len();
        let rows = match kernel {
            Kernel::Leaf(_) | Kernel::View { .. } | Kernel::Whole(_) => None,
            Kernel::Map(_) | Kernel::Fused(_) | Kernel::Copy => (len > 1).then_some(len),
            Kernel::Gather(_) | Kernel::MatVec(_) => Some(len),
            _ => operands.iter().map(|operand| operand.len()).max(),
        };
        let mut args: Vec<usize> =
            operands.iter().map(|operand| self.of_node[&operand.id()]).collect();
        for (arg, operand) in args.iter_mut().zip(operands) {
            if rows.is_some_and(|rows| rows > 1) && operand.len() == 1 {
                *arg = self.splat(*arg);
            }
        }
        let task = match (&kernel, &expr.node().op) {
            // Rows that add to one bin would wait for each other, so give each lane its own sums.
            (Kernel::Scatter(route), Op::Scatter(index))
                if len <= FEW_BINS && index.len() >= 2 * LANES * len && route.is_mostly_mixed() =>
            {
                let lanes = (0..LANES as u32).cycle();
                let spread: Vec<_> =
                    index.iter().zip(lanes).map(|(bin, lane)| bin * LANES as u32 + lane).collect();
                let sums = self.push(
                    Kernel::Scatter(Arc::new(Route::new(&spread))),
                    args,
                    LANES * len,
                    rows,
                );
                self.push(Kernel::Fold, vec![sums], len, None)
            }
            _ => self.push(kernel, args, len, rows),
        };
        self.of_node.insert(expr.id(), task);
    }

    fn splat(&mut self, scalar: usize) -> usize {
        if !self.splats.contains_key(&scalar) {
            let splat = self.push(Kernel::Splat, vec![scalar], LANES, None);
            self.splats.insert(scalar, splat);
        }
        self.splats[&scalar]
    }
}
