//! The Poisson distribution, by its mean or the logarithm of that.

use super::prelude::*;
use crate::logs::{log_factorial, times_log};
use crate::specials::gamma_log_tail;

pub static POISSON: Family = Family {
    name: "poisson",
    arguments: &[scalar("lambda", Domain::NonNegative)],
    outcome: Outcome::Count,
    recipe: Recipe::Counts {
        density: |_, a| Rc::new(Poisson { mean: a[0], log_mean: a[0].ln() }),
        log_mean: |a, _| a[0].ln(),
    },
};

pub static POISSON_LOG: Family = Family {
    name: "poisson_log",
    arguments: &[scalar("alpha", Domain::Real)],
    outcome: Outcome::Count,
    recipe: Recipe::Counts {
        density: |_, a| Rc::new(Poisson { mean: a[0].exp(), log_mean: a[0] }),
        log_mean: |a, _| a[0],
    },
};

struct Poisson<'g> {
    mean: Expr<'g>,
    log_mean: Expr<'g>,
}

impl<'g> Density<'g> for Poisson<'g> {
    fn support(&self) -> Support<'g> {
        Support::counts(self.mean.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        times_log(y, self.mean, self.log_mean) - self.mean - log_factorial(y)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        gamma_log_tail(y + 1.0, self.log_mean, tail.other())
    }

    fn mean(&self) -> Expr<'g> {
        self.mean
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_density(y) + self.log_mean
    }
}
