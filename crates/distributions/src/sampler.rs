//! Random draws, given the values of a distribution's arguments.

use std::sync::Arc;

use mixwell_graph::{Expr, Graph};
use rand::{Rng, RngExt};
use rand_distr::{Gamma, Open01, StandardNormal};

use super::combinators::{Truncation, draw_ordered};
use super::counts::draw_counts;
use super::family::{JointDraw, Recipe};
use super::vectors::element;
use super::{Distribution, Family, Outcome, Structure};

/// Draws from a distribution. It holds no arguments, and outlives their graph.
#[derive(Clone)]
pub struct Sampler(Scheme);

#[derive(Clone)]
enum Scheme {
    Independent(Form),
    Ordered {
        form: Form,
        size: usize,
    },
    Joint {
        family: &'static Family,
        draw: JointDraw,
        size: usize,
    },
    /// Its one argument is the standard deviation of each component.
    Structured(Arc<Structure>),
}

impl Sampler {
    pub(crate) fn independent(form: Form) -> Self {
        Self(Scheme::Independent(form))
    }

    pub(crate) fn ordered(form: Form, size: usize) -> Self {
        Self(Scheme::Ordered { form, size })
    }

    pub(crate) fn joint(family: &'static Family, draw: JointDraw, size: usize) -> Self {
        Self(Scheme::Joint { family, draw, size })
    }

    pub(crate) fn structured(structure: Arc<Structure>) -> Self {
        Self(Scheme::Structured(structure))
    }

    pub(crate) fn is_proper(&self) -> bool {
        match &self.0 {
            Scheme::Independent(form) | Scheme::Ordered { form, .. } => form.is_proper(),
            Scheme::Joint { .. } | Scheme::Structured(_) => true,
        }
    }

    /// Fills `out`, given the values of the distribution's `arguments()`. A draw is NaN if the
    /// distribution is improper or an argument is outside its domain.
    pub fn draw<R: Rng + ?Sized>(&self, arguments: &[&[f64]], mut rng: &mut R, out: &mut [f64]) {
        let rng: &mut dyn Rng = &mut rng;
        match &self.0 {
            Scheme::Independent(form) => form.fill(arguments, 0, rng, out),
            Scheme::Ordered { form, size } => draw_ordered(form, arguments, *size, rng, out),
            Scheme::Structured(structure) => structure.draw(arguments[0], rng, out),
            Scheme::Joint { family, draw, size } => {
                let mut given = family.arguments.iter().zip(arguments);
                if given.all(|(spec, values)| values.iter().all(|&x| spec.domain.admits(x))) {
                    draw(arguments, *size, rng, out);
                } else {
                    out.fill(f64::NAN);
                }
            }
        }
    }
}

/// How a univariate distribution is put together, apart from its arguments.
#[derive(Clone)]
pub(crate) enum Form {
    Family {
        family: &'static Family,
        arity: usize,
    },
    Point,
    /// Its arguments are a weight for each component, and then the components' own.
    Mixture(Arc<[Form]>),
    /// Its arguments are the two bounds, and then those of what is truncated.
    Truncated(Arc<Truncation>),
    /// Its arguments are the shift, and then those of what is shifted.
    Shifted(Arc<Form>),
}

impl Form {
    /// The number of arguments.
    pub fn arity(&self) -> usize {
        match self {
            Self::Family { arity, .. } => *arity,
            Self::Point => 1,
            Self::Mixture(parts) => parts.iter().map(|part| 1 + part.arity()).sum(),
            Self::Truncated(truncation) => 2 + truncation.inner.arity(),
            Self::Shifted(inner) => 1 + inner.arity(),
        }
    }

    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Family { family, .. } => family.outcome,
            Self::Point | Self::Shifted(_) => Outcome::Real,
            Self::Mixture(parts) => {
                let spread = parts.iter().filter(|part| !matches!(part, Self::Point));
                let widest = |a, b| if a == b { a } else { Outcome::Count };
                spread.map(Self::outcome).reduce(widest).unwrap_or(Outcome::Real)
            }
            Self::Truncated(truncation) => truncation.inner.outcome(),
        }
    }

    pub fn is_proper(&self) -> bool {
        match self {
            Self::Family { family, .. } => {
                !matches!(family.recipe, Recipe::Univariate { draw: None, .. })
            }
            Self::Point | Self::Mixture(_) => true,
            Self::Truncated(truncation) => truncation.inner.is_proper(),
            Self::Shifted(inner) => inner.is_proper(),
        }
    }

    /// The distribution of this form with other arguments, which may be in another graph.
    pub fn with<'g>(&self, graph: &'g Graph, arguments: &[Expr<'g>]) -> Distribution<'g> {
        match self {
            Self::Family { family, .. } => Distribution::new(graph, family, arguments.to_vec()),
            Self::Point => Distribution::point(arguments[0]),
            Self::Shifted(inner) => inner.with(graph, &arguments[1..]).shift(arguments[0]),
            Self::Mixture(parts) => {
                let components = components(parts, arguments).map(|(p, own)| p.with(graph, own));
                Distribution::mix(&arguments[..parts.len()], components.collect())
            }
            Self::Truncated(truncation) => {
                truncation.inner.with(graph, &arguments[2..]).restrict(arguments[0], arguments[1])
            }
        }
    }

    /// Draws the elements from `start` on.
    pub fn fill(&self, arguments: &[&[f64]], start: usize, rng: &mut dyn Rng, out: &mut [f64]) {
        let mut own: Vec<f64> = vec![0.0; arguments.len()];
        // Checking the arguments together leaves the loop nothing to do but draw.
        if let Self::Family { family, .. } = self
            && let Recipe::Univariate { draw: Some(draw), .. }
            | Recipe::Counts { log_mean: draw, .. } = family.recipe
            && family.arguments.len() == arguments.len()
            && arguments
                .iter()
                .all(|values| values.len() == 1 || values.len() == out.len() && start == 0)
            && family
                .arguments
                .iter()
                .zip(arguments)
                .all(|(spec, values)| values.iter().all(|&x| spec.domain.admits(x)))
        {
            for (i, slot) in out.iter_mut().enumerate() {
                own.iter_mut()
                    .zip(arguments)
                    .for_each(|(x, values)| *x = values[i.min(values.len() - 1)]);
                *slot = draw(&own, rng);
            }
            if let Recipe::Counts { .. } = family.recipe {
                draw_counts(out, rng);
            }
            return;
        }
        for (i, slot) in (start..).zip(out) {
            own.iter_mut().zip(arguments).for_each(|(x, values)| *x = element(values, i));
            *slot = self.draw(&own, rng);
        }
    }

    pub fn draw(&self, arguments: &[f64], rng: &mut dyn Rng) -> f64 {
        match self {
            Self::Family { family, .. } => {
                let is_valid = family
                    .components(arguments)
                    .all(|(spec, values)| values.iter().all(|&x| spec.domain.admits(x)));
                match family.recipe {
                    Recipe::Univariate { draw: Some(draw), .. } if is_valid => draw(arguments, rng),
                    Recipe::Counts { log_mean, .. } if is_valid => {
                        let mut one = [log_mean(arguments, rng)];
                        draw_counts(&mut one, rng);
                        one[0]
                    }
                    _ => f64::NAN,
                }
            }
            Self::Point => arguments[0],
            Self::Shifted(inner) => arguments[0] + inner.draw(&arguments[1..], rng),
            Self::Mixture(parts) => class(arguments[..parts.len()].iter().copied(), rng)
                .and_then(|chosen| components(parts, arguments).nth(chosen))
                .map_or(f64::NAN, |(part, own)| part.draw(own, rng)),
            Self::Truncated(truncation) => truncation.draw(arguments, rng),
        }
    }
}

/// Each component of a mixture, with its share of the mixture's arguments.
fn components<'a, T>(parts: &'a [Form], all: &'a [T]) -> impl Iterator<Item = (&'a Form, &'a [T])> {
    parts.iter().scan(parts.len(), |start, part| {
        *start += part.arity();
        Some((part, &all[*start - part.arity()..*start]))
    })
}

/// A uniform draw strictly between 0 and 1.
pub(crate) fn uniform(rng: &mut dyn Rng) -> f64 {
    rng.sample(Open01)
}

pub(crate) fn standard_normal(rng: &mut dyn Rng) -> f64 {
    rng.sample(StandardNormal)
}

pub(crate) fn standard_logistic(rng: &mut dyn Rng) -> f64 {
    let u = uniform(rng);
    (u / (1.0 - u)).ln()
}

/// The logarithm of a gamma draw with rate 1. For a small shape, the draw itself underflows.
pub(crate) fn log_gamma(shape: f64, rng: &mut dyn Rng) -> f64 {
    if shape < 1.0 {
        return log_gamma(shape + 1.0, rng) + uniform(rng).ln() / shape;
    }
    Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| rng.sample::<f64, _>(gamma).ln())
}

/// `e^x`, kept positive and finite so that a draw stays in its support.
pub(crate) fn positive_exp(x: f64) -> f64 {
    x.exp().clamp(f64::MIN_POSITIVE, f64::MAX)
}

/// A position, drawn in proportion to its weight. There is none if no weight is positive.
pub fn class(weights: impl Iterator<Item = f64> + Clone, rng: &mut dyn Rng) -> Option<usize> {
    let mark = uniform(rng) * weights.clone().sum::<f64>();
    let mut reached = 0.0;
    weights.into_iter().position(|weight| {
        reached += weight;
        reached > mark
    })
}
