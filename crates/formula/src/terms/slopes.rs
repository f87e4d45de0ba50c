//! What can vary by group besides the columns of a design: the coefficients of `mo`, `me` and `mi`, a
//! predictor with a value for each member of `mm`, and effects at each threshold.

use mixwell_language::design::{Design, Node, Terms, Type};
use mixwell_language::syntax::Syntax;

use super::{Group, Linear, special};
use crate::writer::Writer;
use crate::{Result, lacking};

/// One thing that varies by group.
pub(super) struct Slope {
    pub label: String,
    /// Its values, or what stands in for them in choosing a prior.
    pub guess: Vec<f64>,
    kind: Kind,
}

enum Kind {
    /// It is added to the population's coefficient of this term.
    Special(Node),
    /// `mmc(a, b)`.
    Members(Vec<Syntax>),
    /// `cs(x)`: which threshold it moves, and the column that multiplies it.
    Threshold(usize, Option<Syntax>),
}

pub(super) fn is_special(variable: &Node) -> bool {
    special::is_special(variable) || matches!(variable.function(), Some("mmc" | "cs" | "cse"))
}

impl Slope {
    /// Those of `group`, in the order of its terms.
    pub fn all(writer: &mut Writer, linear: &Linear, group: &Group) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for (term, node) in group.specials.terms.iter().zip(group.specials.written()) {
            let variables = Vec::from_iter(term.iter().map(|&v| &group.specials.variables[v]));
            match (&variables[..], variables[0].function()) {
                ([call], Some("mmc")) => all.push(Self::members(writer, group, call)?),
                ([call], Some("cs" | "cse")) => {
                    all.extend(Self::thresholds(writer, linear, group, call)?)
                }
                _ => all.push(Self::product(writer, &variables, node)?),
            }
        }
        Ok(all)
    }

    fn members(writer: &Writer, group: &Group, call: &Node) -> Result<Self> {
        let (columns, []) = call.variadic([])?;
        if Some(columns.len()) != group.members() {
            return Err(call.error("`mmc` takes a column for each grouping of `mm`"));
        }
        let values = columns.iter().map(|it| writer.value(it)).collect::<Result<_>>()?;
        let guess = writer.training.numbers(columns[0])?.to_vec();
        let label = Vec::from_iter(columns.iter().map(|it| it.plain_name())).join("_");
        Ok(Self { label: format!("mmc({label})"), guess, kind: Kind::Members(values) })
    }

    fn thresholds(
        writer: &mut Writer,
        linear: &Linear,
        group: &Group,
        call: &Node,
    ) -> Result<Vec<Self>> {
        let steps = linear.thresholds(call)?;
        let mut terms = Terms::plain(call.argument()?.bare())?;
        terms.intercept.get_or_insert(true);
        let design = Design::new(&terms, &writer.training)?;
        let matrix = (!terms.terms.is_empty())
            .then(|| writer.design(&linear.own(&format!("Zcs_{}", group.stem())), &terms));
        let mut all = Vec::new();
        for (label, values) in design.labels().iter().zip(design.matrix(writer.training.kept)?) {
            let column = matrix.as_ref().map(|it| it.indexed([Syntax::text(label)]));
            all.extend((0..steps).map(|step| Self {
                label: format!("{label}_{}", step + 1),
                guess: values.to_vec(),
                kind: Kind::Threshold(step, column.clone()),
            }));
        }
        Ok(all)
    }

    fn product(writer: &Writer, variables: &[&Node], term: Node) -> Result<Self> {
        let (mut labels, mut guess) = (Vec::new(), vec![1.0; writer.training.kept.rows()]);
        for &variable in variables {
            let (label, values) = if special::is_special(variable) {
                special::stand_in(writer, variable)?
            } else if !is_special(variable)
                && *writer.training.expression(variable)?.kind() == Type::Number
            {
                (variable.plain_name(), writer.training.numbers(variable)?.to_vec())
            } else {
                return Err(lacking(variable, &format!("`{term}` in a group term")));
            };
            labels.push(label);
            guess.iter_mut().zip(values).for_each(|(all, own)| *all *= own);
        }
        Ok(Self { label: labels.join(":"), guess, kind: Kind::Special(term) })
    }

    /// What multiplies the effect of a row's group, which is the `member`th of those that it is in.
    pub fn times(&self, member: usize, effect: Syntax) -> Syntax {
        match &self.kind {
            Kind::Members(columns) => columns[member].clone() * effect,
            Kind::Threshold(_, Some(column)) => column.clone() * effect,
            _ => effect,
        }
    }

    /// Puts each row's `effect` where it belongs.
    pub fn add(&self, linear: &mut Linear, effect: Syntax) {
        match &self.kind {
            Kind::Special(term) => linear.varying.push((self.label.clone(), term.span, effect)),
            Kind::Members(_) => linear.parts.push(effect),
            &Kind::Threshold(step, _) => {
                let steps = 0..linear.response.steps();
                let each = steps.map(|it| if it == step { effect.clone() } else { 0.0.into() });
                linear.named.push(("specific", Syntax::list(each)));
            }
        }
    }
}
