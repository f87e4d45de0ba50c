//! A model in the making: its statements, names that clash with nothing, and each variable's role.

use std::collections::{HashMap, HashSet};

use mixwell_data::Table;
use mixwell_language::design::{Kind, Node, Operator, Terms, Training, Type};
use mixwell_language::syntax::{Form, Listing, Statement, Syntax};
use mixwell_language::{ModelError, listed};

use crate::caution::Caution;
use crate::constants::constant;
use crate::defaults::{Unknown, Widening};
use crate::families::Family;
use crate::left::Left;
use crate::priors::Priors;
use crate::roles::{Parameter, Part};
use crate::terms::Measured;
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
    pub cautions: Vec<Caution>,
    /// Whether the likelihood will count.
    pub observes: bool,
    /// What a pilot should estimate, how many directions the design leaves it, and what an earlier one found.
    pub unknowns: Vec<Unknown>,
    pub aliased: usize,
    pub widening: &'a Widening,
    /// Whether what was measured stands in for the true values behind `me` and `mi`, as it does in a pilot.
    pub takes_measurements: bool,
    /// The true values behind `me` and `mi`, by their text.
    pub latent: HashMap<String, Syntax>,
    /// The predictors whose true values are correlated with others'.
    pub measured: Vec<Measured>,
    /// The values of the parameters that non-linear formulas use.
    pub parameters: HashMap<String, Syntax>,
    /// The ids and groupings whose effects several terms share.
    pub shared: Vec<(String, String)>,
    /// Every parameter that can be predicted.
    pub named: Vec<Parameter>,
    /// A parameter that is being declared under another name, since some of it is constant.
    pub renamed: Option<(String, String)>,
}

/// A distribution whose arguments are numbers.
pub(crate) fn law<const N: usize>(name: &str, arguments: [f64; N]) -> Syntax {
    Syntax::call(name, arguments.map(Syntax::from))
}

impl<'a> Writer<'a> {
    pub fn new(
        title: &str,
        table: &'a Table,
        training: Training<'a>,
        priors: Priors<'a>,
        widening: &'a Widening,
    ) -> Self {
        let (mut data, body, taken, roles, offered, shown): (Listing, _, _, _, _, _) =
            Default::default();
        let (cautions, unknowns, aliased, latent, parameters, shared, named) = Default::default();
        data.comment(title);
        Self {
            table,
            training,
            priors,
            data,
            body,
            taken,
            roles,
            offered,
            shown,
            cautions,
            observes: true,
            unknowns,
            aliased,
            widening,
            takes_measurements: false,
            latent,
            parameters,
            shared,
            named,
            renamed: None,
            measured: Vec::new(),
        }
    }

    fn unused(&mut self, wanted: &str, avoid_columns: bool) -> String {
        let keep = |c| if unicode_ident::is_xid_continue(c) || c == '.' { c } else { '_' };
        let stem: String = wanted.chars().map(keep).collect();
        let mut name = stem.clone();
        for number in 2.. {
            if !(avoid_columns && self.table.get(&name).is_some())
                && self.table.companion(&name).is_none()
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

    /// A name for a parameter. The usual ones may be a column's too, since [`Writer::declare`] and
    /// [`Writer::column`] keep the two apart.
    pub fn parameter(&mut self, wanted: &str) -> String {
        self.unused(wanted, Self::is_plain(wanted))
    }

    /// Whether `name` can mean only a column, whatever parameters are declared later.
    pub fn is_plain(name: &str) -> bool {
        let stem = name.split('_').next().unwrap_or(name);
        !STEMS.contains(&stem) && !Family::is_parameter(stem)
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

    /// What picks each row's combination of `factors`.
    pub fn index(&mut self, factors: &[Node]) -> Result<Syntax> {
        let mut levels =
            factors.iter().map(|node| self.levels(node)).collect::<Result<Vec<_>>>()?;
        let stem = Vec::from_iter(factors.iter().map(Node::plain_name)).join("_");
        Ok(match factors {
            [only] if only.name().is_some_and(Self::is_plain) => levels.remove(0),
            [_] => self.data(&format!("{stem}_level"), Syntax::call("factor", levels)),
            _ => self.data(&stem, Syntax::call("interaction", levels)),
        })
    }

    /// The copies of a term that `by` asks for, each with an ending for its names and what multiplies it.
    pub fn shares(&self, by: Option<&Node>) -> Result<Vec<(String, Option<Syntax>)>> {
        const MOST: usize = 100;
        let Some(by) = by else { return Ok(vec![(String::new(), None)]) };
        let expression = self.training.expression(by)?;
        if *expression.kind() == Type::Number {
            return Ok(vec![(format!("_{}", by.plain_name()), Some(self.value(by)?))]);
        }
        let (levels, text) = (
            expression.levels(self.training.kept)?,
            if expression.is_labelled() { by.clone() } else { by.inside("factor") },
        );
        if levels.labels().len() > MOST {
            return Err(by.error(format!("`by` may have at most {MOST} levels")));
        }
        let share = |label: &String| {
            let is_it = text.combine(Operator::Equal, &by.with(Kind::Text(label.clone())));
            Ok((format!("_{label}"), Some(self.value(&is_it)?)))
        };
        levels.labels().iter().map(share).collect()
    }

    /// The dimension of a response's blank rows, if it has any to skip or to impute.
    pub fn gaps(&mut self, left: &Left) -> Result<Option<Syntax>> {
        let Some(name) = left.gapped() else { return Ok(None) };
        if self.training.kept.column(name)?.first_missing().is_none() {
            return Ok(None);
        }
        let blanks = Syntax::call("blanks", [self.value(&left.value)?]);
        let key = blanks.to_string();
        if !self.latent.contains_key(&key) {
            let gaps = self.data(&format!("{name}_gap"), blanks);
            self.latent.insert(key.clone(), gaps);
        }
        Ok(self.latent.get(&key).cloned())
    }

    /// The further table that `node` names.
    pub fn companion(&self, node: &Node) -> Result<Syntax> {
        let name = node.name().ok_or_else(|| node.error("expected the name of a matrix"))?;
        match self.table.companion(name) {
            Some(_) => Ok(Syntax::named(name).at(node.span)),
            None => Err(node
                .error(format!("no further table is called `{name}`"))
                .help(format!("give it with --data {name}=FILE"))),
        }
    }

    /// Defines the matrix of some columns, each labelled as it was written, and gives its name.
    pub fn columns(&mut self, wanted: &str, columns: &[&Node]) -> Result<Syntax> {
        let mut matrix = Syntax::call("columns", []);
        for column in columns {
            matrix = match (self.value(column)?, &mut matrix.form) {
                (value, Form::Call(_, _, all)) if value.name().is_some() => {
                    all.push(mixwell_language::syntax::Argument { name: None, value });
                    matrix
                }
                (value, _) => matrix.with_argument(&column.plain_name(), value),
            };
        }
        Ok(self.data(wanted, matrix))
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
        let sampled = self.sampled(name);
        let right = match constant(&right) {
            Some(value) if sampled == name => {
                return self.define_over(name, dimensions, value.clone());
            }
            Some(_) => law("normal", [0.0, 1.0]),
            None => right,
        };
        let left = Syntax::named(&sampled).indexed(dimensions.to_vec());
        let param = self.table.get(&sampled).is_some();
        self.body.statement(&Statement::Tilde { left, right, param });
        Syntax::named(name)
    }

    fn sampled(&self, name: &str) -> String {
        self.renamed.as_ref().filter(|it| it.0 == name).map_or(name, |it| &it.1).into()
    }

    /// The same, for one whose prior the user is shown and may replace.
    pub fn declare_shown(&mut self, name: &str, dimensions: &[Syntax], right: Syntax) -> Syntax {
        self.show(name, &right);
        self.offer(name, &[]);
        self.declare(name, dimensions, right)
    }

    /// Gives some elements of the parameter `name` a prior of their own.
    pub fn redeclare(&mut self, name: &str, indices: Vec<Syntax>, right: Syntax) {
        if constant(&right).is_none() {
            self.observe(Syntax::named(&self.sampled(name)).indexed(indices), right);
        }
    }

    /// Adds `left ~ right`.
    pub fn observe(&mut self, left: Syntax, right: Syntax) {
        self.body.statement(&Statement::Tilde { left, right, param: false });
    }

    /// Defines `name` over `dimensions`, and gives it as a value.
    pub fn define_over(&mut self, name: &str, dimensions: &[Syntax], right: Syntax) -> Syntax {
        let left = Syntax::named(name).indexed(dimensions.to_vec());
        self.body.statement(&Statement::Define { left, right, local: false });
        Syntax::named(name)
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
        if !self.offered.iter().any(|known| known == parameter) {
            self.offered.push(parameter.into());
        }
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
        let Self { data: listing, roles, shown: priors, named: parameters, cautions, .. } = self;
        Ok(Expansion { listing, model: None, roles, priors, parameters, cautions })
    }
}
