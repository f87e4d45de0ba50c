//! The Bernoulli distribution, by its probability or its log odds.

use mixwell_graph::Unary;

use super::prelude::*;
use crate::logs::{log_complement, probit};

pub static BERNOULLI: Family = Family {
    name: "bernoulli",
    arguments: &[scalar("theta", Domain::Probability)],
    outcome: Outcome::Binary,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Bernoulli::new(a[0])),
        draw: Some(|a, rng| f64::from(random::uniform(rng) < a[0])),
    },
};

pub static BERNOULLI_LOGIT: Family = Family {
    name: "bernoulli_logit",
    arguments: &[scalar("alpha", Domain::Real)],
    outcome: Outcome::Binary,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Bernoulli { p: a[0].inv_logit(), logit: Some(a[0]) }),
        draw: Some(|a, rng| f64::from(random::standard_logistic(rng) < a[0])),
    },
};

pub(super) struct Bernoulli<'g> {
    p: Expr<'g>,
    /// The log odds, if that is how the probability was given.
    logit: Option<Expr<'g>>,
}

impl<'g> Bernoulli<'g> {
    pub fn new(p: Expr<'g>) -> Self {
        Self { p, logit: p.operand_of(Unary::InvLogit) }
    }
}

impl<'g> Density<'g> for Bernoulli<'g> {
    fn support(&self) -> Support<'g> {
        Support::classes(self.p.graph(), 2)
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        match (self.logit, probit(self.p)) {
            (Some(logit), _) => -(y.select(-1.0, 1.0) * logit).softplus(),
            (_, Some(probit)) => (y.select(1.0, -1.0) * probit).normal_log_cdf(),
            _ => y.select(self.p.ln(), log_complement(self.p)),
        }
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        self.log_density(y.graph().scalar(tail.pick(0.0, 1.0)))
    }

    fn mean(&self) -> Expr<'g> {
        self.p
    }

    fn log_shortfall(&self, _: Expr<'g>) -> Expr<'g> {
        self.p.ln() + log_complement(self.p)
    }
}
