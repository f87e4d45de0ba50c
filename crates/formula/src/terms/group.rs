//! `(1 + x | g)`: coefficients that vary over the levels of a grouping.

use mixwell_language::design::{Design, Node, Operator, Terms};
use mixwell_language::syntax::Syntax;

use super::{Linear, normal, product};
use crate::Result;
use crate::left::labelled_column;
use crate::roles::Role;
use crate::scales::rounded;
use crate::writer::{Writer, law};

#[derive(Debug, Clone)]
pub(crate) struct Group {
    /// The factors whose combinations are the groups.
    by: Vec<Node>,
    /// What varies; its intercept is always stated.
    terms: Terms,
    correlated: bool,
}

impl Group {
    /// Adds `terms | groupings` to `groups`, where `a/b` is the two groupings `a` and `a:b`.
    pub fn parse_into(groups: &mut Vec<Self>, node: &Node) -> Result<()> {
        let [left, right] = node.children()[..] else { return Ok(()) };
        let mut terms = Terms::plain(left)?;
        if !*terms.intercept.get_or_insert(true) && terms.terms.is_empty() {
            return Err(left.error("nothing varies by group here").help("write (1 | g)"));
        }
        if let Some(smooth) = terms.variables.iter().find(|node| node.function() == Some("s")) {
            let help = "use a fixed basis: ns(x, 3)";
            return Err(smooth.error("a smooth cannot vary by group").help(help));
        }
        let groupings = Terms::plain(right)?;
        if groupings.terms.is_empty() || groupings.intercept.is_some() {
            return Err(right.error("expected the column that holds the groups"));
        }
        let factor = |&variable: &usize| {
            let node = &groupings.variables[variable];
            labelled_column(node).unwrap_or(node).clone()
        };
        let correlated = node.split(Operator::Bar).is_some();
        for term in groupings.terms.iter().take(crate::predictor::MOST_GROUPS + 1) {
            let group =
                Self { by: term.iter().map(factor).collect(), terms: terms.clone(), correlated };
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

    fn names(&self) -> Vec<String> {
        self.by.iter().map(Node::plain_name).collect()
    }

    /// Whether both let one thing vary over the same groups, which the data could not share out.
    fn repeats(&self, other: &Self) -> bool {
        let written =
            |group: &Self| Vec::from_iter(group.terms.written().iter().map(Node::to_string));
        let (own, theirs) = (self.names(), other.names());
        own.len() == theirs.len() && own.iter().all(|name| theirs.contains(name)) && {
            let (own, theirs) = (written(self), written(other));
            [self, other].iter().all(|it| it.terms.intercept == Some(true))
                || own.iter().any(|term| theirs.contains(term))
        }
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let (stem, term) = (self.names().join("_"), self.names().join(":"));
        linear.heading(writer, &format!("Effects of each {term}"));
        let sd = linear.parameter(writer, &format!("sd_{stem}"), Role::GroupSpread, Some(&term));
        let index = self.index(writer, &stem)?;
        let (matrix, labels) = self.spreads(writer, linear, &sd, &stem)?;

        let mut effect = normal(0.0, Syntax::named(&sd));
        if let Some(matrix) = matrix.as_ref().filter(|_| self.correlated && labels > 1) {
            let cor = linear.parameter(
                writer,
                &format!("cor_{stem}"),
                Role::GroupCorrelation,
                Some(&term),
            );
            let stated = writer.priors.whole(&[&cor, &linear.own("cor")]);
            let prior = stated.map_or(law("lkj_corr", [2.0]), |prior| prior.distribution.clone());
            writer.show(&cor, &prior);
            writer.offer(&cor, &[]);
            let cor = writer.declare(&cor, &[matrix.clone(), matrix.clone()], prior);
            let covariance = Syntax::call("covariance", [Syntax::named(&sd), cor]);
            effect = Syntax::call("multi_normal", [0.0.into(), covariance]);
        }
        let u = linear.parameter(writer, &format!("u_{stem}"), Role::GroupEffects, Some(&term));
        let effects = linear.effects(writer, &u, (&index, matrix.as_ref()), effect);
        linear
            .parts
            .push(matrix.into_iter().fold(effects, |effects, matrix| product(matrix, effects)));
        Ok(())
    }

    /// What picks each row's group.
    fn index(&self, writer: &mut Writer, stem: &str) -> Result<Syntax> {
        let mut factors =
            self.by.iter().map(|node| writer.levels(node)).collect::<Result<Vec<_>>>()?;
        Ok(match &self.by[..] {
            [only] if only.name().is_some_and(Writer::is_plain) => factors.remove(0),
            [_] => writer.data(&format!("{stem}_level"), Syntax::call("factor", factors)),
            _ => writer.data(stem, Syntax::call("interaction", factors)),
        })
    }

    /// Declares the standard deviations `sd`. Gives the matrix of what varies, unless only an
    /// intercept does, and the number of its columns.
    fn spreads(
        &self,
        writer: &mut Writer,
        linear: &Linear,
        sd: &str,
        stem: &str,
    ) -> Result<(Option<Syntax>, usize)> {
        let stated = writer.priors.whole(&[sd, &linear.own("sd")]).map(|prior| prior.bounded(None));
        let default = |scale: Syntax| Syntax::call("half_student_t", [3.0.into(), scale]);
        if self.terms.terms.is_empty() {
            let prior = stated.unwrap_or_else(|| default(rounded(linear.scales.unit).into()));
            writer.offer(sd, &[]);
            writer.show(sd, &prior);
            writer.declare(sd, &[], prior);
            return Ok((None, 1));
        }

        let design = Design::new(&self.terms, &writer.training)?;
        let labels = design.labels();
        let matrix = writer.design(&linear.own(&format!("Z_{stem}")), &self.terms);
        writer.offer(sd, labels);
        let prior = match stated {
            Some(prior) => {
                writer.show(sd, &prior);
                prior
            }
            None => {
                let columns = design.matrix(writer.training.kept)?;
                let scales: Vec<f64> =
                    columns.iter().map(|x| rounded(linear.scales.group(x))).collect();
                writer.show_each(
                    sd,
                    labels,
                    scales.iter().map(|&it| default(it.into()).to_string()),
                );
                default(writer.numbers(&format!("{sd}_scale"), &matrix, &scales, labels))
            }
        };
        writer.declare(sd, std::slice::from_ref(&matrix), prior);
        let find = |term: &str| labels.iter().position(|label| label == term).into_iter().collect();
        for (prior, chosen) in writer.priors.parts(sd, find) {
            let (label, prior) = (&labels[chosen[0]], prior.bounded(None));
            writer.show(&format!("{sd}[{label}]"), &prior);
            writer.redeclare(sd, Syntax::text(label), prior);
        }
        Ok((Some(matrix), labels.len()))
    }
}
