//! The right-hand side of a `~`, with its arguments lined up with the left.

use std::sync::Arc;

use super::{Shape, TermId};
use crate::syntax::Span;
use mixwell_distributions::{Domain, Family, Outcome, Structure};

#[derive(Clone)]
pub(crate) struct LawSpec {
    pub form: Form,
    /// Each with its place in the text. A univariate law's have the law's dimensions, or none.
    pub arguments: Vec<(TermId, Span)>,
    /// Of the value that it describes.
    pub shape: Shape,
    pub span: Span,
}

#[derive(Clone)]
pub(crate) enum Form {
    Each(Univariate),
    /// Increasing along the last dimension.
    Ordered(Univariate),
    /// Over the last dimension, or the last two.
    Joint(&'static Family),
    /// Over the last dimension, which is the side of its first argument.
    Structured(Arc<Structure>),
}

/// The numbers are places among the law's arguments.
#[derive(Clone)]
pub(crate) enum Univariate {
    Family(&'static Family, Vec<usize>),
    Point(usize),
    Mixture(Vec<usize>, Vec<Univariate>),
    Truncated(Box<Univariate>, [Option<usize>; 2]),
    /// With `left`, `right`, `between` and `upto`.
    Censored(Box<Univariate>, [Option<usize>; 4]),
    Weighted(Box<Univariate>, usize),
    Shifted(Box<Univariate>, usize),
}

impl LawSpec {
    pub fn terms(&self) -> impl Iterator<Item = TermId> {
        self.arguments.iter().map(|&(term, _)| term)
    }

    /// Whether it mixes two or more distributions that are not single points.
    pub fn is_mixture(&self) -> bool {
        let Form::Each(law) = &self.form else { return false };
        let law =
            if let Univariate::Shifted(inner, _) = law.latent() { inner } else { law.latent() };
        let Univariate::Mixture(_, parts) = law else { return false };
        parts.iter().filter(|part| !matches!(part, Univariate::Point(_))).count() > 1
    }

    /// The arguments that set where its support ends.
    pub fn ends(&self) -> Vec<TermId> {
        let Form::Each(law) = &self.form else { return Vec::new() };
        law.ends().into_iter().map(|place| self.arguments[place].0).collect()
    }

    /// The arguments that a prediction needs.
    pub fn predictors(&self) -> Vec<TermId> {
        let Form::Each(law) = &self.form else { return self.terms().collect() };
        law.latent().places().into_iter().map(|place| self.arguments[place].0).collect()
    }
}

impl Univariate {
    /// The law of the outcome itself, before it was censored or weighted.
    pub fn latent(&self) -> &Self {
        match self {
            Self::Censored(inner, _) | Self::Weighted(inner, _) => inner.latent(),
            _ => self,
        }
    }

    /// Shifts the outcome itself by the argument at `place`.
    pub fn shift(&mut self, place: usize) {
        match self {
            Self::Censored(inner, _) | Self::Weighted(inner, _) => inner.shift(place),
            _ => *self = Self::Shifted(Box::new(self.clone()), place),
        }
    }

    fn ends(&self) -> Vec<usize> {
        match self {
            Self::Family(family, places) => {
                let is_interval = family.arguments.iter().any(|it| it.domain == Domain::UpperBound);
                if is_interval { places.clone() } else { Vec::new() }
            }
            Self::Point(_) => Vec::new(),
            Self::Mixture(_, parts) => parts.iter().flat_map(Self::ends).collect(),
            Self::Truncated(inner, sides) => {
                inner.ends().into_iter().chain(sides.iter().flatten().copied()).collect()
            }
            Self::Censored(inner, _) | Self::Weighted(inner, _) => inner.ends(),
            Self::Shifted(inner, shift) => [inner.ends(), vec![*shift]].concat(),
        }
    }

    pub fn gives_counts(&self) -> bool {
        match self.latent() {
            Self::Family(family, _) => family.outcome() == Outcome::Count,
            Self::Mixture(_, parts) => {
                parts.iter().all(|part| matches!(part, Self::Point(_)) || part.gives_counts())
            }
            Self::Truncated(inner, _) => inner.gives_counts(),
            _ => false,
        }
    }

    fn places(&self) -> Vec<usize> {
        match self {
            Self::Family(_, places) => places.clone(),
            Self::Point(place) => vec![*place],
            Self::Mixture(weights, parts) => {
                parts.iter().flat_map(Self::places).chain(weights.iter().copied()).collect()
            }
            Self::Censored(inner, sides) => {
                inner.places().into_iter().chain(sides.iter().flatten().copied()).collect()
            }
            Self::Truncated(inner, sides) => {
                inner.places().into_iter().chain(sides.iter().flatten().copied()).collect()
            }
            Self::Weighted(inner, own) | Self::Shifted(inner, own) => {
                [inner.places(), vec![*own]].concat()
            }
        }
    }
}
