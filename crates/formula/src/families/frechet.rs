//! Heavy-tailed maxima, by their mean.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "frechet",
    aliases: &[],
    links: Link::POSITIVE,
    support: Support::Positive,
    parameters: &[NU],
    law: |it| {
        let spread = Syntax::call("tgamma", [1.0 - 1.0 / it.get("nu")]);
        Syntax::call("frechet", [it.get("nu"), it.mu() / spread])
    },
};

pub(super) const NU: Parameter = Parameter {
    name: "nu",
    prior: |_| {
        Syntax::call("truncated", [law("gamma", [2.0, 0.1])]).with_argument("lower", 1.0.into())
    },
    link: Link::LogM1,
    typical: |_| 4.0,
};
