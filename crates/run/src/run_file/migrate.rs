//! Brings the header of a run from release 0.3 up to date, in memory. The file is left as it is.

use mixwell_language::edition;

use crate::{Part, ROLES_NOTE, Role, Specification, Variable};

pub(super) fn from_first_edition(specification: &mut Specification) {
    specification.model = edition::pinned_to_first(&specification.model);
    let headline = specification.notes.remove("headline");
    if let Some(headline) =
        headline.and_then(|note| serde_json::from_str::<Vec<String>>(&note).ok())
    {
        let roles = serde_json::to_string(&roles(specification, &headline)).unwrap_or_default();
        specification.notes.insert(ROLES_NOTE.into(), roles);
    }
}

/// That release stored only the names that a summary leads with. It named variables by fixed rules.
fn roles(specification: &Specification, headline: &[String]) -> Vec<Part> {
    let place =
        |it: &&Variable| headline.iter().position(|name| name.split('[').next() == Some(&it.name));
    let mut variables: Vec<&Variable> = specification.variables.iter().collect();
    variables.sort_by_cached_key(|variable| place(variable).unwrap_or(usize::MAX));
    let part = |variable: &&Variable| {
        let (stem, rest) = variable.name.split_once('_').unwrap_or((&variable.name, ""));
        let is_smooth = specification.model.contains(&format!("\n{rest} = design("));
        let role = match stem {
            "u" if is_smooth => Role::SmoothCoefficients,
            "u" => Role::GroupEffects,
            _ if place(variable).is_none() => Role::Working,
            "intercept" => Role::Intercept,
            "cut" => Role::Cutpoints,
            "b" => Role::Coefficients,
            "hs" => Role::Shrinkage,
            "sd" if is_smooth => Role::SmoothSpread,
            "sd" => Role::GroupSpread,
            "cor" => Role::GroupCorrelation,
            _ => Role::Family,
        };
        Part {
            variable: variable.name.clone(),
            role,
            response: 0,
            parameter: if role == Role::Family { stem } else { "mu" }.into(),
            term: matches!(stem, "u" | "sd" | "cor").then(|| rest.into()),
        }
    };
    variables.iter().map(part).collect()
}
