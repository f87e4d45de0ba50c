//! Positive values with a constant coefficient of variation, by their mean.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "gamma",
    aliases: &[],
    links: Link::POSITIVE,
    support: Support::Positive,
    parameters: &[SHAPE],
    law: |it| Syntax::call("gamma", [it.get("shape"), it.get("shape") / it.mu()]),
};

pub(super) const SHAPE: Parameter = Parameter {
    name: "shape",
    prior: |_| law("lognormal", [1.0, 5.0]),
    link: Link::Log,
    typical: |_| 1.0,
};
