//! Differential equations: `prey, predator = ode(at = t, start = […], rates = […])`.

use mixwell_data::number_label;

use super::calls::Call;
use super::{Checker, Num, Value};
use crate::error::Result;
use crate::limits;
use crate::program::{Equations, Op, Sequence, Shape, TermId, in_series};
use crate::syntax::Syntax;

/// The steps that a series may take unless the model says otherwise. The search for modes tries wild
/// rates, each of which costs this many.
const STEPS: usize = 2_000;

const ARGUMENTS: [&str; 7] = ["at", "start", "rates", "from", "doses", "by", "steps"];

impl Checker<'_> {
    pub(super) fn equations(&mut self, left: &Syntax, call: Call) -> Result<()> {
        let (own, locals) = call.apart_from_locals(&ARGUMENTS);
        let call = Call { arguments: &own, ..call };
        let ([at, start, rates], [from, doses, by, steps]) =
            self.bind(call, ["at", "start", "rates"], ["from", "doses", "by", "steps"])?;
        let states = self.state_names(left)?;
        limits::states(states.len())?;
        if let Some(index) = states.iter().find_map(|state| state.2.first()) {
            return Err(self.blame(index.span, "cannot index a state, which is one number a row"));
        }
        let names = Vec::from_iter(states.iter().map(|state| state.0.to_owned()));
        let Value::Column(_) = self.value(at)? else {
            return Err(self.blame(at.span, "must be a column of times"));
        };
        let (time, zero) = (self.number(at)?, self.scalar(0.0)?);
        // A row that is dropped could have held a dose.
        let sequence = Sequence {
            allows_ties: true,
            is_stated: doses.is_none(),
            ..self.sequence([by, Some(at)])?
        };
        let links = self.earlier(sequence, 1)?;
        let origin = from.map_or(Ok(zero), |from| self.plain_number(from))?;
        self.check_origin(time, origin, links, from.is_some())?;
        let start = self.one_each(start, names.len())?;
        let doses =
            doses.map_or(Ok(vec![zero.id; names.len()]), |it| self.one_each(it, names.len()))?;
        let steps = steps.map(|it| self.number(it).and_then(|it| self.whole_number(it)));
        let steps = steps.transpose()?.map_or(STEPS, |steps| steps.max(0) as usize);
        limits::steps(steps)?;
        self.states = names;
        let rates =
            self.with_locals(call, &ARGUMENTS, &locals, |this| this.one_each(rates, states.len()))?;
        self.states.clear();
        let equations =
            Equations { time: time.id, from: origin.id, links, start, doses, rates, steps };
        self.refuse_held_time(&equations)?;
        let shape = Shape { row: true, dims: vec![self.count(states.len() as i64)?] };
        let all = self.push(Op::Ode(Box::new(equations)), shape)?;
        for (place, (name, span, _)) in states.into_iter().enumerate() {
            let state = self.component(all, 0, place)?;
            self.name_state(name, span, state)?;
        }
        Ok(())
    }

    fn one_each(&mut self, list: &Syntax, states: usize) -> Result<Vec<TermId>> {
        let items = self.for_each_state(list, states)?;
        items.iter().map(|item| Ok(self.plain_number(item)?.id)).collect()
    }

    /// A series cannot be seen before it starts. Where it starts is a guess only if all agree on 0.
    fn check_origin(&self, time: Num, origin: Num, links: TermId, is_stated: bool) -> Result<()> {
        let column = |num| self.data(num).map(|mut all| all.swap_remove(0));
        let (times, origins) = (column(time)?, column(origin)?);
        let links = column(Num { id: links, ..time })?;
        let table = self.table()?;
        for (row, _) in in_series(&links).into_iter().filter(|it| it.1 == 0) {
            let (first, origin) = (times[row], origins[row.min(origins.len() - 1)]);
            let seen = || {
                let (first, row) = (number_label(first), table.row_number(row));
                format!("starts at {first}, in row {row} of {}", table.source())
            };
            if !is_stated && first != 0.0 {
                let problem = format!("{}, so it is not clear when `start` holds", seen());
                return Err(self.blame(time.span, problem).help("add `from = …`, with that time"));
            }
            if first < origin || origin.is_nan() {
                let problem = format!("{}, but `from` is {}", seen(), number_label(origin));
                return Err(self.blame(time.span, problem));
            }
        }
        Ok(())
    }

    /// The time runs on between the rows only in arithmetic. Anything else would hold it still.
    fn refuse_held_time(&self, equations: &Equations) -> Result<()> {
        let program = &self.program;
        let inner =
            program.reach(equations.rates.iter().copied(), |it| matches!(it.op, Op::Apply(..)));
        let operands = inner.iter().flat_map(|&id| program.term(id).op.operands());
        for id in operands.chain(equations.rates.iter().copied()) {
            let term = program.term(id);
            let reads_time = || program.reach([id], |it| it.shape.row).contains(&equations.time);
            if !matches!(term.op, Op::Apply(..) | Op::Field(_)) && !term.is_serial() && reads_time()
            {
                let problem =
                    "uses the time, which a rate can do only in arithmetic on single numbers";
                return Err(self.blame(term.span, problem));
            }
        }
        Ok(())
    }
}
