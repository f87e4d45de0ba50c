//! Families with a chance `zi` of an extra zero.

use super::*;

pub(super) const POISSON: Definition = Definition {
    name: "zero_inflated_poisson",
    aliases: &["zip", "zipoisson"],
    parameters: &[ZI],
    law: |it| or_zero(it.get("zi"), (poisson::FAMILY.law)(it)),
    ..poisson::FAMILY
};

pub(super) const NEGATIVE_BINOMIAL: Definition = Definition {
    name: "zero_inflated_negative_binomial",
    aliases: &["zeroinflatednegbinomial", "zinb", "zinegbinomial"],
    parameters: &[negative_binomial::SHAPE, ZI],
    law: |it| or_zero(it.get("zi"), (negative_binomial::FAMILY.law)(it)),
    ..negative_binomial::FAMILY
};

pub(super) const BINOMIAL: Definition = Definition {
    name: "zero_inflated_binomial",
    aliases: &[],
    parameters: &[ZI],
    law: |it| or_zero(it.get("zi"), (binomial::FAMILY.law)(it)),
    ..binomial::FAMILY
};

pub(super) const BETA_BINOMIAL: Definition = Definition {
    name: "zero_inflated_beta_binomial",
    aliases: &[],
    parameters: &[beta_binomial::PHI, ZI],
    law: |it| or_zero(it.get("zi"), (beta_binomial::FAMILY.law)(it)),
    ..beta_binomial::FAMILY
};

pub(super) const BETA: Definition = Definition {
    name: "zero_inflated_beta",
    aliases: &[],
    support: Support::Share { zeros: true, ones: false },
    parameters: &[beta::PHI, ZI],
    law: |it| or_zero(it.get("zi"), (beta::FAMILY.law)(it)),
    ..beta::FAMILY
};

pub(super) const ASYM_LAPLACE: Definition = Definition {
    name: "zero_inflated_asym_laplace",
    aliases: &[],
    parameters: &[gaussian::SIGMA, asym_laplace::QUANTILE, ZI],
    law: |it| or_zero(it.get("zi"), (asym_laplace::FAMILY.law)(it)),
    ..asym_laplace::FAMILY
};

/// `zoi` is the chance of 0 or 1, and `coi` that of 1 given either.
pub(super) const ZERO_ONE_BETA: Definition = Definition {
    name: "zero_one_inflated_beta",
    aliases: &["zoib"],
    support: Support::Share { zeros: true, ones: true },
    parameters: &[beta::PHI, Parameter { name: "zoi", ..ZI }, Parameter { name: "coi", ..ZI }],
    law: |it| {
        let (end, one) = (it.get("zoi"), it.get("coi"));
        let weights = [end.clone() * (1.0 - one.clone()), end.clone() * one, 1.0 - end];
        let parts = [Syntax::list(weights), 0.0.into(), 1.0.into(), (beta::FAMILY.law)(it)];
        Syntax::call("mixture", parts)
    },
    ..beta::FAMILY
};

pub(super) const ZI: Parameter = Parameter {
    name: "zi",
    prior: |_| law("beta", [1.0, 1.0]),
    link: Link::Logit,
    typical: |_| 0.5,
};

/// Zero with the given chance, and otherwise a draw from `rest`.
pub(super) fn or_zero(chance: Syntax, rest: Syntax) -> Syntax {
    Syntax::call("mixture", [Syntax::list([chance.clone(), 1.0 - chance]), 0.0.into(), rest])
}
