//! Counts whose variance is their mean.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "poisson",
    aliases: &[],
    links: &[Link::Log],
    support: Support::Counts,
    parameters: &[],
    law: |it| Syntax::call("poisson_log", [it.eta()]),
};
