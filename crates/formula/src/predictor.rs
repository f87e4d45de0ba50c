//! The right side of a formula: the terms that predict one parameter of a family.

use std::collections::HashSet;

use mixwell_data::{Column, Table};
use mixwell_language::design::{Kind, Node, Operator, Terms};
use mixwell_language::syntax::Span;

use crate::Result;
use crate::terms::{Group, Offset, Population, Smooth, Term};

/// The name of a family's location.
pub(crate) const LOCATION: &str = "mu";
/// The most groupings and smooths in a formula.
pub(crate) const MOST_GROUPS: usize = 100;

#[derive(Debug, Clone)]
pub(crate) struct Predictor {
    pub parameter: &'static str,
    /// The two sides of its formula.
    pub left: Span,
    pub right: Span,
    /// The population's come first.
    pub terms: Vec<Term>,
    /// The columns that it reads.
    pub columns: Vec<String>,
    /// The columns that `.` passed over because they are empty.
    pub blank: Vec<String>,
}

impl Predictor {
    /// Reads a formula for `parameter`, or else for the location. `.` leaves out what is `observed`.
    pub fn parse(
        parameter: Option<&'static str>,
        (left, right): (&Node, &Node),
        observed: &[&Node],
        table: &Table,
    ) -> Result<Self> {
        let (dot, blank) =
            if has_dot(right) { other_columns(observed, right, table) } else { Default::default() };
        let (mut population, extras, named) = Terms::expand(right, Some(&dot))?;
        for node in &named {
            if node.name() == Some("Intercept") && table.get("Intercept").is_none() {
                let help = "leave it and the `0` out, and put a prior on `intercept`, which is not centred";
                return Err(node.error("`Intercept` is not a term here").help(help));
            }
            if node.columns(table)?.is_empty() {
                return Err(node
                    .error("this is the same in every row")
                    .help("a term needs a column"));
            }
        }
        let smooths = Smooth::take_from(&mut population)?;
        let mut groups = Vec::new();
        for node in &extras.groups {
            Group::parse_into(&mut groups, node)?;
            if groups.len() + smooths.len() > MOST_GROUPS {
                return Err(
                    node.error(format!("a formula may have at most {MOST_GROUPS} groupings"))
                );
            }
        }
        if let Some(Smooth(call)) = smooths.get(MOST_GROUPS) {
            return Err(call.error(format!("a formula may have at most {MOST_GROUPS} smooths")));
        }

        let mut columns = Vec::new();
        for node in extras.offsets.iter().chain(&extras.groups).chain(&population.variables) {
            columns.extend(node.columns(table)?.into_iter().map(String::from));
        }
        let mut terms = vec![Term::Population(Population { terms: population })];
        terms.extend(smooths.into_iter().map(Term::Smooth));
        terms.extend(groups.into_iter().map(Term::Group));
        terms.extend(extras.offsets.into_iter().map(|node| Term::Offset(Offset(node))));
        let parameter = parameter.unwrap_or(LOCATION);
        Ok(Self { parameter, left: left.span, right: right.span, terms, columns, blank })
    }

    /// The variables of its population terms.
    pub fn population(&self) -> &[Node] {
        match &self.terms[0] {
            Term::Population(population) => &population.terms.variables,
            _ => &[],
        }
    }

    pub fn offsets(&self) -> impl Iterator<Item = &Node> {
        self.terms.iter().filter_map(|term| match term {
            Term::Offset(Offset(node)) => Some(node),
            _ => None,
        })
    }
}

fn has_dot(node: &Node) -> bool {
    matches!(node.kind, Kind::Dot) || node.children().into_iter().any(has_dot)
}

/// What `.` stands for: the columns that have no other role, and then those that are empty.
fn other_columns(observed: &[&Node], right: &Node, table: &Table) -> (Vec<String>, Vec<String>) {
    fn with_a_role<'a>(node: &'a Node, found: &mut Vec<(&'a str, &'a Node)>) {
        match node.split(Operator::Bar).or(node.split(Operator::DoubleBar)) {
            Some((_, grouping)) => found.extend(grouping.names()),
            None if node.function() == Some("offset") => found.extend(node.names()),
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
