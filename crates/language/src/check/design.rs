//! The two forms that hold R's syntax: `design(…)` and `I(…)`.

use std::sync::Arc;

use super::{Checker, Num, Value};
use crate::design::{Design, Node, Terms, Training};
use crate::edition;
use crate::error::Result;
use crate::program::{Field, Op, Shape};

impl<'a> Checker<'a> {
    fn training(&self) -> Result<Training<'a>> {
        let kept = self.table()?;
        Ok(Training {
            all: self.undropped.filter(|_| !self.scope.first_edition).unwrap_or(kept),
            kept,
        })
    }

    pub(super) fn design(&mut self, terms: &Node) -> Result<Num> {
        let (terms, training) = (Terms::plain(terms)?, self.training()?);
        let meaning = if self.scope.first_edition { edition::variable } else { Node::clone };
        let design = Design::reading(&terms, &training, meaning)?;
        if design.labels().is_empty() {
            return Err(self.error("this design has no columns"));
        }
        let dim = match design.is_numbered() {
            true => self.count(design.labels().len() as i64)?,
            false => self.labelled(design.labels().into())?,
        };
        let has_intercept = design.labels()[0] == Design::INTERCEPT;
        if !has_intercept
            && !design.is_numbered()
            && self.program.dims.iter().all(|dim| dim.key != "term")
        {
            self.program.dims[dim.0].key = "term".into();
        }
        let values = design.matrix(training.kept)?;
        let field = self.add_field(Field::Design(Arc::new(design)), values);
        self.push(Op::Field(field), Shape { row: true, dims: vec![dim] })
    }

    pub(super) fn as_is(&mut self, node: &Node) -> Result<Value> {
        let training = self.training()?;
        let expression = training.expression(node)?;
        if expression.is_labelled() {
            return self.computed_group(node.to_string(), expression).map(Value::Group);
        }
        let values = expression.numbers(training.kept)?;
        if expression.columns().is_empty() {
            return Ok(Value::Number(self.scalar(values[0])?.id));
        }
        let field = self.add_field(Field::Computed(expression), vec![values]);
        Ok(Value::Number(self.push(Op::Field(field), Shape::COLUMN)?.id))
    }
}
