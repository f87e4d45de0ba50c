//! Counts whose variance is their mean.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "poisson",
    aliases: &[],
    links: Link::RATE,
    support: Support::Counts,
    parameters: &[],
    law: |it| match it.link {
        Link::Log => Syntax::call("poisson_log", [it.eta()]),
        _ => Syntax::call("poisson", [it.mu()]),
    },
};
