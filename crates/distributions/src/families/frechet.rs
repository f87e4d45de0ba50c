//! The Fréchet distribution, by its shape and scale: the reciprocal of a Weibull variable.

use super::gamma::GAMMA;
use super::prelude::*;
use crate::Distribution;
use crate::density::Window;
use crate::logs::log_inv_cloglog;

pub static FRECHET: Family = Family {
    name: "frechet",
    arguments: &[scalar("alpha", Domain::Scale), scalar("sigma", Domain::Scale)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Frechet { shape: a[0], scale: a[1] }),
        draw: Some(|a, rng| {
            random::positive_exp(a[1].ln() - (-random::uniform(rng).ln()).ln() / a[0])
        }),
    },
};

struct Frechet<'g> {
    shape: Expr<'g>,
    scale: Expr<'g>,
}

impl<'g> Frechet<'g> {
    /// The logarithm of `(scale / y)^shape`, which has an exponential distribution.
    fn log_exponent(&self, y: Expr<'g>) -> Expr<'g> {
        self.shape * (self.scale.ln() - y.ln())
    }
}

impl<'g> Density<'g> for Frechet<'g> {
    fn support(&self) -> Support<'g> {
        Support::positive(self.scale.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let log_exponent = self.log_exponent(y);
        log_exponent - log_exponent.exp() + self.shape.ln() - y.ln()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let log_exponent = self.log_exponent(y);
        tail.pick(-log_exponent.exp(), log_inv_cloglog(log_exponent))
    }

    fn mean(&self) -> Expr<'g> {
        let finite = self.scale * (1.0 - self.shape.recip()).ln_gamma().exp();
        self.shape.le(1.0).select(f64::INFINITY, finite)
    }

    /// Weighting by the outcome gives the exponent a gamma distribution, if there is a mean at all.
    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let graph = self.scale.graph();
        let weighted =
            Distribution::new(graph, &GAMMA, vec![1.0 - self.shape.recip(), graph.scalar(1.0)]);
        let exponent = |y: Expr<'g>| self.log_exponent(y.max(0.0)).exp();
        let log_mass = weighted.window(exponent(window.upto), exponent(window.above)).log_mass;
        let heavy = window.upto.eq(f64::INFINITY).select(f64::INFINITY, f64::NAN);
        self.shape.le(1.0).select(heavy, self.mean() * (log_mass - window.log_mass).exp())
    }
}
