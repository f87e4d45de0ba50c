//! The uniform distribution.

use super::prelude::*;
use crate::density::Window;
use crate::logs::by_smaller_tail;

pub static UNIFORM: Family = Family {
    name: "uniform",
    arguments: &[scalar("alpha", Domain::Real), scalar("beta", Domain::UpperBound)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Uniform { lower: a[0], upper: a[1] }),
        draw: Some(|a, rng| {
            if a[0] < a[1] { a[0] + (a[1] - a[0]) * random::uniform(rng) } else { f64::NAN }
        }),
    },
};

struct Uniform<'g> {
    lower: Expr<'g>,
    upper: Expr<'g>,
}

impl<'g> Density<'g> for Uniform<'g> {
    fn support(&self) -> Support<'g> {
        Support::interval(self.lower, self.upper)
    }

    fn log_density(&self, _: Expr<'g>) -> Expr<'g> {
        -(self.upper - self.lower).ln()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        by_smaller_tail(tail, |tail| {
            tail.pick(y - self.lower, self.upper - y).ln() + self.log_density(y)
        })
    }

    fn mean(&self) -> Expr<'g> {
        0.5 * (self.lower + self.upper)
    }

    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        0.5 * (self.lower.max(window.above) + self.upper.min(window.upto))
    }
}
