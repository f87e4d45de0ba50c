//! Angles, by their mean direction and their concentration `kappa`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "von_mises",
    aliases: &[],
    links: &[Link::TanHalf, Link::Identity],
    support: Support::Angle,
    parameters: &[KAPPA],
    law: |it| Syntax::call("von_mises", [it.mu(), it.get("kappa")]),
};

pub(super) const KAPPA: Parameter = Parameter {
    name: "kappa",
    prior: |_| law("lognormal", [1.0, 3.0]),
    link: Link::Log,
    typical: |_| 2.7,
};
