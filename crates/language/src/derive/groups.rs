//! Group effects at their centres, or drawn afresh.

use super::is_operation;
use crate::Model;
use crate::error::{ModelError, Result};
use crate::program::{Axis, Field, Form, Op, Origin, Parameter, Program, TermId, Univariate};

/// The families whose argument `mu` is their centre.
const SYMMETRIC: [&str; 8] = [
    "normal",
    "student_t",
    "cauchy",
    "laplace",
    "double_exponential",
    "logistic",
    "multi_normal",
    "multi_student_t",
];

impl Model {
    /// The parameters that look like group effects: each has an element for every level of a column,
    /// and a spread that is learnt, in its prior or as a factor that multiplies it.
    pub fn group_effects(&self) -> Vec<String> {
        let (program, processes) = (self.program(), self.program().processes());
        let is_grouping = |dim| {
            let indexes = |field: &Field| matches!(field, Field::Codes { dim: own, open: true, .. } if *own == dim);
            program.dim(dim).origin == Origin::Found
                && processes.iter().all(|own| own.0 != dim)
                && program.fields.iter().any(indexes)
        };
        let is_effect = |&(index, it): &(usize, &Parameter)| {
            let is_learnt = |term| program.term(term).random;
            it.dims.iter().any(|&dim| is_grouping(dim))
                && matches!(&it.pieces[..], [only] if only.proper
                    && (only.law.terms().any(is_learnt) || program.is_scaled(index)))
        };
        program
            .parameters
            .iter()
            .enumerate()
            .filter(is_effect)
            .map(|(_, it)| it.name.clone())
            .collect()
    }

    /// The model with the parameters called `names` at zero or, unless `zero`, at the centres of their
    /// priors. It needs no column that only picks or multiplies them.
    pub fn centring(&self, names: &[String], zero: bool) -> Result<Model> {
        let (mut program, mut fixed) = (self.program().clone(), Vec::new());
        for id in (0..program.terms.len()).map(TermId) {
            let Op::Parameter(index) = program.term(id).op else { continue };
            if !names.contains(&program.parameters[index].name) {
                continue;
            }
            let centre = (!zero).then(|| program.centre(index)).transpose()?;
            let own = &program.shape(id).dims;
            match centre.map(|it| (it, &program.shape(it).dims)) {
                Some((centre, dims)) if !dims.is_empty() => {
                    let axis = |dim| {
                        Axis::Keep(own.iter().position(|it| it == dim).unwrap_or(own.len() - 1))
                    };
                    program.terms[id.0].op = Op::View(centre, dims.iter().map(axis).collect());
                }
                _ => fixed.push((id, centre)),
            }
        }
        Ok(self.with_program(program.fixing(&fixed)))
    }

    /// The model with the parameters called `names` drawn from their priors in each draw, as those
    /// of new levels are.
    pub fn redrawing(&self, names: &[String]) -> Result<Model> {
        let mut program = self.program().clone();
        for (index, it) in
            program.parameters.iter().enumerate().filter(|(_, it)| names.contains(&it.name))
        {
            if it.pieces.iter().any(|piece| !piece.proper) {
                return Err(ModelError::new(format!(
                    "the prior of `{}` is improper, so no new group can be drawn from it",
                    it.name
                )));
            }
            program.redrawn.push(index);
        }
        Ok(self.with_program(program))
    }
}

impl Program {
    /// The term that a parameter's prior is symmetric about.
    fn centre(&self, index: usize) -> Result<TermId> {
        let parameter = &self.parameters[index];
        let law = &parameter.pieces[0].law;
        let found = match &law.form {
            Form::Each(Univariate::Family(family, places)) => Some((family, places.clone())),
            Form::Joint(family) => Some((family, (0..law.arguments.len()).collect())),
            _ => None,
        };
        let place = found.filter(|(family, _)| SYMMETRIC.contains(&family.name)).and_then(
            |(family, places)| {
                Some(places[family.arguments.iter().position(|it| it.name == "mu")?])
            },
        );
        place.map(|place| law.arguments[place].0).ok_or_else(|| {
            ModelError::new(format!(
                "the prior of `{}` is not symmetric, so its groups have no centre to be set to; \
                 use the fitted groups or new ones",
                parameter.name
            ))
        })
    }

    /// Whether a parameter is a standard score that a positive parameter multiplies.
    fn is_scaled(&self, index: usize) -> bool {
        let source = |mut id: TermId| {
            while let Op::View(inner, _) = self.term(id).op {
                id = inner;
            }
            id
        };
        let is_own = |id| matches!(self.term(source(id)).op, Op::Parameter(own) if own == index);
        let is_spread = |id| self.term(id).random && !self.shape(id).row && !is_own(id);
        let law = &self.parameters[index].pieces[0].law;
        let is_standard = law.terms().all(
            |it| matches!(&self.term(it).op, Op::Constant(values) if values[..] == [0.0] || values[..] == [1.0]),
        );
        let scales = |op: &Op| match op.operands()[..] {
            [a, b] if (is_own(a) && is_spread(b)) || (is_own(b) && is_spread(a)) => {
                matches!(op, Op::Contract(..)) || is_operation(op, |x| x[0] * x[1])
            }
            _ => false,
        };
        is_standard && self.terms.iter().any(|term| scales(&term.op))
    }
}
