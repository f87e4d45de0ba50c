//! Survival times, by their scale, as in `survreg`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "weibull",
    aliases: &[],
    links: Link::POSITIVE,
    support: Support::Positive,
    parameters: &[SHAPE],
    law: |it| Syntax::call("weibull", [it.get("shape"), it.mu()]),
};

const SHAPE: Parameter = Parameter { prior: |_| law("lognormal", [0.0, 3.0]), ..gamma::SHAPE };
