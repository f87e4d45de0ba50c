//! The priors that a user states, such as `b[dose] ~ laplace(0, 0.35)`.

use std::cell::Cell;
use std::ops::Range;

use crate::regression::error::{FormulaError, Result};
use crate::regression::syntax::{self, Node};

/// One `parameter ~ distribution` or `parameter[term] ~ distribution`.
#[derive(Debug, Clone)]
pub(super) struct Prior {
    /// The whole statement, into which errors point.
    pub text: String,
    pub parameter: String,
    pub term: Option<String>,
    /// Model text, which is copied as it is.
    pub distribution: String,
    pub horseshoe: Option<Horseshoe>,
    /// Where the part before `~` is.
    pub target: Range<usize>,
}

/// The regularised horseshoe of Piironen and Vehtari (2017), with the arguments that brms gives it.
/// A scale that is not stated comes from the data.
#[derive(Debug, Clone, Copy)]
pub(super) struct Horseshoe {
    pub df: f64,
    pub scale_global: Option<f64>,
    pub df_global: f64,
    pub scale_slab: Option<f64>,
    pub df_slab: f64,
    /// The expected number of coefficients far from zero, over the number near it.
    pub par_ratio: f64,
}

impl Prior {
    pub fn parse(text: &str) -> Result<Self> {
        let shape = || {
            FormulaError::new("a prior is one parameter, `~` and a distribution", &(0..text.len()))
                .help("write it as \"b ~ normal(0, 1)\", with --prior for each")
        };
        let (left, right) = text.rsplit_once('~').ok_or_else(shape)?;
        let (parameter, term) = match left.trim().split_once('[') {
            Some((name, rest)) => {
                (name.trim(), Some(rest.strip_suffix(']').ok_or_else(shape)?.trim()))
            }
            None => (left.trim(), None),
        };
        if parameter.is_empty()
            || parameter.contains('~')
            || right.trim().is_empty()
            || right.contains([';', '\n'])
        {
            return Err(shape());
        }
        let is_horseshoe =
            |name: &str| name.trim().to_lowercase().ends_with("horseshoe") || name.trim() == "hs";
        let horseshoe = match right.split('(').next().is_some_and(is_horseshoe) {
            // Padding keeps each place in the distribution where it is in the statement.
            true => Some(Horseshoe::parse(&syntax::parse(&format!(
                "{}{right}",
                " ".repeat(left.len() + 1)
            ))?)?),
            false => None,
        };
        let unquoted = |term: &str| match syntax::parse(term).map(|node| node.kind) {
            Ok(syntax::Kind::Text(label) | syntax::Kind::Name(label)) => label,
            _ => term.to_owned(),
        };
        Ok(Self {
            text: text.into(),
            parameter: unquoted(parameter),
            term: term.map(unquoted),
            distribution: right.trim().into(),
            horseshoe,
            target: 0..left.trim_end().len(),
        })
    }

    /// The distribution, for a parameter that cannot be negative. As in brms, one on the whole line
    /// is cut down to the values that the parameter can take.
    pub fn bounded(&self) -> String {
        const WHOLE_LINE: [&str; 7] =
            ["normal", "student_t", "cauchy", "laplace", "double_exponential", "logistic", "flat"];
        let is_unbounded = self
            .distribution
            .split('(')
            .next()
            .is_some_and(|name| WHOLE_LINE.contains(&name.trim()));
        let upper = if self.parameter == "zi" { ", upper = 1" } else { "" };
        if is_unbounded {
            format!("truncated({}, lower = 0{upper})", self.distribution)
        } else {
            self.distribution.clone()
        }
    }
}

impl Horseshoe {
    fn parse(call: &Node) -> Result<Self> {
        let names = ["df", "scale_global", "df_global", "scale_slab", "df_slab", "par_ratio"];
        let mut values = [None; 6];
        for (value, node) in values.iter_mut().zip(call.optional_arguments(names)?) {
            if let Some(node) = node {
                let positive = Some(node.number()?).filter(|&number| number > 0.0);
                *value = Some(positive.ok_or_else(|| node.error("expected a number above 0"))?);
            }
        }
        let [df, scale_global, df_global, scale_slab, df_slab, par_ratio] = values;
        if scale_global.and(par_ratio).is_some() {
            return Err(call
                .error("`par_ratio` is a way to choose `scale_global`")
                .help("give one of them"));
        }
        Ok(Self {
            df: df.unwrap_or(1.0),
            scale_global,
            df_global: df_global.unwrap_or(1.0),
            scale_slab,
            df_slab: df_slab.unwrap_or(4.0),
            par_ratio: par_ratio.unwrap_or(0.1),
        })
    }
}

/// A user's priors, each with whether a parameter has claimed it.
pub(super) struct Priors<'a>(Vec<(&'a Prior, Cell<bool>)>);

impl<'a> Priors<'a> {
    pub fn new(priors: &'a [Prior]) -> Self {
        Self(priors.iter().map(|prior| (prior, Cell::new(false))).collect())
    }

    /// Claims the prior on the whole of a parameter, under the first of `names` that has one.
    pub fn whole(&self, names: &[&str]) -> Option<&'a Prior> {
        let find = |name: &&str| {
            self.0.iter().find(|(prior, _)| prior.term.is_none() && prior.parameter == *name)
        };
        let found: Vec<_> = names.iter().filter_map(find).collect();
        found.iter().for_each(|(_, claimed)| claimed.set(true));
        found.first().map(|(prior, _)| *prior)
    }

    /// Claims the priors on parts of the parameter `name`, each with the elements that `find` gives
    /// for its term. The widest come first, so that the narrowest prevail.
    pub fn parts(
        &self,
        name: &str,
        find: impl Fn(&str) -> Vec<usize>,
    ) -> Vec<(&'a Prior, Vec<usize>)> {
        let mut parts = Vec::new();
        for (prior, claimed) in self.0.iter().filter(|(prior, _)| prior.parameter == name) {
            if let Some(elements) =
                prior.term.as_deref().map(&find).filter(|elements| !elements.is_empty())
            {
                claimed.set(true);
                parts.push((*prior, elements));
            }
        }
        parts.sort_by_key(|(_, elements)| std::cmp::Reverse(elements.len()));
        parts
    }

    /// The first prior that nothing claimed.
    pub fn unclaimed(&self) -> Option<&'a Prior> {
        self.0.iter().find(|(_, claimed)| !claimed.get()).map(|(prior, _)| *prior)
    }
}
