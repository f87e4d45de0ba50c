//! Normal errors.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "gaussian",
    aliases: &["normal", "linear"],
    links: Link::REAL,
    support: Support::Real,
    parameters: &[SIGMA],
    law: |it| Syntax::call("normal", [it.mu(), it.get("sigma")]),
};

pub(super) const SIGMA: Parameter = Parameter {
    name: "sigma",
    prior: |it| law("half_student_t", [3.0, rounded(BREADTH * it.noise)]),
    link: Link::Log,
    typical: |it| it.noise,
};
