//! Waiting times with a constant hazard, by their mean.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "exponential",
    aliases: &[],
    links: Link::POSITIVE,
    support: Support::NonNegative,
    parameters: &[],
    law: |it| Syntax::call("exponential", [1.0 / it.mu()]),
};
