//! The exponential distribution, by its rate.

use super::prelude::*;
use crate::logs::log1m_exp;

pub static EXPONENTIAL: Family = Family {
    name: "exponential",
    arguments: &[scalar("beta", Domain::Scale)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Exponential { rate: a[0] }),
        draw: Some(|a, rng| -random::uniform(rng).ln() / a[0]),
    },
};

struct Exponential<'g> {
    rate: Expr<'g>,
}

impl<'g> Density<'g> for Exponential<'g> {
    fn support(&self) -> Support<'g> {
        Support::non_negative(self.rate.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.rate.ln() - self.rate * y
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let upper = -self.rate * y;
        tail.pick(log1m_exp(upper), upper)
    }

    fn mean(&self) -> Expr<'g> {
        self.rate.recip()
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        y.ln() - self.rate * y
    }
}
