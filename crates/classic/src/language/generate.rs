//! Random values from a formula of the form `a ~ D(...) + b ~ D(...) + ...`.

use mixwell_graph::{Evaluator, Graph, Plan};
use rand::{Rng, RngExt};
use rand_distr::{Distribution, Exp1, Gamma, StandardNormal};

use super::formula::{Law, Node};
use super::{ClassicError, ClassicModel, Formula, Name, Products, Scope};

/// Fills in some of a list of values, each from its distribution given the others.
pub struct Generator {
    terms: Vec<Term>,
}

struct Term {
    name: Name,
    slot: usize,
    law: Law,
    parameters: Evaluator,
}

impl Generator {
    /// The inputs, and the targets, that a formula can name.
    pub const COLUMNS: usize = 10;

    pub(super) fn hottest(model: &ClassicModel) -> Result<Self, ClassicError> {
        let slots: Vec<_> = model.state().iter().copied().zip(0..).collect();
        let standard_normal;
        let formula = match &model.prior {
            Some(prior) => prior,
            None if model.definition().zero_temper => {
                let why = "under -zero-temper there is no distribution at inverse temperature zero";
                return Err(ClassicError(why.into()));
            }
            None => {
                let terms = slots.iter().map(|(name, _)| format!("+{name}~Normal(0,1)"));
                standard_normal = Formula::parse(&terms.collect::<String>())?;
                &standard_normal
            }
        };
        Self::new(model, formula, &slots, slots.len(), Name::is_state)
    }

    pub(super) fn targets(model: &ClassicModel) -> Result<Self, ClassicError> {
        let inputs = model.state().len();
        let mut slots: Vec<_> = model.state().iter().copied().zip(0..).collect();
        slots.extend(model.data_uses().map(|(name, _)| {
            (name, inputs + usize::from(name.letter() == 't') * Self::COLUMNS + name.column())
        }));
        Self::new(model, &model.energy, &slots, inputs + 2 * Self::COLUMNS, |name| {
            name.letter() == 't'
        })
    }

    /// `slots` places each variable among `len` values. Those that are `wanted` must all be drawn.
    fn new(
        model: &ClassicModel,
        formula: &Formula,
        slots: &[(Name, usize)],
        len: usize,
        wanted: fn(Name) -> bool,
    ) -> Result<Self, ClassicError> {
        let refuse = |why: String| {
            ClassicError(format!("cannot draw from `{}`: {why}", formula.text.trim()))
        };
        let graph = Graph::new();
        let (values, mut scope) =
            (graph.input(len), Scope::new(&graph, &model.constants, Products::Exact));
        slots.iter().for_each(|&(name, slot)| scope.bind(name, values.at(slot)));
        let slot_of =
            |name: Name| slots.iter().find(|own| own.0 == name && wanted(name)).map(|own| own.1);
        let summands = match &formula.root {
            Node::Sum(terms) => terms.iter().map(|(minus, term)| (*minus, term)).collect(),
            term => vec![(false, term)],
        };
        let mut terms: Vec<Term> = Vec::new();
        let is_drawn = |terms: &[Term], slot: usize| terms.iter().any(|term| term.slot == slot);
        for summand in summands {
            let (false, Node::Density { law, arguments, tilde: true }) = summand else {
                return Err(refuse("it is not of the form a~D(...) + b~D(...) + ...".into()));
            };
            let Node::Variable(name) = arguments[0] else {
                unreachable!("a variable precedes `~`")
            };
            let slot = slot_of(name).filter(|&slot| !is_drawn(&terms, slot));
            let slot = slot.ok_or_else(|| refuse(format!("`{name}` is given already")))?;
            let is_pending = |used: Name| slot_of(used).is_some_and(|slot| !is_drawn(&terms, slot));
            if let Some(early) =
                arguments[1..].iter().find_map(|node| node.find_variable(&is_pending))
            {
                return Err(refuse(format!("`{early}` is used before it is drawn")));
            }
            let parameters: Vec<_> = arguments[1..].iter().map(|node| scope.node(node)).collect();
            let parameters = Plan::new(&graph, &parameters).evaluator();
            terms.push(Term { name, slot, law: *law, parameters });
        }
        match slots.iter().find(|&&(name, slot)| wanted(name) && !is_drawn(&terms, slot)) {
            Some((name, _)) => Err(refuse(format!("it gives no distribution for `{name}`"))),
            None => Ok(Self { terms }),
        }
    }

    /// Whether every variable has a density, as one that is 0 or 1 has not.
    pub fn is_continuous(&self) -> bool {
        self.terms.iter().all(|term| term.law != Law::Bernoulli)
    }

    /// Draws each variable in turn into its place in `values`.
    pub fn draw(&mut self, values: &mut [f64], rng: &mut impl Rng) -> Result<(), ClassicError> {
        for Term { name, slot, law, parameters } in &mut self.terms {
            parameters.run(values);
            let last = law.parameters().len() - 1;
            let (a, b) = (parameters.output(0)[0], parameters.output(last)[0]);
            let value = match law {
                Law::Normal => a + b.sqrt() * rng.sample::<f64, _>(StandardNormal),
                Law::ExpGamma => log_gamma_variate(a, rng) - b.ln(),
                Law::ExpGamma2 => log_gamma_variate(a / 2.0, rng) - (a / 2.0 / b).ln(),
                Law::Bernoulli if (0.0..=1.0).contains(&a) => f64::from(rng.random::<f64>() < a),
                Law::Bernoulli => f64::NAN,
            };
            if !value.is_finite() {
                let given =
                    law.parameters().iter().zip([a, b]).map(|(what, x)| format!("{what} {x}"));
                let given = given.collect::<Vec<_>>().join(" and ");
                return Err(ClassicError(format!("cannot draw `{name}` with {given}")));
            }
            values[*slot] = value;
        }
        Ok(())
    }
}

/// Goes by way of `shape + 1`, since at a small shape the variate itself underflows.
fn log_gamma_variate(shape: f64, rng: &mut impl Rng) -> f64 {
    match Gamma::new(shape + 1.0, 1.0) {
        Ok(gamma) if shape > 0.0 => gamma.sample(rng).ln() - rng.sample::<f64, _>(Exp1) / shape,
        _ => f64::NAN,
    }
}

impl Node {
    fn find_variable(&self, test: &impl Fn(Name) -> bool) -> Option<Name> {
        match self {
            Self::Number(_) => None,
            Self::Variable(name) => test(*name).then_some(*name),
            Self::Sum(parts) | Self::Product(parts) => {
                parts.iter().find_map(|(_, part)| part.find_variable(test))
            }
            Self::Power(inner, _) | Self::Call(_, inner) => inner.find_variable(test),
            Self::LogSumExp(parts) | Self::Density { arguments: parts, .. } => {
                parts.iter().find_map(|part| part.find_variable(test))
            }
        }
    }
}
