//! Random draws in named values: `normal_rng(mu, sigma)` and its like.

use mixwell_distributions::Outcome;

use super::calls::Call;
use super::law::{Draft, is_distribution, is_joint, unknown_distribution};
use super::line::Line;
use super::{Checker, Num};
use crate::error::{ModelError, Result};
use crate::lower::{Frame, Law};
use crate::program::{DimId, Draw, Form, Op, Parameter, Shape, TermId};

/// The ending of a function that draws from a distribution.
pub(super) const ENDING: &str = "_rng";

impl Checker<'_> {
    /// A draw for each element of the arguments, or of the line. If `is_whole`, it is all that the line
    /// has, and its arguments are read as those of a prior are.
    pub(super) fn draw(&mut self, call: Call, is_whole: bool) -> Result<Num> {
        let call = Call { name: call.name.strip_suffix(ENDING).unwrap_or(call.name), ..call };
        if !is_distribution(call.name) {
            return Err(unknown_distribution(call.name).or_at(call.span));
        }
        if ["weighted", "censored"].contains(&call.name) {
            return Err(self
                .blame(call.span, "does not exist: weights and censoring describe data")
                .help("draw from the distribution inside it"));
        }
        let is_continuous = |&id: &TermId| {
            matches!(self.program.term(id).op, Op::Parameter(_)) && !self.program.term(id).discrete
        };
        let seeds = Vec::from_iter((0..self.program.terms.len()).map(TermId).filter(is_continuous));
        if seeds.is_empty() {
            return Err(self
                .blame(call.whole, "comes before every continuous parameter")
                .help("move this line below the priors"));
        }
        let own = Line { span: call.whole, shape: Shape::SCALAR, groups: Vec::new() };
        let stated = self.line.clone().filter(|line| !line.shape.dims.is_empty());
        let mut draft = Draft::new(stated.clone().unwrap_or(own.clone()), None);
        if stated.is_none() && is_joint(call) {
            draft.line =
                Line { shape: self.vector_of(call)?, ..self.line.clone().unwrap_or(own.clone()) };
        }
        let form = self.form(call, &mut draft)?;
        let dims = &draft.line.shape.dims;
        let fits = |&it: &Num| {
            (!self.shape(it).row || dims.contains(&DimId::ROWS))
                && self.axes_into(it, dims).is_some()
        };
        let has_line = stated.is_some() && (is_whole || draft.arguments().iter().all(fits));
        if matches!(form, Form::Each(_)) && !has_line {
            let Shape { row, dims } = self.widest(draft.arguments())?;
            let dims = Vec::from_iter(row.then_some(DimId::ROWS).into_iter().chain(dims));
            draft.line = Line { shape: Shape::flat(dims), ..own };
        }
        let law = self.finish(form, &draft, call)?;
        let is_coded = self.tried(&law, Frame::NONE, |_, built| match built {
            Law::Each(each) if each.is_proper() => Ok(each.outcome() == Outcome::Class),
            Law::Joint(joint) if joint.is_proper() => Ok(false),
            _ => {
                Err(ModelError::at(call.whole, "this is improper, so nothing can be drawn from it"))
            }
        })?;
        let serial = self.program.terms.iter().filter(|it| matches!(it.op, Op::Draw(_))).count();
        let (shape, classes) = (law.shape.clone(), draft.classes.map(Into::into));
        let draw = Draw { law, seeds, serial, is_coded, classes };
        let drawn = self.push(Op::Draw(Box::new(draw)), shape)?;
        self.by_row(drawn)
    }

    /// The dimension that the last vector or matrix among the arguments ends in.
    fn vector_of(&mut self, call: Call) -> Result<Shape> {
        for argument in call.arguments.iter().rev().filter(|_| call.name != "ordered") {
            let value = self.number(&argument.value)?;
            if let Some(&dim) = self.shape(value).dims.last() {
                return Ok(Shape::flat([dim]));
            }
        }
        Ok(Shape::SCALAR)
    }

    fn draw_behind(&self, roots: impl IntoIterator<Item = TermId>) -> Option<TermId> {
        let all = self.program.reach(roots, |term| term.random);
        all.into_iter().find(|&id| matches!(self.program.term(id).op, Op::Draw(_)))
    }

    pub(super) fn is_drawn(&self, num: Num) -> bool {
        self.draw_behind([num.id]).is_some()
    }

    /// The element of `values` along its first dimension whose label is `index`, or that is at that
    /// place among words. It is NaN if there is none.
    pub(super) fn drawn_element(&mut self, values: Num, index: Num) -> Result<Num> {
        let dim = self.program.dim(self.shape(values).dims[0]);
        let labels = dim.numbers().unwrap_or_else(|| (1..=dim.len).map(|it| it as f64).collect());
        let mut chosen = self.scalar(f64::NAN)?;
        for (place, label) in labels.into_iter().enumerate() {
            let operands = [index, self.scalar(label)?, self.component(values, 0, place)?, chosen];
            chosen = self.apply(|x| x[0].eq(x[1]).select(x[2], x[3]), &operands)?;
        }
        Ok(chosen)
    }

    /// A density that changed at random would be no density.
    pub(super) fn refuse_drawn_density(&self) -> Result<()> {
        let program = &self.program;
        let priors = program.parameters.iter().flat_map(Parameter::prior_terms);
        let lines = program.observations.iter().flat_map(|it| it.law.terms().chain([it.value]));
        let Some(id) = self.draw_behind(priors.chain(lines).chain(program.targets.iter().copied()))
        else {
            return Ok(());
        };
        let problem = "is a random draw, so no prior, observed line or `target` can depend on it";
        Err(self
            .blame(program.term(id).span, problem)
            .help("for an unknown that they depend on, write `name ~ distribution(…)`"))
    }
}
