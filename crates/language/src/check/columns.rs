//! Finds the columns that a model uses. Blank cells must be dealt with before anything is frozen.

use std::collections::BTreeMap;

use foldhash::HashSet;
use mixwell_data::Table;

use super::Scope;
use super::calls::is_elementwise;
use super::companions::companion_of;
use crate::design::{Node, Terms};
use crate::error::{ModelError, Result};
use crate::quote_name;
use crate::syntax::{Form, Span, Statement, Syntax};

/// What a model reads of a table.
#[derive(Default)]
pub(crate) struct Usage {
    /// The position of each column, and its first mention that a blank cell is no good to.
    pub columns: BTreeMap<usize, Option<Span>>,
    /// The columns that are named in `blanks`.
    pub gapped: Vec<String>,
    pub companions: HashSet<String>,
}

impl Usage {
    /// If `keeps_blanks`, a column that is only observed may have some.
    pub fn of(statements: &[Statement], table: &Table, keeps_blanks: bool) -> Result<Self> {
        let mut search = Search::new(table, HashSet::default(), Vec::new());
        for statement in statements {
            match statement {
                Statement::Edition(_) => {}
                Statement::Target(term) => search.visit(term),
                Statement::Tilde { left, right, param } => {
                    if right.is_call("recur") {
                        search.define(left);
                        search.visit(right);
                        continue;
                    }
                    search.visit(right);
                    match left.indexed_name() {
                        Some((name, ..)) if *param || table.get(name).is_none() => {
                            search.define(left)
                        }
                        _ => search.observe(left),
                    }
                }
                Statement::Define { left, right, .. } => {
                    if right.is_stateful() {
                        search.define(left);
                    }
                    search.visit(right);
                    search.define(left);
                }
            }
        }
        // A row with no response still has a time, and may give a dose, so it is never dropped.
        if keeps_blanks || statements.iter().any(|it| it.sides().1.is_call("ode")) {
            search.allow_blank_responses();
        }
        search.finish()
    }

    /// That of an expression in the names of a checked model.
    pub(super) fn of_expression(syntax: &Syntax, table: &Table, scope: &Scope) -> Result<Self> {
        let defined = scope.names.keys().map(String::as_str).collect();
        let mut search = Search::new(table, defined, scope.gapped.clone());
        search.visit(syntax);
        search.finish()
    }
}

struct Search<'a> {
    table: &'a Table,
    defined: HashSet<&'a str>,
    usage: Usage,
    /// The first mention of each column that neither allows for blanks nor observes it.
    bare: BTreeMap<usize, Span>,
}

impl<'a> Search<'a> {
    fn new(table: &'a Table, defined: HashSet<&'a str>, gapped: Vec<String>) -> Self {
        Self { table, defined, usage: Usage { gapped, ..Usage::default() }, bare: BTreeMap::new() }
    }

    fn allow_blank_responses(&mut self) {
        for (position, _) in self.usage.columns.iter().filter(|it| it.1.is_some()) {
            let column = &self.table.columns()[*position];
            let name = column.name().to_owned();
            let is_response = !self.bare.contains_key(position);
            if is_response && column.first_missing().is_some() && !self.usage.gapped.contains(&name)
            {
                self.usage.gapped.push(name);
            }
        }
    }

    fn finish(mut self) -> Result<Usage> {
        for name in &self.usage.gapped {
            let Some(position) = self.table.position(name) else { continue };
            if let Some(&span) = self.bare.get(&position) {
                let name = quote_name(name);
                let problem = format!(
                    "the blank cells of `{name}` are unknowns, so it cannot stand here as it is"
                );
                return Err(
                    ModelError::at(span, problem).help(format!("write `fill_blanks({name}, …)`"))
                );
            }
            self.usage.columns.insert(position, None);
        }
        Ok(self.usage)
    }

    /// The column that `syntax` is, if it is nothing else.
    fn column(&self, syntax: &Syntax) -> Option<usize> {
        match &syntax.form {
            Form::Name(name) if !self.defined.contains(name.as_str()) => self.position(syntax),
            Form::Call(name, _, only) if name == "column" && only.len() == 1 => {
                self.position(&only[0].value)
            }
            _ => None,
        }
    }

    /// The left of an observed line, which can skip a row if each row's value is its own affair.
    fn observe(&mut self, syntax: &Syntax) {
        match (&syntax.form, self.column(syntax)) {
            (_, Some(position)) => {
                self.usage.columns.entry(position).or_default().get_or_insert(syntax.span);
            }
            (Form::Call(name, _, all), _) if name != "factor" && !is_elementwise(name, all) => {
                self.visit(syntax)
            }
            (Form::Call(..) | Form::Chain(..) | Form::Negate(_) | Form::Not(_), _) => {
                syntax.children().into_iter().for_each(|child| self.observe(child));
            }
            _ => self.visit(syntax),
        }
    }

    fn define(&mut self, left: &'a Syntax) {
        for (name, _, indices) in left.items().iter().filter_map(Syntax::indexed_name) {
            indices.iter().for_each(|index| self.visit(index));
            self.defined.insert(name);
        }
    }

    fn mark(&mut self, positions: impl IntoIterator<Item = usize>, span: Span) {
        for position in positions {
            self.usage.columns.entry(position).or_default().get_or_insert(span);
            self.bare.entry(position).or_insert(span);
        }
    }

    fn position(&self, syntax: &Syntax) -> Option<usize> {
        self.table.position(syntax.name_or_text()?)
    }

    fn visit_r(&mut self, node: &Node, span: Span) {
        let table = self.table;
        self.mark(node.names().into_iter().filter_map(|(name, _)| table.position(name)), span);
    }

    fn visit(&mut self, syntax: &Syntax) {
        match &syntax.form {
            Form::Name(name) if !self.defined.contains(name.as_str()) => {
                self.mark(self.position(syntax), syntax.span);
                self.usage.companions.extend(companion_of(self.table, name).map(|it| it.0.into()));
            }
            Form::Call(name, _, arguments)
                if ["blanks", "is_blank", "fill_blanks"].contains(&name.as_str()) =>
            {
                let named = arguments
                    .iter()
                    .position(|it| it.name.as_ref().is_some_and(|name| name.0 == "column"));
                let first = named.or(arguments.iter().position(|it| it.name.is_none()));
                for (place, argument) in arguments.iter().enumerate() {
                    let Some(position) =
                        self.column(&argument.value).filter(|_| Some(place) == first)
                    else {
                        self.visit(&argument.value);
                        continue;
                    };
                    self.usage.columns.entry(position).or_default();
                    let column = self.table.columns()[position].name();
                    if name == "blanks" && !self.usage.gapped.iter().any(|known| known == column) {
                        self.usage.gapped.push(column.into());
                    }
                }
                return;
            }
            Form::Design(terms) => {
                let variables = Terms::plain(terms).map(|it| it.variables).unwrap_or_default();
                variables.iter().for_each(|node| self.visit_r(node, syntax.span));
            }
            Form::AsIs(node) => self.visit_r(node, syntax.span),
            Form::Call(name, _, arguments) if name == "column" || name == "columns" => {
                for item in arguments.iter().map(|argument| &argument.value) {
                    if let Form::Range(first, last) = &item.form
                        && let (Some(first), Some(last)) =
                            (self.position(first), self.position(last))
                    {
                        self.mark(first..=last, item.span);
                    } else if name == "column" || matches!(item.form, Form::Text(_)) {
                        self.mark(self.position(item), item.span);
                    }
                }
            }
            _ => {}
        }
        syntax.children().into_iter().for_each(|child| self.visit(child));
    }
}
