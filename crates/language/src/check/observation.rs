//! Lines that observe data, and the guards against doing so by mistake, or failing to.

use super::calls::Call;
use super::response::Described;
use super::{Checker, Num, Value};
use crate::error::{Result, line_number, nearest};
use crate::lower::{Frame, Law};
use crate::program::{Field, Form, LawSpec, Observation, Op, Univariate};
use crate::syntax::{self, Syntax};
use crate::{Observed, Response};
use foldhash::HashSet;
use mixwell_distributions::Outcome;

impl Checker<'_> {
    pub(super) fn observe(&mut self, left: &Syntax, call: Call) -> Result<()> {
        let (left, shift) = self.split_shift(left)?;
        let (response, name) = (self.value(left)?, self.written(left.span));
        let column = match &response {
            Value::Column(name) => Some(name.clone()),
            Value::Group(group) => self.group(*group).column().map(str::to_owned),
            Value::Number(term) if self.program.term(*term).random => {
                let help = format!(
                    "only data and new parameters stand on the left; to add a density without its \
                     Jacobian, write `target += {}_lpdf({name} | …)`",
                    call.name
                );
                return Err(self.blame(left.span, "depends on a parameter").help(help));
            }
            _ => None,
        };
        let Described { law, value, coded } = self.described(response, left.span, call, false)?;
        let mut law = self.shifted_law(law, shift)?;
        if !law.terms().any(|term| self.program.term(term).random) {
            let help = match left.name() {
                Some(_) if column.is_some() => {
                    format!("if this is a prior, write `param {name} ~ …`, or rename it")
                }
                _ => "give the distribution something to learn".into(),
            };
            let what = if column.is_some() { "a column" } else { "data" };
            let problem = format!(
                "is {what}, so it is observed, but its distribution has no parameter in it"
            );
            return Err(self.blame(left.span, problem).help(help));
        }
        self.refuse_repeat(&law, value)?;
        let skipped = self.skip_blanks(Num { span: left.span, ..value }, &mut law)?;
        let first_row = law.terms().chain([value.id]).map(|it| self.program.term(it).lead_in).max();
        let first_row = first_row.unwrap_or(0);
        let frame =
            if law.shape.row { Frame::fitted(&self.program, first_row) } else { Frame::NONE };
        let response = self.tried(&law, frame, |inspector, built| {
            inspector.outcome(
                frame,
                &law,
                &built,
                (value.id, left.span),
                column.as_deref(),
                skipped.as_deref(),
            )?;
            Ok(match (&built, &coded) {
                (Law::Each(each), _) if each.outcome() == Outcome::Count => Response::Counts,
                (_, Some(coded)) => Response::Classes(coded.classes.clone()),
                (Law::Joint(joint), _) => Response::Vector(joint.value_len()),
                (Law::Each(_), None) => Response::Continuous,
            })
        })?;
        let reached = self.program.reach(law.terms(), |term| term.shape.row);
        let about = Observed {
            name: match &left.form {
                syntax::Form::AsIs(node) if node.function().is_some() => node.to_string(),
                syntax::Form::AsIs(node) => format!("({node})"),
                _ => left.name().unwrap_or(left.span.of(self.text)).into(),
            },
            column,
            line: line_number(self.text, left.span.start),
            response,
            by_row: law.shape.row,
            first_row,
            autoregressive: false,
            lagged: false,
            latent_by_row: reached
                .iter()
                .any(|&it| matches!(self.program.term(it).op, Op::Spread(_))),
        };
        let success = coded.and_then(|coded| coded.success);
        self.program.observations.push(Observation {
            law,
            value: value.id,
            span: left.span,
            about,
            success,
            skipped,
        });
        Ok(())
    }

    /// A second line for one column would count it twice, unless weights share out the rows.
    fn refuse_repeat(&self, law: &LawSpec, value: Num) -> Result<()> {
        let weighted = |form: Form, skips: bool| match form {
            Form::Each(Univariate::Weighted(inner, _)) => {
                !skips || matches!(*inner, Univariate::Weighted(..))
            }
            _ => false,
        };
        let same = |it: &&Observation| {
            it.span.of(self.text) == value.span.of(self.text)
                && law.shape.row
                && !(weighted(it.law.form.clone(), it.skipped.is_some())
                    && weighted(law.form.clone(), false))
        };
        self.program.observations.iter().find(same).map_or(Ok(()), |earlier| {
            let problem = format!("is already observed, on line {}", earlier.about.line);
            Err(self
                .blame(value.span, problem)
                .help("to split the rows, put `weighted(…, condition)` on both"))
        })
    }

    /// A parameter that nothing uses, named almost like a column that nothing uses, is that column.
    pub(super) fn refuse_misspelt_response(&self) -> Result<()> {
        let Some(table) = self.table else { return Ok(()) };
        let read: HashSet<&str> = self.program.fields.iter().flat_map(Field::columns).collect();
        for (name, span) in self.suspects.iter().filter(|(name, _)| !self.scope.names[name].used) {
            if let Some(column) = nearest(name, table.names().filter(|it| !read.contains(it))) {
                let problem = format!(
                    "is not a column of {}, and nothing uses it as a parameter",
                    table.source()
                );
                let help = format!("did you mean `{column}`? If not, write `param {name}`");
                return Err(self.blame(*span, problem).help(help));
            }
        }
        Ok(())
    }
}
