//! Successes out of trials.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "binomial",
    aliases: &[],
    links: Link::CHANCE,
    support: Support::Successes,
    parameters: &[],
    law: |it| match it.link {
        Link::Logit => Syntax::call("binomial_logit", [it.get("trials"), it.eta()]),
        _ => Syntax::call("binomial", [it.get("trials"), it.mu()]),
    },
};
