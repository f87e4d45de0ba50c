//! Successes out of trials whose chance varies, with precision `phi`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "beta_binomial",
    aliases: &["betabin"],
    links: Link::CHANCE,
    support: Support::Successes,
    parameters: &[PHI],
    law: |it| Syntax::call("beta_binomial", [it.get("trials")].into_iter().chain(beta::shapes(it))),
};

/// The data seldom rule out a binomial, so the prior must end somewhere.
pub(super) const PHI: Parameter =
    Parameter { prior: |_| law("lognormal", [2.0, 2.5]), ..beta::PHI };
