//! Ordered classes, with proportional odds.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "ordinal",
    aliases: &["cumulative", "ordered", "orderedlogistic", "orderedlogit"],
    links: &[Link::Logit],
    support: Support::OrderedClasses,
    parameters: &[],
    law: |it| Syntax::call("ordered_logistic", [it.eta(), it.get("cutpoints")]),
};
