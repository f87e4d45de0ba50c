//! The sum of a normal and an exponential variable, also called the ex-Gaussian.

use super::normal::Normal;
use super::prelude::*;
use super::symmetric::{LOCATION, Standard};
use crate::logs::{by_smaller_tail, log_sum_exp, log_tilted_tail, log1m_exp};

pub static EXP_MOD_NORMAL: Family = Family {
    name: "exp_mod_normal",
    arguments: &[LOCATION, scalar("sigma", Domain::Positive), scalar("lambda", Domain::Scale)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(ExpModNormal { mu: a[0], sigma: a[1], rate: a[2] }),
        draw: Some(|a, rng| {
            a[0] + a[1] * random::standard_normal(rng) - random::uniform(rng).ln() / a[2]
        }),
    },
};

struct ExpModNormal<'g> {
    mu: Expr<'g>,
    sigma: Expr<'g>,
    rate: Expr<'g>,
}

impl<'g> ExpModNormal<'g> {
    /// The normal part's standard score, and the log probability that it is below `y` and the sum above.
    fn parts(&self, y: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        let (z, k) = ((y - self.mu) / self.sigma, self.rate * self.sigma);
        (z, log_tilted_tail(k * (0.5 * k - z), k - z, z))
    }
}

impl<'g> Density<'g> for ExpModNormal<'g> {
    fn support(&self) -> Support<'g> {
        Support::REAL
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.parts(y).1 + self.rate.ln()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let (z, carried) = self.parts(y);
        by_smaller_tail(tail, |tail| match tail {
            Tail::Lower => z.normal_log_cdf() + log1m_exp(carried - z.normal_log_cdf()),
            Tail::Upper => log_sum_exp(&[(-z).normal_log_cdf(), carried]),
        })
    }

    fn mean(&self) -> Expr<'g> {
        self.mu + self.rate.recip()
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        let (z, carried) = self.parts(y);
        carried + (self.sigma * (z + (Normal.log_density(z) - carried).exp())).ln()
    }
}
