//! Normal errors.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "gaussian",
    aliases: &["normal", "linear"],
    links: &[Link::Identity],
    support: Support::Real,
    parameters: &[SIGMA],
    law: |it| Syntax::call("normal", [it.mu(), it.get("sigma")]),
};

pub(super) const SIGMA: Parameter = Parameter { name: "sigma", prior: |unit| Syntax::call("exponential", [1.0 / Syntax::from(unit)]), link: Link::Log, centre: f64::ln };
