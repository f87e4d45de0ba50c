//! Functions that run down the rows: `lag`, `filter`, `convolve`, `recur` and running totals.

use foldhash::HashMap;

use super::{Call, Function};
use crate::check::{Checker, Num, Value};
use crate::design::{Kind, Node, Training};
use crate::error::Result;
use crate::limits;
use crate::program::{DimId, Field, Op, Sequence, Shape, TermId};
use crate::syntax::{Form, Syntax};

pub(super) const FUNCTIONS: &[Function<Num>] = &[
    (&["lag"], |checker, call| checker.lag(call)),
    (&["filter"], |checker, call| checker.filter(call)),
    (&["convolve"], |checker, call| checker.convolve(call)),
    (&["recur"], |checker, _| {
        let help = "write `name = recur(first = …, next = …)` on a line of its own";
        Err(checker.error("`recur` must be all that a name stands for").help(help))
    }),
    (&["ode"], |checker, _| {
        let help = "write `a, b = ode(at = t, start = […], rates = […])` on a line of its own";
        Err(checker.error("`ode` must be all that its states stand for").help(help))
    }),
    (&["cumulative_sum", "cumsum"], |checker, call| {
        let ([x], series) = checker.bind(call, ["x"], ["by", "order"])?;
        if series.iter().any(Option::is_some) {
            let one = checker.scalar(1.0)?;
            return checker.filtered(x, one, series);
        }
        let x = checker.number(x)?;
        match checker.shape(x) {
            shape if shape == Shape::SCALAR => Ok(x),
            shape => checker.push(Op::Running(x.id), shape),
        }
    }),
];

/// A `recur` that is being checked.
pub(in crate::check) struct Recurrence {
    pub name: String,
    /// What its plain lags follow, unless that is the table.
    sequence: Option<Sequence>,
    /// How many rows back each of those looks.
    steps: HashMap<TermId, usize>,
}

impl Checker<'_> {
    /// A single number, or one for each row.
    pub(in crate::check) fn plain_number(&mut self, syntax: &Syntax) -> Result<Num> {
        let num = self.number(syntax)?;
        if self.shape(num).dims.is_empty() {
            return Ok(num);
        }
        let problem = format!(
            "must be one number a row, but it varies over {}",
            self.describe(&self.shape(num))
        );
        Err(self.blame(num.span, problem))
    }

    pub(in crate::check) fn sequence(
        &mut self,
        [by, order]: [Option<&Syntax>; 2],
    ) -> Result<Sequence> {
        let table = self.table()?;
        let by = by.map(|by| self.value(by).and_then(|value| self.as_group(value, by.span)));
        let by = by.transpose()?.map(|group| self.group(group).grouping.clone());
        let time = |order: &Syntax| {
            let node = match (self.value(order)?, &order.form) {
                (Value::Dimension(DimId::ROWS, _), _) => return Ok(None),
                (Value::Column(name), _) => Node { kind: Kind::Name(name), span: order.span },
                (_, Form::AsIs(node)) => node.clone(),
                _ => {
                    return Err(
                        self.blame(order.span, "must be a column of times, `I(…)` or `row`")
                    );
                }
            };
            Training::of(table).expression(&node).map(Some)
        };
        let time = order.map(time).transpose()?.flatten();
        Ok(Sequence { by, time, is_stated: order.is_some(), allows_ties: false })
    }

    /// For each row, the one that is `steps` before it in its series.
    pub(in crate::check) fn earlier(&mut self, sequence: Sequence, steps: usize) -> Result<TermId> {
        let values = sequence.earlier(self.table()?, steps)?;
        let field = self.add_field(Field::Earlier(sequence, steps), vec![values]);
        Ok(self.push(Op::Field(field), Shape::COLUMN)?.id)
    }

    /// Runs `work` with its plain lags following `sequence`, and says how far back each of them looks.
    pub(in crate::check) fn following<T>(
        &mut self,
        sequence: Sequence,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, HashMap<TermId, usize>) {
        let (name, steps) = Default::default();
        self.recurrence = Some(Recurrence { name, sequence: Some(sequence), steps });
        let done = work(self);
        (done, self.recurrence.take().expect("it was just set").steps)
    }

    fn filter(&mut self, call: Call) -> Result<Num> {
        let ([x, coefficients], series) =
            self.bind(call, ["x", "coefficients"], ["by", "order"])?;
        let coefficients = self.number(coefficients)?;
        self.filtered(x, coefficients, series)
    }

    /// The first weight is on the row itself, and a series is 0 before it starts.
    fn convolve(&mut self, call: Call) -> Result<Num> {
        let ([x, weights], series) = self.bind(call, ["x", "weights"], ["by", "order"])?;
        let weights = self.number(weights)?;
        let (x, sequence) = (self.series_with(x, weights)?, self.sequence(series)?);
        let (zero, dims) = (self.scalar(0.0)?, self.shape(weights).dims);
        let mut total = zero;
        for back in 0..self.program.size(&dims) {
            let weight = if dims.is_empty() { weights } else { self.component(weights, 0, back)? };
            let earlier = self.earlier(sequence.clone(), back)?;
            let lag = self.push(Op::LagWithin(x.id, earlier, zero.id), Shape::COLUMN)?;
            total = self.apply(|x| x[0] + x[1] * x[2], &[total, weight, lag])?;
        }
        Ok(total)
    }

    /// A series, and a check of the coefficients that go with its lags.
    fn series_with(&mut self, x: &Syntax, coefficients: Num) -> Result<Num> {
        let x = self.plain_number(x)?;
        if !self.shape(x).row {
            return Err(self.blame(x.span, "does not vary by row, so it is no series"));
        }
        let dims = self.shape(coefficients).dims;
        if dims.len() > 1 || self.program.size(&dims) > limits::LAG {
            let problem = format!("must be a number, or a vector of at most {}", limits::LAG);
            return Err(self.blame(coefficients.span, problem));
        }
        Ok(x)
    }

    fn filtered(
        &mut self,
        x: &Syntax,
        coefficients: Num,
        series: [Option<&Syntax>; 2],
    ) -> Result<Num> {
        let x = self.series_with(x, coefficients)?;
        let earlier = self.sequence(series).and_then(|it| self.earlier(it, 1))?;
        self.push(Op::Filter(x.id, coefficients.id, earlier), Shape::COLUMN)
    }

    fn lag(&mut self, call: Call) -> Result<Num> {
        let ([x], [rows, first, by, order]) =
            self.bind(call, ["x"], ["rows", "first", "by", "order"])?;
        let x = self.number(x)?;
        let shape = self.shape(x);
        if !shape.row {
            return Err(self.blame(x.span, "does not vary by row, so it has no lag"));
        }
        let rows =
            rows.map(|it| self.number(it).and_then(|it| self.whole_number(it))).transpose()?;
        let rows =
            usize::try_from(rows.unwrap_or(1)).ok().filter(|it| (1..=limits::LAG).contains(it));
        let rows =
            rows.ok_or_else(|| self.error(format!("a lag is from 1 to {} rows", limits::LAG)))?;
        let first = first.map(|it| self.plain_number(it).map(|it| it.id)).transpose()?;
        match (by.or(order), first) {
            _ if self.term(x).moving && !self.states.is_empty() => {
                Err(self.error("a rate cannot depend on the earlier values of a state"))
            }
            (None, None) if self.term(x).moving => self.shifted(x, rows),
            _ if self.term(x).moving => Err(self
                .error("the lag of a recurrence takes neither `first` nor `by`")
                .help("give `by` and `order` to `recur` itself")),
            (None, None) => self.plain_lag(x.id, rows),
            (None, _) => self.push(Op::Lag(x.id, rows, first), shape),
            (Some(_), None) if by.is_none() => Err(self
                .error("a lag in a stated order needs a value for the first row")
                .help("add `first = …`")),
            (Some(_), None) => Err(self
                .error("a lag within groups needs a value for each group's first row")
                .help(
                    "add `first = …`; to leave those rows out, give them no weight with `weighted`",
                )),
            (Some(_), Some(first)) => {
                let earlier = self.sequence([by, order]).and_then(|it| self.earlier(it, rows))?;
                self.push(Op::LagWithin(x.id, earlier, first), shape)
            }
        }
    }

    /// A lag with no value for the first rows. Within a recurrence it follows that one's series.
    fn plain_lag(&mut self, x: TermId, rows: usize) -> Result<Num> {
        let shape = self.program.shape(x).clone();
        let Some(sequence) = self.recurrence.as_ref().and_then(|it| it.sequence.clone()) else {
            return self.push(Op::Lag(x, rows, None), shape);
        };
        let earlier = self.earlier(sequence, rows)?;
        let lag = self.push(Op::LagWithin(x, earlier, x), shape)?;
        self.recurrence.iter_mut().for_each(|it| it.steps.extend([(lag.id, rows)]));
        Ok(lag)
    }

    /// Moves a lag inwards, until it meets the recurrence itself or something that is free of it.
    fn shifted(&mut self, x: Num, rows: usize) -> Result<Num> {
        let mut moved: HashMap<TermId, TermId> = HashMap::default();
        for id in self.program.reach([x.id], |term| term.moving) {
            let op = match self.program.term(id).op.clone() {
                Op::Previous(earlier) => Op::Previous(earlier + rows),
                Op::Apply(function, mut operands) => {
                    for operand in &mut operands {
                        *operand = match moved.get(operand) {
                            Some(&known) => known,
                            None if !self.program.shape(*operand).row => *operand,
                            None => self.plain_lag(*operand, rows)?.id,
                        };
                    }
                    Op::Apply(function, operands)
                }
                _ => unreachable!("nothing else may use a recurrence's earlier values"),
            };
            moved.insert(id, self.push(op, Shape::COLUMN)?.id);
        }
        Ok(Num { id: moved[&x.id], ..x })
    }

    pub(in crate::check) fn recur(&mut self, name: &str, call: Call) -> Result<Num> {
        self.table()?;
        let ([first, next], series) = self.bind(call, ["first", "next"], ["by", "order"])?;
        let sequence =
            series.iter().any(Option::is_some).then(|| self.sequence(series)).transpose()?;
        self.recurrence =
            Some(Recurrence { name: name.into(), sequence, steps: HashMap::default() });
        let (first, next) = (self.plain_number(first)?, self.plain_number(next)?);
        let Recurrence { sequence, steps, .. } = self.recurrence.take().expect("it was just set");
        let mut reaches: HashMap<TermId, usize> = HashMap::default();
        for id in self.program.reach([first.id, next.id], |term| term.shape.row) {
            let operands = self.program.term(id).op.operands();
            let inner = operands.iter().filter_map(|it| reaches.get(it)).max();
            reaches.insert(id, inner.unwrap_or(&0) + steps.get(&id).unwrap_or(&0));
        }
        let reach = |num: Num| reaches.get(&num.id).unwrap_or(&0) + self.term(num).lead_in;
        if self.term(first).moving || reach(first) > 0 {
            return Err(self.blame(first.span, "is for the first rows, which have no earlier ones"));
        }
        if sequence.is_some() && self.term(next).lead_in > 0 {
            return Err(self
                .blame(next.span, "uses a lag that runs down the table, and not along this series")
                .help("write that `lag` inside `next`"));
        }
        let mut order = reach(next);
        for id in self.program.reach([next.id], |term| term.moving) {
            match self.program.term(id).op {
                Op::Previous(0) => {
                    let problem = "is what this line defines, so only its earlier rows are known";
                    return Err(self
                        .blame(self.program.term(id).span, problem)
                        .help(format!("write `lag({name})`")));
                }
                Op::Previous(rows) => order = order.max(rows),
                _ => {}
            }
        }
        match order {
            0 => Err(self
                .blame(next.span, "has no `lag` in it")
                .help(format!("write `{name} = …` without `recur`"))),
            _ if order > limits::LAG => {
                Err(self.error(format!("a lag is at most {} rows", limits::LAG)))
            }
            _ => {
                let links = sequence.map(|it| self.earlier(it, 1)).transpose()?;
                self.push(Op::Recur(first.id, next.id, order, links), Shape::COLUMN)
            }
        }
    }
}
