//! First passage times, by their mean.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "inverse_gaussian",
    aliases: &["invgaussian", "wald"],
    links: &[Link::InverseSquare, Link::Inverse, Link::Identity, Link::Log, Link::Softplus],
    support: Support::Positive,
    parameters: &[SHAPE],
    law: |it| Syntax::call("inv_gaussian", [it.mu(), it.get("shape")]),
};

pub(super) const SHAPE: Parameter = Parameter {
    name: "shape",
    prior: |it| law("lognormal", [rounded_for(it.level.ln(), 1.0), 5.0]),
    link: Link::Log,
    typical: |it| it.level,
};
