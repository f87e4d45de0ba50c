//! One of several classes, by their probabilities or their logits.

use super::prelude::*;
use crate::family::vector;
use crate::logs::{by_smaller_tail, log_sum_exp};
use crate::vectors::pick;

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
        draw: Some(|a, rng| {
            let most = a.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            draw(a.iter().map(|logit| (logit - most).exp()), rng)
        }),
    },
};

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
            Self::Probabilities(probabilities) => pick(y, probabilities).ln(),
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
