//! Sums, means and their like. A summary of the fitted rows is frozen: new data does not change it.

use mixwell_graph::Special;

use super::{Call, Function};
use crate::check::{Checker, GroupId, Num, Value};
use crate::design::moments;
use crate::error::Result;
use crate::program::{DimId, Elementwise, Op, Reduction, Shape};
use crate::syntax::{Form, Syntax};
use mixwell_distributions::logs::log_sum_exp;

pub(super) const FUNCTIONS: &[Function<Num>] = &[
    (&["sum"], |it, call| it.summary(call, Wide::Ask, |it, x, over| it.total(x, over))),
    (&["mean"], |it, call| it.summary(call, Wide::Down, |it, x, over| it.mean(x, over))),
    (&["sd"], |it, call| it.summary(call, Wide::Down, |it, x, over| it.sd(x, over))),
    (&["variance", "var"], |it, call| {
        let sd = it.summary(call, Wide::Down, |it, x, over| it.sd(x, over))?;
        it.apply(|sd| sd[0].square(), &[sd])
    }),
    (&["prod"], |it, call| {
        it.summary(call, Wide::Ask, |it, x, over| it.fold(|x| x[0] * x[1], x, over))
    }),
    (&["min"], |it, call| {
        it.summary(call, Wide::Ask, |it, x, over| it.fold(|x| x[0].min(x[1]), x, over))
    }),
    (&["max"], |it, call| {
        it.summary(call, Wide::Ask, |it, x, over| it.fold(|x| x[0].max(x[1]), x, over))
    }),
    (&["log_sum_exp"], |it, call| {
        it.summary(call, Wide::Across, |it, x, over| it.fold(log_sum_exp, x, over))
    }),
    (&["softmax"], |it, call| {
        it.log_softmax(call).and_then(|logs| it.apply(|x| x[0].exp(), &[logs]))
    }),
    (&["log_softmax"], |it, call| it.log_softmax(call)),
    (&["center", "centre"], |it, call| {
        it.summary(call, Wide::Down, |it, x, over| {
            let mean = it.mean(x, over).and_then(|mean| it.beside(mean, over))?;
            it.apply(|x| x[0] - x[1], &[x, mean])
        })
    }),
    (&["scale"], |it, call| it.summary(call, Wide::Down, |it, x, over| it.scale(x, over))),
    (&["median"], |it, call| {
        let [x] = it.numbers(call, ["x"])?;
        it.of_columns(x, |values| moments::quantile(&moments::sorted(values), 0.5))
    }),
    (&["quantile"], |it, call| {
        let [x, p] = it.numbers(call, ["x", "p"])?;
        match it.known_number(p)? {
            p @ 0.0..=1.0 => {
                it.of_columns(x, |values| moments::quantile(&moments::sorted(values), p))
            }
            _ => Err(it.blame(p.span, "must be between 0 and 1")),
        }
    }),
    (&["size", "num_elements", "length"], |it, call| {
        let ([x], []) = it.bind(call, ["x"], [])?;
        let size = match it.value(x)? {
            Value::Dimension(dim, _) | Value::Entries(dim, _) => it.len(dim),
            Value::Gaps(group) => it.len(it.group(group).dim),
            Value::Column(_) | Value::Group(_) => it.len(DimId::ROWS),
            value => match it.as_number(value, x.span).map(|x| it.shape(x))? {
                shape if shape == Shape::COLUMN => it.len(DimId::ROWS),
                shape => it.program.size(&shape.dims),
            },
        };
        it.scalar(size as f64)
    }),
];

/// What a summary does with a value that has `row` and other dimensions, if it is not told.
#[derive(Clone, Copy, PartialEq)]
enum Wide {
    Down,
    Across,
    Ask,
}

/// What a summary removes.
enum Over {
    Axes(Vec<usize>),
    /// The rows, perhaps within each level of a group.
    Rows(Option<GroupId>),
}

impl Checker<'_> {
    fn summary(
        &mut self,
        call: Call,
        wide: Wide,
        work: fn(&mut Checker, Num, &Over) -> Result<Num>,
    ) -> Result<Num> {
        let ([x], [over, by]) = self.bind(call, ["x"], ["over", "by"])?;
        if call.arguments.iter().filter(|argument| argument.name.is_none()).count() > 1 {
            let help =
                format!("write `{0}([a, b])`, `{0}(x, over = …)` or `{0}(x, by = …)`", call.name);
            return Err(self.error(format!("`{}` takes one value", call.name)).help(help));
        }
        let is_list = match &x.form {
            Form::Call(name, _, given) if name == "lag" => {
                given.iter().any(|it| matches!(it.value.form, Form::Range(..)))
            }
            form => matches!(form, Form::List(_)),
        };
        let x = self.number(x)?;
        let shape = self.shape(x);
        let every = Over::Axes((0..shape.dims.len()).collect());
        let over = match (over, by) {
            (Some(_), Some(_)) => return Err(self.error("give `over` or `by`, not both")),
            (Some(over), None) => self.over(x, over)?,
            (None, Some(by)) if shape.row => {
                let value = self.value(by)?;
                Over::Rows(Some(self.as_group(value, by.span)?))
            }
            (None, Some(_)) => {
                return Err(self.blame(x.span, "does not vary by row, so it has no groups"));
            }
            _ if !shape.row => every,
            _ if is_list => Over::Axes(vec![0]),
            _ if shape.dims.is_empty() || wide == Wide::Down => Over::Rows(None),
            _ if wide == Wide::Across => every,
            _ => {
                let other = &self.program.dim(shape.dims[0]).name;
                let problem =
                    format!("varies over {}, so say which is meant", self.describe(&shape));
                return Err(self
                    .blame(x.span, problem)
                    .help(format!("add `over = {other}` or `over = row`")));
            }
        };
        work(self, x, &over)
    }

    fn over(&mut self, x: Num, syntax: &Syntax) -> Result<Over> {
        let shape = self.shape(x);
        if shape.row && syntax.name() == Some("row") {
            return Ok(Over::Rows(None));
        }
        let (dim, _) = self.dimension(syntax)?;
        let Some(axis) = shape.dims.iter().rposition(|&own| own == dim) else {
            let name = &self.program.dim(dim).name;
            let error =
                self.blame(x.span, format!("does not vary over `{name}`: it {}", self.extent(x)));
            return Err(if shape.row {
                error.help(format!("for each level's own, write `by = {name}`"))
            } else {
                error
            });
        };
        Ok(Over::Axes(vec![axis]))
    }

    pub(in crate::check) fn sum_rows(&mut self, x: Num, by: Option<GroupId>) -> Result<Num> {
        self.reduce_rows(Reduction::Sum, x, by)
    }

    fn reduce_rows(&mut self, how: Reduction, x: Num, by: Option<GroupId>) -> Result<Num> {
        let levels = by.map(|group| self.group(group).dim);
        let codes =
            by.zip(levels).map(|(group, dim)| self.codes_field(group, dim, false)).transpose()?;
        let dims: Vec<DimId> = levels.into_iter().chain(self.shape(x).dims).collect();
        let sum =
            self.push(Op::SumRows(x.id, codes.map(|codes| (codes, how))), Shape::flat(dims))?;
        self.frozen(sum)
    }

    fn total(&mut self, x: Num, over: &Over) -> Result<Num> {
        match over {
            Over::Axes(axes) => self.reduce(Reduction::Sum, x, axes),
            Over::Rows(by) => self.sum_rows(x, *by),
        }
    }

    fn fold(&mut self, function: Elementwise, x: Num, over: &Over) -> Result<Num> {
        match over {
            Over::Axes(axes) => self.reduce(Reduction::Fold(function), x, axes),
            Over::Rows(by @ Some(_)) => self.reduce_rows(Reduction::Fold(function), x, *by),
            Over::Rows(None) => {
                let flat = self.flatten(x)?;
                let folded = self.reduce(Reduction::Fold(function), flat, &[0])?;
                self.frozen(folded)
            }
        }
    }

    /// How many numbers go into each summary.
    fn tally(&mut self, x: Num, over: &Over) -> Result<Num> {
        let (dims, lead_in) = (self.shape(x).dims, self.term(x).lead_in);
        match over {
            Over::Axes(axes) => {
                self.scalar(axes.iter().map(|&axis| self.len(dims[axis]) as f64).product())
            }
            Over::Rows(None) => self.scalar((self.len(DimId::ROWS) - lead_in) as f64),
            Over::Rows(Some(group)) => {
                let codes = self.codes(*group, self.group(*group).dim, false)?;
                let ones = self.apply(|x| x[0].eq(x[0]), &[codes])?;
                self.sum_rows(ones, Some(*group))
            }
        }
    }

    /// A summary, placed so that it combines with what it summarises.
    fn beside(&mut self, summary: Num, over: &Over) -> Result<Num> {
        let Over::Rows(Some(group)) = *over else { return Ok(summary) };
        let codes = self.codes(group, self.group(group).dim, false)?;
        self.at_rows(summary, codes)
    }

    /// A statistic of data: of each column if it has `row`, and otherwise of all its elements.
    fn of_columns(&mut self, x: Num, statistic: impl Fn(&[f64]) -> f64) -> Result<Num> {
        let (shape, lead_in) = (self.shape(x), self.term(x).lead_in);
        let values = self.data(x)?.iter().map(|column| statistic(&column[lead_in..])).collect();
        self.push(
            Op::Constant(values),
            if shape.row { Shape::flat(shape.dims) } else { Shape::SCALAR },
        )
    }

    fn mean(&mut self, x: Num, over: &Over) -> Result<Num> {
        if matches!(over, Over::Rows(None)) && !self.term(x).random {
            return self.of_columns(x, moments::mean);
        }
        let parts = [self.total(x, over)?, self.tally(x, over)?];
        self.apply(|x| x[0] / x[1], &parts)
    }

    fn sd(&mut self, x: Num, over: &Over) -> Result<Num> {
        if matches!(over, Over::Rows(None)) && !self.term(x).random {
            return self.of_columns(x, moments::sd);
        }
        let mean = self.mean(x, over).and_then(|mean| self.beside(mean, over))?;
        let squares = self.apply(|x| (x[0] - x[1]).square(), &[x, mean])?;
        let parts = [self.total(squares, over)?, self.tally(x, over)?];
        self.apply(|x| (x[0] / (x[1] - 1.0).max(1.0)).sqrt(), &parts)
    }

    fn scale(&mut self, x: Num, over: &Over) -> Result<Num> {
        // One step, so that scaling a matrix of data makes each new column once.
        static STANDARDISE: Special = Special {
            name: "standardise",
            value: |x| (x[0] - x[1]) / x[2],
            partial: |x, place| [1.0, -1.0, (x[1] - x[0]) / x[2]][place] / x[2],
        };
        let (mean, sd) = (self.mean(x, over)?, self.sd(x, over)?);
        if !self.term(sd).random
            && let Some(place) = self.data(sd)?.concat().iter().position(|&sd| sd == 0.0)
        {
            let shape = self.shape(sd);
            let which = match self.program.element(&shape.dims, place) {
                label if label.is_empty() || shape.row => String::new(),
                label => format!(" in `{label}`"),
            };
            return Err(self.blame(x.span, format!("is constant{which}, so it cannot be scaled")));
        }
        let operands = [x, self.beside(mean, over)?, self.beside(sd, over)?];
        self.apply(|x| x[0].graph().special(&STANDARDISE, x), &operands)
    }

    fn log_softmax(&mut self, call: Call) -> Result<Num> {
        let ([x], [over]) = self.bind(call, ["x"], ["over"])?;
        let x = self.number(x)?;
        let over = match (over, self.shape(x)) {
            (Some(over), _) => self.over(x, over)?,
            (None, shape) if shape == Shape::COLUMN => Over::Rows(None),
            (None, shape) => Over::Axes(shape.dims.len().checked_sub(1).into_iter().collect()),
        };
        let total = self.fold(log_sum_exp, x, &over)?;
        self.apply(|x| x[0] - x[1], &[x, total])
    }
}
