//! Proportional hazards, whose baseline is a mix of M-splines.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "cox",
    aliases: &["coxph"],
    links: &[Link::Log],
    support: Support::Positive,
    parameters: &[],
    law: |it| Syntax::call("spline_hazard", [it.eta(), it.get("baseline"), it.get("knots")]),
};
