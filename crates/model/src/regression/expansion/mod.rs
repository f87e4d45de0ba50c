//! From a regression formula to the model text that it stands for.

mod family;
mod formula;
mod population;
mod priors;
mod response;
mod scales;
mod text;
mod varying;
mod writer;

use mixwell_data::Table;

pub use family::Family;
use formula::Formula;
use priors::{Prior, Priors};
use response::Outcome;
use scales::Scales;
use text::Text;
use writer::Writer;

use super::design::{Design, listing};
use super::error::FormulaError;
use crate::ModelError;

/// What may be chosen besides the formula.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Choices {
    /// A name such as `poisson`. With `None`, the response decides.
    pub family: Option<String>,
    /// Statements such as `b ~ laplace(0, 0.35)`, each in place of a default.
    pub priors: Vec<String>,
    /// Whether to sample the prior alone.
    pub prior_only: bool,
    /// Whether to leave out rows with a missing cell, which are otherwise an error.
    pub drop_missing: bool,
}

/// A formula that has been checked against a table, with its family and classes settled.
#[derive(Debug, Clone)]
pub struct Regression {
    source: String,
    formula: Formula,
    outcome: Outcome,
    priors: Vec<Prior>,
    choices: Choices,
}

/// The model that a formula stands for.
#[derive(Debug, Clone, PartialEq)]
pub struct Expansion {
    /// The model, with the numbers of every prior.
    pub text: String,
    /// The variables that a summary should lead with, in order.
    pub headline: Vec<String>,
    /// Each prior with its numbers, as a parameter and a distribution.
    pub priors: Vec<(String, String)>,
}

impl Regression {
    /// Reads `formula`. Errors show it, and point at the place.
    pub fn new(formula: &str, table: &Table, choices: &Choices) -> Result<Self, ModelError> {
        let family = choices
            .family
            .as_deref()
            .map(|name| Family::parse(name).map_err(shown_in(name)))
            .transpose()?;
        let mut priors: Vec<Prior> = Vec::new();
        for text in &choices.priors {
            let prior = Prior::parse(text).map_err(shown_in(text))?;
            if priors
                .iter()
                .any(|other| (&other.parameter, &other.term) == (&prior.parameter, &prior.term))
            {
                return Err(shown_in(text)(FormulaError::new(
                    "this has a prior already",
                    &prior.target,
                )));
            }
            if prior.horseshoe.is_some() && prior.parameter != "b" {
                return Err(shown_in(text)(FormulaError::new(
                    "the horseshoe is a prior for `b`",
                    &prior.target,
                )));
            }
            priors.push(prior);
        }
        let parsed = Formula::parse(formula, table).map_err(shown_in(formula))?;
        let rows = usable_rows(&parsed, table, choices.drop_missing)?;
        let outcome = parsed.response.outcome(family, &rows).map_err(shown_in(formula))?;
        Ok(Self {
            source: formula.into(),
            formula: parsed,
            outcome,
            priors,
            choices: choices.clone(),
        })
    }

    /// The formula, as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// What was chosen with it.
    pub fn choices(&self) -> &Choices {
        &self.choices
    }

    /// The family, whether it was asked for or not.
    pub fn family(&self) -> Family {
        self.outcome.family
    }

    /// Says what was decided for the user: the family and why, the event or the baseline.
    pub fn description(&self) -> String {
        let Outcome { family, link, reason, classes, .. } = &self.outcome;
        let name = self.formula.response.value.plain_name();
        let mut words = format!("family: {family}, {link} link");
        if let Some(reason) = reason {
            words += &format!(", because {reason}");
        }
        match family {
            Family::Bernoulli => words += &format!("; the event is {name} = `{}`", classes[1]),
            Family::Categorical => words += &format!("; the baseline is `{}`", classes[0]),
            Family::Ordinal => words += &format!("; the order is {}", listing(classes)),
            _ => {}
        }
        if !self.formula.blank.is_empty() {
            words +=
                &format!("\nleft out of `.` for being empty: {}", listing(&self.formula.blank));
        }
        words
    }

    /// The columns that the formula reads; a name may be repeated.
    pub fn columns(&self) -> &[String] {
        &self.formula.columns
    }

    /// The baseline level of each factor among the population terms, in `table`.
    pub fn baselines(&self, table: &Table) -> Result<Vec<(String, String)>, ModelError> {
        let rows = usable_rows(&self.formula, table, self.choices.drop_missing)?;
        Ok(Design::new(&self.formula.population, &rows)
            .map_err(shown_in(&self.source))?
            .baselines())
    }

    /// Writes the model, with default priors scaled to `table`: the one that the formula was
    /// checked against, or some of its rows.
    pub fn expand(&self, table: &Table) -> Result<Expansion, ModelError> {
        let (formula, outcome) = (&self.formula, &self.outcome);
        let rows = usable_rows(formula, table, self.choices.drop_missing)?;
        let mut writer = Writer {
            formula,
            outcome,
            table: &rows,
            priors: Priors::new(&self.priors),
            scales: Scales::new(formula, outcome.family, &rows).map_err(shown_in(&self.source))?,
            text: Text::new(table),
            classes: None,
            predictor: Vec::new(),
            reported: Vec::new(),
            extras: Vec::new(),
            offered: Vec::new(),
            shown: Vec::new(),
        };
        writer.write().map_err(shown_in(&self.source))?;
        let Writer { priors, text, reported, extras, offered, shown, .. } = writer;
        if let Some(prior) = priors.unclaimed() {
            let target = prior.text[prior.target.clone()].trim();
            let as_term = format!("b[{}]", prior.parameter);
            let help = match offered.contains(&as_term) {
                true => format!("for the coefficient, write `{as_term}`"),
                false => format!("it has {}", listing(&offered)),
            };
            let error =
                FormulaError::new(format!("the model has no parameter `{target}`"), &prior.target);
            return Err(shown_in(&prior.text)(error.help(help)));
        }
        let title = format!("{}, family {}", self.source, outcome.family);
        Ok(Expansion {
            text: text.finish(&title),
            headline: [reported, extras].concat(),
            priors: shown,
        })
    }
}

/// The columns that `formula` reads, in the rows that are complete.
fn usable_rows(formula: &Formula, table: &Table, drop_missing: bool) -> Result<Table, ModelError> {
    let used = table.select(&formula.columns)?;
    let gap = used
        .columns()
        .iter()
        .filter_map(|column| Some((column.first_missing()?, column)))
        .min_by_key(|gap| gap.0);
    let rows = match gap {
        None => used.clone(),
        Some(_) if drop_missing => used.take_rows(&used.complete_rows()),
        Some((row, column)) => {
            return Err(column
                .error(
                    row,
                    "the value is missing; fill it in, or leave such rows out with --drop-missing",
                )
                .into());
        }
    };
    match rows.rows() {
        0 => Err(used.lacks_complete_rows().into()),
        _ => Ok(rows),
    }
}

/// Turns an error into one that shows `text` and points into it.
fn shown_in(text: &str) -> impl Fn(FormulaError) -> ModelError {
    move |error| error.within(text)
}

#[cfg(test)]
mod tests;
