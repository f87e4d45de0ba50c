//! A model in the making: its statements, names that clash with nothing, and each variable's role.

use std::collections::HashSet;

use mixwell_data::Table;
use mixwell_language::design::{Node, Terms, Training};
use mixwell_language::syntax::{Form, Listing, Statement, Syntax};
use mixwell_language::{ModelError, listed};

use crate::families::Family;
use crate::priors::Priors;
use crate::roles::Part;
use crate::{Expansion, Result};

/// How the names of the terms' parameters start.
const STEMS: [&str; 8] = ["b", "centred", "cor", "cut", "hs", "intercept", "sd", "u"];

pub(crate) struct Writer<'a> {
    /// With every column, since a name must clash with none.
    table: &'a Table,
    pub training: Training<'a>,
    pub priors: Priors<'a>,
    /// The data's definitions, which come first.
    data: Listing,
    pub body: Listing,
    /// Every name that has been given a meaning.
    taken: HashSet<String>,
    pub roles: Vec<Part>,
    /// What a user's prior may name.
    offered: Vec<String>,
    /// The priors, as they are shown to the user.
    shown: Vec<(String, String)>,
}

/// A distribution whose arguments are numbers.
pub(crate) fn law<const N: usize>(name: &str, arguments: [f64; N]) -> Syntax {
    Syntax::call(name, arguments.map(Syntax::from))
}

impl<'a> Writer<'a> {
    pub fn new(title: &str, table: &'a Table, training: Training<'a>, priors: Priors<'a>) -> Self {
        let (mut data, body, taken, roles, offered, shown): (Listing, _, _, _, _, _) =
            Default::default();
        data.comment(title);
        Self { table, training, priors, data, body, taken, roles, offered, shown }
    }

    fn unused(&mut self, wanted: &str, avoid_columns: bool) -> String {
        let keep = |c| if unicode_ident::is_xid_continue(c) || c == '.' { c } else { '_' };
        let stem: String = wanted.chars().map(keep).collect();
        let mut name = stem.clone();
        for number in 2.. {
            if !(avoid_columns && self.table.get(&name).is_some())
                && self.taken.insert(name.clone())
            {
                break;
            }
            name = format!("{stem}_{number}");
        }
        name
    }

    /// A name for a value that is defined with `=`.
    pub fn name(&mut self, wanted: &str) -> String {
        self.unused(wanted, true)
    }

    /// A name for a parameter. It may be a column's too, since [`Writer::declare`] and
    /// [`Writer::column`] keep the two apart.
    pub fn parameter(&mut self, wanted: &str) -> String {
        self.unused(wanted, false)
    }

    /// Whether `name` can mean only a column, whatever parameters are declared later.
    pub fn is_plain(name: &str) -> bool {
        let stem = name.split('_').next().unwrap_or(name);
        !STEMS.contains(&stem) && Family::any_parameter(stem).is_none()
    }

    /// The column called `name`, even if a parameter is too.
    pub fn column(name: &str) -> Syntax {
        let named = Syntax::named(name);
        if Self::is_plain(name) { named } else { Syntax::call("column", [named]) }
    }

    /// An R expression, as a value of the model. All arithmetic is left to R's one evaluator.
    pub fn value(&self, node: &Node) -> Result<Syntax> {
        let bare = node.bare();
        let value = match (bare.name(), bare.function()) {
            (_, Some("I")) => self.value(bare.argument()?)?,
            _ if bare.columns(self.table)?.is_empty() => match self.training.vector(bare)?[..] {
                [number] => number.into(),
                _ => return Err(node.error("expected a number")),
            },
            (Some(name), _) => Self::column(name),
            _ => Form::AsIs(bare.clone()).into(),
        };
        Ok(value.at(node.span))
    }

    /// An R expression, as groups of rows.
    pub fn levels(&self, node: &Node) -> Result<Syntax> {
        match node.name().is_some() || self.training.expression(node)?.is_labelled() {
            true => self.value(node),
            false => self.value(&node.inside("factor")),
        }
    }

    /// Defines a value that depends on the data alone, and gives its name.
    pub fn data(&mut self, wanted: &str, right: Syntax) -> Syntax {
        let left = Syntax::named(&self.name(wanted));
        self.data.statement(&Statement::Define { left: left.clone(), right, local: false });
        left
    }

    /// Defines the matrix of `terms`, and gives its name.
    pub fn design(&mut self, wanted: &str, terms: &Terms) -> Syntax {
        self.data(wanted, Syntax::from(Form::Design(terms.node())).at(terms.span))
    }

    /// Starts a paragraph with a comment.
    pub fn heading(&mut self, words: &str) {
        self.body.gap();
        self.body.comment(words);
    }

    /// Declares the parameter `name` over `dimensions`, and gives it as a value.
    pub fn declare(&mut self, name: &str, dimensions: &[Syntax], right: Syntax) -> Syntax {
        let (left, param) =
            (Syntax::named(name).indexed(dimensions.to_vec()), self.table.get(name).is_some());
        self.body.statement(&Statement::Tilde { left, right, param });
        Syntax::named(name)
    }

    /// Gives some elements of the parameter `name` a prior of their own.
    pub fn redeclare(&mut self, name: &str, index: Syntax, right: Syntax) {
        let left = Syntax::named(name).indexed([index]);
        self.body.statement(&Statement::Tilde { left, right, param: false });
    }

    /// Defines `name`, which a run saves unless it is `local`, and gives it as a value.
    pub fn define(&mut self, name: &str, right: Syntax, local: bool) -> Syntax {
        self.body.statement(&Statement::Define { left: Syntax::named(name), right, local });
        Syntax::named(name)
    }

    /// Gives one number to each label of `dimension`. Returns the number if they are all alike,
    /// and otherwise the name of the list.
    pub fn numbers(
        &mut self,
        wanted: &str,
        dimension: &Syntax,
        numbers: &[f64],
        labels: &[String],
    ) -> Syntax {
        if numbers.iter().all(|number| *number == numbers[0]) {
            return numbers[0].into();
        }
        let name = Syntax::named(&self.name(wanted));
        let items: Vec<_> =
            numbers.iter().copied().zip(labels.iter().map(String::as_str)).collect();
        self.body.annotated_list(&name.indexed([dimension.clone()]), &items);
        name
    }

    /// Lists a prior for the user, in place of any that `name` had.
    pub fn show(&mut self, name: &str, prior: impl ToString) {
        self.shown.retain(|(other, _)| other != name);
        self.shown.push((name.into(), prior.to_string()));
    }

    /// Lists a prior for each of `labels`.
    pub fn show_each(
        &mut self,
        name: &str,
        labels: &[String],
        priors: impl Iterator<Item = String>,
    ) {
        self.shown.extend(labels.iter().map(|label| format!("{name}[{label}]")).zip(priors));
    }

    /// Records that a user's prior may name `parameter`, or any of its `labels`.
    pub fn offer(&mut self, parameter: &str, labels: &[String]) {
        self.offered.push(parameter.into());
        self.offered.extend(labels.iter().map(|label| format!("{parameter}[{label}]")));
    }

    pub fn finish(mut self) -> Result<Expansion> {
        if let Some(prior) = self.priors.unclaimed() {
            let as_term = format!("b[{}]", prior.parameter);
            let help = match self.offered.contains(&as_term) {
                true => format!("for the coefficient, write `{as_term}`"),
                false => format!("it has {}", listed(&self.offered)),
            };
            let term = prior.term.as_ref().map(|term| format!("[{term}]")).unwrap_or_default();
            let problem = format!("the model has no parameter `{}{term}`", prior.parameter);
            return Err(ModelError::at(prior.target, problem).help(help));
        }
        self.data.append(self.body);
        Ok(Expansion { listing: self.data, roles: self.roles, priors: self.shown })
    }
}
