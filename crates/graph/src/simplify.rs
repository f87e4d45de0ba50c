//! Algebra applied to elementwise nodes as they are built.
//!
//! The rules have two aims. Scalar factors move outwards, and functions move inside gathers, so
//! that as little as possible is done once a row. And compositions such as `ln(inv_logit(x))` take
//! the form that does not overflow.

use crate::expr::{Expr, Operand};
use crate::graph::Graph;
use crate::op::{Binary, Op, Special, Unary};

impl Graph {
    pub(crate) fn elementwise<'g>(&'g self, op: Op, args: &[Expr<'g>]) -> Expr<'g> {
        let len = args.iter().map(|arg| arg.len()).find(|&len| len != 1).unwrap_or(1);
        assert!(args.iter().all(|arg| [1, len].contains(&arg.len())), "{op:?} of {args:?}");
        if args.iter().all(|arg| arg.constant().is_some()) {
            return self.push(op, args, len);
        }
        if args.iter().any(|arg| arg.repeated().is_some()) {
            let bare = |arg: &Expr<'g>| arg.repeated().unwrap_or(*arg);
            return self.elementwise(op, &args.iter().map(bare).collect::<Vec<_>>()).broadcast(len);
        }
        let simpler = match op {
            Op::Unary(function) => unary(function, args[0]),
            Op::Binary(Binary::Mul) => Some(product(args[0], args[1])),
            Op::Binary(function) => binary(function, args[0], args[1]),
            Op::Select => select(args[0], args[1], args[2]),
            _ => None,
        };
        match simpler.or_else(|| self.inside_gather(&op, args)) {
            Some(simpler) => simpler.broadcast(len),
            None => self.push(op, args, len),
        }
    }

    /// `f(a[g], b[g], scalar)` is `f(a, b, scalar)[g]`. Every element must be used, or one that is
    /// out of `f`'s domain would spoil the gradient.
    fn inside_gather<'g>(&'g self, op: &Op, args: &[Expr<'g>]) -> Option<Expr<'g>> {
        let gather = args.iter().find(|arg| arg.len() > 1)?.node();
        let Op::Gather(index) = &gather.op else { return None };
        if !index.covers || index.bins >= index.len() {
            return None;
        }
        let source = |arg: &Expr<'g>| match arg.len() {
            1 => Some(*arg),
            _ => (arg.node().op == gather.op).then(|| arg.arg(0)),
        };
        let sources: Vec<_> = args.iter().map(source).collect::<Option<_>>()?;
        Some(self.elementwise(op.clone(), &sources).gather_by(index))
    }
}

/// How much work an operand stands for: a number, a scalar to compute, or a vector.
fn rank(x: Expr) -> u8 {
    if x.len() > 1 { 2 } else { u8::from(x.number().is_none()) }
}

impl<'g> Expr<'g> {
    /// The scalar of which this vector is copies, if its form or its data show that it is.
    pub fn repeated(self) -> Option<Self> {
        match &self.node().op {
            Op::Broadcast => Some(self.arg(0)),
            Op::Constant(values) if self.len() > 1 => {
                let is_first = |x: &f64| x.to_bits() == values.0[0].to_bits();
                values.0.iter().all(is_first).then(|| self.graph().scalar(values.0[0]))
            }
            _ => None,
        }
    }

    /// Splits off a factor of lower rank, if there is one.
    pub(crate) fn factored(self) -> Option<(Self, Self)> {
        (self.node().op == Op::Binary(Binary::Mul))
            .then(|| (self.arg(0), self.arg(1)))
            .filter(|&(core, factor)| rank(factor) < rank(core))
    }

    /// `x`, if this is `-x`.
    pub(crate) fn negated(self) -> Option<Self> {
        self.factored().filter(|(_, factor)| factor.number() == Some(-1.0)).map(|(core, _)| core)
    }

    /// Applies a linear map, leaving any scalar factor outside.
    pub(crate) fn linear(self, map: impl FnOnce(Self) -> Self) -> Self {
        match self.factored() {
            Some((core, factor)) => map(core) * factor,
            None => map(self),
        }
    }

    /// Whether the form of the expression shows it to be positive, barring underflow.
    pub fn is_known_positive(self) -> bool {
        self.is_positive(DEPTH)
    }

    fn is_positive(self, depth: usize) -> bool {
        match &self.node().op {
            Op::Constant(values) => values.0.iter().all(|&x| x > 0.0),
            Op::Unary(Unary::Exp | Unary::InvLogit | Unary::Softplus) => true,
            Op::Unary(Unary::Sqrt | Unary::Recip | Unary::Square)
            | Op::Binary(Binary::Add | Binary::Mul)
            | Op::Gather(_)
            | Op::Slice { .. }
            | Op::Broadcast => depth > 0 && self.args().iter().all(|x| x.is_positive(depth - 1)),
            Op::Select => depth > 0 && self.args()[1..].iter().all(|x| x.is_positive(depth - 1)),
            _ => false,
        }
    }

    /// `self` to the power `exponent`.
    pub fn pow(self, exponent: impl Operand<'g>) -> Self {
        static POW: Special = Special {
            name: "pow",
            value: |x| x[0].powf(x[1]),
            partial: |x, i| match i {
                0 => Binary::MulOrZero.apply(x[1], x[0].powf(x[1] - 1.0)),
                _ => Binary::MulOrZero.apply(x[0].powf(x[1]), x[0].ln()),
            },
        };
        let graph = self.graph();
        let exponent = exponent.into_expr(graph);
        let general = |base| graph.special(&POW, &[base, exponent]);
        match (self.constant(), exponent.number()) {
            (Some(_), _) if exponent.constant().is_some() => general(self),
            (_, Some(0.5)) => self.sqrt(),
            (_, Some(1.0)) => self,
            (_, Some(n @ (2.0 | 4.0 | 6.0 | 8.0))) => self.square().pow(n / 2.0),
            (_, Some(n @ (3.0 | 5.0 | 7.0 | 9.0))) => self.pow(n - 1.0) * self,
            (_, Some(n @ (-0.5 | -1.0 | -2.0 | -3.0 | -4.0))) => self.pow(-n).recip(),
            _ if self.is_positive(DEPTH) => (exponent * self.ln()).exp(),
            // Doses and times are often zero in a few rows, which need not slow the rest.
            (Some(base), _) if exponent.len() == 1 && base.iter().all(|&x| x >= 0.0) => {
                self.select(self.select(self, 1.0).pow(exponent), general(graph.scalar(0.0)))
            }
            _ => general(self),
        }
    }
}

/// How far to look into an expression for its sign.
const DEPTH: usize = 6;

fn product<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let (a, b) = if (rank(a), a.id()) >= (rank(b), b.id()) { (a, b) } else { (b, a) };
    let op = Op::Binary(Binary::Mul);
    let graph = a.graph();
    match (a.factored(), b.factored()) {
        _ if b.number() == Some(1.0) => a,
        _ if b.number() == Some(0.0) && a.is_known_positive() => b,
        (Some((core, factor)), _) if rank(b) < rank(a) => core * (factor * b),
        (Some((core, factor)), _) => (core * b) * factor,
        (_, Some((core, factor))) if rank(b) == rank(a) => (a * core) * factor,
        _ if rank(b) < rank(a) => graph.push(op, &[a, b], a.len()),
        _ if a.id() == b.id() => a.square(),
        _ => graph.inside_gather(&op, &[a, b]).unwrap_or_else(|| graph.push(op, &[a, b], a.len())),
    }
}

fn binary<'g>(function: Binary, a: Expr<'g>, b: Expr<'g>) -> Option<Expr<'g>> {
    Some(match (function, a.number(), b.number()) {
        (Binary::Add | Binary::Sub, _, Some(0.0)) => a,
        (Binary::Add, Some(0.0), _) => b,
        (Binary::Sub, Some(0.0), _) => -b,
        (Binary::Add, ..) if let Some(b) = b.negated() => a - b,
        (Binary::Add, ..) if let Some(a) = a.negated() => b - a,
        (Binary::Sub, ..) if let Some(b) = b.negated() => a + b,
        (Binary::Sub, Some(1.0), _) => (-b.operand_of(Unary::InvLogit)?).inv_logit(),
        (Binary::MulOrZero, Some(0.0), _) => a,
        (Binary::MulOrZero, ..) if !a.constant()?.contains(&0.0) => a * b,
        _ => return None,
    })
}

fn select<'g>(condition: Expr<'g>, then: Expr<'g>, otherwise: Expr<'g>) -> Option<Expr<'g>> {
    let condition = condition.constant()?;
    match condition.iter().filter(|&&c| c != 0.0).count() {
        0 => Some(otherwise),
        taken => (taken == condition.len()).then_some(then),
    }
}

fn unary(function: Unary, x: Expr<'_>) -> Option<Expr<'_>> {
    use Unary::{Abs, Exp, ExpNegAbs, InvLogit, Ln, Ln1p, Recip, Sqrt, Square};
    let node = x.node();
    Some(match (function, &node.op) {
        (Ln, Op::Unary(Exp)) | (Recip, Op::Unary(Recip)) => x.arg(0),
        (Ln, Op::Unary(InvLogit)) => -(-x.arg(0)).softplus(),
        // A vector's root is wanted anyway, and its reciprocal then serves both slopes.
        (Ln, Op::Unary(Sqrt)) if x.len() == 1 => 0.5 * x.arg(0).ln(),
        (Ln, Op::Unary(Recip)) => -x.arg(0).ln(),
        (Ln, Op::Binary(Binary::Mul)) if x.is_positive(DEPTH) => x.arg(0).ln() + x.arg(1).ln(),
        (Ln, Op::Slice { start }) => x.arg(0).operand_of(Exp)?.slice(*start, x.len()),
        (Ln1p, Op::Unary(Exp)) => x.arg(0).softplus(),
        (Ln1p, _) => -x.negated()?.operand_of(InvLogit)?.softplus(),
        (Recip, Op::Unary(Exp)) if x.len() > 1 => (-x.arg(0)).exp(),
        (Square | Recip | Abs, _) => {
            let (core, factor) = x.factored()?;
            core.unary(function) * factor.unary(function)
        }
        (ExpNegAbs, _) => x.negated()?.unary(ExpNegAbs),
        _ => return None,
    })
}
