//! What is asked of each row: the response or a parameter of its family, and for which groups.

use std::str::FromStr;

use mixwell_data::{Column, Table};
use mixwell_language::{Cases, Model, listed};
use mixwell_run::{Error, FamilyParameter, Fit, Result, Role, Warning};

use super::{Predictor, Series};

/// Which effects the groups of a multilevel model have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Groups {
    /// Zero, as in a typical group.
    None,
    /// Each row's own. A level that was not fitted gets a fresh one.
    Fitted,
    /// Fresh ones for every level, from the fitted spread.
    New,
}

impl FromStr for Groups {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "none" => Ok(Self::None),
            "fitted" => Ok(Self::Fitted),
            "new" => Ok(Self::New),
            _ => Err(Error::invalid(format!("groups are `none`, `fitted` or `new`, not `{name}`"))),
        }
    }
}

/// What to find in each row. The default is the expected response.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimand<'a> {
    /// The response, in a model that observes several things.
    pub response: Option<&'a str>,
    /// A parameter of its family, such as `sigma`, or any expression of the model's names.
    pub parameter: Option<&'a str>,
    /// Whether to give the linear predictor.
    pub link: bool,
    /// With `None`, predictions are for the fitted groups and effects for a typical one.
    pub groups: Option<Groups>,
}

/// An estimand, as a model whose means it is.
pub struct Question {
    pub model: Model,
    /// What it is called, for an axis.
    pub name: String,
    pub groups: Groups,
    /// The names of the group effects.
    pub effects: Vec<String>,
    /// The columns that only gave numbers of trials, if it is about one trial.
    pub(crate) trials: Vec<String>,
    /// The response, if it is that and not an expression.
    response: Option<String>,
    /// Under new groups, the columns that do nothing but name a row's groups.
    groupings: Vec<String>,
}

impl Question {
    /// Groups are as `usual`, unless the estimand says.
    pub fn new(fit: &Fit, estimand: Estimand, usual: Groups) -> Result<Self> {
        let (whole, asked) = (fit.model()?, Predictor::new(fit, None).estimand(estimand));
        let (mut model, name, response) = match expression(fit, &asked)? {
            Some((name, text)) => (whole.of_expression(&text)?, name, None),
            None => {
                let target = asked.target()?;
                (whole.only_line(target.line), target.name(), Some(target.name()))
            }
        };
        let by_role = fit.with_roles(Role::varies_by_group);
        let effects = by_role.as_ref().map_or_else(
            || whole.group_effects(),
            |parts| parts.iter().map(|(part, ..)| part.variable.clone()).collect(),
        );
        let (groups, mut groupings) = (estimand.groups.unwrap_or(usual), Vec::new());
        let typical = |model: &Model, zero| model.centring(&effects, zero);
        match groups {
            _ if effects.is_empty() => {}
            Groups::None => model = typical(&model, by_role.is_some())?,
            Groups::Fitted => {}
            Groups::New => {
                let without = typical(&model, true)?;
                let needed = without.predictors();
                let own = model.predictors().into_iter();
                groupings.extend(
                    own.filter(|it| model.is_factor(it) && !needed.contains(it)).map(String::from),
                );
                model = model.redrawing(&effects)?;
            }
        }
        Ok(Self { model, name, groups, effects, trials: Vec::new(), response, groupings })
    }

    /// The question about a case that stands alone: with no errors carried over from earlier rows of a
    /// regression, and perhaps with one trial.
    pub fn of_one_case(mut self, fit: &Fit, per_trial: bool) -> Self {
        if fit.roles().is_some() && self.model.is_serial() {
            self.model = self.model.without_history();
        }
        if let Some(model) = self.model.per_trial().filter(|_| per_trial) {
            let read = model.predictors();
            let unread = self.model.predictors().into_iter().filter(|it| !read.contains(it));
            self.trials = unread.map(String::from).collect();
            (self.model, self.name) = (model, format!("{} per trial", self.name));
        }
        self
    }

    /// Whether it is of the response itself, which can be drawn.
    pub fn is_response(&self) -> bool {
        self.response.is_some()
    }

    /// The response, in [`model`](Self::model).
    pub fn target(&self) -> Option<super::Target<'_>> {
        let name = self.response.as_deref()?;
        super::targets_of(&self.model).into_iter().find(|target| target.is_called(name))
    }

    /// What it has in each row: one number, or one for each labelled class or element.
    pub fn outputs(&self) -> (Vec<String>, Vec<Series<'_>>) {
        let Some(target) = self.target() else { return self.means() };
        match target.classes() {
            Some(classes) => {
                let series = (0..classes.len()).map(|class| Series::Probability(target, class));
                (classes.to_vec(), series.collect())
            }
            None => (vec![target.name()], vec![Series::Mean(target)]),
        }
    }

    /// The name and the mean of everything that its model observes.
    pub fn means(&self) -> (Vec<String>, Vec<Series<'_>>) {
        let each = super::targets_of(&self.model).into_iter();
        each.map(|target| (target.name(), Series::Mean(target))).unzip()
    }

    /// Under new groups, a table that does not name a row's group makes each row a group of its own.
    pub fn complete(&self, table: &Table) -> Result<Table> {
        let mut absent = self.groupings.iter().filter(|name| table.get(name).is_none());
        absent.try_fold(table.clone(), |table, name| {
            let labels = Vec::from_iter((1..=table.rows()).map(|row| format!("new {row}")));
            Ok(table.with_column(Column::from_text(name, &labels))?)
        })
    }

    /// Names the levels of `cases` that are taken as new, unless all are meant to be.
    pub fn new_levels(&self, cases: &Cases) -> Vec<Warning> {
        if self.groups == Groups::New && !self.effects.is_empty() {
            return Vec::new();
        }
        new_levels(cases)
    }
}

pub(super) fn new_levels(cases: &Cases) -> Vec<Warning> {
    let warning = |(grouping, levels)| Warning::NewLevels { grouping, levels };
    let afresh = cases.starts_afresh().then_some(Warning::FreshSeries);
    cases.new_levels().iter().cloned().map(warning).chain(afresh).collect()
}

/// The name and the text of the expression that is asked for, unless that is the response.
fn expression(fit: &Fit, asked: &Predictor) -> Result<Option<(String, String)>> {
    let Estimand { parameter, link, response, .. } = asked.estimand;
    if parameter.is_none() && !link {
        return Ok(None);
    }
    let name = parameter.unwrap_or("mu");
    let title = if link { format!("linear predictor of {name}") } else { name.to_owned() };
    let all = fit.family_parameters().unwrap_or_default();
    let mut named: Vec<&FamilyParameter> = all.iter().filter(|it| it.name == name).collect();
    if response.is_some() || named.len() > 1 {
        let target = asked.target()?;
        let is_own = |it: &FamilyParameter| {
            target.is_called(&it.response) || target.observed.name == it.response
        };
        if all.iter().any(|it| it.response != all[0].response) {
            named.retain(|it| is_own(it));
        }
    }
    let is_defined = |text: &str| fit.model().is_ok_and(|model| model.of_expression(text).is_ok());
    let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let text = match named.first() {
        Some(found) if !link => found.value.clone(),
        Some(FamilyParameter { linear: Some(linear), .. }) => linear.clone(),
        Some(_) => {
            return Err(Error::invalid(format!(
                "`{name}` is the same in every row, so it has no linear predictor"
            )));
        }
        None if !all.is_empty() && (link || (is_word && !is_defined(name))) => {
            let mut names: Vec<&str> = all.iter().map(|it| it.name.as_str()).collect();
            names.sort_unstable();
            names.dedup();
            return Err(Error::invalid(format!(
                "the response has no parameter `{name}`; the run has {}",
                listed(names)
            )));
        }
        None if !link => name.to_owned(),
        None if name == "mu" && is_defined("eta") => "eta".into(),
        None => {
            return Err(Error::invalid(
                "the run does not record a linear predictor for this; call it `eta` in the model, or \
                 give its name or its expression as the parameter",
            ));
        }
    };
    Ok(Some((title, text)))
}

impl Predictor<'_> {
    /// The predictor of `question`, in the rows of `new` or else the fitted ones.
    #[doc(hidden)]
    pub fn asking<'b>(&'b self, question: &'b Question, new: Option<&'b Table>) -> Predictor<'b> {
        let estimand = Estimand { response: question.response.as_deref(), ..Estimand::default() };
        Predictor { derived: Some(&question.model), new, estimand, ..*self }
    }
}
