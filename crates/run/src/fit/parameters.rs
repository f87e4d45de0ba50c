//! The parameters of a regression's families, as expressions of its model.

pub use mixwell_formula::Parameter as FamilyParameter;

use crate::Fit;

/// The note that holds the [`FamilyParameter`]s, as JSON.
pub const PARAMETERS_NOTE: &str = "parameters";

impl Fit {
    /// For a run from a formula, the parameters of its families.
    pub fn family_parameters(&self) -> Option<Vec<FamilyParameter>> {
        serde_json::from_str(self.note(PARAMETERS_NOTE)?).ok()
    }
}
