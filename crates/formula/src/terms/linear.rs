//! A predictor while it is being written, and what its terms have in common.

use mixwell_language::design::Node;
use mixwell_language::syntax::{Span, Syntax};
use mixwell_system::Shared;

use crate::Result;
use crate::defaults::{Scales, rounded};
use crate::families::Support;
use crate::predictor::{LOCATION, Predictor};
use crate::response::Response;
use crate::roles::{Part, Role};
use crate::writer::{Writer, law};

pub(crate) struct Linear<'a> {
    pub response: &'a Response,
    /// The response's place in the formula.
    pub place: usize,
    pub predictor: &'a Predictor,
    /// What ends the names of its variables.
    pub suffix: String,
    pub scales: Scales,
    /// The response as a dimension, if each class has coefficients of its own.
    pub classes: Option<Syntax>,
    /// Whether it is a parameter of a non-linear formula, and not of the family.
    pub is_free: bool,
    /// What it is the sum of.
    pub parts: Vec<Syntax>,
    /// What was taken from its terms to centre them.
    pub shifts: Vec<Syntax>,
    /// Its intercept, if that was declared with others.
    pub level: Option<Syntax>,
    /// What an ordinal family needs besides: `cutpoints`, `steps` and `specific`.
    pub named: Vec<(&'static str, Syntax)>,
    /// What groups add to the coefficients of `mo`, `me` and `mi` terms, with each one's label and place.
    pub varying: Vec<(String, Span, Syntax)>,
    pub carried: Option<super::series::Carried>,
    /// The residual standard deviation, if that can scale its priors.
    pub sigma: Option<Syntax>,
    /// The columns of its population terms.
    pub columns: Vec<Shared<f64>>,
    /// The most that a long tail has swollen the spread of one of them, and so moved its mean.
    pub skew: f64,
}

impl<'a> Linear<'a> {
    pub fn new(
        response: &'a Response,
        place: usize,
        predictor: &'a Predictor,
        suffix: String,
        scales: Scales,
    ) -> Self {
        let (classes, is_free, parts, shifts, level, named, columns) = Default::default();
        Self {
            response,
            place,
            predictor,
            suffix,
            scales,
            classes,
            is_free,
            parts,
            shifts,
            level,
            named,
            columns,
            varying: Vec::new(),
            carried: None,
            sigma: None,
            skew: 1.0,
        }
    }

    /// This predictor's name for `stem`.
    pub(super) fn own(&self, stem: &str) -> String {
        format!("{stem}{}", self.suffix)
    }

    pub fn is_location(&self) -> bool {
        self.predictor.parameter == LOCATION
    }

    /// Starts a paragraph that is about this predictor.
    pub(super) fn heading(&self, writer: &mut Writer, words: &str) {
        let name = self.response.left.name();
        writer.heading(&match &self.predictor.parameter {
            _ if self.suffix.is_empty() => words.into(),
            _ if self.is_location() => format!("{words}, for {name}"),
            parameter => format!("{words}, for the {parameter} of {name}"),
        });
    }

    /// Names a new parameter of this predictor, and records its role.
    pub(super) fn parameter(
        &self,
        writer: &mut Writer,
        stem: &str,
        role: Role,
        term: Option<&str>,
    ) -> String {
        let name = writer.parameter(&self.own(stem));
        self.record(writer, &name, role, term);
        name
    }

    pub(super) fn record(&self, writer: &mut Writer, name: &str, role: Role, term: Option<&str>) {
        let (variable, parameter, term) =
            (name.into(), self.predictor.parameter.clone(), term.map(String::from));
        writer.roles.push(Part { variable, role, response: self.place, parameter, term });
    }

    /// Declares a positive parameter, with the user's prior on it or on its `class`, or else `default`.
    pub(super) fn positive(
        &self,
        writer: &mut Writer,
        (stem, class): (&str, &str),
        (role, term): (Role, &str),
        dimensions: &[Syntax],
        default: Syntax,
    ) -> Syntax {
        let name = self.parameter(writer, stem, role, Some(term));
        // brms names a process by its columns and any level alone.
        let short =
            term.split('(').next().unwrap_or_default().to_owned() + stem.trim_start_matches(class);
        let stated = writer
            .priors
            .of_term(&name, &self.own(class), &[term, &short])
            .map(|it| it.bounded(None));
        writer.declare_shown(&name, dimensions, stated.unwrap_or(default))
    }

    /// The default prior of the standard deviation of something that is added to it, times `factor`.
    pub(super) fn spread_prior(&self, factor: f64) -> Syntax {
        law("half_student_t", [3.0, rounded(factor * crate::defaults::BREADTH * self.scales.unit)])
    }

    /// The number of thresholds, for a `term` that has coefficients at each.
    pub(super) fn thresholds(&self, term: &Node) -> Result<usize> {
        match self.response.support() == Support::OrderedClasses && self.is_location() {
            true => Ok(self.response.steps()),
            false => Err(term.error("`cs` is for the location of an ordinal family")),
        }
    }

    /// The classes after the baseline, if each has its own coefficients.
    pub(super) fn contrasts(&self) -> Option<Syntax> {
        self.classes.clone().map(|classes| Syntax::call("drop_first", [classes]))
    }

    /// The dimensions of effects: `first`, any classes, and `last`. Every class has an effect, the
    /// baseline included, so that none is special.
    pub(super) fn dimensions(&self, first: &Syntax, last: Option<&Syntax>) -> Vec<Syntax> {
        [first].into_iter().chain(&self.classes).chain(last).cloned().collect()
    }

    /// Such `effects` at `index`; for classes, less the baseline's.
    pub(super) fn picked(&self, effects: &Syntax, index: &Syntax) -> Syntax {
        let at = |class: Option<Syntax>| effects.indexed([index.clone()].into_iter().chain(class));
        match self.contrasts() {
            None => at(None),
            others => at(others) - at(Some(Syntax::text(&self.response.classes[0]))),
        }
    }

    /// The sum of its parts.
    pub(super) fn sum(&self) -> Syntax {
        self.parts.iter().cloned().reduce(|sum, part| sum + part).unwrap_or(0.0.into())
    }

    /// Defines the sum of its parts, and gives its name.
    pub fn finish(&self, writer: &mut Writer) -> Syntax {
        let name =
            writer.name(&if self.is_free { self.suffix[1..].into() } else { self.own("eta") });
        writer.define(&name, self.sum(), true)
    }
}
