//! How an expression depends on the inputs, judged by its form alone.

use foldhash::HashMap;
use mixwell_system::Shared;

use crate::expr::Expr;
use crate::op::{Binary, Op, Unary};

/// The simplest kind that an expression is known to be. Each kind includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Constant,
    Affine,
    /// A monotone function of something affine, such as an inverse link.
    Linked,
    /// A product of such things, or a linear map of one.
    Product,
    General,
}

impl Expr<'_> {
    /// How this depends on the inputs. Knobs count as constants.
    pub fn form(self) -> Form {
        let mut forms = HashMap::default();
        for expr in self.graph().reach(&[self], |_| true) {
            let node = expr.node();
            let operands: Vec<Form> = node.args.iter().map(|id| forms[id]).collect();
            forms.insert(expr.id(), form_of(&node.op, &operands));
        }
        forms[&self.id()]
    }

    /// What is left of this vector without any scalar factor.
    pub fn without_factor(self) -> Self {
        self.factored().map_or(self, |(core, _)| core)
    }

    /// A scalar and some data whose product this is, if it has that form.
    pub fn factor_and_data(self) -> Option<(Self, Shared<f64>)> {
        let one = self.graph().scalar(1.0);
        let (factor, data) = match self.factored() {
            _ if self.constant().is_some() => (one, self),
            Some((core, factor)) if core.constant().is_some() => (factor, core),
            Some((core, factor)) if self.len() == 1 => (core, factor),
            _ if self.node().op == Op::Broadcast => return self.arg(0).factor_and_data(),
            _ => (self, one),
        };
        Some((factor, data.constant()?)).filter(|_| factor.len() == 1)
    }

    /// The data that this is computed from, but for the columns of matrices.
    pub fn constants(self) -> Vec<Shared<f64>> {
        self.graph().reach(&[self], |_| true).into_iter().filter_map(Expr::constant).collect()
    }
}

fn form_of(op: &Op, operands: &[Form]) -> Form {
    use Form::{Affine, Constant, General, Linked, Product};
    use Unary::{Exp, ExpM1, InvLogit, Ln, Ln1p, NormalLogCdf, Recip, Softplus, Sqrt};
    let highest = operands.iter().copied().max().unwrap_or(Constant);
    let varying = operands.iter().filter(|&&form| form != Constant).count();
    let summed = if highest <= Affine { highest } else { General };
    match op {
        Op::Input { .. } => Affine,
        _ if varying == 0 => Constant,
        Op::Detach | Op::Mark | Op::Broadcast | Op::Slice { .. } | Op::Concat | Op::Gather(_) => {
            highest
        }
        Op::Select if operands[0] == Constant => highest,
        Op::Unary(Exp | ExpM1 | Ln | Ln1p | Sqrt | Recip | Softplus | InvLogit | NormalLogCdf) => {
            if highest <= Linked {
                Linked
            } else {
                General
            }
        }
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::MulOrZero) if varying == 1 => {
            highest
        }
        Op::Binary(Binary::Add | Binary::Sub) => summed,
        Op::Sum | Op::Scatter(_) | Op::MatVec(_) | Op::MatTVec(_) | Op::MatMul { .. }
            if varying == 1 =>
        {
            if highest == Affine {
                Affine
            } else {
                highest.max(Product)
            }
        }
        Op::Scan { .. } if varying == 1 && operands[0] != Constant => summed,
        Op::Binary(Binary::Mul | Binary::MulOrZero)
        | Op::Unary(Unary::Square)
        | Op::MatMul { .. } => highest.max(Product),
        _ => General,
    }
}
