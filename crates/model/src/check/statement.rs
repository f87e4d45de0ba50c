//! Statements: parameters, observations, named values and raw terms.

use foldhash::HashSet;
use mixwell_graph::Graph;

use super::calls::Call;
use super::index::Selection;
use super::law::{Draft, is_distribution, is_joint};
use super::line::Line;
use super::response::Described;
use super::{Checker, Definition, Num, Value};
use crate::distributions::Outcome;
use crate::error::{ModelError, Result, line_number, nearest};
use crate::inspect::Inspector;
use crate::lower::{Frame, Law, Lowerer};
use crate::program::{
    DimId, Field, Form, LawSpec, Observation, Op, Origin, Parameter, Piece, Saved, Shape,
    Univariate, offsets,
};
use crate::syntax::{self, Span, Statement, Syntax};
use crate::{Observed, Response};

impl Checker<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        self.line = None;
        match statement {
            Statement::Target(term) => {
                let term = self.number(term)?;
                self.program.targets.push(term.id);
                Ok(())
            }
            Statement::Define { left, right, local } => {
                self.within(left.span, |this| this.define(left, right, *local))
            }
            Statement::Tilde { left, right, param } => {
                self.within(left.span, |this| this.tilde(left, right, *param))
            }
        }
    }

    fn defined_twice(&self, name: &str, span: Span, help: &str) -> Result<()> {
        let Some(earlier) = self.scope.names.get(name) else { return Ok(()) };
        let line = line_number(self.text, earlier.span.start);
        Err(self.blame(span, format!("is already defined, on line {line}")).help(help))
    }

    /// Refuses to make an unknown of a name that an earlier line took for a column.
    fn refuse_late(&self, name: &str, span: Span) -> Result<()> {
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
            syntax::Form::Call(called, at, arguments) if called == "recur" => {
                let call = Call { name: called, span: *at, whole: right.span, arguments };
                Value::Number(self.within(right.span, |this| this.recur(name, call))?.id)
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
            Value::Group(group) => Some(self.group(*group).dim),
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
            Some(_) if param || !indices.is_empty() => self.defined_twice(name, span, "choose another name"),
            None if param || !self.is_column(name) => self.declare(name, span, indices, call, param),
            _ if indices.is_empty() || self.written(left.span).ends_with("[row]") => self.observe(left, call),
            _ => Err(self.blame(span, "is a column, so it is observed and takes no index").help(format!(
                "for a parameter of this name, write `param {}`; to observe only some rows, write \
                 `weighted(…, condition)`",
                self.written(left.span)
            ))),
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

    /// Checks a prior, and gives the coordinates that it takes.
    fn prior(&mut self, line: Line, call: Call) -> Result<(Piece, usize)> {
        let size = self.program.size(&line.shape.dims);
        self.line = Some(line.clone());
        let mut draft = Draft::new(line, None);
        let form = self.form(call, &mut draft)?;
        let law = self.finish(form, &draft, call)?;
        let (proper, free_len) = self.tried(&law, Frame::NONE, |_, built| match built {
            Law::Joint(joint) => {
                Ok((joint.is_proper(), size / joint.value_len() * joint.free_len()))
            }
            Law::Each(each) => match each.check_prior() {
                Ok(()) => Ok((each.is_proper(), size)),
                Err(misuse) => Err(ModelError::at(call.whole, misuse.to_string())),
            },
        })?;
        Ok((Piece { law, proper, cover: None }, free_len))
    }

    fn declare(
        &mut self,
        name: &str,
        span: Span,
        indices: &[Syntax],
        call: Call,
        param: bool,
    ) -> Result<()> {
        self.refuse_late(name, span)?;
        let mut line = self.declared(span, indices)?;
        if indices.is_empty() && call.name.starts_with("multi_normal") && self.table.is_some() {
            let mentions = |it: &Statement| it.right().mentions(name);
            if !param && !self.statements.iter().any(mentions) {
                return Err(self.varies_by_row(&line));
            }
            line.shape.dims.push(DimId::ROWS);
        }
        let dims = line.shape.dims.clone();
        self.budget.variables(self.program.size(&dims))?;
        let (piece, free_len) = self.prior(line, call)?;
        if !param && dims.is_empty() && piece.law.terms().any(|it| self.program.term(it).random) {
            self.suspects.push((name.into(), span));
        }
        let index = self.program.parameters.len();
        let whole = self.push(Op::Parameter(index), Shape::flat(dims.clone()))?;
        let value = Value::Number(self.by_row(whole)?.id);
        self.program.parameters.push(Parameter {
            name: name.into(),
            span,
            dims,
            free_len,
            pieces: vec![piece],
        });
        self.program.order.push(index);
        self.scope
            .names
            .insert(name.into(), Definition { value, span, parameter: Some(index), used: false });
        Ok(())
    }

    /// `b["age"] ~ …`, after `b` has been declared.
    fn replace_prior(
        &mut self,
        index: usize,
        used: bool,
        span: Span,
        indices: &[Syntax],
        call: Call,
    ) -> Result<()> {
        let Parameter { name, dims, pieces, .. } = &self.program.parameters[index];
        let (name, dims) = (name.clone(), dims.clone());
        let is_independent = matches!(pieces[0].law.form, Form::Each(_));
        let mut line = Line { span: self.at, shape: Shape::SCALAR, groups: Vec::new() };
        let mut steps = Vec::new();
        for (axis, &dim) in dims.iter().enumerate() {
            let selection = match indices.get(axis) {
                Some(it) => self.within(it.span, |this| this.selection(dim, it))?,
                None => Selection::Whole,
            };
            let (places, kept) = match selection {
                Selection::One(place) => (vec![place as u32], None),
                Selection::Some(places, made) => (places, Some(made)),
                Selection::ByRow(codes) if self.dimension(&indices[axis])?.0 != dim => {
                    return Err(self.blame(codes.span, format!("is not a dimension of `{name}`")));
                }
                _ => ((0..self.len(dim) as u32).collect(), Some(dim)),
            };
            let stride = self.program.size(&dims[axis + 1..]) as u32;
            steps.push(places.into_iter().map(|place| place * stride).collect::<Vec<_>>());
            line.shape.dims.extend(kept);
        }
        if line.shape.dims == dims || indices.len() > dims.len() {
            let help = "a parameter has one prior; any further term goes in `target +=`";
            return self.defined_twice(&name, span, help);
        }
        if is_joint(call) || !is_independent {
            return Err(self.error("only independent elements can be given a prior of their own"));
        }
        let (mut piece, _) = self.prior(line, call)?;
        if used || self.scope.names[&name].used {
            return Err(self
                .blame(span, "is already in use, so its prior can no longer change")
                .help("move this line above its first use"));
        }
        let places = offsets(&steps);
        let taken: HashSet<u32> = places.iter().copied().collect();
        if taken.len() < places.len() {
            return Err(self.error("this names an element twice"));
        }
        piece.cover = Some((0..).zip(places).collect());
        let size = self.program.size(&dims) as u32;
        let pieces = &mut self.program.parameters[index].pieces;
        pieces.retain_mut(|earlier| {
            let cover = earlier.cover.get_or_insert_with(|| (0..size).zip(0..).collect());
            cover.retain(|(_, place)| !taken.contains(place));
            !cover.is_empty()
        });
        pieces.push(piece);
        self.program.order.retain(|&other| other != index);
        self.program.order.push(index);
        Ok(())
    }

    fn observe(&mut self, left: &Syntax, call: Call) -> Result<()> {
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
        let first_row = law.terms().chain([value.id]).map(|it| self.program.term(it).lead_in).max();
        let first_row = first_row.unwrap_or(0);
        let frame =
            if law.shape.row { Frame::fitted(&self.program, first_row) } else { Frame::NONE };
        let response = self.tried(&law, frame, |inspector, built| {
            inspector.outcome(frame, &law, &built, (value.id, left.span), column.as_deref())?;
            Ok(match (&built, &coded) {
                (Law::Each(each), _) if each.outcome() == Outcome::Count => Response::Counts,
                (_, Some(coded)) => Response::Classes(coded.classes.clone()),
                (Law::Joint(joint), _) => Response::Vector(joint.value_len()),
                (Law::Each(_), None) => Response::Continuous,
            })
        })?;
        let reached = self.program.reach(law.terms(), |term| term.shape.row);
        let about = Observed {
            name: left.name().unwrap_or(left.span.of(self.text)).into(),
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
        });
        Ok(())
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

    /// A second line for one column would count it twice, unless weights share out the rows.
    fn refuse_repeat(&self, law: &LawSpec, value: Num) -> Result<()> {
        let weighted = |law: &LawSpec| matches!(law.form, Form::Each(Univariate::Weighted(..)));
        let same = |it: &&Observation| {
            it.span.of(self.text) == value.span.of(self.text)
                && law.shape.row
                && !(weighted(&it.law) && weighted(law))
        };
        self.program.observations.iter().find(same).map_or(Ok(()), |earlier| {
            let problem = format!("is already observed, on line {}", earlier.about.line);
            Err(self
                .blame(value.span, problem)
                .help("to split the rows, put `weighted(…, condition)` on both"))
        })
    }
}
