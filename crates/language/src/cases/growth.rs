//! Which dimensions new data may add to: those where doing so changes no fitted value.

use crate::program::{Axis, DimId, Form, LawSpec, Op, Origin, Program, TermId};

/// Every term that a prior or an observed line is made from, or `further` ones are.
pub(super) fn terms_in_use(program: &Program, further: &[TermId]) -> Vec<TermId> {
    let priors = program.parameters.iter().flat_map(|it| it.prior_terms());
    let lines = program.observations.iter().flat_map(|line| line.law.terms().chain([line.value]));
    program.reach(priors.chain(lines).chain(further.iter().copied()), |_| true)
}

/// For each dimension, whether it can grow.
pub(super) fn open_dimensions(program: &Program, in_use: &[TermId]) -> Vec<bool> {
    let mut open: Vec<bool> =
        program.dims.iter().map(|it| matches!(it.origin, Origin::Found | Origin::Rows)).collect();
    let mut close = |dims: &[DimId]| dims.iter().for_each(|dim| open[dim.0] = false);
    let consumed = |law: &LawSpec| match law.form {
        Form::Each(_) => None,
        _ => law.shape.dims.last().copied(),
    };
    for parameter in &program.parameters {
        for piece in &parameter.pieces {
            // A normal vector's further elements can be drawn given the rest.
            let is_normal =
                matches!(piece.law.form, Form::Joint(family) if family.name == "multi_normal");
            close(consumed(&piece.law).filter(|_| !is_normal).as_slice());
            if !piece.proper || piece.cover.is_some() {
                close(&parameter.dims);
            }
        }
    }
    for term in in_use.iter().map(|&id| program.term(id)) {
        let (own, dims_of) = (&term.shape.dims, |id: &TermId| &program.shape(*id).dims);
        match &term.op {
            Op::Constant(_) | Op::SumRows(..) => close(own),
            Op::Join(items) if items.len() > 1 => {
                items
                    .iter()
                    .for_each(|item| close(&dims_of(item)[..dims_of(item).len() + 1 - own.len()]));
            }
            Op::View(source, axes) => {
                for (axis, &from) in axes.iter().zip(dims_of(source)) {
                    match *axis {
                        Axis::Keep(to) if own[to] != from => close(&[own[to], from]),
                        Axis::Subset(to, _) => close(&[own[to]]),
                        _ => {}
                    }
                }
            }
            Op::Reduce(_, source) => close(&dims_of(source)[own.len()..]),
            // A lower triangle gives each element nothing from those after it.
            Op::Contract(left, _) if matches!(program.term(*left).op, Op::Cholesky(_)) => {}
            Op::Contract(_, right) => close(&dims_of(right)[..1]),
            Op::Running(_) => close(own.last().copied().as_slice()),
            Op::Filter(_, coefficients, _) => close(dims_of(coefficients)),
            Op::Recur(recurrence) => recurrence.first.iter().for_each(|it| close(dims_of(it))),
            Op::Draw(draw) => close(consumed(&draw.law).as_slice()),
            Op::Position(_, dim) => close(&[*dim]),
            Op::Density(_, law, _) => close(consumed(law).as_slice()),
            _ => {}
        }
    }
    open
}
