//! Finds the line, row and argument at which a model has no density. Before sampling it looks at
//! what depends on data alone; after a failed start, at everything.

use mixwell_data::{Table, number_label};
use mixwell_graph::{Expr, plain};
use mixwell_numerics::first_where;
use mixwell_system::Shared;

use crate::error::{ModelError, Result};
use crate::lower::{Frame, Law, Lowerer};
use crate::program::{LawSpec, Op, Shape, TermId};
use crate::syntax::Span;

pub(crate) struct Inspector<'a, 'g> {
    pub lowerer: Lowerer<'a, 'g>,
    pub table: Option<&'a Table>,
    pub text: &'a str,
    /// The graph's inputs, if there are any to look at.
    pub point: Option<&'a [f64]>,
}

/// A number for a message: exact if that is short.
fn shown(value: f64) -> String {
    match value {
        _ if value.is_nan() => "not a number".into(),
        _ if value.is_infinite() => format!("{}infinity", if value < 0.0 { "minus " } else { "" }),
        _ => number_label(mixwell_text::round_significant(value, 10)),
    }
}

impl<'g> Inspector<'_, 'g> {
    fn values(&self, expr: Expr<'g>) -> Option<Shared<f64>> {
        let evaluate =
            |point| plain::evaluate(self.lowerer.g, &[expr], point, &[]).remove(0).into();
        expr.constant().or_else(|| self.point.map(evaluate))
    }

    fn find(&self, expr: Expr<'g>, is_wrong: impl Fn(f64) -> bool) -> Option<usize> {
        first_where(&self.values(expr)?, is_wrong)
    }

    fn shown_at(&self, expr: Expr<'g>, at: usize) -> String {
        self.values(expr).map_or_else(String::new, |values| shown(values[at.min(values.len() - 1)]))
    }

    /// Where element `at` of `len` is, to end a sentence.
    fn place(&self, frame: Frame, shape: &Shape, at: usize, len: usize) -> String {
        let program = self.lowerer.program;
        match self.table {
            Some(table) if shape.row && len >= frame.len => {
                let row = frame.start as usize + at / (len / frame.len);
                format!(" in row {} of {}", table.row_number(row), table.source())
            }
            _ if len > 1 && len == program.size(&shape.dims) => {
                format!(" for `{}`", program.element(&shape.dims, at))
            }
            _ => String::new(),
        }
    }

    /// Builds a law, and refuses it if an argument is outside its domain.
    pub fn law(&mut self, frame: Frame, spec: &LawSpec, only: Option<&[u32]>) -> Result<Law<'g>> {
        let arguments = self.lowerer.arguments(frame, spec, only);
        let law = self.lowerer.build(spec, arguments.clone());
        let law = law.map_err(|misuse| ModelError::at(spec.span, misuse.to_string()))?;
        let requirements = match &law {
            Law::Each(each) => each.requirements(),
            Law::Joint(joint) => joint.requirements(),
        };
        for needed in requirements {
            let Some(at) = self.find(needed.holds, |holds| holds == 0.0) else { continue };
            let given = arguments.iter().position(|argument| argument.id() == needed.value.id());
            let given = given.map(|place| spec.arguments[place]);
            if let Some((term, _)) = given {
                self.finite(frame, term)?;
            }
            let what = format!(
                "the `{}` of `{}` must be {}",
                needed.argument, needed.distribution, needed.must_be
            );
            let found = match needed.argument {
                "Sigma" => "it is not".into(),
                _ if only.is_some() => format!("it has {}", self.shown_at(needed.value, at)),
                _ => {
                    let verb = if given.is_some() { "is" } else { "comes to" };
                    let place = self.place(frame, &spec.shape, at, needed.holds.len());
                    format!("it {verb} {}{place}", self.shown_at(needed.value, at))
                }
            };
            return Err(ModelError::at(
                given.map_or(spec.span, |it| it.1),
                format!("{what}, but {found}"),
            ));
        }
        Ok(law)
    }

    /// Refuses a term that is not finite, and blames the innermost part of it that is not either.
    pub fn finite(&mut self, frame: Frame, mut id: TermId) -> Result<()> {
        let program = self.lowerer.program;
        let mut found = None;
        loop {
            let candidates = match found {
                None => vec![id],
                Some(_) if program.term(id).changes_rows() => break,
                Some(_) => program.term(id).op.operands(),
            };
            let next = candidates.into_iter().find_map(|operand| {
                let values = self.lowerer.joined(frame, operand);
                let is_written =
                    matches!(program.term(operand).op, Op::Constant(_)) && found.is_some();
                Some((
                    operand,
                    values,
                    self.find(values, |it| !it.is_finite()).filter(|_| !is_written)?,
                ))
            });
            let Some((operand, values, at)) = next else { break };
            (id, found) = (operand, Some((values, at)));
        }
        let Some((values, at)) = found else { return Ok(()) };
        let term = program.term(id);
        let place = self.place(frame, &term.shape, at, values.len());
        let message =
            format!("`{}` is {}{place}", term.span.of(self.text), self.shown_at(values, at));
        Err(ModelError::at(term.span, message))
    }

    /// Refuses an observed value that its law cannot give.
    pub fn outcome(
        &mut self,
        frame: Frame,
        spec: &LawSpec,
        law: &Law<'g>,
        (id, span): (TermId, Span),
        column: Option<&str>,
        skipped: Option<&[bool]>,
    ) -> Result<()> {
        self.finite(frame, id)?;
        let value = self.lowerer.joined(frame, id);
        let (mut allowed, support) = match law {
            Law::Each(each) => (each.allows(value), each.describe_support()),
            Law::Joint(joint) => (joint.allows(value), joint.describe_support()),
        };
        if let Some(skipped) = skipped {
            let marks: Vec<f64> = frame.rows().map(|row| skipped[row].into()).collect();
            allowed = allowed.max(self.lowerer.g.data(marks));
        }
        let Some(at) = self.find(allowed, |allowed| allowed == 0.0) else { return Ok(()) };
        let name = spec.span.of(self.text).split('(').next().unwrap_or_default();
        let cell = column
            .zip(self.table)
            .and_then(|(name, table)| table.get(name))
            .filter(|_| spec.shape.row);
        let message = match cell {
            Some(column) => {
                let row = frame.start as usize + at;
                let label = column.label(row).unwrap_or_default();
                format!(
                    "{}: under `{name}` it must be {support}, but it is {label}",
                    column.place(row)
                )
            }
            None => {
                let found = if allowed.len() == value.len() {
                    self.shown_at(value, at)
                } else {
                    "not".into()
                };
                let place = self.place(frame, &spec.shape, at, allowed.len());
                format!(
                    "under `{name}`, `{}` must be {support}, but it is {found}{place}",
                    span.of(self.text)
                )
            }
        };
        let error = ModelError::at(span, message);
        Err(
            match cell.filter(|column| {
                name.starts_with("bernoulli") && column.levels().labels().len() == 2
            }) {
                Some(column) => error.help(format!(
                    "to take its second level as a success, write `factor({})`",
                    column.name()
                )),
                None => error,
            },
        )
    }

    /// Refuses a log density that is not finite.
    fn density(&mut self, frame: Frame, spec: &LawSpec, terms: Expr<'g>, span: Span) -> Result<()> {
        let Some(at) = self.find(terms, |term| !term.is_finite()) else { return Ok(()) };
        let (found, place) =
            (self.shown_at(terms, at), self.place(frame, &spec.shape, at, terms.len()));
        let mut message = format!("the log density of `{}` is {found}{place}", span.of(self.text));
        let arguments = self.lowerer.arguments(frame, spec, None);
        let mut joiner = ", where";
        for (argument, &(term, span)) in arguments.into_iter().zip(&spec.arguments).take(4) {
            if self.lowerer.program.term(term).random && [1, terms.len()].contains(&argument.len())
            {
                message += &format!(
                    "{joiner} `{}` is {}",
                    span.of(self.text),
                    self.shown_at(argument, at)
                );
                joiner = " and";
            }
        }
        Err(ModelError::at(spec.span, message))
    }

    /// Blames a sum over discrete unknowns that is not finite, when no one line is at fault.
    pub fn sum(&self, log_density: Expr<'g>) -> Result<()> {
        let (program, total) = (self.lowerer.program, self.find(log_density, |it| !it.is_finite()));
        let Some((index, _)) = total.and(program.discretes().next()) else { return Ok(()) };
        let parameter = &program.parameters[index];
        let problem = format!("the sum over `{}` has no value", parameter.name);
        Err(ModelError::at(parameter.span, problem).help(
            "either no value of it makes the data possible, or one puts an argument out of range",
        ))
    }

    /// The first thing that is wrong at the point.
    pub fn everything(&mut self, prior_only: bool) -> Result<()> {
        let program = self.lowerer.program;
        for &index in &program.order {
            let parameter = &program.parameters[index];
            for piece in &parameter.pieces {
                let law = self.law(Frame::NONE, &piece.law, piece.chosen().as_deref())?;
                if parameter.discrete.is_some() {
                    continue;
                }
                let value = self.lowerer.parameter(index);
                let value = piece.places().map_or(value, |places| value.gather(&places));
                self.density(Frame::NONE, &piece.law, law.log_density(value), parameter.span)?;
            }
        }
        if prior_only {
            return Ok(());
        }
        for line in &program.observations {
            let frame = Frame::fitted(program, line.about.first_row);
            let law = self.law(frame, &line.law, None)?;
            self.outcome(
                frame,
                &line.law,
                &law,
                (line.value, line.span),
                line.about.column.as_deref(),
                line.skipped.as_deref(),
            )?;
            let terms = law.log_density(self.lowerer.joined(frame, line.value));
            self.density(frame, &line.law, terms, line.span)?;
        }
        program
            .targets
            .iter()
            .try_for_each(|&it| self.finite(Frame::fitted(program, program.term(it).lead_in), it))
    }
}
