//! A run's model, built again from its text and data when it is first needed.

use mixwell_language::{Model, ModelOptions};

use super::{Dimension, Fit, Variable};
use crate::{Error, Result};

impl Fit {
    /// The model, with everything that it froze from the data.
    pub fn model(&self) -> Result<&Model> {
        if let Some(model) = self.model.get() {
            return Ok(model);
        }
        if self.is_classic() {
            return Err(Error::invalid(
                "this is a classic log, whose formulas are not a model in mixwell's language; \
                 dist-mc continues it, and dist-est and dist-dgen work with its states",
            ));
        }
        let specification = &self.specification;
        let options = ModelOptions {
            prior_only: specification.prior_only,
            drop_missing: specification.drop_missing,
            ..ModelOptions::default()
        };
        let model = Model::new(&specification.model, self.table(), &options)?;
        if !model.variables().iter().map(Variable::from).eq(self.variables().iter().cloned()) {
            return Err(Error::invalid(
                "this release of mixwell finds other variables in the run's model than the run \
                 holds; `summary` and `export` work, but for anything else sample again",
            ));
        }
        Ok(self.model.get_or_init(|| model))
    }
}

impl From<&mixwell_language::Variable> for Variable {
    fn from(variable: &mixwell_language::Variable) -> Self {
        mixwell_system::memory::require::<[u8; 64]>(
            variable.dimensions.iter().map(|it| it.labels.len()).sum(),
        );
        let dimension = |own: &mixwell_language::Dimension| Dimension {
            name: own.name.clone(),
            labels: own.labels.to_vec(),
        };
        Self {
            name: variable.name.clone(),
            dimensions: variable.dimensions.iter().map(dimension).collect(),
            // A discrete unknown may rightly keep one value in every draw.
            parameter: variable.is_parameter() && !variable.is_discrete,
        }
    }
}
