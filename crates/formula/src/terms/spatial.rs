//! `car(W, gr = area)`: an effect for each area, like those of its neighbours.

use mixwell_language::design::Node;
use mixwell_language::syntax::Syntax;

use super::{Linear, given, one_of};
use crate::Result;
use crate::roles::Role;
use crate::writer::{Writer, law};

#[derive(Debug, Clone)]
pub(crate) struct Spatial {
    call: Node,
    /// The name of the table of neighbours.
    neighbours: Node,
    pub(super) area: Node,
    /// The distribution of the effects, in the model language.
    law: &'static str,
}

impl Spatial {
    pub(super) fn parse(call: &Node) -> Result<Self> {
        let (neighbours, [_, area, kind]) = call.arguments(["M", "gr", "type"])?;
        let help = "write car(W, gr = area), where `area` holds the labels of the rows of W";
        let area =
            given(area).ok_or_else(|| call.error("`car` needs each row's area").help(help))?;
        let law = match one_of(kind, &["escar", "esicar", "icar", "bym2"])? {
            "escar" => "car",
            "bym2" => "bym2",
            _ => "icar",
        };
        Ok(Self { call: call.clone(), neighbours: neighbours.clone(), area: area.clone(), law })
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let (neighbours, term) = (writer.companion(&self.neighbours)?, self.area.plain_name());
        linear.heading(writer, &format!("Effects of each {term}, given its neighbours"));
        let sd = linear.positive(
            writer,
            ("sdcar", "sdcar"),
            (Role::GroupSpread, &term),
            &[],
            linear.spread_prior(1.0),
        );
        let mut arguments = vec![neighbours.clone(), sd];
        if self.law != "icar" {
            let name = linear.parameter(
                writer,
                if self.law == "car" { "car" } else { "rhocar" },
                Role::Structure,
                Some(&term),
            );
            let stated = writer.priors.whole(&[&name]).map(|it| it.bounded(Some(1.0)));
            arguments.push(writer.declare_shown(
                &name,
                &[],
                stated.unwrap_or(law("beta", [1.0, 1.0])),
            ));
        }
        let u = linear.parameter(writer, &format!("u_{term}"), Role::GroupEffects, Some(&term));
        let effects = writer.declare(
            &u,
            &[Syntax::call("levels", [neighbours])],
            Syntax::call(self.law, arguments).at(self.call.span),
        );
        linear.parts.push(
            effects.indexed([writer.index(std::slice::from_ref(&self.area))?]).at(self.area.span),
        );
        Ok(())
    }
}
