//! The lognormal distribution, by the mean and standard deviation of its logarithm.

use super::normal::{NORMAL, Normal};
use super::prelude::*;
use super::symmetric::{LOCATION, Located, SCALE};
use crate::Distribution;
use crate::density::{Placement, Window};

pub static LOGNORMAL: Family = Family {
    name: "lognormal",
    arguments: &[LOCATION, SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Lognormal(Located { standard: Normal, mu: a[0], sigma: a[1] })),
        draw: Some(|a, rng| random::positive_exp(a[0] + a[1] * random::standard_normal(rng))),
    },
};

struct Lognormal<'g>(Located<'g, Normal>);

impl<'g> Density<'g> for Lognormal<'g> {
    fn support(&self) -> Support<'g> {
        Support::positive(self.0.mu.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.0.log_density(y.ln()) - y.ln()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        self.0.log_tail(y.ln(), tail)
    }

    fn mean(&self) -> Expr<'g> {
        (self.0.mu + 0.5 * self.0.sigma.square()).exp()
    }

    /// Weighting by the outcome gives another lognormal.
    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let Located { mu, sigma, .. } = self.0;
        let weighted = Distribution::new(mu.graph(), &LOGNORMAL, vec![mu + sigma.square(), sigma]);
        self.mean() * (weighted.window(window.above, window.upto).log_mass - window.log_mass).exp()
    }

    fn placement(&self) -> Option<Placement> {
        Some(Placement::Logarithm(&NORMAL))
    }
}
