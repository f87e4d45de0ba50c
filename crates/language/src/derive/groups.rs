//! Group effects at their centres, or drawn afresh.

use foldhash::HashMap;

use super::is_operation;
use crate::Model;
use crate::error::{ModelError, Result};
use crate::program::{
    Axis, Field, Form, Op, Origin, Parameter, Program, Shape, Term, TermId, Univariate,
};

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
        let program = self.program();
        let is_grouping = |dim| {
            let indexes = |field: &Field| matches!(field, Field::Codes { dim: own, open: true, .. } if *own == dim);
            program.dim(dim).origin == Origin::Found && program.fields.iter().any(indexes)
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
        let mut program = self.program().clone();
        let (count, nothing) = (program.terms.len(), program.constant(0.0));
        // The terms that have become one number throughout.
        let mut uniform: HashMap<TermId, TermId> = HashMap::default();
        for id in (0..count).map(TermId) {
            let is_zero = |id: &TermId| uniform.get(id) == Some(&nothing);
            let op = &program.term(id).op;
            let number = match op {
                Op::Parameter(index) if names.contains(&program.parameters[*index].name) => {
                    let centre = if zero { nothing } else { program.centre(*index)? };
                    let (own, its) = (&program.shape(id).dims, &program.shape(centre).dims);
                    if !its.is_empty() {
                        let axis = |dim| {
                            Axis::Keep(own.iter().position(|it| it == dim).unwrap_or(own.len() - 1))
                        };
                        program.terms[id.0].op = Op::View(centre, its.iter().map(axis).collect());
                        continue;
                    }
                    let is_nothing =
                        matches!(&program.term(centre).op, Op::Constant(it) if it[0] == 0.0);
                    Some(if is_nothing { nothing } else { centre })
                }
                Op::View(source, _) => uniform.get(source).copied(),
                Op::Contract(a, b) => (is_zero(a) || is_zero(b)).then_some(nothing),
                Op::Reduce(crate::program::Reduction::Sum, it) => is_zero(it).then_some(nothing),
                Op::Apply(_, all)
                    if all.iter().any(is_zero) && is_operation(op, |x| x[0] * x[1]) =>
                {
                    Some(nothing)
                }
                Op::Apply(_, all) if all.iter().all(is_zero) && is_sum(op) => Some(nothing),
                Op::Apply(function, all) if all.iter().any(|it| uniform.contains_key(it)) => {
                    let number = |id: &TermId| {
                        uniform
                            .get(id)
                            .copied()
                            .or((*program.shape(*id) == Shape::SCALAR).then_some(*id))
                    };
                    let Some(numbers) = all.iter().map(number).collect() else { continue };
                    let op = Op::Apply(*function, numbers);
                    program.terms.push(Term {
                        op,
                        shape: Shape::SCALAR,
                        ..program.term(id).clone()
                    });
                    Some(TermId(program.terms.len() - 1))
                }
                _ => None,
            };
            if let Some(number) = number {
                uniform.insert(id, number);
                program.terms[id.0].op = Op::Apply(|x| x[0], vec![number]);
            }
        }
        Ok(self.with_program(program))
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

fn is_sum(op: &Op) -> bool {
    is_operation(op, |x| x[0] + x[1]) || is_operation(op, |x| x[0] - x[1])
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
