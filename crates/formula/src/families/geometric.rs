//! Negative binomial counts whose shape is 1.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "geometric",
    aliases: &[],
    links: Link::RATE,
    support: Support::Counts,
    parameters: &[],
    law: |it| negative_binomial::with_shape(it, 1.0.into()),
};
