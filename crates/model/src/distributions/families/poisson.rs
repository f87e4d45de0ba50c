//! The Poisson distribution, by its mean or the logarithm of that.

use rand::RngExt;

use super::prelude::*;
use crate::distributions::logs::{log_factorial, times_log};
use crate::distributions::specials::gamma_log_tail;

pub static POISSON: Family = Family {
    name: "poisson",
    arguments: &[scalar("lambda", Domain::NonNegative)],
    outcome: Outcome::Count,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Poisson { mean: a[0], log_mean: a[0].ln() }),
        draw: Some(|a, rng| draw(a[0], rng)),
    },
};

pub static POISSON_LOG: Family = Family {
    name: "poisson_log",
    arguments: &[scalar("alpha", Domain::Real)],
    outcome: Outcome::Count,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Poisson { mean: a[0].exp(), log_mean: a[0] }),
        draw: Some(|a, rng| draw(a[0].exp(), rng)),
    },
};

/// Each draw has its own mean, so for a small one inversion beats the library's setting up. That
/// refuses a mean so large that the noise is below a part in a billion.
pub(super) fn draw(mean: f64, rng: &mut dyn rand::Rng) -> f64 {
    if mean < 30.0 {
        let (mut left, mut mass, mut count) = (rng.random::<f64>(), (-mean).exp(), 0.0);
        while left > mass && mass > 1e-18 {
            left -= mass;
            count += 1.0;
            mass *= mean / count;
        }
        return count;
    }
    rand_distr::Poisson::new(mean).map_or(mean, |poisson| rng.sample(poisson))
}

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
