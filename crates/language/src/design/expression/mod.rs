//! R's arithmetic on columns, as in `log(x)`, `age > 65` or `cut(x, 3)`, wherever it stands.
//!
//! An expression is compiled against its training rows. Whatever depends on a whole column (a mean,
//! the breaks of `cut`, the order of levels) is fixed then, and what is left treats each row alone.

mod factors;
mod functions;
mod operators;
mod summaries;
mod training;

use std::fmt;
use std::sync::Arc;

use mixwell_data::{Column, Levels, Table};
use mixwell_numerics::first_where;
use mixwell_system::Shared;

pub use training::Training;

use super::syntax::Node;
use crate::error::{ModelError, Result};
use crate::syntax::Span;

/// What an expression's values are.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// Numbers.
    Number,
    /// `TRUE` and `FALSE`, which count as 1 and 0.
    Truth,
    /// Labels, in the order of their column or else sorted.
    Text,
    /// Labels in an order of their own.
    Factor {
        /// In order.
        levels: Arc<[String]>,
        /// Whether the levels were spelt out, and so count even if no row has them.
        stated: bool,
        /// Whether later levels are greater.
        ordered: bool,
    },
}

/// A compiled expression, which can be evaluated in any table that has its columns.
#[derive(Clone)]
pub struct Expression {
    written: Arc<str>,
    span: Span,
    kind: Type,
    columns: Vec<String>,
    source: Source,
}

#[derive(Clone)]
enum Source {
    /// A vector of any length, which owes nothing to the rows at hand.
    Constant(Column),
    /// The table's column, as it stands.
    Column,
    Rows(Arc<Rule>),
}

type Binary = fn(f64, f64) -> f64;
type Rule = dyn Fn(&Table) -> Result<Column> + Send + Sync;

fn numeric(values: impl Into<Shared<f64>>) -> Column {
    Column::from_numbers("", values)
}

/// The element for `row` of a vector that may be shorter, and is then recycled.
fn recycled<T: Copy>(values: &[T], row: usize) -> T {
    values[if row < values.len() { row } else { row % values.len() }]
}

impl Expression {
    fn constant(node: &Node, kind: Type, values: Column) -> Self {
        let (written, source) = (node.to_string().into(), Source::Constant(values));
        Self { written, span: node.span, kind, columns: Vec::new(), source }
    }

    fn number(node: &Node, value: f64) -> Self {
        Self::constant(node, Type::Number, numeric([value]))
    }

    /// What its values are.
    pub fn kind(&self) -> &Type {
        &self.kind
    }

    /// Whether its values are labels, and neither numbers nor truths.
    pub fn is_labelled(&self) -> bool {
        matches!(self.kind, Type::Text | Type::Factor { .. })
    }

    /// The columns that it reads in the rows at hand; a name may be repeated.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The column, if it gives that column's own numbers or labels.
    pub fn column(&self) -> Option<&str> {
        matches!(self.source, Source::Column).then(|| self.columns[0].as_str())
    }

    /// An error about its value in one row.
    pub fn error(&self, table: &Table, row: usize, problem: impl fmt::Display) -> ModelError {
        let message = match self.column().and_then(|name| table.get(name)) {
            Some(column) => column.error(row, problem.to_string()).to_string(),
            None => format!("{}, row {}: {problem}", table.source(), table.row_number(row)),
        };
        ModelError::at(self.span, message)
    }

    /// Its value in each row, all finite.
    pub fn numbers(&self, table: &Table) -> Result<Shared<f64>> {
        self.require_one_each()?;
        let values = self.raw_numbers(table)?;
        let wrong = match self.source {
            // The column knows, which saves a pass.
            Source::Column => self.values(table)?.first_missing(),
            _ => first_where(&values, |value| !value.is_finite()),
        };
        if let Some(row) = wrong.filter(|&row| row < table.rows()) {
            let what = if values[row].is_nan() { "undefined" } else { "infinite" };
            return Err(self.error(table, row, format_args!("`{}` is {what}", self.written)));
        }
        Ok(if values.len() == table.rows() { values } else { vec![values[0]; table.rows()].into() })
    }

    /// Its label in each row. Those of a factor are in the factor's order, before any new ones.
    pub fn levels(&self, table: &Table) -> Result<Levels> {
        if self.columns.is_empty() {
            let problem = format!("`{}` is the same in every row", self.written);
            return Err(ModelError::at(self.span, problem));
        }
        let levels = self.raw_levels(table)?;
        if let Some(row) = first_where(levels.codes(), |code| code == Levels::MISSING) {
            return Err(self.error(table, row, format_args!("`{}` is undefined", self.written)));
        }
        let Type::Factor { levels: known, .. } = &self.kind else { return Ok(levels) };
        let places = levels.positions_in(known);
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_by_key(|&level| places[level].unwrap_or(u32::MAX));
        if order.is_sorted() {
            return Ok(levels);
        }
        let mut ranks = vec![0; order.len()];
        order.iter().zip(0..).for_each(|(&level, rank)| ranks[level] = rank);
        let labels: Vec<&String> = order.iter().map(|&level| &levels.labels()[level]).collect();
        let codes: Vec<u32> = levels.codes().iter().map(|&code| ranks[code as usize]).collect();
        Ok(Column::from_codes("", &labels, &codes).levels())
    }

    /// Rows and a longer vector do not combine: R would recycle it down the rows.
    fn require_one_each(&self) -> Result<()> {
        match &self.source {
            Source::Constant(values) if values.len() > 1 => {
                let problem = format!("`{}` has {} values, not one", self.written, values.len());
                Err(ModelError::at(self.span, problem).help("to test for any of them, write %in%"))
            }
            _ => Ok(()),
        }
    }

    fn values(&self, table: &Table) -> Result<Column> {
        match &self.source {
            Source::Constant(values) => Ok(values.clone()),
            Source::Rows(rule) => rule(table),
            Source::Column => {
                table.column(&self.columns[0]).cloned().map_err(|error| self.blame(error))
            }
        }
    }

    fn blame(&self, problem: impl fmt::Display) -> ModelError {
        ModelError::at(self.span, problem.to_string())
    }

    /// Its numbers, with NaN where it has none.
    fn raw_numbers(&self, table: &Table) -> Result<Shared<f64>> {
        let values = self.values(table)?;
        match (&self.kind, &self.source, values.as_numbers()) {
            (Type::Number | Type::Text, Source::Column, _) => {
                values.numbers().map_err(|error| self.blame(error))
            }
            (Type::Number | Type::Truth, _, Some(numbers)) => Ok(numbers.clone()),
            _ => Err(self
                .blame(format_args!("`{}` is text, and numbers are needed here", self.written))
                .help("text is for comparing, as in arm == \"a\"")),
        }
    }

    /// Its labels, which may be missing.
    fn raw_levels(&self, table: &Table) -> Result<Levels> {
        if self.kind != Type::Truth {
            return Ok(self.values(table)?.levels());
        }
        let truth = |&value: &f64| (!value.is_nan()).then_some(value != 0.0);
        let truths: Vec<_> = self.raw_numbers(table)?.iter().map(truth).collect();
        Ok(Column::from_truths("", &truths).levels())
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}
