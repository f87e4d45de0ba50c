//! Regression from a formula: one fit, or one for each group of rows.

mod groups;

pub use groups::{GroupFit, Groups};
use mixwell_data::Table;
use mixwell_formula::Expansion;
use mixwell_language::Model;
use mixwell_run::{Fit, Options, PARAMETERS_NOTE, ROLES_NOTE, Result, Warning};

use crate::Sampler;

pub use mixwell_formula::{Caution, Choices, Family, Part, Role};

/// Fits `formula` with the default family and priors, in memory and on all cores.
/// [`Regression`] offers the rest.
pub fn fit(formula: &str, table: &Table, options: Options) -> Result<Fit> {
    Regression::new(formula, table, &Choices::default())?.sampler(options)?.run()
}

/// A formula and a table, expanded to a model.
#[derive(Clone, Debug)]
pub struct Regression {
    formula: mixwell_formula::Regression,
    expansion: Expansion,
    table: Table,
}

impl Regression {
    /// Settles the family and the priors.
    pub fn new(formula: &str, table: &Table, choices: &Choices) -> Result<Self> {
        Self::on(mixwell_formula::Regression::new(formula, table, choices)?, table.clone())
    }

    fn on(formula: mixwell_formula::Regression, table: Table) -> Result<Self> {
        Ok(Self { expansion: formula.expand(&table)?, formula, table })
    }

    /// The model's text. [`sample`](crate::sample) runs it to the same draws.
    pub fn text(&self) -> &str {
        self.expansion.text()
    }

    /// Says which family is used and why, and names the event or the baseline.
    pub fn description(&self) -> String {
        self.formula.description()
    }

    /// Each prior with its numbers, as a parameter and a distribution.
    pub fn priors(&self) -> &[(String, String)] {
        &self.expansion.priors
    }

    /// What the data leave to the priors, such as separated classes or an empty cell.
    pub fn warnings(&self) -> Vec<Warning> {
        self.expansion.cautions.iter().cloned().map(Warning::Formula).collect()
    }

    /// The model.
    pub fn model(&self) -> Result<Model> {
        Ok(self.formula.model(&self.expansion, &self.table)?)
    }

    /// What a run stores about its formula, for [`Fit::note`] and [`Fit::roles`].
    pub fn notes(&self) -> [(&'static str, String); 5] {
        let roles = serde_json::to_string(&self.expansion.roles).unwrap_or_default();
        [
            ("formula", self.formula.source().into()),
            ("family", self.formula.families()),
            ("link", self.formula.links()),
            (ROLES_NOTE, roles),
            (
                PARAMETERS_NOTE,
                serde_json::to_string(&self.expansion.parameters).unwrap_or_default(),
            ),
        ]
    }

    /// A run that is ready to start.
    pub fn sampler<'a>(&self, options: Options) -> Result<Sampler<'a>> {
        let sampler = Sampler::new(self.model()?, options);
        Ok(self.notes().into_iter().fold(sampler, |sampler, (name, text)| sampler.note(name, text)))
    }
}
