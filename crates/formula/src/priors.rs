//! The priors that a user states, such as `b[dose] ~ laplace(0, 0.35)`.

use std::cell::Cell;

use mixwell_data::Table;
use mixwell_language::ModelError;
use mixwell_language::design::{Kind, Node, Training};
use mixwell_language::syntax::{Form, Span, Syntax, parse_expression_from};

use crate::Result;
use crate::constants::constant;
use crate::source::Source;
use crate::terms::Shrinkage;
use crate::writer::law;

/// One `parameter ~ distribution` or `parameter[term] ~ distribution`.
#[derive(Debug, Clone)]
pub(crate) struct Prior {
    pub parameter: String,
    pub term: Option<String>,
    /// In the model language.
    pub distribution: Syntax,
    pub shrinkage: Option<Shrinkage>,
    /// Where the part before `~` is.
    pub target: Span,
}

impl Prior {
    pub fn parse_all(source: &Source, table: &Table) -> Result<Vec<Self>> {
        let mut priors: Vec<Self> = Vec::new();
        for &span in source.priors() {
            let prior = Self::parse(&source.text, span, table)?;
            if priors.iter().any(|it| (&it.parameter, &it.term) == (&prior.parameter, &prior.term))
            {
                return Err(ModelError::at(prior.target, "this has a prior already"));
            }
            if prior.shrinkage.is_some() && prior.parameter.split('_').next() != Some("b") {
                return Err(ModelError::at(
                    prior.target,
                    "the horseshoe and R2D2 are priors for `b`",
                ));
            }
            priors.push(prior);
        }
        Ok(priors)
    }

    fn parse(all: &str, span: Span, table: &Table) -> Result<Self> {
        let shape = || {
            ModelError::at(span, "a prior is one parameter, `~` and a distribution")
                .help("write it as \"b ~ normal(0, 1)\", with --prior for each")
        };
        let (left, right) = span.of(all).rsplit_once('~').ok_or_else(shape)?;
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
        let start = span.end - right.len();
        let shrinkage = Shrinkage::parse(right, start, &Training::of(table))?;
        let distribution = match shrinkage {
            Some(_) => Syntax::call("shrinkage", []).at(Span::new(start, span.end)),
            None => in_the_language(parse_expression_from(&all[..span.end], start)?)?,
        };
        let unquoted = |term: &str| match Node::parse(term, 0).map(|node| node.kind) {
            Ok(Kind::Text(label) | Kind::Name(label)) => label,
            _ => term.to_owned(),
        };
        let target = Span::new(span.start, span.start + left.trim_end().len());
        Ok(Self {
            parameter: unquoted(parameter),
            term: term.map(unquoted),
            distribution,
            shrinkage,
            target,
        })
    }

    /// The distribution, for a correlation matrix. brms calls it `lkj`.
    pub fn correlation(&self) -> Syntax {
        let stated = &self.distribution;
        match stated.is_call("lkj") || stated.is_call("lkj_corr_cholesky") {
            true => {
                Syntax::call("lkj_corr", stated.children().into_iter().cloned()).at(stated.span)
            }
            false => stated.clone(),
        }
    }

    /// The distribution, for a parameter that cannot be negative. As in brms, one on the whole line
    /// is cut down to the values that the parameter can take.
    pub fn bounded(&self, upper: Option<f64>) -> Syntax {
        const WHOLE_LINE: [&str; 7] =
            ["normal", "student_t", "cauchy", "laplace", "double_exponential", "logistic", "flat"];
        let stated = self.distribution.clone();
        if !WHOLE_LINE.iter().any(|name| stated.is_call(name)) {
            return stated;
        }
        let bounds = [("lower", Some(0.0.into())), ("upper", upper.map(Syntax::from))];
        Syntax::call("truncated", [stated]).with_any(bounds).at(self.distribution.span)
    }
}

/// A distribution as brms takes it, in the model language's words.
fn in_the_language(mut stated: Syntax) -> Result<Syntax> {
    let span = stated.span;
    let Form::Call(name, _, arguments) = &mut stated.form else { return Ok(stated) };
    for argument in arguments.iter_mut() {
        argument.value = in_the_language(argument.value.clone())?;
    }
    let values = Vec::from_iter(arguments.iter().map(|it| it.value.clone()));
    let meant = match (name.as_str(), &values[..]) {
        ("c", _) => Syntax::list(values),
        ("std_normal", []) => law("normal", [0.0, 1.0]),
        ("chi_square", [nu]) => Syntax::call("gamma", [nu.clone() / 2.0, 0.5.into()]),
        ("inv_chi_square", [nu]) => Syntax::call("inv_gamma", [nu.clone() / 2.0, 0.5.into()]),
        ("truncated", [inner, ..]) if constant(inner).is_some() => inner.clone(),
        ("constant", [] | [_, _, ..]) => {
            return Err(ModelError::at(span, "`constant` takes one value"));
        }
        ("lasso", _) => {
            let error = ModelError::at(span, "as in brms, there is no lasso prior");
            return Err(error.help("write laplace(0, 1), horseshoe() or R2D2()"));
        }
        _ => return Ok(stated),
    };
    Ok(meant.at(span))
}

/// What brms calls the coefficient or the class `label`.
pub(crate) fn brms_name(label: &str) -> String {
    label.chars().filter(|&it| it.is_alphanumeric() || it == ':').collect()
}

/// A user's priors, each with whether a parameter has claimed it.
pub(crate) struct Priors<'a>(Vec<(&'a Prior, Cell<bool>)>);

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

    /// Claims the prior of the parameter `name`: its own, that of its `class` for a term with any of these
    /// `spellings`, as in `sds[s(x)]`, or that of the whole class.
    pub fn of_term(&self, name: &str, class: &str, spellings: &[&str]) -> Option<&'a Prior> {
        let is_it = |term: &str| spellings.iter().any(|it| brms_name(it) == brms_name(term));
        let part = self.parts(&[class], |term| Vec::from_iter(is_it(term).then_some(0))).pop();
        let whole = self.whole(&[name, class]);
        whole.filter(|it| it.parameter != class).or(part.map(|it| it.0)).or(whole)
    }

    /// Whether any is in units of the residual standard deviation.
    pub fn need_sigma(&self) -> bool {
        self.0.iter().any(|(prior, _)| prior.shrinkage.is_some_and(Shrinkage::needs_sigma))
    }

    /// Whether there is a prior on the parameter `name`, or on any part of it.
    pub fn mentions(&self, name: &str) -> bool {
        self.0.iter().any(|(prior, _)| prior.parameter == name)
    }

    /// Claims the priors on parts of a parameter that has any of `names`, each with the elements that
    /// `find` gives for its term. The widest come first, so that the narrowest prevail.
    pub fn parts(
        &self,
        names: &[&str],
        find: impl Fn(&str) -> Vec<usize>,
    ) -> Vec<(&'a Prior, Vec<usize>)> {
        let mut parts = Vec::new();
        for (prior, claimed) in
            self.0.iter().filter(|(prior, _)| names.contains(&&*prior.parameter))
        {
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
