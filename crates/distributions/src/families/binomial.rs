//! The binomial distribution, by its probability or its log odds.

use mixwell_graph::Unary;
use rand::RngExt;

use super::prelude::*;
use crate::logs::{log_choose, log_complement, logit};
use crate::specials::beta_log_tail;

pub static BINOMIAL: Family = Family {
    name: "binomial",
    arguments: &[scalar("N", Domain::Count), scalar("theta", Domain::Probability)],
    outcome: Outcome::Count,
    recipe: Recipe::Univariate {
        density: |_, a| {
            Rc::new(Binomial { n: a[0], p: a[1], logit: a[1].operand_of(Unary::InvLogit) })
        },
        draw: Some(|a, rng| draw(a[0], a[1], rng)),
    },
};

pub static BINOMIAL_LOGIT: Family = Family {
    name: "binomial_logit",
    arguments: &[scalar("N", Domain::Count), scalar("alpha", Domain::Real)],
    outcome: Outcome::Count,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Binomial { n: a[0], p: a[1].inv_logit(), logit: Some(a[1]) }),
        draw: Some(|a, rng| draw(a[0], (1.0 + (-a[1]).exp()).recip(), rng)),
    },
};

/// The most trials that can be drawn: past this, not every count is a floating-point number.
const MAX_TRIALS: f64 = (1_u64 << 53) as f64;

pub(super) fn draw(trials: f64, p: f64, rng: &mut dyn rand::Rng) -> f64 {
    match rand_distr::Binomial::new(trials as u64, p) {
        Ok(binomial) if trials <= MAX_TRIALS => rng.sample(binomial) as f64,
        _ => f64::NAN,
    }
}

struct Binomial<'g> {
    n: Expr<'g>,
    p: Expr<'g>,
    /// The log odds, if that is how the probability was given.
    logit: Option<Expr<'g>>,
}

impl<'g> Density<'g> for Binomial<'g> {
    fn support(&self) -> Support<'g> {
        Support::counts_up_to(self.n)
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let Self { n, p, logit } = *self;
        let kernel = match logit {
            // Counting the rarer outcome keeps the two terms from cancelling when it never occurs.
            Some(logit) => {
                let logit = (n - y).lt(y).select(-1.0, 1.0) * logit;
                y.min(n - y) * logit - n * logit.softplus()
            }
            None => y.mul_or_zero(p.ln()) + (n - y).mul_or_zero(log_complement(p)),
        };
        kernel + log_choose(n, y)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        beta_log_tail(y + 1.0, self.n - y, self.logit.unwrap_or(logit(self.p)), tail.other())
    }

    fn mean(&self) -> Expr<'g> {
        self.n * self.p
    }

    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_density(y) + ((self.n - y) * self.p).ln()
    }
}
