//! The right side of a formula: the terms that predict one parameter of a family.

use std::collections::HashSet;

use mixwell_data::{Column, Table};
use mixwell_language::ModelError;
use mixwell_language::design::{Kind, Node, Operator};
use mixwell_language::syntax::Span;

use crate::Result;
use crate::response::Response;
use crate::statements::Formula;
use crate::terms::{self, NonLinear, Offset, Population, Term};

/// The name of a family's location.
pub(crate) const LOCATION: &str = "mu";

#[derive(Debug, Clone)]
pub(crate) struct Predictor {
    /// Of the family, or of a non-linear formula.
    pub parameter: String,
    /// The two sides of its formula.
    pub left: Span,
    pub right: Span,
    /// The population's come first.
    pub terms: Vec<Term>,
    /// The columns that `.` passed over because they are empty.
    pub blank: Vec<String>,
}

impl Predictor {
    /// Reads each of a response's formulas. `.` leaves out what is `observed`.
    pub fn parse_all(formulas: &[Formula], observed: &[&Node], table: &Table) -> Result<Vec<Self>> {
        let names: Vec<&str> = formulas[1..].iter().filter_map(|it| it.left.name()).collect();
        let parse = |(formula, parameter): (&Formula, &str)| {
            let (left, right) = (&formula.left, &terms::with_ids(&formula.right));
            let (dot, blank) = if has_dot(right) {
                other_columns(observed, right, table)
            } else {
                Default::default()
            };
            let unknown = right
                .names()
                .into_iter()
                .find(|(name, _)| names.contains(name) && table.get(name).is_none());
            let mut terms = match unknown {
                _ if formula.is_nonlinear => vec![Term::NonLinear(NonLinear::new(right, &names))],
                Some((name, node)) => {
                    let problem = format!("`{name}` is a parameter, so this formula is not linear");
                    return Err(node.error(problem).help("add `nl = TRUE`"));
                }
                None => terms::parse(right, &dot, formula, table)?,
            };
            if let Some(node) = &formula.autocor {
                for term in terms::parse(node, &[], formula, table)? {
                    let has_series = terms.iter().any(Term::is_serial);
                    match term {
                        Term::Population(own) if own.terms.terms.is_empty() => {}
                        _ if term.is_serial() && !has_series => terms.push(term),
                        Term::Spatial(_) => terms.push(term),
                        _ => {
                            return Err(node
                                .error("`autocor` holds `car`, or a predictor's one series term"));
                        }
                    }
                }
            }
            Ok(Self {
                parameter: parameter.into(),
                left: left.span,
                right: right.span,
                terms,
                blank,
            })
        };
        formulas
            .iter()
            .zip([LOCATION].into_iter().chain(names.iter().copied()))
            .map(parse)
            .collect()
    }

    pub fn population(&self) -> Option<&Population> {
        if let Term::Population(population) = &self.terms[0] { Some(population) } else { None }
    }

    pub fn offsets(&self) -> impl Iterator<Item = &Node> {
        self.terms.iter().filter_map(|term| match term {
            Term::Offset(Offset(node)) => Some(node),
            _ => None,
        })
    }

    /// The non-linear parameters that it uses.
    pub fn uses(&self) -> &[String] {
        if let Term::NonLinear(own) = &self.terms[0] { &own.parameters } else { &[] }
    }
}

/// A response's predictors, checked against its family. Each comes after those that it uses, and in a
/// mixture the first formula stands for every location that has none.
pub(crate) fn arranged(response: &Response) -> Result<Vec<Predictor>> {
    let (choice, given) = (&response.choice, &response.predictors);
    let slots = choice.slots();
    let weights = (1..=choice.components.len()).filter(|_| choice.is_mixture());
    let mut known: Vec<String> = weights.map(|number| format!("theta{number}")).collect();
    known.extend(slots.iter().map(|it| it.name.clone()));
    let named = given[1..].iter().map(|it| (&it.parameter, it.left));
    let named: Vec<_> =
        named.chain(response.constants.iter().map(|(name, it)| (name, it.span))).collect();
    for (place, &(name, span)) in named.iter().enumerate() {
        let refuse = |problem: String| Err(ModelError::at(span, problem));
        if name == LOCATION || named[..place].iter().any(|(earlier, _)| *earlier == name) {
            return refuse(format!("`{name}` has a formula already"));
        }
        if !known.contains(name) && !given.iter().any(|it| it.uses().contains(name)) {
            return refuse(format!("the {choice} family has no `{name}`"));
        }
        if name == "sigma" && matches!(response.left.error, Some((_, false))) {
            return refuse("`se` takes the place of `sigma`, unless it has `sigma = TRUE`".into());
        }
    }
    let is_response = |node: &&Node| node.to_string() == response.left.value.to_string();
    let mut variables =
        given.iter().filter_map(Predictor::population).flat_map(|it| &it.terms.variables);
    if let Some(node) = variables.find(is_response) {
        return Err(node.error("the response cannot also be a predictor"));
    }

    let locations = slots
        .iter()
        .filter(|slot| slot.parameter.is_none() && named.iter().all(|it| *it.0 != slot.name));
    let locations =
        locations.map(|slot| Predictor { parameter: slot.name.clone(), ..given[0].clone() });
    let waiting = locations.chain(given[1..].iter().cloned()).collect();
    crate::in_order(waiting, |own, other| own.uses().contains(&other.parameter)).map_err(|it| {
        ModelError::at(it.left, format!("`{}` is defined in terms of itself", it.parameter))
    })
}

fn has_dot(node: &Node) -> bool {
    matches!(node.kind, Kind::Dot) || node.children().into_iter().any(has_dot)
}

/// What `.` stands for: the columns that have no other role, and then those that are empty.
fn other_columns(observed: &[&Node], right: &Node, table: &Table) -> (Vec<String>, Vec<String>) {
    fn with_a_role<'a>(node: &'a Node, found: &mut Vec<(&'a str, &'a Node)>) {
        match node.split(Operator::Bar).or(node.split(Operator::DoubleBar)) {
            Some((_, grouping)) => found.extend(grouping.names()),
            None if matches!(node.function(), Some("offset")) => found.extend(node.names()),
            None if node.function().is_some() => {}
            None => node.children().into_iter().for_each(|child| with_a_role(child, found)),
        }
    }
    let mut taken = observed.iter().flat_map(|left| left.names()).collect();
    with_a_role(right, &mut taken);
    let taken: HashSet<&str> = taken.into_iter().map(|(name, _)| name).collect();
    let free = table.columns().iter().filter(|column| !taken.contains(column.name()));
    let (filled, blank): (Vec<_>, Vec<_>) =
        free.partition(|c| (0..c.len()).any(|row| !c.is_missing(row)));
    let names = |columns: Vec<&Column>| columns.iter().map(|c| c.name().into()).collect();
    (names(filled), names(blank))
}
