//! Student's t errors.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "student",
    aliases: &["studentt", "t", "robust"],
    links: Link::REAL,
    support: Support::Real,
    parameters: &[NU, gaussian::SIGMA],
    law: |it| Syntax::call("student_t", [it.get("nu"), it.mu(), it.get("sigma")]),
};

pub(super) const NU: Parameter = Parameter {
    name: "nu",
    prior: |_| law("gamma", [2.0, 0.1]),
    link: Link::LogM1,
    typical: |_| 15.9,
};
