//! Survival times, by their scale, as in `survreg`.
//!
//! brms has them by their mean, which moves only the intercept while the shape is the same in every
//! row. Once the shape has a formula the two are different models, and this is then brms's.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "weibull",
    aliases: &[],
    links: Link::POSITIVE,
    support: Support::Positive,
    parameters: &[SHAPE],
    law: |it| {
        let shape = it.get("shape");
        let scale = match it.predicted.contains(&"shape") {
            true => it.mu() / Syntax::call("tgamma", [1.0 + 1.0 / shape.clone()]),
            false => it.mu(),
        };
        Syntax::call("weibull", [shape, scale])
    },
};

const SHAPE: Parameter = Parameter { prior: |_| law("lognormal", [0.0, 3.0]), ..gamma::SHAPE };
