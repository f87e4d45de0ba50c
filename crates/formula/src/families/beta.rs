//! Proportions, by their mean and their precision `phi`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "beta",
    aliases: &[],
    links: &[Link::Logit],
    support: Support::Share,
    parameters: &[PHI],
    law: |it| {
        let rest = it.link.inverse(-it.eta());
        Syntax::call("beta", [it.get("phi") * it.mu(), it.get("phi") * rest])
    },
};

const PHI: Parameter = Parameter { name: "phi", prior: |_| law("lognormal", [2.0, 2.0]), link: Link::Log, centre: |_| 2.0 };
