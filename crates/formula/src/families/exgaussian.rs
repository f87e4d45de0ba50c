//! Normal errors plus an exponential delay of mean `beta`, by the mean of the two.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "exgaussian",
    aliases: &[],
    links: Link::REAL,
    support: Support::Real,
    parameters: &[gaussian::SIGMA, BETA],
    law: |it| {
        Syntax::call(
            "exp_mod_normal",
            [it.mu() - it.get("beta"), it.get("sigma"), 1.0 / it.get("beta")],
        )
    },
};

const BETA: Parameter = Parameter { name: "beta", ..gaussian::SIGMA };
