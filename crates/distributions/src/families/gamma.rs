//! The gamma distribution, by its shape and rate.

use super::prelude::*;
use crate::specials::gamma_log_tail;

pub static GAMMA: Family = Family {
    name: "gamma",
    arguments: &[scalar("alpha", Domain::Positive), scalar("beta", Domain::Scale)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Gamma { shape: a[0], rate: a[1] }),
        draw: Some(|a, rng| random::positive_exp(random::log_gamma(a[0], rng) - a[1].ln())),
    },
};

struct Gamma<'g> {
    shape: Expr<'g>,
    rate: Expr<'g>,
}

impl<'g> Density<'g> for Gamma<'g> {
    fn support(&self) -> Support<'g> {
        Support::positive(self.rate.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let Self { shape, rate } = *self;
        (shape - 1.0) * y.ln() - rate * y + (shape * rate.ln() - shape.ln_gamma())
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        gamma_log_tail(self.shape, self.rate.ln() + y.ln(), tail)
    }

    fn mean(&self) -> Expr<'g> {
        self.shape / self.rate
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_density(y) + (y / self.rate).ln()
    }
}
