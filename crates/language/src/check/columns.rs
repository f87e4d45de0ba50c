//! Finds the columns that a model uses. Blank cells must be dealt with before anything is frozen.

use std::collections::BTreeMap;

use foldhash::HashSet;
use mixwell_data::Table;

use crate::design::{Node, Terms};
use crate::syntax::{Form, Span, Statement, Syntax};

/// The position of each column that `statements` read, and its first mention.
pub(crate) fn used_columns(statements: &[Statement], table: &Table) -> BTreeMap<usize, Span> {
    let mut search = Search { table, defined: HashSet::default(), used: BTreeMap::new() };
    for statement in statements {
        match statement {
            Statement::Edition(_) => {}
            Statement::Target(term) => search.visit(term),
            Statement::Tilde { left, right, param } => {
                search.visit(right);
                match left.indexed_name() {
                    Some((name, ..)) if *param || table.get(name).is_none() => search.define(left),
                    _ => search.visit(left),
                }
            }
            Statement::Define { left, right, .. } => {
                if right.is_call("recur") {
                    search.define(left);
                }
                search.visit(right);
                search.define(left);
            }
        }
    }
    search.used
}

struct Search<'a> {
    table: &'a Table,
    defined: HashSet<&'a str>,
    used: BTreeMap<usize, Span>,
}

impl<'a> Search<'a> {
    fn define(&mut self, left: &'a Syntax) {
        if let Some((name, _, indices)) = left.indexed_name() {
            indices.iter().for_each(|index| self.visit(index));
            self.defined.insert(name);
        }
    }

    fn mark(&mut self, positions: impl IntoIterator<Item = usize>, span: Span) {
        for position in positions {
            self.used.entry(position).or_insert(span);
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
