//! The second phase: statements and a table to a [`Program`]. Every mistake is found here.

mod blanks;
mod calls;
mod columns;
mod companions;
mod design;
mod discrete;
mod draws;
mod equations;
mod expression;
mod functions;
mod groups;
mod imputation;
mod index;
mod joint;
mod law;
mod line;
mod observation;
mod own_past;
mod parameter;
mod recurrence;
mod response;
mod shapes;
mod shift;
mod statement;
mod states;

use std::sync::Arc;

use foldhash::HashMap;
use mixwell_data::Table;
use mixwell_graph::Graph;
use mixwell_system::Shared;

pub(crate) use columns::Usage;
pub(crate) use functions::Functions;
pub(crate) use imputation::with_unknown_cells;

use crate::error::{ModelError, Result};
use crate::inspect::Inspector;
use crate::limits::Budget;
use crate::lower::{Frame, Law, Lowerer, Source};
use crate::program::{Dim, DimId, FieldId, Op, Origin, Program, Shape, Term, TermId};
use crate::syntax::{Span, Statement, Syntax};
use groups::{Group, GroupId};
use line::Line;
use mixwell_distributions::Distribution;
use recurrence::Recurrence;

/// What an expression stands for.
#[derive(Clone)]
enum Value {
    Number(TermId),
    /// A column, which its use will take as numbers or as groups.
    Column(String),
    Group(GroupId),
    /// A dimension itself, and the group whose levels it has.
    Dimension(DimId, Option<GroupId>),
    /// `first:last`.
    Range(i64, i64),
    Label(String),
    Labels(Vec<String>),
    /// The words in a companion's column, over its rows.
    Entries(DimId, Vec<String>),
    /// `blanks(x)`: a group that most rows are in no level of.
    Gaps(GroupId),
}

/// A number or an array of them, and where it is written.
#[derive(Clone, Copy)]
struct Num {
    id: TermId,
    span: Span,
}

#[derive(Clone)]
struct Definition {
    value: Value,
    span: Span,
    parameter: Option<usize>,
    used: bool,
}

/// The names of a checked model, and what was made of its columns.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    names: HashMap<String, Definition>,
    groups: Vec<Group>,
    column_groups: HashMap<String, GroupId>,
    column_numbers: HashMap<String, TermId>,
    codes: HashMap<(GroupId, DimId, bool), FieldId>,
    counts: HashMap<usize, DimId>,
    lists: HashMap<Arc<[String]>, DimId>,
    companions: HashMap<String, Value>,
    /// The columns that the model names in `blanks`, and the groups that it has made of them.
    gapped: Vec<String>,
    gaps: HashMap<String, GroupId>,
    pub functions: Functions,
    first_edition: bool,
}

struct Checker<'a> {
    text: &'a str,
    table: Option<&'a Table>,
    /// The table before anything stood in for the blanks of an observed column.
    unfilled: Option<&'a Table>,
    /// The table before any row was dropped.
    undropped: Option<&'a Table>,
    statements: &'a [Statement],
    program: Program,
    scope: Scope,
    /// The expression being checked.
    at: Span,
    /// The left of the statement being checked, if it has indices.
    line: Option<Line>,
    /// The `recur` being checked.
    recurrence: Option<Recurrence>,
    /// The states of the `ode` whose rates are being checked.
    states: Vec<String>,
    /// Where each bare name first stood for a column.
    columns_read: HashMap<String, Span>,
    /// The parameters that would be observed lines if their names were columns.
    suspects: Vec<(String, Span)>,
    budget: Budget,
}

pub(crate) fn check(
    text: &str,
    statements: &[Statement],
    table: Option<&Table>,
    undropped: Option<&Table>,
    gapped: &[String],
) -> Result<(Program, Scope)> {
    let mut program = Program::default();
    program.rows.len = table.map_or(0, Table::rows);
    let (name, len) = (String::from("row"), program.rows.len);
    program.dims.push(Dim { key: name.clone(), name, len, labels: None, origin: Origin::Rows });
    let first_edition = crate::edition::is_first(statements)?;
    let scope = Scope { first_edition, gapped: gapped.to_vec(), ..Scope::default() };
    let filled = table.map(|table| blanks::with_stand_ins(table, gapped)).transpose()?;
    let checker = Checker::new(text, filled.as_ref(), program, scope);
    let mut checker = Checker { statements, undropped, unfilled: table, ..checker };
    statements.iter().try_for_each(|statement| checker.statement(statement))?;
    checker.refuse_drawn_density()?;
    checker.refuse_misspelt_response()?;
    Ok((checker.program, checker.scope))
}

/// Adds one expression to a checked model. The result has no `row`, though it may have the rows.
pub(crate) fn check_expression(
    text: &str,
    syntax: &Syntax,
    table: Option<&Table>,
    (program, scope): (Program, Scope),
) -> Result<(Program, TermId)> {
    let syntax = &scope.functions.inline_expression(syntax)?;
    if let Some(table) = table {
        Usage::of_expression(syntax, table, &scope)?;
    }
    let mut checker = Checker::new(text, table, program, scope);
    checker.at = syntax.span;
    let value = checker.number(syntax)?;
    let value = checker.flatten(value)?;
    checker.budget.variables(checker.program.size(&checker.shape(value).dims))?;
    Ok((checker.program, value.id))
}

/// An expression's value in each row: one term, or one for each label of its other dimension.
pub(crate) type ByRow = Vec<(Option<String>, TermId)>;

/// Adds one expression to a checked model, to be evaluated in any rows.
pub(crate) fn check_by_row(
    text: &str,
    syntax: &Syntax,
    table: Option<&Table>,
    (program, scope): (Program, Scope),
) -> Result<(Program, ByRow)> {
    let mut checker = Checker::new(text, table, program, scope);
    checker.at = syntax.span;
    let value = checker.number(syntax)?;
    let value = checker.by_row(value)?;
    let parts = match checker.shape(value).dims[..] {
        [] => vec![(None, value.id)],
        [dim] if checker.len(dim) <= 1_000 => {
            let places = 0..checker.len(dim);
            let part = |place| {
                let label = checker.program.dim(dim).label(place);
                Ok((Some(label), checker.component(value, 0, place)?.id))
            };
            places.map(part).collect::<Result<_>>()?
        }
        _ => return Err(checker.blame(syntax.span, "has too many values in each row; pick one")),
    };
    Ok((checker.program, parts))
}

/// A distribution of single numbers that stands alone.
pub(crate) fn check_distribution<'g>(
    g: &'g Graph,
    text: &str,
    syntax: &Syntax,
) -> Result<Distribution<'g>> {
    let (program, scope) = check(text, &[], None, None, &[])?;
    let mut checker = Checker::new(text, None, program, scope);
    checker.at = syntax.span;
    let call = checker.law_call(syntax)?;
    let first_class = Value::Number(checker.scalar(1.0)?.id);
    let spec = checker.described(first_class, syntax.span, call, false)?.law;
    let lowerer = Lowerer::of_data(g, &checker.program);
    match (Inspector { lowerer, table: None, text, point: None }).law(Frame::NONE, &spec, None)? {
        Law::Each(each) => Ok(each),
        Law::Joint(_) => Err(checker.error("this describes whole vectors, not single numbers")),
    }
}

impl<'a> Checker<'a> {
    fn new(text: &'a str, table: Option<&'a Table>, program: Program, scope: Scope) -> Self {
        let (at, line, recurrence) = (Span::default(), None, None);

        Self {
            text,
            table,
            unfilled: table,
            undropped: None,
            statements: &[],
            program,
            scope,
            at,
            line,
            recurrence,
            states: Vec::new(),
            columns_read: HashMap::default(),
            suspects: Vec::new(),
            budget: Budget::default(),
        }
    }

    fn term(&self, num: Num) -> &Term {
        self.program.term(num.id)
    }

    fn shape(&self, num: Num) -> Shape {
        self.program.shape(num.id).clone()
    }

    fn len(&self, dim: DimId) -> usize {
        self.program.dim(dim).len
    }

    /// The text of an expression, shortened to suit a message.
    fn written(&self, span: Span) -> String {
        const LONGEST: usize = 40;
        let words = span.of(self.text).split_whitespace().collect::<Vec<_>>().join(" ");
        let words = words.strip_prefix('`').and_then(|it| it.strip_suffix('`')).unwrap_or(&words);
        match words.char_indices().nth(LONGEST) {
            Some((cut, _)) => format!("{}…", &words[..cut]),
            None => words.into(),
        }
    }

    fn error(&self, message: impl Into<String>) -> ModelError {
        ModelError::at(self.at, message)
    }

    /// An error that starts with the text at `span`.
    fn blame(&self, span: Span, problem: impl AsRef<str>) -> ModelError {
        ModelError::at(span, format!("`{}` {}", self.written(span), problem.as_ref()))
    }

    fn table(&self) -> Result<&'a Table> {
        self.table.ok_or_else(|| self.error("this needs a table, and none was given"))
    }

    fn push(&mut self, op: Op, shape: Shape) -> Result<Num> {
        let mut term = Term {
            random: matches!(op, Op::Parameter(_)),
            discrete: matches!(op, Op::Parameter(it) if self.program.parameters[it].discrete.is_some()),
            moving: matches!(op, Op::Previous(..) | Op::State(_)),
            listed: matches!(op, Op::Apply(..) | Op::View(..)),
            lead_in: 0,
            hops: 0,
            span: self.at,
            op,
            shape,
        };
        for operand in term.op.operands().into_iter().map(|id| self.program.term(id)) {
            term.random |= operand.random;
            term.discrete |= operand.discrete;
            term.moving |= operand.moving;
            term.listed &= operand.listed || operand.shape.dims.is_empty();
            term.lead_in = term.lead_in.max(operand.lead_in);
            term.hops = term.hops.max(operand.hops);
        }
        term.hops += usize::from(term.changes_rows());
        match term.op {
            Op::Lag(_, rows, None) => term.lead_in += rows,
            Op::SumRows(..) => term.lead_in = 0,
            Op::Ode(_) => term.moving = false,
            Op::Recur(_) => (term.lead_in, term.moving) = (0, false),
            _ => {}
        }
        self.admit(&term)?;
        self.program.terms.push(term);
        Ok(Num { id: TermId(self.program.terms.len() - 1), span: self.at })
    }

    /// Refuses a term that makes no sense where it stands, or is past a limit.
    fn admit(&mut self, term: &Term) -> Result<()> {
        if term.moving
            && !self.states.is_empty()
            && !matches!(term.op, Op::State(_) | Op::Apply(..))
        {
            return Err(
                self.error("a rate can use the states only in arithmetic on single numbers")
            );
        }
        if term.moving && !term.stays_within_row() {
            return Err(self
                .error("a recurrence can use its states only in arithmetic within a row")
                .help("for a running total, add a state"));
        }
        if term.lead_in > 0 && term.changes_rows() && !matches!(term.op, Op::Lag(_, _, None)) {
            return Err(self
                .error("this needs every row, but a `lag` in it has no value for the first")
                .help("give it one, as in `lag(x, first = 0)`"));
        }
        if term.lead_in >= self.program.rows.len.max(1) {
            return Err(self.error("this lag reaches past the start of the table in every row"));
        }
        self.budget.term(&self.program, term).map_err(|error| error.or_at(self.at))
    }

    fn scalar(&mut self, value: f64) -> Result<Num> {
        self.push(Op::Constant([value].into()), Shape::SCALAR)
    }

    /// The values of what depends on no parameter: one array, or a column for each element.
    fn data(&self, num: Num) -> Result<Vec<Shared<f64>>> {
        let term = self.term(num);
        if let Op::Constant(values) = &term.op {
            return Ok(vec![values.clone()]);
        }
        if term.random || term.moving {
            let what = if term.random { "parameter" } else { "state" };
            let problem = format!("depends on a {what}, but only data can stand here");
            return Err(self.blame(num.span, problem));
        }
        let g = Graph::new();
        let mut lowerer = Lowerer::of_data(&g, &self.program);
        let frame = lowerer.whole(Source::Fitted);
        let parts = lowerer.parts(frame, num.id);
        let full =
            parts.iter().map(|&it| if term.shape.row { it.broadcast(frame.len) } else { it });
        Ok(full.map(|part| part.constant().expect("data folds to a constant")).collect())
    }

    /// Computes a statistic of the data once and for all.
    fn frozen(&mut self, num: Num) -> Result<Num> {
        let term = self.term(num);
        if !term.random && !term.shape.row {
            let values = self.data(num)?.swap_remove(0);
            let term = &mut self.program.terms[num.id.0];
            (term.op, term.hops) = (Op::Constant(values), 0);
        }
        Ok(num)
    }
}
