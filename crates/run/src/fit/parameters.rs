//! The parameters of a regression's families, as expressions of its model.

use serde::{Deserialize, Serialize};

use crate::Fit;

/// The note that holds the [`FamilyParameter`]s, as JSON.
pub const PARAMETERS_NOTE: &str = "parameters";

/// One parameter of one response's family, or of its non-linear formula.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FamilyParameter {
    /// The observed column, or its text.
    pub response: String,
    /// Such as `mu` or `sigma`.
    pub name: String,
    /// Its value in each row, in the model's language.
    pub value: String,
    /// Its linear predictor, unless it is a constant.
    pub linear: Option<String>,
}

impl Fit {
    /// For a run from a formula, the parameters of its families.
    pub fn family_parameters(&self) -> Option<Vec<FamilyParameter>> {
        serde_json::from_str(self.note(PARAMETERS_NOTE)?).ok()
    }
}
