//! Negative binomial counts, with a chance `zi` of an extra zero.

use super::zero_inflated_poisson::{ZI, inflated};
use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "zero_inflated_negative_binomial",
    aliases: &["zeroinflatednegbinomial", "zinb", "zinegbinomial"],
    links: &[Link::Log],
    support: Support::Counts,
    parameters: &[negative_binomial::SHAPE, ZI],
    law: |it| inflated(it, &negative_binomial::FAMILY),
};
