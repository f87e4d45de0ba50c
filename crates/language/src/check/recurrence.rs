//! Recurrences: `level, trend = recur(first = […], next = […])`, and the lags within them.

use foldhash::HashMap;

use super::calls::Call;
use super::line::Line;
use super::{Checker, Num};
use crate::error::Result;
use crate::limits;
use crate::program::{self, Axis, DimId, NO_ROW, Op, Sequence, Shape, TermId};
use crate::syntax::Syntax;

pub(super) const ARGUMENTS: [&str; 4] = ["first", "next", "by", "order"];

/// A `recur` that is being checked.
#[derive(Default)]
pub(super) struct Recurrence {
    /// Each state's name, and its dimensions besides `row`.
    states: Vec<(String, Vec<DimId>)>,
    /// What its plain lags follow, unless that is the table.
    sequence: Option<Sequence>,
    /// How many rows back each of those looks.
    steps: HashMap<TermId, usize>,
    /// The lags that have a value of their own before the start, and how far back each looks even so.
    filled: HashMap<TermId, usize>,
}

impl Checker<'_> {
    /// Runs `work` with its plain lags following `sequence`, and says how far back each of them looks.
    pub(super) fn following<T>(
        &mut self,
        sequence: Sequence,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, HashMap<TermId, usize>) {
        self.recurrence = Some(Recurrence { sequence: Some(sequence), ..Recurrence::default() });
        let done = work(self);
        (done, self.recurrence.take().expect("it was just set").steps)
    }

    /// The state of this name in the row at hand, if one is being defined.
    pub(super) fn state_named(&mut self, name: &str) -> Option<Result<Num>> {
        let states = &self.recurrence.as_ref()?.states;
        let state = states.iter().position(|it| it.0 == name)?;
        let shape = Shape::COLUMN.with(&states[state].1[..]);
        Some(self.push(Op::Previous(state, 0), shape))
    }

    fn open(&mut self) -> &mut Recurrence {
        self.recurrence.as_mut().expect("only a recurrence has earlier values")
    }

    /// A lag with no value for the first rows. Within a recurrence it follows that one's series.
    pub(super) fn plain_lag(&mut self, x: TermId, rows: usize) -> Result<Num> {
        let shape = self.program.shape(x).clone();
        let Some(sequence) = self.recurrence.as_ref().and_then(|it| it.sequence.clone()) else {
            return self.push(Op::Lag(x, rows, None), shape);
        };
        let earlier = self.earlier(sequence, rows)?;
        let lag = self.push(Op::LagWithin(x, earlier, x), shape)?;
        self.open().steps.insert(lag.id, rows);
        Ok(lag)
    }

    /// Moves a lag inwards, until it meets a state or something that is free of them.
    pub(super) fn shifted(&mut self, x: Num, rows: usize) -> Result<Num> {
        let mut moved: HashMap<TermId, TermId> = HashMap::default();
        for id in self.program.reach([x.id], |term| term.moving && rows > 0) {
            let (mut op, shape) =
                (self.program.term(id).op.clone(), self.program.shape(id).clone());
            if let Op::Previous(_, back) = &mut op {
                *back += rows;
            }
            for operand in op.operands_within_row().expect("nothing else may use a state") {
                if !moved.contains_key(operand) && self.program.shape(*operand).row {
                    moved.insert(*operand, self.plain_lag(*operand, rows)?.id);
                }
                *operand = *moved.get(operand).unwrap_or(operand);
            }
            let lag = self.push(op, shape)?;
            self.program.terms[lag.id.0].listed = self.program.term(id).listed;
            if let Some(&reach) = self.open().filled.get(&id) {
                self.mark_filled(lag, reach + rows);
            }
            moved.insert(id, lag.id);
        }
        Ok(Num { id: *moved.get(&x.id).unwrap_or(&x.id), ..x })
    }

    /// The same, but `first` where it would reach before the start. With none, that is 0.
    pub(super) fn shifted_or(&mut self, x: Num, rows: usize, first: Option<Num>) -> Result<Num> {
        let lag = self.shifted(x, rows)?;
        let (filled, reach) = match first {
            None if matches!(self.term(x).op, Op::Previous(..)) => {
                (self.apply(|x| x[0], &[lag])?, 0)
            }
            _ => {
                let first = first.map_or_else(|| self.scalar(0.0), Ok)?;
                let sequence = self.open().sequence.clone();
                let sequence = sequence.map_or_else(|| self.sequence([None; 2]), Ok)?;
                let earlier = Num { id: self.earlier(sequence, self.reach_of(lag))?, ..x };
                let choice =
                    self.apply(|x| x[0].eq(NO_ROW).select(x[1], x[2]), &[earlier, first, lag]);
                (choice?, self.reach_of(first))
            }
        };
        self.mark_filled(filled, reach);
        Ok(filled)
    }

    /// The series that the enclosing recurrence states, if any.
    pub(super) fn open_sequence(&self) -> Option<Sequence> {
        self.recurrence.as_ref()?.sequence.clone()
    }

    fn mark_filled(&mut self, lag: Num, reach: usize) {
        self.open().filled.insert(lag.id, reach);
        if self.open().sequence.is_none() {
            self.program.terms[lag.id.0].lead_in = 0;
        }
    }

    /// In how many of the first rows of a series `x` has no value.
    fn reach_of(&self, x: Num) -> usize {
        let Some(Recurrence { steps, filled, .. }) = &self.recurrence else { return 0 };
        let mut reaches: HashMap<TermId, usize> = HashMap::default();
        for id in self.program.reach([x.id], |it| it.shape.row && !matches!(it.op, Op::Recur(_))) {
            let term = self.program.term(id);
            let inner = match term.op {
                Op::Previous(_, back) => back,
                ref op => {
                    *op.operands().iter().filter_map(|it| reaches.get(it)).max().unwrap_or(&0)
                }
            };
            let own = term.lead_in.max(inner + steps.get(&id).unwrap_or(&0));
            reaches.insert(id, *filled.get(&id).unwrap_or(&own));
        }
        *reaches.get(&x.id).unwrap_or(&0)
    }

    pub(super) fn recur(&mut self, left: &Syntax, call: Call) -> Result<()> {
        self.table()?;
        let (own, locals) = call.apart_from_locals(&ARGUMENTS);
        let call = Call { arguments: &own, ..call };
        let ([first, next], series) = self.bind(call, ["first", "next"], ["by", "order"])?;
        let (names, mut states) = (self.state_names(left)?, Vec::new());
        for (name, _, indices) in &names {
            let mut dims = self.declared(left.span, indices)?.shape.dims;
            dims.retain(|&dim| dim != DimId::ROWS);
            states.push((name.to_string(), dims));
        }
        let is_stated = series.iter().any(Option::is_some);
        let sequence = is_stated.then(|| self.sequence(series)).transpose()?;
        self.recurrence = Some(Recurrence { states, sequence, ..Recurrence::default() });

        let mut starts = Vec::new();
        for (state, item) in self.for_each_state(first, names.len())?.iter().enumerate() {
            self.state_line(item, [state]);
            let start = self.number(item)?;
            if self.term(start).moving || self.reach_of(start) > 0 {
                return Err(
                    self.blame(start.span, "is for the first rows, which have no earlier ones")
                );
            }
            if names[state].2.is_empty() {
                self.open().states[state].1 = self.shape(start).dims;
            }
            starts.push(self.as_state(start, state)?);
        }
        let sizes =
            Vec::from_iter(starts.iter().map(|&it| self.program.size(&self.shape(it).dims)));
        let size = sizes.iter().sum();
        limits::states(size)?;
        self.state_line(left, 0..names.len());
        let items = self.for_each_state(next, names.len())?;
        let steps = self.with_locals(call, &ARGUMENTS, &locals, |this| {
            let step = |(state, item): (usize, &Syntax)| {
                this.state_line(item, [state]);
                let step = this.number(item)?;
                this.as_state(step, state)
            };
            items.iter().enumerate().map(step).collect::<Result<Vec<_>>>()
        })?;

        let order = self.order_of(&steps, next)?;
        let sequence = self.recurrence.take().expect("it was just set").sequence;
        let links = sequence.map(|it| self.earlier(it, 1)).transpose()?;
        let [first, next] = [&starts, &steps].map(|all| all.iter().map(|it| it.id).collect());
        let op = Op::Recur(Box::new(program::Recurrence { first, next, order, links }));
        let dims = match starts[..] {
            [only] => self.shape(only).dims,
            _ => vec![self.count(size as i64)?],
        };
        let (all, mut place) = (self.push(op, Shape::COLUMN.with(dims))?, 0);
        for (((name, span, _), start), size) in names.iter().zip(starts).zip(sizes) {
            let shape = Shape::COLUMN.with(self.shape(start).dims);
            let state = match names.len() {
                1 => all,
                _ if shape.dims.is_empty() => self.component(all, 0, place)?,
                _ => {
                    let places = (place as u32..).take(size).collect();
                    let flat = self.count(size as i64)?;
                    let own = self.view(all, vec![Axis::Subset(0, places)], &[flat])?;
                    self.push(Op::Join(vec![own.id]), shape)?
                }
            };
            self.name_state(name, *span, state)?;
            place += size;
        }
        Ok(())
    }

    /// Lets `row` combine with the dimensions of these states.
    fn state_line(&mut self, at: &Syntax, states: impl IntoIterator<Item = usize>) {
        let mut dims = vec![DimId::ROWS];
        for state in states {
            let own = self.open().states[state].1.iter();
            dims.extend(Vec::from_iter(own.filter(|dim| !dims.contains(dim)).copied()));
        }
        self.line = Some(Line { span: at.span, shape: Shape::flat(dims), groups: Vec::new() });
    }

    /// `value` with all the dimensions of a state.
    fn as_state(&mut self, value: Num, state: usize) -> Result<Num> {
        let (name, dims) = self.open().states[state].clone();
        if dims.contains(&DimId::ROWS) {
            return Err(self.blame(value.span, "would have `row` twice"));
        }
        if let (true, Some(&dim)) = (dims.is_empty(), self.shape(value).dims.first()) {
            let (over, dim) = (self.describe(&self.shape(value)), &self.program.dim(dim).name);
            return Err(self
                .blame(value.span, format!("must be one number a row, but it varies over {over}"))
                .help(format!(
                    "for a vector in each row, write `{name}[row, {dim}]` on the left"
                )));
        }
        self.stretch(value, &dims)
    }

    /// How many rows of each series take `first`.
    fn order_of(&mut self, steps: &[Num], next: &Syntax) -> Result<usize> {
        let (mut order, mut depth) = (0, 0);
        for (own, &step) in steps.iter().enumerate() {
            if self.open().sequence.is_some() && self.term(step).lead_in > 0 {
                return Err(self
                    .blame(
                        step.span,
                        "uses a lag that runs down the table, and not along this series",
                    )
                    .help("write that `lag` inside `next`"));
            }
            for id in self.program.reach([step.id], |term| term.moving) {
                let Op::Previous(state, back) = self.program.term(id).op else { continue };
                if back == 0 && state >= own {
                    let problem = match state == own {
                        true => "is what this line defines, so only its earlier rows are known",
                        false => "comes later in the list, so only its earlier rows are known here",
                    };
                    let help = format!("write `lag({})`", self.open().states[state].0);
                    return Err(self.blame(self.program.term(id).span, problem).help(help));
                }
                depth = depth.max(back);
            }
            order = order.max(self.reach_of(step));
        }
        match order.max(depth) {
            0 => {
                let help = format!("write `{} = …` without `recur`", self.open().states[0].0);
                Err(self.blame(next.span, "has no `lag` in it").help(help))
            }
            most if most > limits::LAG => {
                Err(self.error(format!("a lag is at most {} rows", limits::LAG)))
            }
            _ => Ok(order.max(1)),
        }
    }
}
