//! The inverse Gaussian distribution, by its mean and shape.

use mixwell_numerics::special::LN_SQRT_TAU;

use super::prelude::*;
use crate::logs::{by_smaller_tail, log_sum_exp, log_tilted_tail, log1m_exp};

pub static INV_GAUSSIAN: Family = Family {
    name: "inv_gaussian",
    arguments: &[scalar("mu", Domain::Positive), scalar("lambda", Domain::Scale)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(InvGaussian { mu: a[0], shape: a[1] }),
        draw: Some(|a, rng| draw(a[0], a[1], rng)),
    },
};

/// Michael, Schucany and Haas (1976): the two roots are the mean times and over `ratio`.
pub(super) fn draw(mu: f64, shape: f64, rng: &mut dyn rand::Rng) -> f64 {
    let w = 0.5 * mu / shape * random::standard_normal(rng).powi(2);
    let ratio = 1.0 + w + w.sqrt() * (w + 2.0).sqrt();
    if random::uniform(rng) * (1.0 + ratio) < 1.0 { mu * ratio } else { mu / ratio }
}

struct InvGaussian<'g> {
    mu: Expr<'g>,
    shape: Expr<'g>,
}

impl<'g> InvGaussian<'g> {
    /// The distribution function is `Φ` of the first, plus `e` to the second.
    fn parts(&self, y: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        let [z, reflected] = [-1.0, 1.0].map(|sign| (self.shape / y).sqrt() * (y / self.mu + sign));
        (z, log_tilted_tail(2.0 * self.shape / self.mu, reflected, z))
    }
}

impl<'g> Density<'g> for InvGaussian<'g> {
    fn support(&self) -> Support<'g> {
        Support::positive(self.mu.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        -0.5 * self.shape * ((y / self.mu - 1.0).square() / y) - 1.5 * y.ln()
            + (0.5 * self.shape.ln() - LN_SQRT_TAU)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let (z, reflected) = self.parts(y);
        by_smaller_tail(tail, |tail| match tail {
            Tail::Lower => log_sum_exp(&[z.normal_log_cdf(), reflected]),
            Tail::Upper => (-z).normal_log_cdf() + log1m_exp(reflected - (-z).normal_log_cdf()),
        })
    }

    fn mean(&self) -> Expr<'g> {
        self.mu
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        self.parts(y).1 + (2.0 * self.mu).ln()
    }
}
