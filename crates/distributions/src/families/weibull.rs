//! The Weibull distribution, by its shape and scale.

use super::gamma::GAMMA;
use super::prelude::*;
use crate::Distribution;
use crate::density::Window;
use crate::logs::log_inv_cloglog;

pub static WEIBULL: Family = Family {
    name: "weibull",
    arguments: &[scalar("alpha", Domain::Scale), scalar("sigma", Domain::Scale)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Weibull { shape: a[0], scale: a[1] }),
        draw: Some(|a, rng| {
            random::positive_exp(a[1].ln() + (-random::uniform(rng).ln()).ln() / a[0])
        }),
    },
};

struct Weibull<'g> {
    shape: Expr<'g>,
    scale: Expr<'g>,
}

impl<'g> Weibull<'g> {
    /// The logarithm of the cumulative hazard, `(y / scale)^shape`.
    fn log_hazard(&self, y: Expr<'g>) -> Expr<'g> {
        self.shape * (y.ln() - self.scale.ln())
    }
}

impl<'g> Density<'g> for Weibull<'g> {
    fn support(&self) -> Support<'g> {
        Support::positive(self.scale.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let log_hazard = self.log_hazard(y);
        log_hazard - log_hazard.exp() + self.shape.ln() - y.ln()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let log_hazard = self.log_hazard(y);
        tail.pick(log_inv_cloglog(log_hazard), -log_hazard.exp())
    }

    fn mean(&self) -> Expr<'g> {
        self.scale * (1.0 + self.shape.recip()).ln_gamma().exp()
    }

    /// Weighting by the outcome gives the cumulative hazard a gamma distribution.
    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let graph = self.scale.graph();
        let weighted =
            Distribution::new(graph, &GAMMA, vec![1.0 + self.shape.recip(), graph.scalar(1.0)]);
        let hazard = |y: Expr<'g>| self.log_hazard(y.max(0.0)).exp();
        let log_mass = weighted.window(hazard(window.above), hazard(window.upto)).log_mass;
        self.mean() * (log_mass - window.log_mass).exp()
    }
}
