//! Overdispersed counts.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "negative_binomial",
    aliases: &["negbinomial", "negbinomial2", "negbin", "nbinom2", "nb"],
    links: Link::RATE,
    support: Support::Counts,
    parameters: &[SHAPE],
    law: |it| with_shape(it, it.get("shape")),
};

pub(super) const SHAPE: Parameter = Parameter {
    name: "shape",
    prior: |_| law("lognormal", [1.0, 3.0]),
    link: Link::Log,
    typical: |_| 1.0,
};

pub(super) fn with_shape(it: &Arguments, shape: Syntax) -> Syntax {
    // As in brms: a count over a longer exposure is a sum of such counts, so its shape grows too.
    let shape = it.find("exposure").into_iter().fold(shape, |shape, t| shape * t);
    match it.link {
        Link::Log => Syntax::call("neg_binomial_2_log", [it.eta(), shape]),
        _ => Syntax::call("neg_binomial_2", [it.mu(), shape]),
    }
}
