//! Skewed errors, by their mean, their standard deviation and their slant `alpha`.

use super::*;

pub(super) const FAMILY: Definition = Definition {
    name: "skew_normal",
    aliases: &[],
    links: Link::REAL,
    support: Support::Real,
    parameters: &[gaussian::SIGMA, ALPHA],
    law: |it| {
        let (alpha, root) = (it.get("alpha"), |x| Syntax::call("sqrt", [x]));
        // The mean of the standard form.
        let shift =
            alpha.clone() * root(2.0 / Syntax::named("pi") / (1.0 + alpha.clone().squared()));
        let omega = it.get("sigma") / root(1.0 - shift.clone().squared());
        Syntax::call("skew_normal", [it.mu() - omega.clone() * shift, omega, alpha])
    },
};

pub(super) const ALPHA: Parameter = Parameter {
    name: "alpha",
    prior: |_| law("normal", [0.0, 4.0]),
    link: Link::Identity,
    typical: |_| 0.0,
};
