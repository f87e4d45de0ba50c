//! The negative binomial distribution, whose variance is `mu + mu^2 / phi`.

use mixwell_graph::Unary;

use super::prelude::*;
use crate::logs::{log_factorial, log_rising_excess, times_log};
use crate::specials::beta_log_tail;

pub static NEG_BINOMIAL_2: Family = Family {
    name: "neg_binomial_2",
    arguments: &[scalar("mu", Domain::NonNegative), scalar("phi", Domain::Scale)],
    outcome: Outcome::Count,
    recipe: Recipe::Counts {
        density: |_, a| Rc::new(NegBinomial { mean: a[0], log_mean: a[0].ln(), phi: a[1] }),
        log_mean: |a, rng| dispersed(a[0].ln(), a[1], rng),
    },
};

pub static NEG_BINOMIAL_2_LOG: Family = Family {
    name: "neg_binomial_2_log",
    arguments: &[scalar("eta", Domain::Real), scalar("phi", Domain::Scale)],
    outcome: Outcome::Count,
    recipe: Recipe::Counts {
        density: |_, a| Rc::new(NegBinomial { mean: a[0].exp(), log_mean: a[0], phi: a[1] }),
        log_mean: |a, rng| dispersed(a[0], a[1], rng),
    },
};

fn dispersed(log_mean: f64, phi: f64, rng: &mut dyn rand::Rng) -> f64 {
    log_mean + random::log_gamma(phi, rng) - phi.ln()
}

struct NegBinomial<'g> {
    mean: Expr<'g>,
    log_mean: Expr<'g>,
    phi: Expr<'g>,
}

impl<'g> NegBinomial<'g> {
    /// `ln(1 + mean / phi)`.
    fn log_dispersion(&self) -> Expr<'g> {
        match self.mean.operand_of(Unary::Exp) {
            Some(log_mean) => (log_mean - self.phi.ln()).softplus(),
            None => (self.mean / self.phi).ln_1p(),
        }
    }
}

impl<'g> Density<'g> for NegBinomial<'g> {
    fn support(&self) -> Support<'g> {
        Support::counts(self.phi.graph())
    }

    /// No term grows with `phi`, so the Poisson limit is reached without cancellation.
    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        times_log(y, self.mean, self.log_mean) - (y + self.phi) * self.log_dispersion()
            + log_rising_excess(self.phi, y)
            - log_factorial(y)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        beta_log_tail(self.phi, y + 1.0, self.phi.ln() - self.log_mean, tail)
    }

    fn mean(&self) -> Expr<'g> {
        self.mean
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_density(y) + self.log_mean + (y / self.phi).ln_1p()
    }
}
