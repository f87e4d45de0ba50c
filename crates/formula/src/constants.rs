//! brms's `constant()` priors, on some elements of a parameter.
//!
//! The model language declares a parameter whole. So it is declared under another name, and its own
//! takes the constants in their places. The elements that they replace are sampled but not used.

use mixwell_language::syntax::Syntax;

use crate::priors::Prior;
use crate::roles::{Part, Role};
use crate::writer::Writer;

/// A parameter that is being declared, with the constant of each element that has one.
pub(crate) struct Constants {
    name: String,
    values: Vec<Option<Syntax>>,
}

/// The value, if `prior` is `constant(value)`.
pub(crate) fn constant(prior: &Syntax) -> Option<&Syntax> {
    prior.is_call("constant").then(|| prior.children().pop()).flatten()
}

impl Constants {
    /// Starts on `name`, which has `count` elements, a prior for the `whole`, and others for `parts`.
    pub fn begin(
        writer: &mut Writer,
        (name, count): (&str, usize),
        whole: Option<&Prior>,
        parts: &[(&Prior, Vec<usize>)],
    ) -> Self {
        let value = |prior: &Prior| constant(&prior.distribution).cloned();
        let mut values = vec![whole.and_then(value); count];
        for (prior, chosen) in parts {
            chosen.iter().for_each(|&j| values[j] = value(prior));
        }
        let mut stated = whole.into_iter().chain(parts.iter().map(|it| it.0));
        if !parts.is_empty() && stated.any(|it| value(it).is_some()) {
            let free = writer.name(&format!("free_{name}"));
            let part = writer.roles.iter().find(|it| it.variable == name).cloned();
            writer.roles.extend(part.map(|it| Part {
                variable: free.clone(),
                role: Role::Working,
                ..it
            }));
            writer.renamed = Some((name.into(), free));
        }
        Self { name: name.into(), values }
    }

    /// Defines it over `dimensions`, of which `own` has the elements, once its priors are written.
    pub fn finish(self, writer: &mut Writer, dimensions: &[Syntax], own: &Syntax) {
        let Some((_, free)) = writer.renamed.take() else { return };
        let mut list = |ending: &str, of: fn(&Option<Syntax>) -> Syntax| {
            let name = writer.name(&format!("{}_{ending}", self.name));
            let items = Syntax::list(self.values.iter().map(of));
            writer.define_over(&name, std::slice::from_ref(own), items)
        };
        let flags = list("is_constant", |it| f64::from(it.is_some()).into());
        let values = list("constant", |it| it.clone().unwrap_or(0.0.into()));
        let chosen = Syntax::call("if_else", [flags, values, Syntax::named(&free)]);
        writer.define_over(&self.name, dimensions, chosen);
    }
}
