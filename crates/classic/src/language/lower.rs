//! From a formula's tree to graph expressions.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use mixwell_graph::{Expr, Graph, Special, Unary};

use super::ClassicError;
use super::formula::{Formula, Function, Law, Name, Node};

/// In a classic formula, zero times or over anything is zero: `0*Log(0)` and `0/0` are both 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Products {
    /// Follow that rule.
    Exact,
    /// Use ordinary arithmetic, which the planner can rewrite. It gives the same value or NaN.
    Fast,
}

/// What the variables of a formula stand for.
#[derive(Clone)]
pub struct Scope<'g> {
    graph: &'g Graph,
    values: BTreeMap<Name, Expr<'g>>,
    products: Products,
}

impl<'g> Scope<'g> {
    /// A scope that knows these constants.
    pub fn new(graph: &'g Graph, constants: &[(Name, f64)], products: Products) -> Self {
        let values = constants.iter().map(|&(name, value)| (name, graph.scalar(value))).collect();
        Self { graph, values, products }
    }

    /// Gives `name` a value, in place of any that it had.
    pub fn bind(&mut self, name: Name, value: Expr<'g>) {
        self.values.insert(name, value);
    }

    /// The formula's value. Fails if it uses a variable that has none.
    pub fn lower(&self, formula: &Formula) -> Result<Expr<'g>, ClassicError> {
        match formula.uses.iter().find(|(name, _)| !self.values.contains_key(name)) {
            None => Ok(self.node(&formula.root)),
            Some(&(name, at)) => Err(formula.misuse(at, format!("`{name}` has no value"))),
        }
    }

    /// The value of a node whose variables are all bound.
    pub(super) fn node(&self, node: &Node) -> Expr<'g> {
        match node {
            Node::Number(value) => self.graph.scalar(*value),
            Node::Variable(name) => self.values[name],
            Node::Sum(terms) => terms.iter().fold(self.graph.scalar(0.0), |sum, (minus, term)| {
                if *minus { sum - self.node(term) } else { sum + self.node(term) }
            }),
            Node::Product(factors) => (factors[1..].iter())
                .fold(self.node(&factors[0].1), |so_far, (divides, factor)| {
                    self.multiply(so_far, *divides, factor)
                }),
            Node::Power(base, exponent) => self.node(base).pow(*exponent),
            Node::Call(function, argument) => self.call(*function, argument),
            Node::LogSumExp(terms) => {
                let terms: Vec<_> = terms.iter().map(|term| self.node(term)).collect();
                let most = terms[1..].iter().fold(terms[0], |most, &term| most.max(term)).detach();
                let zero = self.graph.scalar(0.0);
                most + terms.iter().fold(zero, |sum, &term| sum + (term - most).exp()).ln()
            }
            Node::Density { law, arguments, .. } => {
                let arguments: Vec<_> =
                    arguments.iter().map(|argument| self.node(argument)).collect();
                energy(*law, arguments[0], &arguments[1..])
            }
        }
    }

    fn multiply(&self, so_far: Expr<'g>, divides: bool, factor: &Node) -> Expr<'g> {
        if divides && let Some(exponent) = one_plus_exp(factor) {
            let exponent = self.node(exponent);
            let is_odds = so_far.id() == exponent.exp().id();
            return if is_odds { exponent.inv_logit() } else { so_far * (-exponent).inv_logit() };
        }
        let factor = self.node(factor);
        let plain = if divides { so_far / factor } else { so_far * factor };
        match self.products {
            _ if so_far.constant().is_some() && factor.constant().is_some() => {
                so_far.select(plain, 0.0)
            }
            Products::Fast => plain,
            Products::Exact => so_far.mul_or_zero(if divides { factor.recip() } else { factor }),
        }
    }

    fn call(&self, function: Function, argument: &Node) -> Expr<'g> {
        if let (Function::Log, Some(exponent)) = (function, one_plus_exp(argument)) {
            return self.node(exponent).softplus();
        }
        // A step would hide the NaN by which a fast product asks to be done again.
        let is_step = matches!(function, Function::Theta | Function::Delta | Function::Sign);
        let x = match self.products {
            Products::Fast if is_step => {
                Self { products: Products::Exact, ..self.clone() }.node(argument)
            }
            _ => self.node(argument),
        };
        match function {
            Function::Abs => x.abs(),
            Function::Cos => x.cos(),
            Function::Cosh => (x.exp() + (-x).exp()) * 0.5,
            Function::Delta => x.eq(0.0),
            Function::Exp => x.exp(),
            Function::Frac => self.graph.special(&FRAC, &[x]),
            Function::LGamma => x.ln_gamma(),
            Function::Log => x.ln(),
            Function::Sign => x.sign(),
            Function::Sin => x.sin(),
            Function::Sinh => (x.exp_m1() - (-x).exp_m1()) * 0.5,
            Function::Sqrt => x.sqrt(),
            Function::Tan => x.sin() / x.cos(),
            Function::Tanh => {
                // Past 40 the result is 1 to the last bit, and the exponential could overflow.
                let grown = (2.0 * x.min(40.0)).exp_m1();
                grown / (grown + 2.0)
            }
            Function::Theta => self.graph.scalar(0.0).le(x),
        }
    }
}

static FRAC: Special =
    Special { name: "frac", value: |x| x[0] - x[0].floor(), partial: |_, _| 1.0 };

/// `z`, if `node` is `1 + Exp(z)`: the only way that a classic formula can spell a logistic function.
fn one_plus_exp(node: &Node) -> Option<&Node> {
    let Node::Sum(terms) = node else { return None };
    match &terms[..] {
        [(false, Node::Number(1.0)), (false, Node::Call(Function::Exp, z))]
        | [(false, Node::Call(Function::Exp, z)), (false, Node::Number(1.0))] => Some(z),
        _ => None,
    }
}

/// Minus the log density at `x`.
fn energy<'g>(law: Law, x: Expr<'g>, parameters: &[Expr<'g>]) -> Expr<'g> {
    let exp_gamma = |shape: Expr<'g>, rate: Expr<'g>| {
        shape.ln_gamma() - shape * rate.ln() + x.exp() * rate - shape * x
    };
    let first = parameters[0];
    match law {
        Law::Normal => {
            let variance = parameters[1];
            0.5 * (TAU.ln() + variance.ln()) + (x - first).square() * (0.5 / variance)
        }
        Law::ExpGamma => exp_gamma(first, parameters[1]),
        Law::ExpGamma2 => exp_gamma(0.5 * first, 0.5 * first / parameters[1]),
        Law::Bernoulli => match first.operand_of(Unary::InvLogit) {
            Some(logit) => (logit * x.select(-1.0, 1.0)).softplus(),
            None => -x.select(first, 1.0 - first).ln(),
        },
    }
}

impl Formula {
    /// The value of a formula that uses no variables but these.
    pub fn evaluate(&self, constants: &[(Name, f64)]) -> Result<f64, ClassicError> {
        let graph = Graph::new();
        let value = Scope::new(&graph, constants, Products::Exact).lower(self)?;
        Ok(value.number().expect("the graph folds constants"))
    }

    /// An error about the variable at byte `at`, with a hint if it looks like a slip of case.
    pub(super) fn misuse(&self, at: usize, message: String) -> ClassicError {
        let (before, rest) = self.text.split_at(at);
        let hint = if rest.starts_with('e') && before.ends_with(|c: char| c.is_ascii_digit()) {
            "; in a number the exponent is written with `E`"
        } else if rest.bytes().take_while(u8::is_ascii_lowercase).count() > 2 {
            "; functions start with a capital, as in `Exp`"
        } else {
            ""
        };
        ClassicError::at(&self.text, at, message + hint)
    }
}
