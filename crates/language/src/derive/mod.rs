//! Models that answer other questions of the same draws: one line alone, an expression in each row,
//! or a row whose groups are typical or new. They have the model's parameters, and are for
//! [`Model::cases`], not for sampling.

mod columns;
mod fixing;
mod groups;

use mixwell_distributions::{Domain, Family};

use crate::error::{ModelError, Result};
use crate::program::{Form, LawSpec, Observation, Op, Program, Shape, Term, TermId, Univariate};
use crate::syntax::{Span, parse_expression};
use crate::{Model, Observed, Response, check};

/// What the likelihood of an observed line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    /// A density, whose size depends on the units.
    Density,
    /// A probability at some values, such as a hurdle's zeros, and a density elsewhere.
    Mixed,
    /// A probability.
    Probability,
}

impl Model {
    /// The model with no observed line but this one, so that it needs no other's columns.
    pub fn only_line(&self, line: usize) -> Model {
        let mut program = self.program().clone();
        program.set_aside = program.all_lines().to_vec();
        program.observations = vec![program.observations.swap_remove(line)];
        self.with_program(program)
    }

    /// A model whose lines take the value of `text` in each row, for certain. An expression with a
    /// dimension besides the rows gets a line for each element, which is named by its label.
    pub fn of_expression(&self, text: &str) -> Result<Model> {
        let checked = parse_expression(text)
            .and_then(|syntax| check::check_by_row(text, &syntax, self.table(), self.known()));
        let (mut program, parts) = checked.map_err(|error| error.shown_in(text))?;
        let Some(first) = program.observations.first().cloned() else {
            return Err(ModelError::new("the model observes no column, so it has no rows"));
        };
        program.set_aside = program.all_lines().to_vec();
        let line = |(label, value): (Option<String>, TermId)| {
            let (form, arguments) = (Form::Each(Univariate::Point(0)), vec![(value, first.span)]);
            let reached = program.reach([value], |term| term.shape.row);
            let about = Observed {
                name: label.unwrap_or_else(|| text.trim().into()),
                column: None,
                response: Response::Continuous,
                by_row: true,
                first_row: program.term(value).lead_in,
                latent_by_row: reached
                    .iter()
                    .any(|&it| matches!(program.term(it).op, Op::Spread(_))),
                ..first.about.clone()
            };
            let law = LawSpec { form, arguments, shape: Shape::COLUMN, ..first.law.clone() };
            Observation { law, value, about, success: None, skipped: None, ..first.clone() }
        };
        program.observations = parts.into_iter().map(line).collect();
        Ok(self.with_program(program))
    }

    /// The model with one trial in each row, whose means are then probabilities. `None` if no line
    /// counts successes.
    pub fn per_trial(&self) -> Option<Model> {
        let mut program = self.program().clone();
        let (one, mut found) = (program.constant(1.0), false);
        for line in &mut program.observations {
            for place in trials(&line.law) {
                (line.law.arguments[place].0, found) = (one, true);
            }
        }
        found.then(|| self.with_program(program))
    }

    /// The model with zero for everything that looks at earlier rows, so that a series has no errors
    /// carried over.
    pub fn without_history(&self) -> Model {
        let program = self.program().clone();
        let serial =
            (0..program.terms.len()).map(TermId).filter(|&id| program.term(id).is_serial());
        let fixed = Vec::from_iter(serial.map(|id| (id, None)));
        self.with_program(program.fixing(&fixed))
    }

    /// For a line that observes vectors made of named columns, those names.
    pub fn elements(&self, line: usize) -> Option<&[String]> {
        let (program, line) = (self.program(), &self.program().observations[line]);
        let is_columns = line.about.by_row && matches!(line.about.response, Response::Vector(_));
        program
            .dim(*program.shape(line.value).dims.last().filter(|_| is_columns)?)
            .labels
            .as_deref()
    }

    /// Whether a line gives densities or probabilities.
    pub fn measure(&self, line: usize) -> Measure {
        let line = &self.program().observations[line];
        match (&line.about.response, &line.law.form) {
            (Response::Counts | Response::Classes(_), _) => Measure::Probability,
            (_, Form::Joint(family)) if family.name.contains("multinomial") => Measure::Probability,
            (_, Form::Each(law)) if has_atoms(law) => Measure::Mixed,
            _ => Measure::Density,
        }
    }
}

fn has_atoms(law: &Univariate) -> bool {
    let is_atom = |part: &Univariate| match part {
        Univariate::Family(family, _) => {
            ["hurdle", "inflated"].iter().any(|it| family.name.contains(it))
        }
        _ => matches!(part, Univariate::Point(_)),
    };
    components(law).into_iter().any(is_atom)
}

/// The families and points that a law is made of.
fn components(law: &Univariate) -> Vec<&Univariate> {
    match law.latent() {
        Univariate::Mixture(_, parts) => parts.iter().flat_map(components).collect(),
        Univariate::Truncated(inner, _) | Univariate::Shifted(inner, _) => components(inner),
        plain => vec![plain],
    }
}

/// The places of the arguments that are numbers of trials.
pub(crate) fn trials(law: &LawSpec) -> Vec<usize> {
    let place = |family: &Family| {
        family.arguments.iter().position(|it| it.name == "N" && it.domain == Domain::Count)
    };
    let of_part = |part: &Univariate| match part {
        Univariate::Family(family, places) => Some(places[place(family)?]),
        _ => None,
    };
    match &law.form {
        // One trial would not meet bounds that were set on many.
        Form::Each(each) if matches!(each.latent(), Univariate::Truncated(..)) => Vec::new(),
        Form::Each(each) => components(each).into_iter().filter_map(of_part).collect(),
        Form::Joint(family) => Vec::from_iter(place(family)),
        _ => Vec::new(),
    }
}

impl Program {
    fn constant(&mut self, value: f64) -> TermId {
        self.terms.push(Term {
            op: Op::Constant([value].into()),
            shape: Shape::SCALAR,
            span: Span::default(),
            random: false,
            moving: false,
            lead_in: 0,
            hops: 0,
            ..self.terms[0].clone()
        });
        TermId(self.terms.len() - 1)
    }
}

/// Whether an elementwise term is this function of two operands. Equal nodes of a graph are one.
fn is_operation(op: &Op, operation: crate::program::Elementwise) -> bool {
    let Op::Apply(function, operands) = op else { return false };
    let graph = mixwell_graph::Graph::new();
    let inputs = [graph.input(1), graph.input(1)];
    operands.len() == 2 && function(&inputs).id() == operation(&inputs).id()
}
