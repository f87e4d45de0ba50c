//! A non-linear formula: arithmetic on columns, and on parameters that have formulas of their own.

use mixwell_language::design::{Kind, Node, Operator as Written};
use mixwell_language::syntax::{Form, Operator, Syntax};

use super::Linear;
use crate::Result;
use crate::writer::Writer;

#[derive(Debug, Clone)]
pub(crate) struct NonLinear {
    node: Node,
    /// Those that it uses.
    pub parameters: Vec<String>,
}

impl NonLinear {
    /// `defined` are the parameters that have formulas.
    pub fn new(node: &Node, defined: &[&str]) -> Self {
        let is_used = |name: &&&str| node.names().iter().any(|(own, _)| own == *name);
        Self {
            node: node.clone(),
            parameters: defined.iter().filter(is_used).map(|&it| it.into()).collect(),
        }
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.parameters.iter().any(|own| own == name)
    }

    pub fn inputs(&self) -> Vec<&Node> {
        self.node
            .names()
            .into_iter()
            .filter(|(name, _)| !self.is_parameter(name))
            .map(|it| it.1)
            .collect()
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        if linear.response.support() == crate::families::Support::OrderedClasses
            && linear.is_location()
        {
            super::intercept::Form::Centred(
                writer.priors.whole(&[&linear.own("Intercept"), &linear.own("cut")]),
            )
            .write(writer, linear)?;
        }
        linear.parts.push(self.translate(writer, &self.node)?);
        Ok(())
    }

    /// What has no parameter in it is R's. The rest is the model language's, whose functions are Stan's.
    fn translate(&self, writer: &Writer, node: &Node) -> Result<Syntax> {
        if super::special::is_special(node) {
            let help = format!("put it in a parameter's linear formula, as in `a ~ 0 + {node}`");
            return Err(node
                .error("as in brms, this cannot stand in a non-linear formula")
                .help(help));
        }
        let is_data = !node.names().iter().any(|(name, _)| self.is_parameter(name));
        if let Some(name) = node.name().filter(|_| is_data) {
            let (column, kept) = (writer.training.expression(node), writer.training.kept);
            if let Some(labelled) =
                column.ok().filter(|_| kept.get(name).is_some_and(|it| it.is_text()))
            {
                // As in brms, the second of two levels is 1.
                let levels = labelled.levels(kept)?;
                let [_, second] = levels.labels() else {
                    let help = format!("give a parameter a value for each, as in `a ~ 0 + {node}`");
                    return Err(node
                        .error("a factor in a non-linear formula must have two levels")
                        .help(help));
                };
                return writer
                    .value(&node.combine(Written::Equal, &node.with(Kind::Text(second.clone()))));
            }
        }
        if is_data && (node.name().is_some() || writer.training.expression(node).is_ok()) {
            return writer.value(node);
        }
        let own = |inner: &Node| self.translate(writer, inner);
        let translated = match &node.kind {
            Kind::Name(name) => writer.parameters[name].clone(),
            Kind::Brackets(inner) => own(inner)?,
            Kind::Negate(inner) => -own(inner)?,
            Kind::Not(inner) => Form::Not(own(inner)?.into()).into(),
            Kind::Chain(first, rest) => {
                let join = |left: Syntax, (written, right): &(Written, Node)| {
                    let problem = || {
                        right.error(format!(
                            "`{}` cannot stand in a non-linear formula",
                            written.symbol()
                        ))
                    };
                    Ok(left.combine(operator(*written).ok_or_else(problem)?, own(right)?))
                };
                let joined: Result<Syntax> = rest.iter().try_fold(own(first)?, join);
                joined?
            }
            Kind::Call(..) if node.function() == Some("I") => own(node.argument()?)?,
            Kind::Call(_, arguments) if arguments.iter().all(|it| it.name.is_none()) => {
                let function = match node.function().unwrap_or_default() {
                    "plogis" => "inv_logit",
                    "qlogis" => "logit",
                    "pnorm" => "Phi",
                    "pmin" => "fmin",
                    "pmax" => "fmax",
                    name => name,
                };
                Syntax::call(
                    function,
                    arguments.iter().map(|it| own(&it.value)).collect::<Result<Vec<_>>>()?,
                )
            }
            _ => return Err(node.error("this cannot stand in a non-linear formula")),
        };
        Ok(translated.at(node.span))
    }
}

fn operator(written: Written) -> Option<Operator> {
    Some(match written {
        Written::Plus => Operator::Add,
        Written::Minus => Operator::Subtract,
        Written::Times => Operator::Multiply,
        Written::Divide => Operator::Divide,
        Written::Power => Operator::Power,
        Written::Less => Operator::Less,
        Written::LessOrEqual => Operator::AtMost,
        Written::Greater => Operator::Greater,
        Written::GreaterOrEqual => Operator::AtLeast,
        Written::Equal => Operator::Equal,
        Written::NotEqual => Operator::Unequal,
        Written::And => Operator::And,
        Written::DoubleBar => Operator::Or,
        _ => return None,
    })
}
