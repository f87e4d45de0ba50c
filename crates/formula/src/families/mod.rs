//! The families of response. Each kind is a file, and each family a line in the list below.

mod asym_laplace;
mod bernoulli;
mod beta;
mod beta_binomial;
mod binomial;
mod categorical;
mod choice;
mod cox;
mod dirichlet;
mod exgaussian;
mod exponential;
mod frechet;
mod gamma;
mod gaussian;
mod geometric;
mod hurdle;
mod inverse_gaussian;
mod lognormal;
mod multinomial;
mod negative_binomial;
mod ordinal;
mod poisson;
mod shifted_lognormal;
mod skew_normal;
mod student;
mod support;
mod von_mises;
mod weibull;
mod wiener;
mod zero_inflated;

use std::fmt;

use mixwell_language::syntax::Syntax;

pub(crate) use choice::{Choice, Slot};
pub(crate) use support::Support;
pub(crate) use wiener::decision;

use crate::defaults::{BREADTH, Magnitudes, rounded, rounded_for};
use crate::link::Link;
use crate::writer::law;

macro_rules! families {
    ($($(#[$about:meta])* $variant:ident: $definition:path,)*) => {
        /// The distribution of the response given its predictors.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Family { $($(#[$about])* $variant,)* }

        const ALL: &[(Family, &Definition)] = &[$((Family::$variant, &$definition),)*];
    };
}

families! {
    /// Normal errors.
    Gaussian: gaussian::FAMILY,
    /// Student's t errors, with unknown degrees of freedom.
    Student: student::FAMILY,
    /// Skewed errors.
    SkewNormal: skew_normal::FAMILY,
    /// Normal errors plus an exponential delay.
    ExGaussian: exgaussian::FAMILY,
    /// Quantile regression.
    AsymLaplace: asym_laplace::FAMILY,
    /// The same with a chance of exactly zero.
    ZeroInflatedAsymLaplace: zero_inflated::ASYM_LAPLACE,
    /// Two classes.
    Bernoulli: bernoulli::FAMILY,
    /// Successes out of trials.
    Binomial: binomial::FAMILY,
    /// Overdispersed successes.
    BetaBinomial: beta_binomial::FAMILY,
    /// Unordered classes.
    Categorical: categorical::FAMILY,
    /// Counts of several classes.
    Multinomial: multinomial::FAMILY,
    /// The same, overdispersed.
    DirichletMultinomial: multinomial::DIRICHLET,
    /// Shares of several classes.
    Dirichlet: dirichlet::FAMILY,
    /// Ordered classes, by cumulative probabilities.
    Ordinal: ordinal::CUMULATIVE,
    /// Ordered classes, by the chance of stopping at each.
    StoppingRatio: ordinal::STOPPING,
    /// Ordered classes, by the chance of passing each.
    ContinuationRatio: ordinal::CONTINUING,
    /// Ordered classes, by the odds between neighbours.
    AdjacentCategory: ordinal::ADJACENT,
    /// A lowest class with a chance of its own, and cumulative probabilities above it.
    HurdleOrdinal: ordinal::HURDLE,
    /// Counts.
    Poisson: poisson::FAMILY,
    /// Overdispersed counts.
    NegativeBinomial: negative_binomial::FAMILY,
    /// Failures before a success.
    Geometric: geometric::FAMILY,
    /// Poisson counts with extra zeros.
    ZeroInflatedPoisson: zero_inflated::POISSON,
    /// Negative binomial counts with extra zeros.
    ZeroInflatedNegativeBinomial: zero_inflated::NEGATIVE_BINOMIAL,
    /// Successes with extra zeros.
    ZeroInflatedBinomial: zero_inflated::BINOMIAL,
    /// Overdispersed successes with extra zeros.
    ZeroInflatedBetaBinomial: zero_inflated::BETA_BINOMIAL,
    /// Zeros, or else Poisson counts above zero.
    HurdlePoisson: hurdle::POISSON,
    /// Zeros, or else negative binomial counts above zero.
    HurdleNegativeBinomial: hurdle::NEGATIVE_BINOMIAL,
    /// Zeros, or else gamma values.
    HurdleGamma: hurdle::GAMMA,
    /// Zeros, or else lognormal values.
    HurdleLognormal: hurdle::LOGNORMAL,
    /// Positive values, with a constant coefficient of variation.
    Gamma: gamma::FAMILY,
    /// Waiting times with a constant hazard.
    Exponential: exponential::FAMILY,
    /// First passage times.
    InverseGaussian: inverse_gaussian::FAMILY,
    /// Heavy-tailed maxima.
    Frechet: frechet::FAMILY,
    /// Positive values whose logarithms have normal errors.
    Lognormal: lognormal::FAMILY,
    /// The same after an unknown delay.
    ShiftedLognormal: shifted_lognormal::FAMILY,
    /// Choices and the times that they took, from a diffusion between two boundaries.
    Wiener: wiener::FAMILY,
    /// Survival times.
    Weibull: weibull::FAMILY,
    /// Survival times with proportional hazards.
    Cox: cox::FAMILY,
    /// Proportions strictly between 0 and 1.
    Beta: beta::FAMILY,
    /// Proportions that may be 0.
    ZeroInflatedBeta: zero_inflated::BETA,
    /// Proportions that may be 0 or 1.
    ZeroOneInflatedBeta: zero_inflated::ZERO_ONE_BETA,
    /// Angles.
    VonMises: von_mises::FAMILY,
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

/// A parameter of a family, other than its location.
#[derive(Debug)]
pub(crate) struct Parameter {
    pub name: &'static str,
    /// Its default prior if it is a constant.
    pub prior: fn(&Magnitudes) -> Syntax,
    /// Its usual link if it has a predictor.
    pub link: Link,
    /// The value at which the prior of that predictor's intercept is centred.
    pub typical: fn(&Magnitudes) -> f64,
}

/// What a family's distribution is made from.
pub(crate) struct Arguments {
    pub link: Link,
    /// The location's linear predictor.
    pub eta: Syntax,
    /// Each of the family's parameters, and whatever else it needs, such as `trials` or `cutpoints`.
    pub named: Vec<(&'static str, Syntax)>,
    /// Those of the parameters that have formulas.
    pub predicted: Vec<&'static str>,
}

impl Arguments {
    pub fn find(&self, name: &str) -> Option<Syntax> {
        self.named.iter().find(|(own, _)| *own == name).map(|(_, value)| value.clone())
    }

    pub fn get(&self, name: &str) -> Syntax {
        self.find(name).expect("a family asks only for what it has declared")
    }

    fn eta(&self) -> Syntax {
        self.eta.clone()
    }

    pub fn mu(&self) -> Syntax {
        self.link.inverse(self.eta())
    }

    /// The logit of each class, the baseline's included.
    fn every_logit(&self) -> Syntax {
        Syntax::call("append_row", [0.0.into(), self.eta()])
    }
}

impl Family {
    pub(crate) fn definition(self) -> &'static Definition {
        ALL[self as usize].1
    }

    /// Whether `name` is a parameter of any family, or of a component of a mixture.
    pub(crate) fn is_parameter(name: &str) -> bool {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem != name && ["mu", "theta"].contains(&stem))
            || ALL.iter().flat_map(|(_, own)| own.parameters).any(|it| it.name == stem)
    }

    /// Whether its location is that of the response's logarithm.
    pub(crate) fn is_logarithmic(self) -> bool {
        matches!(self, Self::Lognormal | Self::ShiftedLognormal | Self::HurdleLognormal)
    }

    /// Whether it starts after a delay, `ndt`.
    pub(crate) fn is_delayed(self) -> bool {
        matches!(self, Self::ShiftedLognormal | Self::Wiener)
    }

    /// Whether the response less its location has one symmetric distribution.
    pub(crate) fn has_residuals(self) -> bool {
        matches!(self, Self::Gaussian | Self::Student)
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.definition().name)
    }
}
