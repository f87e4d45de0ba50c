//! The kinds of term. Each is a file that declares its variables and adds its part to a predictor.

mod group;
mod horseshoe;
mod intercept;
mod offset;
mod population;
mod smooth;

use mixwell_language::syntax::Syntax;

pub(crate) use group::Group;
pub(crate) use horseshoe::Horseshoe;
pub(crate) use offset::Offset;
pub(crate) use population::Population;
pub(crate) use smooth::Smooth;

use crate::Result;
use crate::predictor::LOCATION;
use crate::response::Response;
use crate::roles::{Part, Role};
use crate::scales::Scales;
use crate::writer::Writer;

#[derive(Debug, Clone)]
pub(crate) enum Term {
    Population(Population),
    Smooth(Smooth),
    Group(Group),
    Offset(Offset),
}

impl Term {
    pub fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        match self {
            Self::Population(term) => term.write(writer, linear),
            Self::Smooth(term) => term.write(writer, linear),
            Self::Group(term) => term.write(writer, linear),
            Self::Offset(term) => term.write(writer, linear),
        }
    }
}

/// A linear predictor that is being written.
pub(crate) struct Linear<'a> {
    pub response: &'a Response,
    /// The response's place in the formula.
    pub place: usize,
    pub parameter: &'static str,
    /// What ends the names of its variables.
    pub suffix: String,
    pub scales: Scales,
    /// The response as a dimension, if each class has coefficients of its own.
    pub classes: Option<Syntax>,
    pub cutpoints: Option<Syntax>,
    /// What it is the sum of.
    pub parts: Vec<Syntax>,
}

impl Linear<'_> {
    /// This predictor's name for `stem`.
    fn own(&self, stem: &str) -> String {
        format!("{stem}{}", self.suffix)
    }

    /// Starts a paragraph that is about this predictor.
    fn heading(&self, writer: &mut Writer, words: &str) {
        let name = self.response.left.value.plain_name();
        writer.heading(&match self.parameter {
            _ if self.suffix.is_empty() => words.into(),
            LOCATION => format!("{words}, for {name}"),
            parameter => format!("{words}, for the {parameter} of {name}"),
        });
    }

    /// Names a new parameter of this predictor, and records its role.
    fn parameter(&self, writer: &mut Writer, stem: &str, role: Role, term: Option<&str>) -> String {
        let name = writer.parameter(&self.own(stem));
        self.record(writer, &name, role, term);
        name
    }

    fn record(&self, writer: &mut Writer, name: &str, role: Role, term: Option<&str>) {
        let (variable, parameter, term) =
            (name.into(), self.parameter.into(), term.map(String::from));
        writer.roles.push(Part { variable, role, response: self.place, parameter, term });
    }

    /// The classes after the baseline, if each has its own coefficients.
    fn contrasts(&self) -> Option<Syntax> {
        self.classes.clone().map(|classes| Syntax::call("drop_first", [classes]))
    }

    /// Declares `name` over `first`, any classes, and `last`, and gives it indexed by `first`.
    /// Every class has an effect, the baseline included, so that none is special.
    fn effects(
        &self,
        writer: &mut Writer,
        name: &str,
        (first, last): (&Syntax, Option<&Syntax>),
        law: Syntax,
    ) -> Syntax {
        let dimensions: Vec<_> =
            [first].into_iter().chain(&self.classes).chain(last).cloned().collect();
        let effects = writer.declare(name, &dimensions, law);
        let at = |class: Option<Syntax>| effects.indexed([first.clone()].into_iter().chain(class));
        match self.contrasts() {
            None => at(None),
            others => at(others) - at(Some(Syntax::text(&self.response.classes[0]))),
        }
    }

    /// Defines the sum of its parts, and gives its name.
    pub fn finish(&self, writer: &mut Writer) -> Syntax {
        let sum = self.parts.iter().cloned().reduce(|sum, part| sum + part);
        let name = writer.name(&self.own("eta"));
        writer.define(&name, sum.unwrap_or(0.0.into()), true)
    }
}

/// `matrix @ coefficients`.
fn product(matrix: Syntax, coefficients: impl Into<Syntax>) -> Syntax {
    matrix.combine(mixwell_language::syntax::Operator::Contract, coefficients)
}

fn normal(location: impl Into<Syntax>, scale: impl Into<Syntax>) -> Syntax {
    Syntax::call("normal", [location.into(), scale.into()])
}
