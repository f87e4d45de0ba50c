//! One of several classes, by their probabilities, their logits, or the odds between neighbours.

use mixwell_graph::Unary;

use super::prelude::*;
use crate::family::vector;
use crate::logs::{by_smaller_tail, log_sum_exp, logit};
use crate::vectors::{pick, pick_sparsely};

pub static CATEGORICAL: Family = Family {
    name: "categorical",
    arguments: &[vector("theta", Domain::Simplex)],
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Categorical::Probabilities(a.to_vec())),
        draw: Some(|a, rng| draw(a.iter().copied(), rng)),
    },
};

pub static CATEGORICAL_LOGIT: Family = Family {
    name: "categorical_logit",
    arguments: &[vector("beta", Domain::Real)],
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Categorical::Logits(a.to_vec())),
        draw: Some(|a, rng| draw_by_logits(a.iter().copied(), rng)),
    },
};

pub static ACAT: Family = Family {
    name: "acat",
    arguments: &[vector("p", Domain::Probability)],
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |graph, a| {
            // A chance of 0 rules the later classes out, and must leave the gradient finite.
            let step =
                |&p| Expr::operand_of(p, Unary::InvLogit).unwrap_or_else(|| logit(p).max(-1e200));
            let logits = running(graph.scalar(0.0), a.iter().map(step));
            Rc::new(Categorical::Logits(logits.collect()))
        },
        draw: Some(|a, rng| {
            // A link may have rounded to 0 or 1.
            let inside = a.iter().map(|p| p.clamp(f64::MIN_POSITIVE, 1_f64.next_down()));
            draw_by_logits(running(0.0, inside.map(|p| (p / (1.0 - p)).ln())), rng)
        }),
    },
};

/// `first`, and then its total after each step.
fn running<T: Copy + std::ops::Add<Output = T>>(
    first: T,
    steps: impl Iterator<Item = T> + Clone,
) -> impl Iterator<Item = T> + Clone {
    std::iter::once(first).chain(steps.scan(first, |total, step| {
        *total = *total + step;
        Some(*total)
    }))
}

fn draw_by_logits(logits: impl Iterator<Item = f64> + Clone, rng: &mut dyn rand::Rng) -> f64 {
    let most = logits.clone().fold(f64::NEG_INFINITY, f64::max);
    draw(logits.map(|logit| (logit - most).exp()), rng)
}

fn draw(weights: impl Iterator<Item = f64> + Clone, rng: &mut dyn rand::Rng) -> f64 {
    random::class(weights, rng).map_or(f64::NAN, |code| code as f64)
}

enum Categorical<'g> {
    Probabilities(Vec<Expr<'g>>),
    Logits(Vec<Expr<'g>>),
}

impl<'g> Categorical<'g> {
    fn components(&self) -> &[Expr<'g>] {
        let (Self::Probabilities(components) | Self::Logits(components)) = self;
        components
    }
}

impl<'g> Density<'g> for Categorical<'g> {
    fn support(&self) -> Support<'g> {
        Support::classes(self.components()[0].graph(), self.components().len())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        match self {
            Self::Probabilities(probabilities) => pick_sparsely(y, probabilities).ln(),
            Self::Logits(logits) => pick(y, logits) - log_sum_exp(logits),
        }
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        by_smaller_tail(tail, |tail| {
            let graph = y.graph();
            let terms = (0..self.components().len()).map(|code| {
                let code = graph.scalar(code as f64);
                tail.pick(code.le(y), y.lt(code)).select(self.log_density(code), f64::NEG_INFINITY)
            });
            log_sum_exp(&terms.collect::<Vec<_>>())
        })
    }

    fn mean(&self) -> Expr<'g> {
        let graph = self.components()[0].graph();
        let codes = (1..self.components().len()).map(|code| graph.scalar(code as f64));
        codes.fold(graph.scalar(0.0), |sum, y| sum + y * self.log_density(y).exp())
    }
}
