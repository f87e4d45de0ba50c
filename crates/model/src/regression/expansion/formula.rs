//! A whole formula, taken apart: response, population terms, offsets, smooths and group terms.

use std::collections::HashSet;

use mixwell_data::Table;

use super::response::Response;
use crate::regression::design::{FactorCall, values};
use crate::regression::error::Result;
use crate::regression::syntax::{self, Kind, Node, Operator};
use crate::regression::terms::Terms;

/// The most groupings and smooths in a formula.
const MOST_GROUPS: usize = 100;

#[derive(Debug, Clone)]
pub(super) struct Formula {
    pub response: Response,
    /// With the straight part of each smooth in the place of the smooth.
    pub population: Terms,
    pub offsets: Vec<Node>,
    /// Each call of `s`.
    pub smooths: Vec<Node>,
    pub groups: Vec<Group>,
    /// The columns that are read.
    pub columns: Vec<String>,
    /// The columns that `.` passed over because they are empty.
    pub blank: Vec<String>,
}

/// Coefficients that vary over the levels of one grouping.
#[derive(Debug, Clone)]
pub(super) struct Group {
    /// The columns whose combinations are the groups.
    pub by: Vec<String>,
    /// What varies; its intercept is always stated.
    pub terms: Terms,
    pub correlated: bool,
}

impl Formula {
    pub fn parse(text: &str, table: &Table) -> Result<Self> {
        let whole = syntax::parse(text)?;
        let (left, right) = whole.split(Operator::Tilde).ok_or_else(|| {
            whole
                .error("a formula has a response, one `~`, and its terms")
                .help("write it as \"y ~ x + z\"")
        })?;
        let response = Response::parse(left)?;
        let (dot, blank) =
            if has_dot(right) { other_columns(left, right, table) } else { Default::default() };
        let (mut population, extras, named) = Terms::expand(right, Some(&dot))?;
        let smooths = population.take_smooths()?;
        let population = population.as_written();
        let mut groups = Vec::new();
        for node in &extras.groups {
            for group in Group::parse(node)? {
                if groups.iter().any(|earlier| group.repeats(earlier)) {
                    let help = "a group term has an intercept unless it starts `0 +`";
                    return Err(node
                        .error("this repeats an effect of an earlier group term")
                        .help(help));
                }
                groups.push(group);
            }
            if groups.len() + smooths.len() > MOST_GROUPS {
                return Err(
                    node.error(format!("a formula may have at most {MOST_GROUPS} groupings"))
                );
            }
        }
        if let Some(smooth) = smooths.get(MOST_GROUPS) {
            return Err(smooth.error(format!("a formula may have at most {MOST_GROUPS} smooths")));
        }
        if let Some(node) =
            population.variables.iter().find(|node| node.to_string() == response.value.to_string())
        {
            return Err(node.error("the response cannot also be a predictor"));
        }

        let is_constant = |name: &str| name == "pi" && table.get(name).is_none();
        let mentioned = || [left].into_iter().chain(&extras.offsets).chain(&extras.groups);
        for node in mentioned().chain(&named) {
            for (name, place) in node.columns().into_iter().filter(|(name, _)| !is_constant(name)) {
                table.column(name).map_err(|error| place.error(error))?;
            }
            values::check_compared_levels(node, table)?;
        }
        let read = mentioned().chain(&population.variables).flat_map(Node::columns);
        let columns =
            read.filter(|(name, _)| !is_constant(name)).map(|(name, _)| name.into()).collect();
        let offsets = extras.offsets.into_iter().chain(response.exposure.clone()).collect();
        Ok(Self { response, population, offsets, smooths, groups, columns, blank })
    }
}

fn has_dot(node: &Node) -> bool {
    matches!(node.kind, Kind::Dot) || node.children().into_iter().any(has_dot)
}

/// What `.` stands for: the columns that have no other role, and then those that are empty.
fn other_columns(left: &Node, right: &Node, table: &Table) -> (Vec<String>, Vec<String>) {
    fn with_a_role<'a>(node: &'a Node, found: &mut Vec<(&'a str, &'a Node)>) {
        match node.split(Operator::Bar).or(node.split(Operator::DoubleBar)) {
            Some((_, grouping)) => found.extend(grouping.columns()),
            None if node.function() == Some("offset") => found.extend(node.columns()),
            None if node.function().is_some() => {}
            None => node.children().into_iter().for_each(|child| with_a_role(child, found)),
        }
    }
    let mut taken = left.columns();
    with_a_role(right, &mut taken);
    let taken: HashSet<&str> = taken.into_iter().map(|(name, _)| name).collect();
    let free = table.columns().iter().filter(|column| !taken.contains(column.name()));
    let (filled, blank): (Vec<_>, Vec<_>) =
        free.partition(|c| (0..c.len()).any(|row| !c.is_missing(row)));
    let names =
        |columns: Vec<&mixwell_data::Column>| columns.iter().map(|c| c.name().into()).collect();
    (names(filled), names(blank))
}

impl Group {
    /// Whether both let one thing vary over the same groups, which the data could not share out.
    fn repeats(&self, other: &Self) -> bool {
        let (own, theirs) = (self.terms.written(), other.terms.written());
        let both_have_intercepts = [self, other].iter().all(|it| it.terms.intercept == Some(true));
        self.by.len() == other.by.len()
            && self.by.iter().all(|column| other.by.contains(column))
            && (both_have_intercepts || own.iter().any(|term| theirs.contains(term)))
    }

    /// Reads `terms | groupings`, where `a/b` is the two groupings `a` and `a:b`.
    fn parse(node: &Node) -> Result<Vec<Self>> {
        let [left, right] = node.children()[..] else { return Ok(Vec::new()) };
        let mut terms = Terms::plain(left)?.as_written();
        if !*terms.intercept.get_or_insert(true) && terms.terms.is_empty() {
            return Err(left.error("nothing varies by group here").help("write (1 | g)"));
        }
        if let Some(smooth) = terms.variables.iter().find(|node| node.function() == Some("s")) {
            return Err(smooth
                .error("a smooth cannot vary by group")
                .help("use a fixed basis: ns(x, 3)"));
        }
        let groupings = Terms::plain(right)?;
        if groupings.terms.is_empty() || groupings.intercept.is_some() {
            return Err(right.error("expected the column that holds the groups"));
        }
        let column = |&variable: &usize| {
            let node = &groupings.variables[variable];
            match &FactorCall::read(node)?.map_or(node, |factor| factor.source).kind {
                Kind::Name(name) => Ok(name.clone()),
                _ => {
                    Err(node.error("groups are the levels of a column").help("write g, a:b or a/b"))
                }
            }
        };
        let correlated = node.split(Operator::Bar).is_some();
        let group = |term: &Vec<usize>| {
            Ok(Self {
                by: term.iter().map(column).collect::<Result<_>>()?,
                terms: terms.clone(),
                correlated,
            })
        };
        groupings.terms.iter().map(group).collect()
    }
}
