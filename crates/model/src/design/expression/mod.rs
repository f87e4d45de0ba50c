//! R's arithmetic on columns, as in `log(x)`, `age > 65` or `cut(x, 3)`, wherever it stands.
//!
//! An expression is compiled against its training rows. Whatever depends on a whole column (a mean,
//! the breaks of `cut`, the order of levels) is fixed then, and what is left treats each row alone.

mod factors;
mod functions;
mod operators;
mod summaries;

use std::fmt;
use std::sync::Arc;

use mixwell_data::{Column, Levels, Table};
use mixwell_numerics::first_where;
use mixwell_system::Shared;

use super::syntax::{Kind, Node};
use crate::error::{ModelError, Result};
use crate::syntax::Span;

/// The most elements in a vector that is written out, such as `1:10`.
const LONGEST_VECTOR: usize = 100_000;

const FUNCTIONS: &str =
    "docs/regression.md lists the functions; poly, bs, ns and s must be whole terms";

/// The rows that expressions learn from.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// As in R, summaries and levels come from all the rows, before any is dropped.
    pub all: &'a Table,
    /// The rows that are fitted, in which every value must be defined.
    pub kept: &'a Table,
}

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

type Rule = dyn Fn(&Table) -> Result<Column> + Send + Sync;

/// The value of a name that is no column.
fn constant(name: &str) -> Option<f64> {
    match name {
        "pi" => Some(std::f64::consts::PI),
        "Inf" => Some(f64::INFINITY),
        _ => None,
    }
}

impl Node {
    /// The columns that this reads, each of which `table` must have.
    pub fn columns(&self, table: &Table) -> Result<Vec<&str>> {
        let mut names = self.names();
        names.retain(|(name, _)| table.get(name).is_some() || constant(name).is_none());
        for (name, node) in &names {
            table.column(name).map_err(|error| node.error(error))?;
        }
        Ok(names.into_iter().map(|(name, _)| name).collect())
    }
}

fn numeric(values: impl Into<Shared<f64>>) -> Column {
    Column::from_numbers("", values)
}

/// The element for `row` of a vector that may be shorter, and is then recycled.
fn recycled<T: Copy>(values: &[T], row: usize) -> T {
    values[if row < values.len() { row } else { row % values.len() }]
}

impl<'a> Training<'a> {
    /// For a table of which no row is dropped.
    pub fn of(table: &'a Table) -> Self {
        Self { all: table, kept: table }
    }

    /// Compiles `node`.
    pub fn expression(&self, node: &Node) -> Result<Expression> {
        match &node.kind {
            Kind::Number(value) => Ok(Expression::number(node, *value)),
            Kind::Truth(truth) => {
                Ok(Expression::constant(node, Type::Truth, numeric([f64::from(*truth)])))
            }
            Kind::Text(text) => {
                Ok(Expression::constant(node, Type::Text, Column::from_text("", [text])))
            }
            Kind::Name(name) => match (self.all.column(name), constant(name)) {
                (Ok(column), _) => Ok(Expression {
                    written: name.as_str().into(),
                    span: node.span,
                    kind: if column.is_text() { Type::Text } else { Type::Number },
                    columns: vec![name.clone()],
                    source: Source::Column,
                }),
                (Err(_), Some(value)) => Ok(Expression::number(node, value)),
                (Err(error), None) => Err(node.error(error)),
            },
            Kind::Brackets(inner) => self.expression(inner),
            Kind::Negate(inner) => self.map(node, Type::Number, inner, |x| -x),
            Kind::Not(inner) => self.map(node, Type::Truth, inner, |x| operators::equal(x, 0.0)),
            Kind::Chain(first, rest) => self.chain(node, first, rest),
            Kind::Dot => Err(node.error("`.` cannot stand here").help("name the columns")),
            Kind::Call(written, _) => {
                let name = node.function().unwrap_or_default();
                let kinds = [Self::function, Self::summary, Self::factor_function];
                let found = kinds.iter().find_map(|kind| kind(self, name, node).transpose());
                found.unwrap_or_else(|| {
                    let problem = format!("`{written}` is not a function that can stand here");
                    Err(node.error(problem).help(FUNCTIONS))
                })
            }
        }
    }

    fn expressions(&self, nodes: &[&Node]) -> Result<Vec<Expression>> {
        nodes.iter().map(|node| self.expression(node)).collect()
    }

    /// The value of `node` in each fitted row.
    pub fn numbers(&self, node: &Node) -> Result<Shared<f64>> {
        self.expression(node)?.numbers(self.kept)
    }

    /// The numbers of an argument that must not vary by row, such as `c(1, 5)` or `median(x)`.
    pub fn vector(&self, node: &Node) -> Result<Shared<f64>> {
        let values = self.fixed(node)?.raw_numbers(self.all)?;
        match values.iter().any(|value| value.is_nan()) {
            true => Err(node.error(format!("`{node}` is undefined"))),
            false => Ok(values),
        }
    }

    /// One such number, which is finite.
    pub fn number(&self, node: &Node) -> Result<f64> {
        match self.vector(node)?[..] {
            [value] if value.is_finite() => Ok(value),
            _ => Err(node.error("expected a number")),
        }
    }

    /// One such whole number, from 1 to `most`.
    pub fn count(&self, node: &Node, most: usize) -> Result<usize> {
        match self.number(node)? {
            value if value.fract() == 0.0 && (1.0..=most as f64).contains(&value) => {
                Ok(value as usize)
            }
            _ => Err(node.error(format!("expected a whole number from 1 to {most}"))),
        }
    }

    /// The labels of an argument that must not vary by row.
    fn labels(&self, node: &Node) -> Result<Vec<String>> {
        self.labels_of(&self.fixed(node)?)
    }

    fn labels_of(&self, constant: &Expression) -> Result<Vec<String>> {
        let levels = constant.raw_levels(self.all)?;
        let label = |place| levels.label(place).map(String::from);
        let labels = (0..levels.codes().len()).map(label).collect::<Option<_>>();
        labels.ok_or_else(|| constant.blame(format_args!("`{}` is undefined", constant.written)))
    }

    fn fixed(&self, node: &Node) -> Result<Expression> {
        let expression = self.expression(node).map_err(|error| match node.name() {
            Some(name) => error.help(format!("put text in quotes: {}", crate::quote_text(name))),
            None => error,
        })?;
        match expression.source {
            Source::Constant(_) => Ok(expression),
            _ => {
                Err(node.error(format!("`{node}` varies by row, and fixed values are needed here")))
            }
        }
    }

    /// The values that a summary of `x` takes in: those of every row that has one.
    pub(super) fn sample(&self, x: &Expression) -> Result<Shared<f64>> {
        if x.columns.is_empty() {
            return x.raw_numbers(self.all);
        }
        let kept = x.numbers(self.kept)?;
        if self.all.rows() == self.kept.rows() {
            return Ok(kept);
        }
        let all = x.raw_numbers(self.all)?;
        Ok(all.iter().copied().filter(|value| value.is_finite()).collect::<Vec<_>>().into())
    }

    /// The expression `node`, whose values `rule` makes from those of `operands`.
    fn derived(
        &self,
        node: &Node,
        kind: Type,
        operands: Vec<Expression>,
        rule: impl Fn(&[Expression], &Table) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Expression> {
        let columns: Vec<String> = operands.iter().flat_map(|it| it.columns.clone()).collect();
        if columns.is_empty() {
            return Ok(Expression::constant(node, kind, rule(&operands, self.all)?));
        }
        operands.iter().try_for_each(Expression::require_one_each)?;
        let source = Source::Rows(Arc::new(move |table| rule(&operands, table)));
        Ok(Expression { written: node.to_string().into(), span: node.span, kind, columns, source })
    }

    /// `function` of each number of `operand`.
    fn map(
        &self,
        node: &Node,
        kind: Type,
        operand: &Node,
        function: impl Fn(f64) -> f64 + Send + Sync + 'static,
    ) -> Result<Expression> {
        self.derived(node, kind, vec![self.expression(operand)?], move |x, table| {
            let values = x[0].raw_numbers(table)?;
            Ok(numeric(values.iter().map(|&x| function(x)).collect::<Shared<f64>>()))
        })
    }

    /// The numbers of `operands`, each joined to those before it by one of `functions`.
    fn fold(
        &self,
        node: &Node,
        kind: Type,
        operands: Vec<Expression>,
        functions: Vec<fn(f64, f64) -> f64>,
    ) -> Result<Expression> {
        self.derived(node, kind, operands, move |operands, table| {
            let mut left = operands[0].raw_numbers(table)?;
            for (function, operand) in functions.iter().zip(&operands[1..]) {
                let right = operand.raw_numbers(table)?;
                let (a, b) = (&left[..], &right[..]);
                let rows = 0..a.len().max(b.len());
                left = rows.map(|row| function(recycled(a, row), recycled(b, row))).collect();
            }
            Ok(numeric(left))
        })
    }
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
