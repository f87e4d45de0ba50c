//! The functions that take a family's parameter to its linear predictor.

use mixwell_language::syntax::Syntax;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    Identity,
    Log,
    /// The logarithm of the excess over 1.
    LogM1,
    Logit,
    Probit,
    Cloglog,
}

impl Link {
    /// As in R and brms.
    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Log => "log",
            Self::LogM1 => "logm1",
            Self::Logit => "logit",
            Self::Probit => "probit",
            Self::Cloglog => "cloglog",
        }
    }

    /// Whether the parameter is a probability.
    pub fn is_for_chances(self) -> bool {
        matches!(self, Self::Logit | Self::Probit | Self::Cloglog)
    }

    /// The parameter, given its linear predictor.
    pub fn inverse(self, eta: Syntax) -> Syntax {
        match self {
            Self::Identity => eta,
            Self::Log => Syntax::call("exp", [eta]),
            Self::LogM1 => 1.0 + Syntax::call("exp", [eta]),
            Self::Logit => Syntax::call("inv_logit", [eta]),
            Self::Probit => Syntax::call("Phi", [eta]),
            Self::Cloglog => Syntax::call("inv_cloglog", [eta]),
        }
    }
}
