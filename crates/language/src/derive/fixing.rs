//! Fixes terms at single numbers, and cuts away what then has no bearing on the result.

use foldhash::HashMap;

use super::is_operation;
use crate::program::{Op, Program, Reduction, Shape, Term, TermId};

fn is_sum(op: &Op) -> bool {
    is_operation(op, |x| x[0] + x[1]) || is_operation(op, |x| x[0] - x[1])
}

impl Program {
    /// The program with every element of each term equal to a scalar term, or else to zero.
    pub(super) fn fixing(self, fixed: &[(TermId, Option<TermId>)]) -> Self {
        let mut program = self;
        let (count, nothing) = (program.terms.len(), program.constant(0.0));
        let is_something =
            |id: &TermId| !matches!(&program.term(*id).op, Op::Constant(it) if it[0] == 0.0);
        // The terms that have become one number throughout.
        let mut uniform: HashMap<TermId, TermId> = fixed
            .iter()
            .map(|&(id, number)| (id, number.filter(is_something).unwrap_or(nothing)))
            .collect();
        for id in (0..count).map(TermId) {
            let is_zero = |id: &TermId| uniform.get(id) == Some(&nothing);
            let op = &program.term(id).op;
            let number = match op {
                _ if uniform.contains_key(&id) => Some(uniform[&id]),
                Op::View(source, _) => uniform.get(source).copied(),
                Op::Contract(a, b) => (is_zero(a) || is_zero(b)).then_some(nothing),
                Op::Reduce(Reduction::Sum, it) => is_zero(it).then_some(nothing),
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
        program
    }
}
