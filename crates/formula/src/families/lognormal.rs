//! Normal errors in the logarithm of the response.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "lognormal",
    aliases: &[],
    links: &[Link::Identity, Link::Inverse],
    support: Support::Positive,
    parameters: &[gaussian::SIGMA],
    law: |it| Syntax::call("lognormal", [it.mu(), it.get("sigma")]),
};
