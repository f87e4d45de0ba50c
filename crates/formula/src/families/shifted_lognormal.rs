//! A lognormal that starts at `ndt`, the non-decision time of a response.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "shifted_lognormal",
    aliases: &[],
    links: &[Link::Identity, Link::Inverse],
    support: Support::Positive,
    parameters: &[gaussian::SIGMA, NDT],
    law: lognormal::FAMILY.law,
};

pub(super) const NDT: Parameter = Parameter {
    name: "ndt",
    prior: |it| law("uniform", [0.0, it.least]),
    link: Link::Log,
    typical: |it| it.least / 2.0,
};
