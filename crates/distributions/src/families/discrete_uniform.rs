//! Each whole number between two, both included, with equal probability.

use super::prelude::*;
use crate::logs::by_smaller_tail;

pub static DISCRETE_UNIFORM: Family = Family {
    name: "discrete_uniform",
    arguments: &[scalar("lower", Domain::Count), scalar("upper", Domain::Count)],
    outcome: Outcome::Count,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(DiscreteUniform { lower: a[0], upper: a[1] }),
        draw: Some(|a, rng| match a[1] - a[0] + 1.0 {
            count if count >= 1.0 => (a[0] + (count * random::uniform(rng)).floor()).min(a[1]),
            _ => f64::NAN,
        }),
    },
};

struct DiscreteUniform<'g> {
    lower: Expr<'g>,
    upper: Expr<'g>,
}

impl<'g> Density<'g> for DiscreteUniform<'g> {
    fn support(&self) -> Support<'g> {
        let ends = Support::interval(self.lower, self.upper);
        Support { lower: ends.lower, ..Support::counts_up_to(self.upper) }
    }

    fn log_density(&self, _: Expr<'g>) -> Expr<'g> {
        -(self.upper - self.lower).ln_1p()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        by_smaller_tail(tail, |tail| {
            tail.pick(y - self.lower + 1.0, self.upper - y).ln() + self.log_density(y)
        })
    }

    fn mean(&self) -> Expr<'g> {
        0.5 * (self.lower + self.upper)
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        (0.5 * (y - self.lower + 1.0) * (self.upper - y)).ln() + self.log_density(y)
    }
}
