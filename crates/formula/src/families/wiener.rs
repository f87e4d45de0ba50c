//! A diffusion with the drift `mu` between boundaries `bs` apart, from the share `bias` of the way up.
//!
//! Its likelihood is that of the decision, and then of the time given the decision.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "wiener",
    aliases: &[],
    links: &[Link::Identity, Link::Log, Link::Softplus, Link::Squareplus],
    support: Support::Positive,
    parameters: &[BS, shifted_lognormal::NDT, Parameter { name: "bias", ..zero_inflated::ZI }],
    law: |it| {
        let start = Syntax::call("if_else", [it.get("dec"), it.get("bias"), 1.0 - it.get("bias")]);
        Syntax::call("wiener_time", [it.get("bs"), start, it.mu()])
    },
};

/// With no drift, a decision takes `bs² / 4` on average.
const BS: Parameter = Parameter {
    name: "bs",
    prior: |it| law("lognormal", [rounded_for((2.0 * it.level.sqrt()).ln(), 1.0), 1.5]),
    link: Link::Log,
    typical: |it| 2.0 * it.level.sqrt(),
};

/// The law of whether the upper boundary is reached first.
pub(crate) fn decision(it: &Arguments) -> Syntax {
    // The odds are `exp(x) sinh(x bias) / sinh(x (1 - bias))`, and the ratio is even in `x`.
    let x = it.mu() * it.get("bs");
    let size = Syntax::call("hypot", [x.clone(), 1e-9.into()]);
    let sinh = |share: Syntax| Syntax::call("sinh", [size.clone() * share]);
    let ratio = sinh(it.get("bias")) / sinh(1.0 - it.get("bias"));
    Syntax::call("bernoulli_logit", [x + Syntax::call("log", [ratio])])
}
