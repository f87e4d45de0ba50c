//! The beta-binomial distribution: binomial, with a probability that has a beta distribution.

use super::prelude::*;
use super::{beta, binomial};
use crate::logs::{log_choose, log_rising_by_row};
use crate::specials::beta_binomial_log_cdf;

pub static BETA_BINOMIAL: Family = Family {
    name: "beta_binomial",
    arguments: &[
        scalar("N", Domain::Count),
        scalar("alpha", Domain::Scale),
        scalar("beta", Domain::Scale),
    ],
    outcome: Outcome::Count,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(BetaBinomial { n: a[0], a: a[1], b: a[2] }),
        draw: Some(|a, rng| binomial::draw(a[0], beta::draw(a[1], a[2], rng), rng)),
    },
};

struct BetaBinomial<'g> {
    n: Expr<'g>,
    a: Expr<'g>,
    b: Expr<'g>,
}

impl<'g> Density<'g> for BetaBinomial<'g> {
    fn support(&self) -> Support<'g> {
        Support::counts_up_to(self.n)
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let Self { n, a, b } = *self;
        log_rising_by_row(a, y) + log_rising_by_row(b, n - y) - log_rising_by_row(a + b, n)
            + log_choose(n, y)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let Self { n, a, b } = *self;
        beta_binomial_log_cdf(tail.pick([y, n, a, b], [n - y - 1.0, n, b, a]))
    }

    fn mean(&self) -> Expr<'g> {
        self.n * self.a / (self.a + self.b)
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_density(y) + ((self.n - y) * (y + self.a) / (self.a + self.b)).ln()
    }
}
