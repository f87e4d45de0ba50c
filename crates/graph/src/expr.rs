//! A handle to a node, with arithmetic and the elementwise functions.

use std::rc::Rc;
use std::{fmt, ops};

use mixwell_system::Shared;

use crate::graph::{Graph, Node, NodeId};
use crate::op::{Binary, Op, STUDENT_LOG_CDF, Special, Unary};

/// A vector of numbers that may depend on the inputs. One of length 1 is a scalar.
///
/// Elementwise operations take operands of one length, or scalars, and panic on anything else.
#[derive(Clone, Copy)]
pub struct Expr<'g> {
    graph: &'g Graph,
    id: NodeId,
    len: usize,
}

/// An expression, or a number that stands for a constant.
pub trait Operand<'g> {
    /// The operand as an expression of `graph`.
    fn into_expr(self, graph: &'g Graph) -> Expr<'g>;
}

impl<'g> Operand<'g> for Expr<'g> {
    fn into_expr(self, _: &'g Graph) -> Expr<'g> {
        self
    }
}

impl<'g> Operand<'g> for f64 {
    fn into_expr(self, graph: &'g Graph) -> Expr<'g> {
        graph.scalar(self)
    }
}

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident => $op:ident),* $(,)?) => {$(
        $(#[$doc])*
        pub fn $name(self) -> Self {
            self.unary(Unary::$op)
        }
    )*};
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident => $op:ident),* $(,)?) => {$(
        $(#[$doc])*
        pub fn $name(self, other: impl Operand<'g>) -> Self {
            self.binary(Binary::$op, other.into_expr(self.graph))
        }
    )*};
}

impl<'g> Expr<'g> {
    pub(crate) fn new(graph: &'g Graph, id: NodeId, len: usize) -> Self {
        Self { graph, id, len }
    }

    /// The graph that holds this expression.
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// A name for the expression that does not borrow the graph. Equal expressions share one.
    pub fn id(self) -> NodeId {
        self.id
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The values, if they depend on no input or knob.
    pub fn constant(self) -> Option<Shared<f64>> {
        match &self.node().op {
            Op::Constant(values) => Some(values.0.clone()),
            _ => None,
        }
    }

    /// The value, if this is a constant scalar.
    pub fn number(self) -> Option<f64> {
        (self.len == 1).then(|| self.constant()).flatten().map(|values| values[0])
    }

    /// Whether an infinite constant is among what it is made of.
    pub fn reads_infinity(self) -> bool {
        let nodes = self.graph.reach(&[self], |node| node.op.is_elementwise()).into_iter();
        nodes.filter_map(Self::constant).any(|all| all.iter().any(|x| x.is_infinite()))
    }

    /// `x`, if this expression is `function(x)`.
    pub fn operand_of(self, function: Unary) -> Option<Self> {
        let node = self.node();
        match &node.op {
            Op::Unary(f) if *f == function => Some(self.arg(0)),
            // Functions move inside these two as they are built; look where they went.
            Op::Broadcast => Some(self.arg(0).operand_of(function)?.broadcast(self.len)),
            Op::Gather(index) => Some(self.arg(0).operand_of(function)?.gather_by(index)),
            _ => None,
        }
    }

    pub(crate) fn node(self) -> Rc<Node> {
        self.graph.node(self.id)
    }

    pub(crate) fn arg(self, position: usize) -> Self {
        self.graph.expr(self.node().args[position])
    }

    pub(crate) fn args(self) -> Vec<Self> {
        self.node().args.iter().map(|&id| self.graph.expr(id)).collect()
    }

    pub(crate) fn unary(self, function: Unary) -> Self {
        self.graph.elementwise(Op::Unary(function), &[self])
    }

    pub(crate) fn binary(self, function: Binary, other: Self) -> Self {
        self.graph.elementwise(Op::Binary(function), &[self, other])
    }

    unary! {
        /// `e^x`.
        exp => Exp,
        /// `e^x - 1`, accurate near zero.
        exp_m1 => ExpM1,
        /// The natural logarithm.
        ln => Ln,
        /// `ln(1 + x)`, accurate near zero.
        ln_1p => Ln1p,
        /// The sine.
        sin => Sin,
        /// The cosine.
        cos => Cos,
        /// The square root.
        sqrt => Sqrt,
        /// `x * x`.
        square => Square,
        /// `1 / x`.
        recip => Recip,
        /// The absolute value.
        abs => Abs,
        /// -1, 0 or 1.
        sign => Sign,
        /// `ln(1 + e^x)`, without overflow.
        softplus => Softplus,
        /// `1 / (1 + e^-x)`.
        inv_logit => InvLogit,
        /// The logarithm of the absolute value of the gamma function.
        ln_gamma => LnGamma,
        /// The derivative of [`ln_gamma`](Self::ln_gamma).
        digamma => Digamma,
        /// The logarithm of the standard normal distribution function, accurate in both tails.
        normal_log_cdf => NormalLogCdf,
    }

    binary! {
        /// The smaller of the two, or NaN if either is.
        min => Min,
        /// The larger of the two, or NaN if either is.
        max => Max,
        /// 1 where `self < other`, else 0.
        lt => Less,
        /// 1 where `self <= other`, else 0.
        le => LessOrEqual,
        /// 1 where the two are equal, else 0.
        eq => Equal,
        /// The product, but 0 wherever `self` is 0, even if `other` is infinite or NaN there.
        mul_or_zero => MulOrZero,
        /// `ln(e^self + e^other)`, of which one must be finite. One that is minus infinity has no say in the gradient.
        log_add_exp => LogAddExp,
    }

    /// `then` where this is not zero, and `otherwise` where it is. The branch that is not taken
    /// affects neither value nor gradient, even if it is not finite.
    pub fn select(self, then: impl Operand<'g>, otherwise: impl Operand<'g>) -> Self {
        let branches = [then.into_expr(self.graph), otherwise.into_expr(self.graph)];
        self.graph.elementwise(Op::Select, &[self, branches[0], branches[1]])
    }

    /// The logarithm of Student's distribution function, with `nu` degrees of freedom.
    pub fn student_log_cdf(self, nu: Self) -> Self {
        self.graph.special(&STUDENT_LOG_CDF, &[nu, self])
    }

    /// The same values, treated as constant by gradients.
    pub fn detach(self) -> Self {
        self.graph.push(Op::Detach, &[self], self.len)
    }

    /// The same values, in a node that all later users go through. Simplification may bypass any
    /// other node, so only one of these has a meaningful [derivative](Graph::derivatives).
    pub fn mark(self) -> Self {
        self.graph.push(Op::Mark, &[self], self.len)
    }

    fn divide(self, divisor: Self) -> Self {
        // Data is divided exactly, so that `x / 10 == 3` means what it says.
        static DIVIDE: Special =
            Special { name: "divide", value: |x| x[0] / x[1], partial: |_, _| f64::NAN };
        if self.constant().is_some() && divisor.constant().is_some() {
            self.graph.special(&DIVIDE, &[self, divisor])
        } else {
            self * divisor.recip()
        }
    }
}

impl Graph {
    /// An elementwise function that has no vector kernel.
    pub fn special<'g>(&'g self, function: &'static Special, args: &[Expr<'g>]) -> Expr<'g> {
        assert!((1..=Special::MAX_ARGUMENTS).contains(&args.len()), "{}", function.name);
        self.elementwise(Op::Special { function, partial: None }, args)
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $body:expr;)*) => {$(
        impl<'g, T: Operand<'g>> ops::$trait<T> for Expr<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                let ($a, $b) = (self, other.into_expr(self.graph));
                $body
            }
        }

        impl<'g> ops::$trait<Expr<'g>> for f64 {
            type Output = Expr<'g>;

            fn $method(self, other: Expr<'g>) -> Expr<'g> {
                ops::$trait::$method(other.graph.scalar(self), other)
            }
        }
    )*};
}

arithmetic! {
    Add add |a, b| a.binary(Binary::Add, b);
    Sub sub |a, b| a.binary(Binary::Sub, b);
    Mul mul |a, b| a.binary(Binary::Mul, b);
    Div div |a, b| a.divide(b);
}

impl ops::Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}[{}]", self.id.index(), self.len)
    }
}
