//! Overdispersed counts.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "negative_binomial",
    aliases: &["negbinomial", "negbinomial2", "negbin", "nbinom2", "nb"],
    links: &[Link::Log],
    support: Support::Counts,
    parameters: &[SHAPE],
    law: |it| {
        // As in brms: a count over a longer exposure is a sum of such counts, so its shape grows too.
        let shape = it.find("exposure").into_iter().fold(it.get("shape"), |shape, t| shape * t);
        Syntax::call("neg_binomial_2_log", [it.eta(), shape])
    },
};

pub(super) const SHAPE: Parameter = Parameter { name: "shape", prior: |_| law("inv_gamma", [0.4, 0.3]), link: Link::Log, centre: |_| 0.0 };
