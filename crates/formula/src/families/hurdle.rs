//! Families in which all the zeros come from a chance `hu`.

use super::zero_inflated::{ZI, or_zero};
use super::*;

pub(super) const POISSON: Definition = Definition {
    name: "hurdle_poisson",
    aliases: &[],
    parameters: &[HU],
    law: |it| or_zero(it.get("hu"), from_one(it, &poisson::FAMILY)),
    ..poisson::FAMILY
};

pub(super) const NEGATIVE_BINOMIAL: Definition = Definition {
    name: "hurdle_negative_binomial",
    aliases: &["hurdlenegbinomial"],
    parameters: &[negative_binomial::SHAPE, HU],
    law: |it| or_zero(it.get("hu"), from_one(it, &negative_binomial::FAMILY)),
    ..negative_binomial::FAMILY
};

pub(super) const GAMMA: Definition = Definition {
    name: "hurdle_gamma",
    support: Support::NonNegative,
    parameters: &[gamma::SHAPE, HU],
    law: |it| or_zero(it.get("hu"), (gamma::FAMILY.law)(it)),
    ..gamma::FAMILY
};

pub(super) const LOGNORMAL: Definition = Definition {
    name: "hurdle_lognormal",
    support: Support::NonNegative,
    parameters: &[gaussian::SIGMA, HU],
    law: |it| or_zero(it.get("hu"), (lognormal::FAMILY.law)(it)),
    ..lognormal::FAMILY
};

pub(super) const HU: Parameter = Parameter { name: "hu", ..ZI };

fn from_one(arguments: &Arguments, counts: &Definition) -> Syntax {
    Syntax::call("truncated", [(counts.law)(arguments)]).with_argument("lower", 1.0.into())
}
