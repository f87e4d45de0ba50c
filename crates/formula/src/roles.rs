//! What each variable of a regression is for. A run stores this, so that nothing need guess from a name.

use mixwell_language::syntax::Syntax;
use serde::{Deserialize, Serialize};

use crate::response::Response;

/// One variable's place in a regression.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    /// Its name in the model.
    pub variable: String,
    /// What it does there.
    pub role: Role,
    /// The place of its response among the formula's, from 0.
    pub response: usize,
    /// The parameter of the family that it is, or helps to predict. The location is `mu`.
    pub parameter: String,
    /// The grouping or the smooth that it belongs to, as in `school:class` or `s(age)`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub term: Option<String>,
}

/// What a variable does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The predictor where every term is 0.
    Intercept,
    /// What stands for the intercept in an ordinal model.
    Cutpoints,
    /// The population coefficients, by term.
    Coefficients,
    /// The global scale of a shrinkage prior.
    Shrinkage,
    /// The standard deviations of a grouping's effects.
    GroupSpread,
    /// The matrix of their correlations.
    GroupCorrelation,
    /// The effects of a grouping's levels.
    GroupEffects,
    /// The same, in the form in which they are sampled.
    CentredEffects,
    /// How much a smooth or a process bends.
    SmoothSpread,
    /// The coefficients of a smooth's basis.
    SmoothCoefficients,
    /// A parameter of the family that is the same in every row, such as `sigma`.
    Family,
    /// The share of each step in a monotonic effect.
    Steps,
    /// A setting of a term, such as an autocorrelation or a length scale.
    Structure,
    /// The matrix of correlations between the responses' residuals.
    ResidualCorrelation,
    /// The matrix of correlations between the errors at different times.
    TimeCorrelation,
    /// Unknowns of single rows: true values, missing values or errors.
    Latent,
    /// A step on the way to another variable, or one whose role only a later release knows.
    #[serde(other)]
    Working,
}

impl Role {
    /// Whether it is on the scale of the linear predictor, where `exp` of it may be a ratio.
    pub fn is_coefficient(self) -> bool {
        matches!(self, Self::Intercept | Self::Coefficients)
    }

    /// Whether it has an element for each level of a grouping, which is zero in a typical group.
    pub fn varies_by_group(self) -> bool {
        matches!(self, Self::GroupEffects | Self::CentredEffects)
    }

    /// Whether a summary should lead with it.
    pub fn is_headline(self) -> bool {
        !self.varies_by_group()
            && !matches!(self, Self::SmoothCoefficients | Self::Latent | Self::Working)
    }

    /// Whether it is a matrix of correlations.
    pub fn is_correlation(self) -> bool {
        matches!(self, Self::GroupCorrelation | Self::ResidualCorrelation | Self::TimeCorrelation)
    }
}

/// One parameter of one response's family, or of its non-linear formula.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// The observed column, or its text.
    pub response: String,
    /// Such as `mu` or `sigma`.
    pub name: String,
    /// Its value in each row, in the model's language.
    pub value: String,
    /// Its linear predictor, unless it is a constant.
    pub linear: Option<String>,
}

impl Parameter {
    pub(crate) fn new(
        response: &Response,
        name: &str,
        value: &Syntax,
        linear: Option<&Syntax>,
    ) -> Self {
        let (value, linear) = (value.to_string(), linear.map(Syntax::to_string));
        Self { response: response.left.name(), name: name.into(), value, linear }
    }
}
