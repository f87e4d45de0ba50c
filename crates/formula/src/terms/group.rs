//! `(1 + x | g)`: coefficients that vary over the levels of a grouping.

use std::collections::HashMap;

use mixwell_language::design::{Argument, Kind, Node, Operator, Terms, Training};
use mixwell_language::syntax::Syntax;

use super::effects::{Effects, Varying};
use super::{Linear, MOST_TERMS, WHOLE, given, one_of, product, slopes, special};
use crate::left::labelled_column;
use crate::writer::Writer;
use crate::{Result, lacking};

/// What stands for the middle of `terms | id | grouping`. No user can type it.
const WITH_ID: &str = "| id |";

#[derive(Debug, Clone)]
pub(crate) struct Group {
    /// The factors whose combinations are the groups; or, with `membership`, each a row's group.
    factors: Vec<Node>,
    membership: Option<Membership>,
    /// What varies; its intercept is always stated.
    pub(super) terms: Terms,
    /// What varies besides, and has no column in a design.
    pub(super) specials: Terms,
    pub(super) is_correlated: bool,
    /// Terms with one id and one grouping are correlated, whatever they predict.
    pub(super) id: Option<String>,
    /// The factor whose levels each have a spread of their own.
    pub(super) by: Option<Node>,
    /// The table that says how alike the groups are.
    pub(super) cov: Option<Node>,
    pub(super) is_student: bool,
}

/// `mm(a, b)`: each row is in several groups.
#[derive(Debug, Clone)]
struct Membership {
    weights: Vec<Node>,
    /// Whether each row's weights are divided by their sum.
    is_scaled: bool,
}

/// A right side in which each `(terms | id | grouping)` has one bar, as the algebra of terms expects.
pub(crate) fn with_ids(node: &Node) -> Node {
    let mut node = node.clone();
    if let [terms, id, grouping] = node.parts(Operator::Bar)[..] {
        let label = id.with(Kind::Text(id.plain_name()));
        let arguments = [grouping.clone(), label].map(|value| Argument { name: None, value });
        let right = grouping.with(Kind::Call(WITH_ID.into(), arguments.into()));
        return node.with(Kind::Chain(terms.clone().into(), vec![(Operator::Bar, right)]));
    }
    if node.function().is_none() {
        node.children_mut().into_iter().for_each(|child| *child = with_ids(child));
    }
    node
}

impl Group {
    /// Adds `terms | groupings` to `groups`, where `a/b` is the two groupings `a` and `a:b`.
    pub(super) fn parse_into(groups: &mut Vec<Self>, node: &Node) -> Result<()> {
        let [left, mut right] = node.children()[..] else { return Ok(()) };
        let all = Terms::plain(left)?;
        let is_special =
            |term: &[usize]| term.iter().any(|&v| slopes::is_special(&all.variables[v]));
        let (mut terms, specials) = (all.only(|term| !is_special(term)), all.only(is_special));
        // As in brms, the intercept is inside `cs`.
        if specials.variables.iter().any(|it| matches!(it.function(), Some("cs" | "cse"))) {
            terms.intercept = Some(false);
        }
        if !*terms.intercept.get_or_insert(true) && all.terms.is_empty() {
            return Err(left.error("nothing varies by group here").help("write (1 | g)"));
        }
        for call in &terms.variables {
            match call.function() {
                Some("s") => {
                    let help = "write s(x, g, bs = \"fs\"), or use a fixed basis such as ns(x, 3)";
                    return Err(call.error("a smooth cannot stand in a group term").help(help));
                }
                Some(name) if WHOLE.contains(&name) => {
                    return Err(lacking(call, &format!("`{name}()` in a group term")));
                }
                _ => {}
            }
        }
        let mut id = None;
        if let (Some(WITH_ID), [grouping, Node { kind: Kind::Text(label), .. }]) =
            (right.function(), &right.children()[..])
        {
            (right, id) = (*grouping, Some(label.clone()));
        }
        let groupings = Terms::plain(right)?;
        if groupings.terms.is_empty() || groupings.intercept.is_some() {
            return Err(right.error("expected the column that holds the groups"));
        }
        let is_correlated = node.split(Operator::Bar).is_some();
        for term in groupings.terms.iter().take(MOST_TERMS + 1) {
            let factors = term.iter().map(|&v| groupings.variables[v].clone()).collect();
            let (terms, id) = (terms.clone(), id.clone());
            let plain = Self {
                factors,
                membership: None,
                terms,
                specials: specials.clone(),
                is_correlated,
                id,
                by: None,
                cov: None,
                is_student: false,
            };
            let mut group = plain.with_options()?;
            group.factors =
                group.factors.iter().map(|it| labelled_column(it).unwrap_or(it).clone()).collect();
            if groups.iter().any(|earlier| group.repeats(earlier)) {
                let help = "a group term has an intercept unless it starts `0 +`";
                return Err(node
                    .error("this repeats an effect of an earlier group term")
                    .help(help));
            }
            groups.push(group);
        }
        Ok(())
    }

    /// Reads the arguments, if the grouping is a call of `gr` or `mm`.
    fn with_options(mut self) -> Result<Self> {
        let call = match &self.factors[..] {
            [call] if matches!(call.function(), Some("gr" | "mm")) => call.clone(),
            _ => return Ok(self),
        };
        let (members, [by, cor, id, cov, dist, weights, scale, pw]) =
            call.variadic(["by", "cor", "id", "cov", "dist", "weights", "scale", "pw"])?;
        if let Some(weights) = given(pw) {
            return Err(lacking(weights, "`pw`"));
        }
        self.is_correlated &= cor.map_or(Ok(true), Node::truth)?;
        self.id = given(id).map(|it| it.to_string().trim_matches('"').into()).or(self.id);
        (self.by, self.cov) = (given(by).cloned(), given(cov).cloned());
        self.is_student = one_of(dist, &["gaussian", "student"])? == "student";
        let has_slopes = !self.terms.terms.is_empty();
        if self.cov.is_some() && (self.is_student || (self.by.is_some() && has_slopes)) {
            return Err(lacking(&call, "`cov` together with `dist`, or with `by` and a slope"));
        }
        if call.function() == Some("gr") {
            let [only] = members[..] else { return Err(call.error("`gr` takes one grouping")) };
            self.factors = only.bare().parts(Operator::Colon).into_iter().cloned().collect();
            return Ok(self);
        }
        if let Some(by) = &self.by {
            return Err(lacking(by, "`by` in `mm`"));
        }
        let weights =
            given(weights).map_or(Vec::new(), |it| it.children().into_iter().cloned().collect());
        if members.len() < 2 || ![0, members.len()].contains(&weights.len()) {
            let help = "write mm(a, b) or mm(a, b, weights = cbind(wa, wb))";
            return Err(call
                .error("`mm` takes two or more groupings, and a weight for each")
                .help(help));
        }
        self.factors = members.into_iter().cloned().collect();
        self.membership =
            Some(Membership { weights, is_scaled: scale.map_or(Ok(true), Node::truth)? });
        Ok(self)
    }

    pub(super) fn inputs(&self) -> Vec<&Node> {
        let weights = self.membership.iter().flat_map(|it| &it.weights);
        let specials = self.specials.variables.iter().flat_map(special::inputs);
        let specials = specials.flat_map(Node::names).map(|it| it.1);
        let variables = self.terms.variables.iter().chain(specials);
        variables.chain(&self.factors).chain(&self.by).chain(weights).collect()
    }

    /// How many groups a row is in, if that is several.
    pub(super) fn members(&self) -> Option<usize> {
        self.membership.as_ref().map(|_| self.factors.len())
    }

    fn names(&self) -> Vec<String> {
        self.factors.iter().map(Node::plain_name).collect()
    }

    /// What a reader calls the grouping.
    pub fn name(&self) -> String {
        match self.membership {
            Some(_) => format!("mm({})", self.names().join(", ")),
            None => self.names().join(":"),
        }
    }

    pub(super) fn stem(&self) -> String {
        self.names().join("_")
    }

    /// Whether both let one thing vary over the same groups, which the data could not share out.
    /// Where `cov` makes one of them alike, they can.
    fn repeats(&self, other: &Self) -> bool {
        let written =
            |group: &Self| Vec::from_iter(group.terms.written().iter().map(Node::to_string));
        let (own, theirs) = (self.names(), other.names());
        own.len() == theirs.len()
            && own.iter().all(|name| theirs.contains(name))
            && self.cov.is_some() == other.cov.is_some()
            && {
                let (own, theirs) = (written(self), written(other));
                [self, other].iter().all(|it| it.terms.intercept == Some(true))
                    || own.iter().any(|term| theirs.contains(term))
            }
    }

    /// A number for each row's group, if each group has an intercept of its own.
    pub fn codes(&self, training: &Training) -> Result<Option<Vec<u64>>> {
        let has_own = self.membership.is_none() && self.terms.intercept == Some(true);
        has_own.then(|| self.combinations(training)).transpose()
    }

    fn combinations(&self, training: &Training) -> Result<Vec<u64>> {
        let mut codes = vec![0u64; training.kept.rows()];
        for factor in &self.factors {
            let levels = training.expression(factor)?.levels(training.kept)?;
            let count = levels.labels().len() as u64;
            codes
                .iter_mut()
                .zip(levels.codes().iter())
                .for_each(|(all, &own)| *all = all.wrapping_mul(count).wrapping_add(own.into()));
        }
        Ok(codes)
    }

    /// The most levels that any of its factors has.
    pub(super) fn levels(&self, training: &Training) -> Result<usize> {
        let count = |it| Ok(training.expression(it)?.levels(training.kept)?.labels().len());
        self.factors.iter().try_fold(0, |most, it| count(it).map(|own: usize| own.max(most)))
    }

    /// Refuses a `by` that has two values in one group.
    fn require_constant(&self, by: &Node, training: &Training) -> Result<()> {
        let levels = training.expression(by)?.levels(training.kept)?;
        let mut first = HashMap::new();
        for (row, group) in self.combinations(training)?.into_iter().enumerate() {
            let earlier = *first.entry(group).or_insert(row);
            if levels.codes()[earlier] != levels.codes()[row] {
                let [earlier, row] = [earlier, row].map(|it| training.kept.row_number(it));
                let problem = format!(
                    "`{by}` must be constant within each `{}`, but differs in rows {earlier} and {row}",
                    self.name()
                );
                return Err(by.error(problem));
            }
        }
        Ok(())
    }

    /// The dimension of its groups, and what picks each of a row's.
    pub(super) fn indices(&self, writer: &mut Writer) -> Result<(Syntax, Vec<Syntax>)> {
        let indices = match self.membership {
            Some(_) => self.factors.chunks(1).map(|it| writer.index(it)).collect::<Result<_>>()?,
            None => vec![writer.index(&self.factors)?],
        };
        if let Some(by) = &self.by {
            self.require_constant(by, &writer.training)?;
        }
        let dimension = match (&self.cov, &indices[..]) {
            (Some(matrix), _) => Syntax::call("levels", [writer.companion(matrix)?]),
            (_, [only]) => only.clone(),
            _ => writer.data(&self.stem(), Syntax::call("levels", indices.clone())),
        };
        Ok((dimension, indices))
    }

    /// What a row gets, given what it would get `at` each of its groups, by their places among them.
    pub(super) fn combined(
        &self,
        writer: &Writer,
        indices: &[Syntax],
        at: impl Fn((usize, &Syntax)) -> Syntax,
    ) -> Result<Syntax> {
        let sum = |all: Vec<Syntax>| all.into_iter().reduce(|a, b| a + b).unwrap_or(0.0.into());
        let Some(Membership { weights, is_scaled }) = &self.membership else {
            return Ok(at((0, &indices[0])));
        };
        if weights.is_empty() {
            return Ok(sum(indices.iter().enumerate().map(at).collect()) / indices.len() as f64);
        }
        let weights = weights.iter().map(|it| writer.value(it)).collect::<Result<Vec<_>>>()?;
        let total = sum(indices
            .iter()
            .enumerate()
            .zip(&weights)
            .map(|(index, weight)| weight.clone() * at(index))
            .collect());
        Ok(if *is_scaled { total / sum(weights) } else { total })
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let is_shared = |id: &String| writer.shared.contains(&(id.clone(), self.name()));
        if self.id.as_ref().is_some_and(is_shared) || !self.specials.terms.is_empty() {
            return Ok(());
        }
        let (dimension, indices) = self.indices(writer)?;
        let varying = Varying::of(writer, linear, self)?;
        // A correlation for each level of `by` takes a set of effects for each.
        let by = self.by.as_ref().filter(|_| self.is_correlated && varying.labels.len() > 1);
        for (ending, share) in writer.shares(by)? {
            let stem = self.stem() + &ending;
            let Effects { sampled, shear, scale, .. } =
                varying.declare(writer, linear, self, &stem, &dimension)?;
            let matrix =
                varying.dimension.clone().map(|matrix| shear.into_iter().fold(matrix, product));
            let at = |(_, index): (usize, &Syntax)| {
                matrix.iter().fold(linear.picked(&sampled, index), |u, matrix| product(matrix, u))
            };
            let part = self.combined(writer, &indices, at)?;
            linear.parts.push(share.into_iter().chain(scale).fold(part, |part, it| it * part));
        }
        Ok(())
    }
}
