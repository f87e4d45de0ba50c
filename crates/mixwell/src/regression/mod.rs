//! Regression from a formula: one fit, or one for each group of rows.

mod centred;
mod groups;

pub use groups::{GroupFit, Groups};
use mixwell_model::regression::{self, Expansion};
pub use mixwell_model::regression::{Choices, Family};
use mixwell_model::{Model, ModelOptions};

use crate::{Fit, Options, Result, Sampler, Table};

/// Fits `formula` with the default family and priors, in memory and on all cores.
/// [`Regression`] offers the rest.
pub fn fit(formula: &str, table: &Table, options: Options) -> Result<Fit> {
    Regression::new(formula, table, &Choices::default())?.sampler(options)?.run()
}

/// A formula and a table, expanded to a model.
#[derive(Clone, Debug)]
pub struct Regression {
    formula: regression::Regression,
    expansion: Expansion,
    table: Table,
}

impl Regression {
    /// Settles the family and the priors.
    pub fn new(formula: &str, table: &Table, choices: &Choices) -> Result<Self> {
        Self::on(regression::Regression::new(formula, table, choices)?, table.clone())
    }

    fn on(formula: regression::Regression, table: Table) -> Result<Self> {
        Ok(Self { expansion: formula.expand(&table)?, formula, table })
    }

    /// The model's text. [`sample`](crate::sample) runs it to the same draws.
    pub fn text(&self) -> &str {
        &self.expansion.text
    }

    /// Says which family is used and why, and names the event or the baseline.
    pub fn description(&self) -> String {
        self.formula.description()
    }

    /// Each prior with its numbers, as a parameter and a distribution.
    pub fn priors(&self) -> &[(String, String)] {
        &self.expansion.priors
    }

    /// The model.
    pub fn model(&self) -> Result<Model> {
        let &Choices { prior_only, drop_missing, .. } = self.formula.choices();
        let options = ModelOptions { prior_only, drop_missing, ..ModelOptions::default() };
        Ok(Model::new(self.text(), Some(&self.table), &options)?)
    }

    /// What a run stores about its formula, for [`Fit::note`].
    pub fn notes(&self) -> [(&'static str, String); 3] {
        let headline = serde_json::Value::from(self.expansion.headline.clone()).to_string();
        [
            ("formula", self.formula.source().into()),
            ("family", self.formula.family().to_string()),
            ("headline", headline),
        ]
    }

    /// A run that is ready to start.
    pub fn sampler<'a>(&self, options: Options) -> Result<Sampler<'a>> {
        let sampler = Sampler::new(self.model()?, options);
        Ok(self.notes().into_iter().fold(sampler, |sampler, (name, text)| sampler.note(name, text)))
    }
}

impl Fit {
    /// For a run from a formula, the columns that a reader wants first: the intercept, `b`, and the
    /// spreads, correlations and family parameters. Group effects and working variables are left out.
    pub fn headline(&self) -> Option<Vec<usize>> {
        let names: Vec<String> = serde_json::from_str(self.note("headline")?).ok()?;
        let columns = |name: &String| match self.variable(name) {
            Some((_, columns)) => columns.collect(),
            None => Vec::from_iter(self.names().iter().position(|own| own == name)),
        };
        Some(names.iter().flat_map(columns).collect())
    }
}
