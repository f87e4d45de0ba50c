//! Compiles an expression against its training rows.

use std::sync::Arc;

use mixwell_data::{Column, Table};
use mixwell_system::Shared;

use super::{Binary, Expression, Source, Type, numeric, operators, recycled};
use crate::design::syntax::{Kind, Node};
use crate::error::{ModelError, Result};

/// The most elements in a sequence such as `1:10`, and in those of one call together.
pub(super) const LONGEST_VECTOR: usize = 10_000;

const FUNCTIONS: &str =
    "docs/regression.md lists the functions; poly, bs, ns, s, t2 and gp must be whole terms";

/// The rows that expressions learn from.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// As in R, summaries and levels come from all the rows, before any is dropped.
    pub all: &'a Table,
    /// The rows that are fitted, in which every value must be defined.
    pub kept: &'a Table,
}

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

pub(super) fn too_long(node: &Node) -> ModelError {
    node.error(format!("sequences have from 1 to {LONGEST_VECTOR} values"))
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

    pub(in crate::design) fn expressions(&self, nodes: &[&Node]) -> Result<Vec<Expression>> {
        let mut held = 0;
        let compile = |node: &&Node| {
            let expression = self.expression(node)?;
            if let Source::Constant(values) = &expression.source {
                held += values.len() - 1;
            }
            if held < LONGEST_VECTOR { Ok(expression) } else { Err(too_long(node)) }
        };
        nodes.iter().map(compile).collect()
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
    pub(in crate::design) fn labels(&self, node: &Node) -> Result<Vec<String>> {
        self.labels_of(&self.fixed(node)?)
    }

    pub(super) fn labels_of(&self, constant: &Expression) -> Result<Vec<String>> {
        let levels = constant.raw_levels(self.all)?;
        let label = |place| levels.label(place).map(String::from);
        let labels = (0..levels.codes().len()).map(label).collect::<Option<_>>();
        labels.ok_or_else(|| constant.blame(format_args!("`{}` is undefined", constant.written)))
    }

    pub(super) fn fixed(&self, node: &Node) -> Result<Expression> {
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
    pub(in crate::design) fn sample(&self, x: &Expression) -> Result<Shared<f64>> {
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
    pub(super) fn derived(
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
    pub(super) fn map(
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
    pub(super) fn fold(
        &self,
        node: &Node,
        kind: Type,
        operands: Vec<Expression>,
        functions: Vec<Binary>,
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
