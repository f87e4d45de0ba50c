//! Counts of several classes in each row.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "multinomial",
    aliases: &[],
    links: &[Link::Logit],
    support: Support::ClassCounts,
    parameters: &[],
    law: |it| Syntax::call("multinomial_logit", [it.every_logit(), it.get("trials")]),
};

/// With probabilities that vary from row to row, by the precision `phi`.
pub(super) const DIRICHLET: Definition = Definition {
    name: "dirichlet_multinomial",
    parameters: &[beta::PHI],
    law: |it| {
        Syntax::call("dirichlet_multinomial", [dirichlet::concentrations(it), it.get("trials")])
    },
    ..FAMILY
};
