//! A distribution given by an energy, or by a prior and a likelihood.

use std::f64::consts::TAU;

use mixwell_graph::{Expr, Graph};
use mixwell_system::Shared;
use serde::{Deserialize, Serialize};

use super::{ClassicError, Formula, Generator, Name, Products, Scope};

/// A distribution as it was typed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// Each of the form `name=formula`, which may use those before it.
    pub constants: Vec<String>,
    /// Minus the log prior density, if this is a Bayesian model.
    pub prior: Option<String>,
    /// Minus the log likelihood if there is a prior, and otherwise the whole energy.
    pub energy: String,
    /// Temper an energy towards zero, and not towards a standard normal.
    pub zero_temper: bool,
    /// Draws from the prior are to be read, and not generated.
    pub read_prior: bool,
}

/// The observations: a column for each input and each target.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cases {
    /// The length of every column.
    pub rows: usize,
    /// `i0`, `i1` and so on.
    pub inputs: Vec<Shared<f64>>,
    /// `t0`, `t1` and so on.
    pub targets: Vec<Shared<f64>>,
}

/// A [`Definition`] that has been parsed and checked.
#[derive(Debug, Clone)]
pub struct ClassicModel {
    definition: Definition,
    pub(super) constants: Vec<(Name, f64)>,
    pub(super) prior: Option<Formula>,
    pub(super) energy: Formula,
    state: Vec<Name>,
}

/// A model's energy, as a function of one graph input that holds the state variables.
pub struct Energy<'g> {
    /// The energy at inverse temperature zero: the prior's, a standard normal's or none.
    pub hottest: Expr<'g>,
    /// The value of the likelihood formula in each case, or of the one formula.
    pub terms: Expr<'g>,
    bayesian: bool,
}

impl<'g> Energy<'g> {
    /// The energy at inverse temperature one.
    pub fn total(&self) -> Expr<'g> {
        if self.bayesian { self.hottest + self.terms.sum() } else { self.terms }
    }

    /// The energy at inverse temperature `beta`.
    pub fn tempered(&self, beta: Expr<'g>) -> Expr<'g> {
        let hot = if self.bayesian { self.hottest } else { (1.0 - beta) * self.hottest };
        hot + beta.select(beta * self.terms.sum(), 0.0)
    }
}

/// Reads `name=formula`, and adds the name and its value to `constants`.
pub fn define(constants: &mut Vec<(Name, f64)>, text: &str) -> Result<Name, ClassicError> {
    let named =
        text.split_once('=').and_then(|(name, rest)| Some((Name::parse(name.trim())?, rest)));
    let refusal = "expected name=formula, where the name is a letter and at most one digit";
    let (name, formula) = named.ok_or_else(|| ClassicError::at(text, 0, refusal))?;
    constants.push((name, Formula::parse(formula)?.evaluate(constants)?));
    Ok(name)
}

impl ClassicModel {
    /// Parses a definition, and checks that each variable is of a kind that may stand where it does.
    pub fn new(definition: Definition) -> Result<Self, ClassicError> {
        let bayesian = definition.prior.is_some();
        if (definition.zero_temper && bayesian) || (definition.read_prior && !bayesian) {
            let rule =
                "-zero-temper is for a single energy, and -read-prior for a prior and likelihood";
            return Err(ClassicError(rule.into()));
        }
        let mut constants = Vec::new();
        for text in &definition.constants {
            let name = define(&mut constants, text)?;
            if name.is_state() || (bayesian && name.is_data()) {
                let kind = if name.is_state() { "a state variable" } else { "an input or target" };
                return Err(ClassicError::at(
                    text,
                    0,
                    format!("`{name}` is {kind}, not a constant"),
                ));
            }
        }
        let prior = definition.prior.as_deref().map(Formula::parse).transpose()?;
        let energy = Formula::parse(&definition.energy)?;
        let mut state = Vec::new();
        for (formula, sees_data) in
            prior.iter().map(|prior| (prior, false)).chain([(&energy, bayesian)])
        {
            for &(name, at) in &formula.uses {
                if name.is_state() {
                    state.push(name);
                } else if !(sees_data && name.is_data()) && constants.iter().all(|c| c.0 != name) {
                    let message = if name.is_data() {
                        format!("`{name}` is an input or target, which only a likelihood can use")
                    } else {
                        format!("`{name}` is not a constant, and state variables start with u to z")
                    };
                    return Err(formula.misuse(at, message));
                }
            }
        }
        state.sort_unstable();
        state.dedup();
        Ok(Self { definition, constants, prior, energy, state })
    }

    /// The model as it was typed.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// The state variables, in the order of a chain's coordinates.
    pub fn state(&self) -> &[Name] {
        &self.state
    }

    /// Whether it has a prior and a likelihood.
    pub fn is_bayesian(&self) -> bool {
        self.prior.is_some()
    }

    /// Whether the likelihood is that of one case, to be summed over the data.
    pub fn uses_data(&self) -> bool {
        self.data_uses().next().is_some()
    }

    pub(super) fn data_uses(&self) -> impl Iterator<Item = (Name, usize)> {
        self.energy.uses.iter().copied().filter(|(name, _)| self.is_bayesian() && name.is_data())
    }

    /// Fails if the likelihood uses more inputs or targets than a case has.
    pub fn check_columns(&self, inputs: usize, targets: usize) -> Result<(), ClassicError> {
        for (name, at) in self.data_uses() {
            let (kind, count) =
                if name.letter() == 'i' { ("inputs", inputs) } else { ("targets", targets) };
            if name.column() >= count {
                let message = format!("there is no `{name}`: the number of {kind} is {count}");
                return Err(self.energy.misuse(at, message));
            }
        }
        Ok(())
    }

    /// The energy, over a new input of `graph`. With no cases, a likelihood that needs them is zero.
    ///
    /// # Panics
    /// If there are cases, and they would fail [`check_columns`](Self::check_columns).
    pub fn lower<'g>(&self, graph: &'g Graph, cases: &Cases, products: Products) -> Energy<'g> {
        let mut scope = Scope::new(graph, &self.constants, products);
        let mut normal = graph.scalar(self.state.len() as f64 * TAU.ln() / 2.0);
        for &name in &self.state {
            let value = graph.input(1);
            scope.bind(name, value);
            normal = normal + 0.5 * value.square();
        }
        let terms = if !self.uses_data() {
            scope.node(&self.energy.root)
        } else if cases.rows == 0 {
            graph.scalar(0.0)
        } else {
            for (name, _) in self.data_uses() {
                let columns = if name.letter() == 'i' { &cases.inputs } else { &cases.targets };
                scope.bind(name, graph.data(columns[name.column()].clone()));
            }
            scope.node(&self.energy.root).broadcast(cases.rows)
        };
        let hottest = match &self.prior {
            Some(prior) => scope.node(&prior.root),
            None if self.definition.zero_temper => graph.scalar(0.0),
            None => normal,
        };
        Energy { hottest, terms, bayesian: self.is_bayesian() }
    }

    /// The values of `formula` at each of some states, which are given a column for each variable.
    pub fn evaluate(
        &self,
        formula: &Formula,
        states: &[Vec<f64>],
        len: usize,
    ) -> Result<Vec<f64>, ClassicError> {
        // A graph keeps every intermediate column, so each block gets a new one.
        const BLOCK: usize = 4096;
        let mut values = Vec::with_capacity(len);
        for start in (0..len).step_by(BLOCK) {
            let (graph, rows) = (Graph::new(), BLOCK.min(len - start));
            let mut scope = Scope::new(&graph, &self.constants, Products::Exact);
            for (&name, column) in self.state.iter().zip(states) {
                if formula.uses.iter().any(|&(used, _)| used == name) {
                    scope.bind(name, graph.data(&column[start..][..rows]));
                }
            }
            let block = scope.lower(formula)?.constant().expect("the graph folds constants");
            values.extend(block.iter().cycle().take(rows));
        }
        Ok(values)
    }

    /// Draws from the distribution at inverse temperature zero, into the state variables.
    pub fn hottest_generator(&self) -> Result<Generator, ClassicError> {
        Generator::hottest(self)
    }

    /// Draws the targets of a case. Its values are the state variables, ten inputs and ten targets.
    pub fn target_generator(&self) -> Result<Generator, ClassicError> {
        Generator::targets(self)
    }
}
