//! Tells the kinds of statement apart, and checks named values.

use mixwell_graph::Graph;

use super::calls::Call;
use super::law::is_distribution;
use super::{Checker, Definition, Value, draws};
use crate::error::{Result, line_number};
use crate::inspect::Inspector;
use crate::lower::{Frame, Law, Lowerer};
use crate::program::{DimId, LawSpec, Op, Origin, Saved};
use crate::syntax::{self, Span, Statement, Syntax};

/// `syntax`, if it calls the function of this name.
fn call_of<'s>(syntax: &'s Syntax, function: &str) -> Option<Call<'s>> {
    let syntax::Form::Call(name, span, arguments) = &syntax.form else { return None };
    (name == function).then_some(Call { name, span: *span, whole: syntax.span, arguments })
}

impl Checker<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        self.line = None;
        match statement {
            Statement::Edition(_) => Ok(()),
            Statement::Target(term) => {
                let term = self.number(term)?;
                self.program.targets.push(term.id);
                Ok(())
            }
            Statement::Define { left, right, .. } if let Some(call) = call_of(right, "ode") => {
                self.within(right.span, |this| this.equations(left, call))
            }
            Statement::Define { left, right, .. } if let Some(call) = call_of(right, "recur") => {
                self.within(right.span, |this| this.recur(left, call))
            }
            Statement::Tilde { left, right, .. } if let Some(call) = call_of(right, "recur") => {
                self.within(left.span, |this| this.declare_series(left, call))
            }
            Statement::Define { left, right, local } => {
                self.within(left.span, |this| this.define(left, right, *local))
            }
            Statement::Tilde { left, right, param } => {
                self.within(left.span, |this| this.tilde(left, right, *param))
            }
        }
    }

    pub(super) fn defined_twice(&self, name: &str, span: Span, help: &str) -> Result<()> {
        let Some(earlier) = self.scope.names.get(name) else { return Ok(()) };
        let line = line_number(self.text, earlier.span.start);
        Err(self.blame(span, format!("is already defined, on line {line}")).help(help))
    }

    /// Refuses to make an unknown of a name that an earlier line took for a column.
    pub(super) fn refuse_late(&self, name: &str, span: Span) -> Result<()> {
        let Some(read) = self.columns_read.get(name).filter(|read| read.start < span.start) else {
            return Ok(());
        };
        let line = line_number(self.text, read.start);
        let help = format!("move this line above that one, or write `column({name})` there");
        Err(self
            .blame(span, format!("has already stood for the column, on line {line}"))
            .help(help))
    }

    fn define(&mut self, left: &Syntax, right: &Syntax, local: bool) -> Result<()> {
        let Some((name, span, indices)) = left.indexed_name() else {
            return Err(self.error("only a name can stand on the left of `=`"));
        };
        self.defined_twice(name, span, "a name means one thing throughout, so choose another")?;
        let first_new = self.program.dims.len();
        let line = self.declared(span, indices)?;
        self.line = Some(line.clone());
        let mut value = match &right.form {
            syntax::Form::Call(called, at, _) if is_distribution(called) => {
                let help = format!("write `{} ~ {called}(…)`", self.written(left.span));
                return Err(self.blame(*at, "is a distribution, not a value").help(help));
            }
            syntax::Form::Call(called, ..) if called.ends_with(draws::ENDING) => {
                let call = call_of(right, called).expect("it is a call");
                Value::Number(self.within(right.span, |this| this.draw(call, true))?.id)
            }
            _ => self.value(right)?,
        };
        if !indices.is_empty() {
            let given = self.as_number(value, right.span)?;
            let fitted = self.fit(given, &line)?;
            let whole = self.stretch(fitted, &line.shape.dims)?;
            let named = self.push(Op::Join(vec![whole.id]), line.shape)?;
            value = Value::Number(self.by_row(named)?.id);
        }
        match value {
            Value::Number(term) if self.program.term(term).random => {
                self.refuse_late(name, span)?;
                let shape = self.program.shape(term).clone();
                if !local && !shape.row && !shape.dims.contains(&DimId::ROWS) {
                    self.budget.variables(self.program.size(&shape.dims))?;
                    self.program.saved.push(Saved { name: name.into(), term });
                }
            }
            _ if indices.is_empty() => self.name_dimension(name, &value, first_new),
            _ => {}
        }
        self.scope
            .names
            .insert(name.into(), Definition { value, span, parameter: None, used: false });
        Ok(())
    }

    /// A matrix, a list or a grouping gives its name to a dimension that was made for it.
    fn name_dimension(&mut self, name: &str, value: &Value, first_new: usize) {
        let dim = match value {
            Value::Number(term) if self.program.shape(*term).row => {
                self.program.shape(*term).dims.last().copied()
            }
            Value::Group(group) | Value::Gaps(group) => Some(self.group(*group).dim),
            Value::Dimension(dim, None) => Some(*dim),
            _ => None,
        };
        let Some(id) = dim.filter(|dim| dim.0 >= first_new) else { return };
        let dim = self.program.dim(id);
        let is_made = match dim.origin {
            Origin::Found => !self.is_column(&dim.name),
            origin => matches!(origin, Origin::Listed | Origin::Stated),
        };
        let dim = &mut self.program.dims[id.0];
        if is_made {
            dim.name = name.into();
            if dim.key != "term" {
                dim.key = name.into();
            }
        }
    }

    fn tilde(&mut self, left: &Syntax, right: &Syntax, param: bool) -> Result<()> {
        let call = self.law_call(right)?;
        let Some((name, span, indices)) = left.indexed_name() else {
            return match param {
                true => Err(self.error("only a name can follow `param`")),
                false => self.observe(left, call),
            };
        };
        match self.scope.names.get(name) {
            Some(&Definition { parameter: Some(index), used, .. }) => {
                self.replace_prior(index, used, span, indices, call)
            }
            Some(_) if param || !indices.is_empty() => {
                self.defined_twice(name, span, "choose another name")
            }
            None if param || !self.is_column(name) => {
                self.declare(name, span, indices, call, param)
            }
            _ if indices.is_empty() => self.observe(left, call),
            _ if matches!(indices, [only] if only.name() == Some("row")) => {
                self.observe(left.children()[0], call)
            }
            _ => {
                let help = format!(
                    "for a parameter of this name, write `param {}`; to observe only some rows, \
                     write `weighted(…, condition)`",
                    self.written(left.span)
                );
                Err(self
                    .blame(span, "is a column, so it is observed and takes no index")
                    .help(help))
            }
        }
    }

    /// Builds a law from its data alone, which shows whatever is wrong before sampling.
    pub(super) fn tried<T>(
        &self,
        spec: &LawSpec,
        frame: Frame,
        more: impl for<'g> FnOnce(&mut Inspector<'_, 'g>, Law<'g>) -> Result<T>,
    ) -> Result<T> {
        let g = Graph::new();
        let lowerer = Lowerer::of_data(&g, &self.program);
        let mut inspector = Inspector { lowerer, table: self.table, text: self.text, point: None };
        let law = inspector.law(frame, spec, None)?;
        more(&mut inspector, law)
    }
}
