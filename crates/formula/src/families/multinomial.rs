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
