//! `s(x)`: a curve whose bend is estimated. Its straight part is among the population terms.

use mixwell_language::design::{Design, Node, Terms};
use mixwell_language::syntax::Syntax;

use super::{Linear, normal, product};
use crate::Result;
use crate::roles::Role;
use crate::scales::rounded;
use crate::writer::{Writer, law};

/// The call of `s`.
#[derive(Debug, Clone)]
pub(crate) struct Smooth(pub Node);

fn operand(call: &Node) -> Result<&Node> {
    Ok(call.arguments(["x", "k"])?.0.bare())
}

impl Smooth {
    /// Takes the smooths out of `terms`, and leaves the straight part of each in its place.
    pub fn take_from(terms: &mut Terms) -> Result<Vec<Self>> {
        let is_smooth = |node: &Node| node.function() == Some("s");
        let crossed = terms.terms.iter().filter(|term| term.len() > 1).flatten();
        if let Some(call) = crossed.map(|&v| &terms.variables[v]).find(|it| is_smooth(it)) {
            let help = "use a fixed basis, as in ns(x, 4) * f";
            return Err(call.error("a smooth cannot be part of an interaction").help(help));
        }
        let calls = terms.variables.iter().filter(|node| is_smooth(node));
        let smooths = calls.map(|call| operand(call).map(|_| Self(call.clone()))).collect();
        *terms = terms.map(|node| match is_smooth(node).then(|| operand(node)) {
            Some(Ok(x)) if x.name().is_some() || x.function().is_some() => x.clone(),
            Some(Ok(x)) => x.inside("I"),
            _ => node.clone(),
        });
        smooths
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let (terms, term) = (Terms::plain(&self.0)?, self.0.to_string());
        Design::new(&terms, &writer.training)?;
        let stem = format!("s_{}", operand(&self.0)?.plain_name());
        linear.heading(writer, &format!("The curvature of {term}"));
        let matrix = writer.design(&linear.own(&stem), &terms);
        let sd = linear.parameter(writer, &format!("sd_{stem}"), Role::SmoothSpread, Some(&term));
        let u =
            linear.parameter(writer, &format!("u_{stem}"), Role::SmoothCoefficients, Some(&term));

        let default = law("half_student_t", [3.0, rounded(2.5 * linear.scales.unit)]);
        let prior = writer.priors.whole(&[&sd]).map_or(default, |prior| prior.bounded(None));
        writer.show(&sd, &prior);
        writer.offer(&sd, &[]);
        let law = normal(0.0, writer.declare(&sd, &[], prior));
        let effects = linear.effects(writer, &u, (&matrix, None), law);
        let coefficients = if linear.classes.is_some() { effects } else { Syntax::named(&u) };
        linear.parts.push(product(matrix, coefficients));
        Ok(())
    }
}
