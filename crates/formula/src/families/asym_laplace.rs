//! Errors whose `quantile` is zero, for quantile regression.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "asym_laplace",
    aliases: &["asymmetriclaplace"],
    links: Link::REAL,
    support: Support::Real,
    parameters: &[gaussian::SIGMA, QUANTILE],
    law: |it| {
        Syntax::call(
            "skew_double_exponential",
            [it.mu(), 2.0 * it.get("sigma"), it.get("quantile")],
        )
    },
};

pub(super) const QUANTILE: Parameter = Parameter { name: "quantile", ..zero_inflated::ZI };
