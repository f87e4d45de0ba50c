//! The families of response, and the names that people call them by.

use std::fmt;

use crate::regression::error::{FormulaError, Result};
use crate::regression::syntax;

/// The distribution of the response given the linear predictor, with its link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Normal errors.
    Gaussian,
    /// Student's t errors, with unknown degrees of freedom.
    Student,
    /// Two classes.
    Bernoulli,
    /// Successes out of trials.
    Binomial,
    /// Unordered classes.
    Categorical,
    /// Ordered classes, with proportional odds.
    Ordinal,
    /// Counts.
    Poisson,
    /// Overdispersed counts.
    NegativeBinomial,
    /// Poisson counts with extra zeros.
    ZeroInflatedPoisson,
    /// Negative binomial counts with extra zeros.
    ZeroInflatedNegativeBinomial,
    /// Positive values, with a constant coefficient of variation.
    Gamma,
    /// Proportions strictly between 0 and 1.
    Beta,
    /// Positive values whose logarithms have normal errors.
    Lognormal,
    /// Survival times.
    Weibull,
}

use Family::*;

/// Each family's name, then its aliases in lower case and without punctuation.
const NAMES: [(Family, &str, &[&str]); 14] = [
    (Gaussian, "gaussian", &["normal", "linear"]),
    (Student, "student", &["studentt", "t", "robust"]),
    (Bernoulli, "bernoulli", &["logistic", "logit", "binary", "probit"]),
    (Binomial, "binomial", &[]),
    (Categorical, "categorical", &["multinomial", "softmax", "multiclass"]),
    (Ordinal, "ordinal", &["cumulative", "ordered", "orderedlogistic", "orderedlogit"]),
    (Poisson, "poisson", &[]),
    (
        NegativeBinomial,
        "negative_binomial",
        &["negbinomial", "negbinomial2", "negbin", "nbinom2", "nb"],
    ),
    (ZeroInflatedPoisson, "zero_inflated_poisson", &["zip", "zipoisson"]),
    (
        ZeroInflatedNegativeBinomial,
        "zero_inflated_negative_binomial",
        &["zeroinflatednegbinomial", "zinb", "zinegbinomial"],
    ),
    (Gamma, "gamma", &[]),
    (Beta, "beta", &[]),
    (Lognormal, "lognormal", &[]),
    (Weibull, "weibull", &[]),
];

impl Family {
    /// Reads a name such as `poisson`, or R's `binomial(link = "probit")`. Gives the link too.
    pub(super) fn parse(text: &str) -> Result<(Self, &'static str)> {
        if text.trim().is_empty() {
            return Err(FormulaError::new("the family's name is empty", &(0..0)));
        }
        // The replacement keeps every place, and lets "negative binomial" read as one name.
        let (name, rest) = text.split_at(text.find('(').unwrap_or(text.len()));
        let node = syntax::parse(&format!("{}{rest}", name.replace([' ', '-'], "_")))?;
        let plain = |name: &str| name.replace(['_', '.', ' ', '-'], "").to_lowercase();
        let wanted = plain(name);
        let known = NAMES
            .iter()
            .find(|(_, own, aliases)| plain(own) == wanted || aliases.contains(&&*wanted));
        let Some(&(family, ..)) = known else {
            let help = format!("the families are {}", NAMES.map(|(_, name, _)| name).join(", "));
            return Err(node.error(format!("no family is called `{}`", name.trim())).help(help));
        };
        let [Some(link)] = node.optional_arguments(["link"])? else {
            return Ok((family, if wanted == "probit" { "probit" } else { family.link() }));
        };
        let mut links = vec![family.link()];
        links.extend(
            ["probit", "cloglog"].into_iter().filter(|_| matches!(family, Bernoulli | Binomial)),
        );
        let name = link.label().unwrap_or_else(|_| link.to_string());
        links.iter().find(|own| **own == name).map(|&link| (family, link)).ok_or_else(|| {
            let help = "for another, print the model with --show-model, edit it and `sample` it";
            link.error(format!("the {family} family has the {} link", links.join(" or ")))
                .help(help)
        })
    }

    /// The usual function that takes the response's location to the linear predictor.
    pub(super) fn link(self) -> &'static str {
        match self {
            Gaussian | Student | Lognormal => "identity",
            Bernoulli | Binomial | Categorical | Ordinal | Beta => "logit",
            _ => "log",
        }
    }

    pub(super) fn has_classes(self) -> bool {
        matches!(self, Bernoulli | Categorical | Ordinal)
    }

    pub(super) fn has_counts(self) -> bool {
        matches!(
            self,
            Poisson | NegativeBinomial | ZeroInflatedPoisson | ZeroInflatedNegativeBinomial
        )
    }

    /// What a response must be, if `value` is not that.
    pub(super) fn refuses(self, value: f64) -> Option<&'static str> {
        match self {
            Gamma | Lognormal | Weibull if value <= 0.0 => Some("above 0"),
            Beta if value <= 0.0 || value >= 1.0 => Some("strictly between 0 and 1"),
            _ if (self.has_counts() || self == Binomial)
                && (value < 0.0 || value.fract() != 0.0) =>
            {
                Some("a whole number, 0 or more")
            }
            _ => None,
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}
