//! Two classes, of which the second is the event.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "bernoulli",
    aliases: &["logistic", "logit", "binary", "probit"],
    links: Link::CHANCE,
    support: Support::TwoClasses,
    parameters: &[],
    law: |it| match it.link {
        Link::Logit => Syntax::call("bernoulli_logit", [it.eta()]),
        _ => Syntax::call("bernoulli", [it.mu()]),
    },
};
