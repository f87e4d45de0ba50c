//! Shares of several classes in each row, with precision `phi`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "dirichlet",
    aliases: &[],
    links: &[Link::Logit],
    support: Support::ClassShares,
    parameters: &[beta::PHI],
    law: |it| Syntax::call("dirichlet", [concentrations(it)]),
};

pub(super) fn concentrations(it: &Arguments) -> Syntax {
    it.get("phi") * Syntax::call("softmax", [it.every_logit()])
}
