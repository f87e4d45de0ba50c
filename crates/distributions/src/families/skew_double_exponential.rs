//! The asymmetric Laplace distribution, whose location is the quantile at `tau`.

use super::prelude::*;
use super::symmetric::{LOCATION, SCALE};
use crate::logs::log1m_exp;

pub static SKEW_DOUBLE_EXPONENTIAL: Family = Family {
    name: "skew_double_exponential",
    arguments: &[LOCATION, SCALE, scalar("tau", Domain::Proportion)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(SkewLaplace { mu: a[0], sigma: a[1], tau: a[2] }),
        draw: Some(|a, rng| {
            let [down, up] = [1.0 - a[2], a[2]].map(|rate| -random::uniform(rng).ln() / rate);
            a[0] + 0.5 * a[1] * (up - down)
        }),
    },
};

struct SkewLaplace<'g> {
    mu: Expr<'g>,
    sigma: Expr<'g>,
    tau: Expr<'g>,
}

impl<'g> SkewLaplace<'g> {
    /// How far the log density is below its peak.
    fn fall(&self, y: Expr<'g>) -> Expr<'g> {
        let excess = y - self.mu;
        (excess.abs() + (2.0 * self.tau - 1.0) * excess) / self.sigma
    }

    /// The log probability of the tail that `mu` is not in.
    fn log_outer(&self, y: Expr<'g>) -> Expr<'g> {
        y.lt(self.mu).select(self.tau.ln(), (-self.tau).ln_1p()) - self.fall(y)
    }
}

impl<'g> Density<'g> for SkewLaplace<'g> {
    fn support(&self) -> Support<'g> {
        Support::REAL
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        (2.0 * self.tau * (1.0 - self.tau)).ln() - self.sigma.ln() - self.fall(y)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let (outer, inner) = (self.log_outer(y), log1m_exp(self.log_outer(y)));
        y.lt(self.mu).select(tail.pick(outer, inner), tail.pick(inner, outer))
    }

    fn mean(&self) -> Expr<'g> {
        self.mu + self.sigma * (0.5 - self.tau) / (self.tau * (1.0 - self.tau))
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        let other_side = 0.5 * self.sigma / y.lt(self.mu).select(self.tau, 1.0 - self.tau);
        self.log_outer(y) + ((y - self.mu).abs() + other_side).ln()
    }
}
