//! The functions that take a family's parameter to its linear predictor.

use std::f64::consts::PI;

use mixwell_language::syntax::{Operator, Syntax};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Link {
    Identity,
    Log,
    /// The logarithm of the excess over 1.
    LogM1,
    Softplus,
    Squareplus,
    Sqrt,
    Inverse,
    InverseSquare,
    Logit,
    Probit,
    Cloglog,
    Cauchit,
    Softit,
    TanHalf,
}

use Link::*;

/// The usual links of each kind of parameter, the default first.
impl Link {
    pub const REAL: &[Self] = &[Identity, Log, Inverse, Softplus, Squareplus];
    pub const POSITIVE: &[Self] = &[Log, Identity, Inverse, Softplus, Squareplus];
    pub const RATE: &[Self] = &[Log, Identity, Sqrt, Softplus, Squareplus];
    pub const CHANCE: &[Self] = &[Logit, Probit, Cloglog, Cauchit, Softit, Identity, Log];
    pub const ORDINAL: &[Self] = &[Logit, Probit, Cloglog, Cauchit];

    /// As in R and brms.
    pub fn name(self) -> &'static str {
        match self {
            Identity => "identity",
            Log => "log",
            LogM1 => "logm1",
            Softplus => "softplus",
            Squareplus => "squareplus",
            Softit => "softit",
            Sqrt => "sqrt",
            Inverse => "inverse",
            InverseSquare => "1/mu^2",
            Logit => "logit",
            Probit => "probit",
            Cloglog => "cloglog",
            Cauchit => "cauchit",
            TanHalf => "tan_half",
        }
    }

    /// Whether the parameter is a probability.
    pub fn is_for_chances(self) -> bool {
        Self::ORDINAL.contains(&self) || self == Softit
    }

    /// Whether a step of 1 in the predictor means the same whatever the units of the response.
    pub fn is_unitless(self) -> bool {
        self.is_for_chances() || matches!(self, Log | LogM1 | TanHalf)
    }

    /// The linear predictor at which the parameter is `value`; for a probability, roughly.
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Identity => value,
            Log => value.ln(),
            LogM1 => (value - 1.0).ln(),
            Softplus => value + (-(-value).exp_m1()).ln(),
            Squareplus => value - value.recip(),
            Softit => Softplus.apply(value / (1.0 - value)),
            Sqrt => value.sqrt(),
            Inverse => value.recip(),
            InverseSquare => value.powi(-2),
            Logit | Probit | Cloglog | Cauchit => (value / (1.0 - value)).ln(),
            TanHalf => (value / 2.0).tan(),
        }
    }

    /// The parameter, given its linear predictor.
    pub fn inverse(self, eta: Syntax) -> Syntax {
        let of = |function| Syntax::call(function, [eta.clone()]);
        match self {
            Identity => eta,
            Log => of("exp"),
            LogM1 => 1.0 + of("exp"),
            Softplus => of("softplus"),
            Squareplus => Syntax::call("exp", [Syntax::call("asinh", [eta / 2.0])]),
            Softit => of("softplus") / (1.0 + of("softplus")),
            Sqrt => eta.combine(Operator::Power, 2.0),
            Inverse => 1.0 / eta,
            InverseSquare => of("inv_sqrt"),
            Logit => of("inv_logit"),
            Probit => of("Phi"),
            Cloglog => of("inv_cloglog"),
            Cauchit => 0.5 + of("atan") / Syntax::named("pi"),
            TanHalf => 2.0 * of("atan"),
        }
    }
}

/// The mean direction of some angles.
pub(crate) fn mean_angle(angles: &[f64]) -> f64 {
    let sum = |part: fn(f64) -> f64| angles.iter().copied().map(part).sum::<f64>();
    sum(f64::sin).atan2(sum(f64::cos)).clamp(-0.95 * PI, 0.95 * PI)
}
