//! Functions that run down the rows: `lag`, `filter`, `convolve` and running totals.

use super::{Call, Function};
use crate::check::{Checker, Num, Value};
use crate::design::{Kind, Node, Training};
use crate::error::{ModelError, Result};
use crate::limits;
use crate::program::{DimId, Field, Link, Op, Sequence, Shape, TermId, in_series};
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
        self.links(sequence, Link::Back(steps))
    }

    fn links(&mut self, sequence: Sequence, link: Link) -> Result<TermId> {
        let values = sequence.earlier(&[self.table()?], link)?;
        let field = self.add_field(Field::Earlier(sequence, link), vec![values]);
        Ok(self.push(Op::Field(field), Shape::COLUMN)?.id)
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
        let is_state = self.term(x).moving && self.states.is_empty();
        if is_state && series.iter().any(Option::is_some) {
            return Err(self.own_series());
        }
        let zero = self.scalar(0.0)?;
        let own = self.open_sequence().filter(|_| is_state);
        let mut total = zero;
        let delays = self.delay_weights(weights, own.as_ref().unwrap_or(&sequence))?;
        for (back, weight) in delays.into_iter().enumerate() {
            let lag = if is_state {
                self.shifted_or(x, back, None)?
            } else {
                let earlier = self.earlier(sequence.clone(), back)?;
                self.push(Op::LagWithin(x.id, earlier, zero.id), Shape::COLUMN)?
            };
            total = self.apply(|x| x[0] + x[1] * x[2], &[total, weight, lag])?;
        }
        Ok(total)
    }

    /// The weight of each delay. A column lists them down each series.
    fn delay_weights(&mut self, weights: Num, sequence: &Sequence) -> Result<Vec<Num>> {
        let shape = self.shape(weights);
        if let [dim] = shape.dims[..] {
            return (0..self.len(dim)).map(|back| self.component(weights, 0, back)).collect();
        }
        if !shape.row {
            return Ok(vec![weights]);
        }
        let before = sequence.earlier(&[self.table()?], Link::Back(1))?;
        let longest = in_series(&before).into_iter().map(|it| it.1 + 1).max().unwrap_or(0);
        if longest > limits::LAG || self.term(weights).moving {
            let problem =
                format!("must be known beforehand, in series of at most {} rows", limits::LAG);
            return Err(self.blame(weights.span, problem).help("give a vector of weights"));
        }
        let zero = self.scalar(0.0)?;
        let weight = |place| {
            let rows = self.links(sequence.clone(), Link::FromFirst(place))?;
            self.push(Op::LagWithin(weights.id, rows, zero.id), Shape::COLUMN)
        };
        (0..longest).map(weight).collect()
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

    fn own_series(&self) -> ModelError {
        self.error("the earlier values of a recurrence follow its own series")
            .help("give `by` and `order` to `recur` itself")
    }

    fn lag(&mut self, call: Call) -> Result<Num> {
        let ([x], [rows, first, by, order]) =
            self.bind(call, ["x"], ["rows", "first", "by", "order"])?;
        let x = self.number(x)?;
        if !self.shape(x).row {
            return Err(self.blame(x.span, "does not vary by row, so it has no lag"));
        }
        let (is_range, [least, most]) =
            match rows.map(|it| self.value(it).map(|own| (own, it.span))).transpose()? {
                None => (false, [1; 2]),
                Some((Value::Range(least, most), _)) => (true, [least, most]),
                Some((value, span)) => {
                    (false, [self.as_number(value, span).and_then(|it| self.whole_number(it))?; 2])
                }
            };
        if least < 1 || most > limits::LAG as i64 {
            return Err(self.error(format!("a lag is from 1 to {} rows", limits::LAG)));
        }
        let first = first.map(|it| self.plain_number(it).map(|it| it.id)).transpose()?;
        let lags = (least..=most).map(|rows| self.lag_by(x, rows as usize, first, [by, order]));
        let lags = lags.collect::<Result<Vec<_>>>()?;
        if is_range { self.join(lags) } else { Ok(lags[0]) }
    }

    fn lag_by(
        &mut self,
        x: Num,
        rows: usize,
        first: Option<TermId>,
        [by, order]: [Option<&Syntax>; 2],
    ) -> Result<Num> {
        let shape = self.shape(x);
        match (by.or(order), first) {
            _ if self.term(x).moving && !self.states.is_empty() => {
                Err(self.error("a rate cannot depend on the earlier values of a state"))
            }
            (None, None) if self.term(x).moving => self.shifted(x, rows),
            (None, Some(id)) if self.term(x).moving => {
                self.shifted_or(x, rows, Some(Num { id, ..x }))
            }
            _ if self.term(x).moving => Err(self.own_series()),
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
}
