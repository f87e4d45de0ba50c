//! `y - shift ~ distribution`, which observes `y`.

use super::line::Line;
use super::{Checker, Num};
use crate::error::{ModelError, Result};
use crate::program::{Form, LawSpec};
use crate::syntax::{self, Operator, Syntax};

impl Checker<'_> {
    /// If `left` is data, plus or minus unknowns: the data, and what is taken from it.
    pub(super) fn split_shift<'s>(
        &mut self,
        left: &'s Syntax,
    ) -> Result<(&'s Syntax, Option<Num>)> {
        let syntax::Form::Chain(first, rest) = &left.form else { return Ok((left, None)) };
        if !rest.iter().all(|(operator, _)| matches!(operator, Operator::Add | Operator::Subtract))
        {
            return Ok((left, None));
        }
        let (response, mut shift) = (self.number(first)?, self.scalar(0.0)?);
        for (operator, term) in rest {
            let operands = [shift, self.number(term)?];
            shift = match operator {
                Operator::Subtract => self.apply(|x| x[0] + x[1], &operands)?,
                _ => self.apply(|x| x[0] - x[1], &operands)?,
            };
        }
        let is_shift = self.term(shift).random && !self.term(response).random;
        Ok(if is_shift { (first, Some(Num { span: left.span, ..shift })) } else { (left, None) })
    }

    /// The law of the data, given that of the data less `shift`.
    pub(super) fn shifted_law(&mut self, mut law: LawSpec, shift: Option<Num>) -> Result<LawSpec> {
        let Some(shift) = shift else { return Ok(law) };
        let Form::Each(each) = &mut law.form else {
            let error =
                ModelError::at(shift.span, "only a distribution of single numbers can be shifted");
            return Err(error.help("add the shift to its mean"));
        };
        each.shift(law.arguments.len());
        let line = Line { span: shift.span, shape: law.shape.clone(), groups: Vec::new() };
        law.arguments.push((self.fit(shift, &line)?.id, shift.span));
        Ok(law)
    }
}
