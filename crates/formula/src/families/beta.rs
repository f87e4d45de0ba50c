//! Proportions, by their mean and their precision `phi`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "beta",
    aliases: &[],
    links: Link::CHANCE,
    support: Support::Share { zeros: false, ones: false },
    parameters: &[PHI],
    law: |it| Syntax::call("beta", shapes(it)),
};

pub(super) const PHI: Parameter = Parameter {
    name: "phi",
    prior: |_| law("lognormal", [2.0, 5.0]),
    link: Link::Log,
    typical: |_| 7.4,
};

pub(super) fn shapes(it: &Arguments) -> [Syntax; 2] {
    let rest = match it.link {
        Link::Logit | Link::Probit => it.link.inverse(-it.eta()),
        _ => 1.0 - it.mu(),
    };
    [it.get("phi") * it.mu(), it.get("phi") * rest]
}
