//! The families of response. Each is a file, and a line in the list below.

use std::fmt;

use mixwell_language::ModelError;
use mixwell_language::design::{Kind, Node};
use mixwell_language::syntax::{Span, Syntax};

use crate::Result;
use crate::link::Link;
use crate::writer::law;

macro_rules! families {
    ($($(#[$about:meta])* $variant:ident: $file:ident,)*) => {
        $(mod $file;)*

        /// The distribution of the response given its predictors.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Family { $($(#[$about])* $variant,)* }

        const ALL: &[(Family, &Definition)] = &[$((Family::$variant, &$file::FAMILY),)*];
    };
}

families! {
    /// Normal errors.
    Gaussian: gaussian,
    /// Student's t errors, with unknown degrees of freedom.
    Student: student,
    /// Two classes.
    Bernoulli: bernoulli,
    /// Successes out of trials.
    Binomial: binomial,
    /// Unordered classes.
    Categorical: categorical,
    /// Ordered classes, with proportional odds.
    Ordinal: ordinal,
    /// Counts.
    Poisson: poisson,
    /// Overdispersed counts.
    NegativeBinomial: negative_binomial,
    /// Poisson counts with extra zeros.
    ZeroInflatedPoisson: zero_inflated_poisson,
    /// Negative binomial counts with extra zeros.
    ZeroInflatedNegativeBinomial: zero_inflated_negative_binomial,
    /// Positive values, with a constant coefficient of variation.
    Gamma: gamma,
    /// Proportions strictly between 0 and 1.
    Beta: beta,
    /// Positive values whose logarithms have normal errors.
    Lognormal: lognormal,
    /// Survival times.
    Weibull: weibull,
}

pub(crate) struct Definition {
    pub name: &'static str,
    /// In lower case and without punctuation.
    aliases: &'static [&'static str],
    /// Of the location, the usual one first.
    pub links: &'static [Link],
    pub support: Support,
    /// Those besides the location.
    pub parameters: &'static [Parameter],
    /// The distribution of the response.
    pub law: fn(&Arguments) -> Syntax,
}

/// The values that a response may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Support {
    Real,
    Positive,
    /// Strictly between 0 and 1.
    Share,
    Counts,
    /// Counts out of some trials.
    Successes,
    TwoClasses,
    /// Each has coefficients of its own.
    Classes,
    /// Cutpoints lie between them.
    OrderedClasses,
}

/// A parameter of a family, other than its location.
pub(crate) struct Parameter {
    pub name: &'static str,
    /// Its default prior if it is a constant, given the unit of the response.
    pub prior: fn(f64) -> Syntax,
    /// Its link if it has a predictor.
    pub link: Link,
    /// Where the prior of that predictor's intercept is centred, given the same unit.
    pub centre: fn(f64) -> f64,
}

/// What a family's distribution is made from.
pub(crate) struct Arguments {
    pub link: Link,
    /// The location's linear predictor.
    pub eta: Syntax,
    /// Each of the family's parameters; and `trials`, `cutpoints` and `exposure`, if there are any.
    pub named: Vec<(&'static str, Syntax)>,
}

impl Arguments {
    fn find(&self, name: &str) -> Option<Syntax> {
        self.named.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone())
    }

    fn get(&self, name: &str) -> Syntax {
        self.find(name).expect("a family asks only for what it has declared")
    }

    fn eta(&self) -> Syntax {
        self.eta.clone()
    }

    fn mu(&self) -> Syntax {
        self.link.inverse(self.eta())
    }
}

impl Support {
    pub fn has_classes(self) -> bool {
        matches!(self, Self::TwoClasses | Self::Classes | Self::OrderedClasses)
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Counts | Self::Successes)
    }

    /// What a response must be, if `value` is not that.
    pub fn refuses(self, value: f64) -> Option<&'static str> {
        match self {
            Self::Positive if value <= 0.0 => Some("above 0"),
            Self::Share if value <= 0.0 || value >= 1.0 => Some("strictly between 0 and 1"),
            _ if self.is_whole() && (value < 0.0 || value.fract() != 0.0) => {
                Some("a whole number, 0 or more")
            }
            _ => None,
        }
    }
}

impl Family {
    pub(crate) fn definition(self) -> &'static Definition {
        ALL[self as usize].1
    }

    /// The parameter of any family that is called `name`.
    pub(crate) fn any_parameter(name: &str) -> Option<&'static str> {
        ALL.iter().flat_map(|(_, own)| own.parameters).map(|it| it.name).find(|own| *own == name)
    }

    /// Reads a name such as `poisson`, or R's `binomial(link = "probit")`, which stands at `offset`
    /// in the user's text. Gives the link too.
    pub(crate) fn parse(text: &str, offset: usize) -> Result<(Self, Link)> {
        if text.trim().is_empty() {
            return Err(ModelError::at(Span::new(offset, offset), "the family's name is empty"));
        }
        // The replacement keeps every place, and lets "negative binomial" read as one name.
        let (name, rest) = text.split_at(text.find('(').unwrap_or(text.len()));
        let node = Node::parse(&format!("{}{rest}", name.replace([' ', '-'], "_")), offset)?;
        let plain = |name: &str| name.replace(['_', '.', ' ', '-'], "").to_lowercase();
        let wanted = plain(node.function().unwrap_or(name));
        let known =
            ALL.iter().find(|(_, it)| plain(it.name) == wanted || it.aliases.contains(&&*wanted));
        let Some(&(family, Definition { links, .. })) = known else {
            let names: Vec<&str> = ALL.iter().map(|(_, it)| it.name).collect();
            let help = format!("the families are {}", names.join(", "));
            return Err(node.error(format!("no family is called `{}`", name.trim())).help(help));
        };
        let find =
            |name: &str| links.iter().find(|link| link.name() == name).map(|&it| (family, it));
        let [Some(link)] = node.optional_arguments(["link"])? else {
            return Ok(find(&wanted).unwrap_or((family, links[0])));
        };
        let found = match &link.kind {
            Kind::Text(name) | Kind::Name(name) => find(name),
            _ => None,
        };
        found.ok_or_else(|| {
            let names: Vec<&str> = links.iter().map(|link| link.name()).collect();
            let help = "for another, print the model with --show-model, edit it and `sample` it";
            link.error(format!("the {family} family has the {} link", names.join(" or ")))
                .help(help)
        })
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.definition().name)
    }
}
