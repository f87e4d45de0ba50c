//! Ordered classes. Each threshold is compared with the predictor, and the gap is multiplied by `disc`.

use mixwell_language::syntax::Form;

use super::*;

/// A latent value falls between two cutpoints.
pub(super) const CUMULATIVE: Definition = Definition {
    name: "ordinal",
    aliases: &["cumulative", "ordered", "orderedlogistic", "orderedlogit"],
    links: Link::ORDINAL,
    support: Support::OrderedClasses,
    parameters: &[DISC],
    law: |it| {
        let name = if it.link == Link::Logit { "logistic" } else { it.link.name() };
        let (eta, cuts) = match it.find("disc") {
            Some(disc) => (disc.clone() * it.eta(), for_each_step(it, disc) * thresholds(it)),
            None => (it.eta(), thresholds(it)),
        };
        Syntax::call(&format!("ordered_{name}"), [eta, cuts])
    },
};

/// The chance of stopping at each class, having reached it.
pub(super) const STOPPING: Definition = Definition {
    name: "sratio",
    aliases: &[],
    law: |it| by_steps("sratio", it, thresholds(it) - for_each_step(it, it.eta())),
    ..CUMULATIVE
};

/// The chance of going past each class, having reached it.
pub(super) const CONTINUING: Definition = Definition {
    name: "cratio",
    law: |it| by_steps("cratio", it, for_each_step(it, it.eta()) - thresholds(it)),
    ..STOPPING
};

/// The chance of the higher of each two neighbours.
pub(super) const ADJACENT: Definition = Definition {
    name: "acat",
    law: |it| by_steps("acat", it, for_each_step(it, it.eta()) - thresholds(it)),
    ..STOPPING
};

/// The lowest class has the chance `hu`, and the rest are cumulative.
pub(super) const HURDLE: Definition = Definition {
    name: "hurdle_cumulative",
    aliases: &[],
    parameters: &[hurdle::HU, DISC],
    law: |it| {
        let gaps = sharpened(it, thresholds(it) - for_each_step(it, it.eta()));
        let (above, steps) = (1.0 - it.link.inverse(gaps), it.get("steps"));
        let all = Form::Range(Syntax::from(1.0).into(), steps.into()).into();
        let reached = Syntax::call("append_row", [1.0.into(), above.clone()]).indexed([all]);
        Syntax::call("cratio", [Syntax::call("append_row", [1.0 - it.get("hu"), above / reached])])
    },
    ..CUMULATIVE
};

/// It is 1 unless the formula says otherwise.
const DISC: Parameter = Parameter { name: "disc", ..gamma::SHAPE };

fn thresholds(it: &Arguments) -> Syntax {
    let specific = it.named.iter().filter(|(name, _)| *name == "specific");
    specific.fold(it.get("cutpoints"), |cuts, (_, own)| cuts - own)
}

fn for_each_step(it: &Arguments, value: Syntax) -> Syntax {
    Syntax::call("rep_vector", [value, it.get("steps")])
}

fn sharpened(it: &Arguments, gaps: Syntax) -> Syntax {
    it.find("disc").into_iter().fold(gaps, |gaps, disc| for_each_step(it, disc) * gaps)
}

fn by_steps(name: &str, it: &Arguments, gaps: Syntax) -> Syntax {
    Syntax::call(name, [it.link.inverse(sharpened(it, gaps))])
}
