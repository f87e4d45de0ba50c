//! R's term algebra: what `a*b - 1 + (x | g)` asks for, before any table is seen.
//!
//! The rules are those of Chambers and Hastie (1992), *Statistical Models in S*, chapter 2.

use std::collections::{HashMap, HashSet};

use super::syntax::{Kind, Node, Operator};
use crate::error::Result;
use crate::syntax::Span;

/// The most terms that a formula may expand to.
const MOST_TERMS: usize = 20_000;
/// The most products of two terms that may be formed on the way.
const MOST_PRODUCTS: usize = 2_000_000;

/// A product of variables, as their sorted positions in [`Terms::variables`].
type Term = Vec<usize>;

/// The terms of a design, such as `x + f * g`, expanded and in R's order.
#[derive(Debug, Clone)]
pub struct Terms {
    pub variables: Vec<Node>,
    pub terms: Vec<Term>,
    /// Whether `1` or `0` was written. With neither, there is an intercept outside the design.
    pub intercept: Option<bool>,
    pub span: Span,
}

/// The parts of a formula's right side that are not columns of its design.
#[derive(Default)]
pub struct Extras {
    pub offsets: Vec<Node>,
    /// Each `terms | group` or `terms || group`.
    pub groups: Vec<Node>,
}

impl Terms {
    /// Expands terms among which `.`, offsets and group terms have no place.
    pub fn plain(node: &Node) -> Result<Self> {
        let (terms, extras, _) = Self::expand(node, None)?;
        match extras.offsets.iter().chain(&extras.groups).next() {
            Some(extra) => Err(extra.error("an offset or a group term cannot stand here")),
            None => Ok(terms),
        }
    }

    /// Expands a right side, in which `.` stands for the columns `dot`. Also gives every variable that was
    /// named, since a misspelt one that is removed leaves no other trace.
    pub fn expand(node: &Node, dot: Option<&[String]>) -> Result<(Self, Extras, Vec<Node>)> {
        let mut algebra = Algebra { dot, ..Algebra::default() };
        let mut terms = algebra.sum(node, true)?;
        terms.sort_by_key(Vec::len);
        let Algebra { variables, intercept, extras, .. } = algebra;
        let all = Self { variables: variables.clone(), terms, intercept, span: node.span };
        Ok((all.without_unused(), extras, variables))
    }

    /// Only the terms of which `keep` is true.
    pub fn only(&self, keep: impl Fn(&[usize]) -> bool) -> Self {
        let terms = self.terms.iter().filter(|term| keep(term)).cloned().collect();
        Self { terms, ..self.clone() }.without_unused()
    }

    fn without_unused(mut self) -> Self {
        let mut used: Vec<usize> = self.terms.concat();
        used.sort_unstable();
        used.dedup();
        for position in self.terms.iter_mut().flatten() {
            *position = used.partition_point(|other| other < position);
        }
        self.variables = used.iter().map(|&position| self.variables[position].clone()).collect();
        self
    }

    /// Puts `replace` of each variable in its place, and merges any that have become the same.
    pub fn map(&self, mut replace: impl FnMut(&Node) -> Node) -> Self {
        let mut algebra = Algebra::default();
        let places: Vec<Term> =
            self.variables.iter().map(|node| algebra.variable(replace(node))).collect();
        let renumber =
            |term: &Term| union(&term.iter().map(|&v| places[v].clone()).collect::<Vec<_>>());
        let (mut terms, mut seen): (Vec<Term>, _) =
            (self.terms.iter().map(renumber).collect(), HashSet::new());
        terms.retain(|term| seen.insert(term.clone()));
        Self { variables: algebra.variables, terms, ..*self }
    }

    /// Each term as it would be written.
    pub fn written(&self) -> Vec<Node> {
        self.terms.iter().filter_map(|term| self.product(term)).collect()
    }

    fn product(&self, term: &[usize]) -> Option<Node> {
        Node::joined(Operator::Colon, term.iter().map(|&v| self.variables[v].clone()))
    }

    /// An expression that expands to these terms.
    pub fn node(&self) -> Node {
        let number = |value: bool| Node { kind: Kind::Number(value.into()), span: self.span };
        // The order in which variables first appear is that of an interaction's parts and columns.
        // Where the terms alone would give another, a product that is taken away again states it.
        let mut first = vec![usize::MAX; self.variables.len()];
        self.terms.iter().flatten().zip(0..).for_each(|(&v, at)| first[v] = first[v].min(at));
        let in_order = self.terms.iter().all(|term| term.is_sorted_by_key(|&v| first[v]));
        let crossed = self.terms.iter().filter(|term| term.len() > 1 && !in_order);
        let order = self
            .product(&union(&crossed.cloned().collect::<Vec<_>>()))
            .map(|all| all.with(Kind::Brackets(all.combine(Operator::Minus, &all).into())));
        let parts = self.intercept.map(number).into_iter().chain(order).chain(self.written());
        Node::joined(Operator::Plus, parts).unwrap_or_else(|| number(false))
    }
}

#[derive(Default)]
struct Algebra<'a> {
    dot: Option<&'a [String]>,
    variables: Vec<Node>,
    positions: HashMap<String, usize>,
    intercept: Option<bool>,
    extras: Extras,
    products: usize,
}

impl Algebra<'_> {
    /// The terms of `node`, which is added to the model or, if not `added`, taken from it.
    /// Only here may an intercept, an offset or a group term stand.
    fn sum(&mut self, node: &Node, added: bool) -> Result<Vec<Term>> {
        let bare = node.bare();
        let is_group = bare.split(Operator::Bar).or(bare.split(Operator::DoubleBar)).is_some();
        match &bare.kind {
            Kind::Number(value) if *value == 0.0 || *value == 1.0 => {
                self.intercept = Some((*value == 1.0) == added)
            }
            Kind::Negate(inner) if matches!(inner.kind, Kind::Number(_)) => {
                return self.sum(inner, !added);
            }
            Kind::Chain(first, rest) if matches!(rest[0].0, Operator::Plus | Operator::Minus) => {
                return self.add_up(first, rest, added);
            }
            _ if is_group && added && matches!(node.kind, Kind::Brackets(_)) => {
                self.extras.groups.push(bare.clone())
            }
            _ if bare.function() == Some("offset") && added => {
                self.extras.offsets.push(bare.argument()?.clone())
            }
            _ => return self.terms(bare),
        }
        Ok(Vec::new())
    }

    fn add_up(
        &mut self,
        first: &Node,
        rest: &[(Operator, Node)],
        added: bool,
    ) -> Result<Vec<Term>> {
        let mut order = HashMap::new();
        let mut count = 0;
        let parts = rest.iter().map(|(operator, node)| (*operator == Operator::Plus, node));
        for (plus, node) in std::iter::once((true, first)).chain(parts) {
            let terms = self.sum(node, plus == added)?;
            self.spend(terms.len(), node)?;
            for term in terms {
                if plus {
                    order.entry(term).or_insert(count);
                    count += 1;
                } else {
                    order.remove(&term);
                }
            }
            within_limit(order.len(), node)?;
        }
        let mut terms: Vec<_> = order.into_iter().collect();
        terms.sort_unstable_by_key(|(_, place)| *place);
        Ok(terms.into_iter().map(|(term, _)| term).collect())
    }

    /// The terms of an operand of `:`, `*`, `/` or `^`.
    fn operand(&mut self, node: &Node) -> Result<Vec<Term>> {
        let state = |algebra: &Self| {
            (algebra.intercept, algebra.extras.offsets.len() + algebra.extras.groups.len())
        };
        let before = state(self);
        let terms = self.sum(node, true)?;
        if state(self) != before || terms.is_empty() {
            return Err(node
                .error("only predictors can be part of an interaction")
                .help("add the rest with `+`"));
        }
        Ok(terms)
    }

    fn terms(&mut self, node: &Node) -> Result<Vec<Term>> {
        match &node.kind {
            Kind::Name(_) | Kind::Call(..) => Ok(vec![self.variable(node.clone())]),
            Kind::Dot => {
                let names = self
                    .dot
                    .ok_or_else(|| node.error("`.` cannot stand here").help("name the columns"))?;
                within_limit(names.len(), node)?;
                Ok(names
                    .iter()
                    .map(|name| self.variable(node.with(Kind::Name(name.clone()))))
                    .collect())
            }
            Kind::Chain(first, rest) => match rest[0].0 {
                Operator::Power => self.power(first, &rest[0].1),
                _ if rest
                    .iter()
                    .any(|(own, _)| matches!(own, Operator::Modulo | Operator::Quotient)) =>
                {
                    Ok(vec![self.variable(node.inside("I"))])
                }
                Operator::Times | Operator::Divide | Operator::Colon | Operator::In => {
                    self.product(first, rest)
                }
                Operator::Tilde => Err(node.error("a formula has only one `~`")),
                Operator::Bar | Operator::DoubleBar => Err(node
                    .error("a group term has one bar, and is added in brackets")
                    .help("write it as y ~ x + (1 + x | group)")),
                _ => Ok(vec![self.variable(node.inside("I"))]),
            },
            Kind::Not(_) => Ok(vec![self.variable(node.inside("I"))]),
            Kind::Text(text) => Err(node
                .error("text in quotes is not a term")
                .help(format!("a column's name goes in backticks: `{text}`"))),
            _ => Err(node
                .error("this is not a term")
                .help("arithmetic goes inside I(), as in I(2 * x)")),
        }
    }

    fn variable(&mut self, node: Node) -> Term {
        let position = *self.positions.entry(node.to_string()).or_insert(self.variables.len());
        if position == self.variables.len() {
            self.variables.push(node);
        }
        vec![position]
    }

    fn product(&mut self, first: &Node, rest: &[(Operator, Node)]) -> Result<Vec<Term>> {
        let mut left = self.operand(first)?;
        for (operator, node) in rest {
            let right = self.operand(node)?;
            let parts = match operator {
                Operator::Colon => vec![self.cross(&left, &right, node)?],
                Operator::In => vec![self.cross(&left, &[union(&right)], node)?],
                Operator::Divide => vec![left.clone(), self.cross(&[union(&left)], &right, node)?],
                _ => vec![left.clone(), right.clone(), self.cross(&left, &right, node)?],
            };
            left = distinct(parts.concat(), node)?;
        }
        Ok(left)
    }

    fn power(&mut self, base: &Node, exponent: &Node) -> Result<Vec<Term>> {
        let terms = self.operand(base)?;
        // R reads `x^2` as `x` without a word, which nobody who writes it means.
        if terms.len() == 1 {
            let help = format!("write I({base}^{exponent}) for arithmetic");
            return Err(exponent
                .error("`^` crosses terms, and does not raise a column to a power")
                .help(help));
        }
        let power = match exponent.bare().kind {
            Kind::Number(power) if power >= 1.0 && power.fract() == 0.0 => power as usize,
            _ => return Err(exponent.error("expected a whole number, 1 or more")),
        };
        let mut all = terms.clone();
        for _ in 1..power.min(terms.len()) {
            all = distinct(self.cross(&terms, &all, exponent)?, exponent)?;
        }
        Ok(all)
    }

    fn cross(&mut self, left: &[Term], right: &[Term], place: &Node) -> Result<Vec<Term>> {
        let size = |terms: &[Term]| terms.iter().map(|term| term.len().div_ceil(8)).sum::<usize>();
        self.spend(size(left) * size(right), place)?;
        Ok(left.iter().flat_map(|a| right.iter().map(|b| union(&[a.clone(), b.clone()]))).collect())
    }

    fn spend(&mut self, products: usize, place: &Node) -> Result<()> {
        self.products += products;
        within_limit(if self.products > MOST_PRODUCTS { usize::MAX } else { 0 }, place)
    }
}

/// The product of all of `terms`.
fn union(terms: &[Term]) -> Term {
    let mut all = terms.concat();
    all.sort_unstable();
    all.dedup();
    all
}

fn distinct(mut terms: Vec<Term>, place: &Node) -> Result<Vec<Term>> {
    let mut seen = HashSet::new();
    terms.retain(|term| seen.insert(term.clone()));
    within_limit(terms.len(), place)?;
    Ok(terms)
}

fn within_limit(terms: usize, place: &Node) -> Result<()> {
    if terms > MOST_TERMS {
        return Err(place.error(format!("the formula expands to more than {MOST_TERMS} terms")));
    }
    Ok(())
}
