//! Survival times, by their scale, as in `survreg`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "weibull",
    aliases: &[],
    links: &[Link::Log],
    support: Support::Positive,
    parameters: &[gamma::SHAPE],
    law: |it| Syntax::call("weibull", [it.get("shape"), it.mu()]),
};
