//! Constants that describe a matrix of data.

use super::{Call, Function};
use crate::check::{Checker, Num};
use crate::design::unit_covariance;
use crate::error::Result;
use crate::program::{Field, Op, Shape};

/// The most columns that `unit_covariance` takes.
const WIDEST: usize = 1_000;

pub(super) const FUNCTIONS: &[Function<Num>] = &[
    (&["unit_covariance"], |checker, call| checker.unit_covariance(call)),
    (&["frequencies"], |checker, call| checker.frequencies(call)),
];

impl Checker<'_> {
    fn unit_covariance(&mut self, call: Call) -> Result<Num> {
        let ([matrix], [centre]) = self.bind(call, ["matrix"], ["centre"])?;
        let centre = centre.map(|it| self.number(it).and_then(|it| self.known_number(it)));
        let centre = centre.transpose()? != Some(0.0);
        let matrix = self.number(matrix)?;
        let shape = self.shape(matrix);
        let (true, &[side]) = (shape.row, &shape.dims[..]) else {
            return Err(self.blame(matrix.span, "must be a matrix of columns"));
        };
        if self.len(side) > WIDEST {
            return Err(self.blame(matrix.span, format!("has more than {WIDEST} columns")));
        }
        let (columns, lead_in) = (self.data(matrix)?, self.term(matrix).lead_in);
        let columns: Vec<&[f64]> = columns.iter().map(|column| &column[lead_in..]).collect();
        let values = unit_covariance(&columns, centre);
        let all = values.iter().chain(columns.iter().copied().flatten());
        if !all.fold(true, |finite, value| finite & value.is_finite()) {
            return Err(self.blame(matrix.span, "has values that are undefined or too extreme"));
        }
        self.push(Op::Constant(values.into()), Shape::flat([side; 2]))
    }

    fn frequencies(&mut self, call: Call) -> Result<Num> {
        let [basis] = self.numbers(call, ["basis"])?;
        let found = match self.term(basis).op {
            Op::Field(field) => match &self.program.fields[field.0] {
                Field::Design(design) => design.frequencies(),
                _ => None,
            },
            _ => None,
        };
        let Some(values) = found else {
            return Err(self.blame(basis.span, "must be a `design(gp(…))`, with no other term"));
        };
        let columns = self.shape(basis).dims[0];
        let inputs = self.count((values.len() / self.len(columns)) as i64)?;
        self.push(Op::Constant(values.into()), Shape::flat([columns, inputs]))
    }
}
