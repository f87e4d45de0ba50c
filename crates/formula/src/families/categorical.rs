//! Unordered classes, each with its log odds against the first.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "categorical",
    aliases: &["softmax", "multiclass"],
    links: &[Link::Logit],
    support: Support::Classes,
    parameters: &[],
    law: |it| Syntax::call("categorical_logit", [it.eta()]),
};
