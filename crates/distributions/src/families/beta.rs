//! The beta distribution, by its two shapes or by its mean and precision.

use super::prelude::*;
use crate::logs::logit;
use crate::specials::beta_log_tail;

pub static BETA: Family = Family {
    name: "beta",
    arguments: &[scalar("alpha", Domain::Positive), scalar("beta", Domain::Positive)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Beta { a: a[0], b: a[1], total: a[0] + a[1] }),
        draw: Some(|a, rng| draw(a[0], a[1], rng)),
    },
};

pub static BETA_PROPORTION: Family = Family {
    name: "beta_proportion",
    arguments: &[scalar("mu", Domain::Proportion), scalar("kappa", Domain::Positive)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Beta { a: a[0] * a[1], b: (1.0 - a[0]) * a[1], total: a[1] }),
        draw: Some(|a, rng| draw(a[0] * a[1], (1.0 - a[0]) * a[1], rng)),
    },
};

/// A draw, kept off 0 and 1 where it would round to them.
pub(super) fn draw(a: f64, b: f64, rng: &mut dyn rand::Rng) -> f64 {
    let odds_against = (random::log_gamma(b, rng) - random::log_gamma(a, rng)).exp();
    (1.0 + odds_against).recip().clamp(f64::MIN_POSITIVE, 1.0_f64.next_down())
}

struct Beta<'g> {
    a: Expr<'g>,
    b: Expr<'g>,
    /// `a + b`, which in a regression is the same for every row.
    total: Expr<'g>,
}

impl<'g> Density<'g> for Beta<'g> {
    fn support(&self) -> Support<'g> {
        Support::unit(self.a.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let Self { a, b, total } = *self;
        let log_beta = a.ln_gamma() + b.ln_gamma() - total.ln_gamma();
        (a - 1.0) * y.ln() + (b - 1.0) * (-y).ln_1p() - log_beta
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        beta_log_tail(self.a, self.b, logit(y), tail)
    }

    fn mean(&self) -> Expr<'g> {
        self.a / self.total
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_density(y) + (y * (1.0 - y) / self.total).ln()
    }
}
