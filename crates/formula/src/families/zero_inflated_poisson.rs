//! Poisson counts, with a chance `zi` of an extra zero.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "zero_inflated_poisson",
    aliases: &["zip", "zipoisson"],
    links: &[Link::Log],
    support: Support::Counts,
    parameters: &[ZI],
    law: |it| inflated(it, &poisson::FAMILY),
};

pub(super) const ZI: Parameter = Parameter { name: "zi", prior: |_| law("beta", [1.0, 1.0]), link: Link::Logit, centre: |_| 0.0 };

pub(super) fn inflated(arguments: &Arguments, counts: &Definition) -> Syntax {
    let weights = Syntax::list([arguments.get("zi"), 1.0 - arguments.get("zi")]);
    Syntax::call("mixture", [weights, 0.0.into(), (counts.law)(arguments)])
}
