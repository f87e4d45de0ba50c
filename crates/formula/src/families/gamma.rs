//! Positive values with a constant coefficient of variation, by their mean.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "gamma",
    aliases: &[],
    links: &[Link::Log],
    support: Support::Positive,
    parameters: &[SHAPE],
    law: |it| Syntax::call("gamma", [it.get("shape"), it.get("shape") / it.mu()]),
};

pub(super) const SHAPE: Parameter = Parameter { name: "shape", prior: |_| law("lognormal", [0.0, 2.0]), link: Link::Log, centre: |_| 0.0 };
