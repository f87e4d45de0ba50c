//! Lowers differential equations.

use foldhash::{HashMap, HashSet};
use mixwell_graph::{self as graph, Expr, Series};

use super::{Frame, Lowerer};
use crate::program::{Equations, Op, TermId, in_series};

impl<'g> Lowerer<'_, 'g> {
    pub(super) fn solve(&mut self, frame: Frame, id: TermId, spec: &Equations) -> Vec<Expr<'g>> {
        let (program, whole) = (self.program, self.whole(frame.source));
        if frame != whole {
            return self.parts(whole, id).iter().map(|&state| self.cut(frame, state)).collect();
        }
        // The terms that change between the rows, and what those read that does not.
        let (mut moving, mut is_moving) = (Vec::new(), HashSet::from_iter([spec.time]));
        let is_open = |op: &Op| matches!(op, Op::Apply(..) | Op::State(_));
        for id in program.reach(spec.rates.iter().copied(), |term| is_open(&term.op)) {
            let term = program.term(id);
            if term.moving || term.op.operands().iter().any(|it| is_moving.contains(it)) {
                moving.push(id);
                is_moving.insert(id);
            }
        }
        let read = moving.iter().flat_map(|&id| program.term(id).op.operands());
        let mut held: Vec<TermId> = read.chain(spec.rates.iter().copied()).collect();
        held.retain(|id| !is_moving.contains(id));
        held.sort_unstable();
        held.dedup();

        let [start, doses, operands, data] =
            [&spec.start[..], &spec.doses, &held, &[spec.from, spec.time, spec.links]]
                .map(|terms| Vec::from_iter(terms.iter().map(|&id| self.parts(whole, id)[0])));
        let column = |at: usize| data[at].broadcast(whole.len).constant().expect("times are data");
        let times = column(0).iter().zip(column(1).iter()).map(|(&from, &at)| [from, at]).collect();
        let series = Series::new(&in_series(&column(2)));
        let equations = graph::Equations {
            series,
            times,
            start: &start,
            doses: &doses,
            operands: &operands,
            steps: spec.steps,
        };
        self.g.solve(equations, |time, states, operands| {
            let mut values: HashMap<_, _> =
                held.into_iter().zip(operands.iter().copied()).collect();
            values.insert(spec.time, time);
            for id in moving {
                let value = match &program.term(id).op {
                    Op::State(place) => states[*place],
                    Op::Apply(function, all) => {
                        function(&Vec::from_iter(all.iter().map(|it| values[it])))
                    }
                    _ => unreachable!("nothing else may use a state"),
                };
                values.insert(id, value);
            }
            spec.rates.iter().map(|id| values[id]).collect()
        })
    }
}
