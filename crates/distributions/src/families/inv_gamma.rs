//! The inverse gamma distribution, by its shape and scale.

use super::prelude::*;
use crate::density::Window;
use crate::specials::gamma_log_tail;

pub static INV_GAMMA: Family = Family {
    name: "inv_gamma",
    arguments: &[scalar("alpha", Domain::Positive), scalar("beta", Domain::Scale)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(InvGamma { shape: a[0], scale: a[1] }),
        draw: Some(|a, rng| random::positive_exp(a[1].ln() - random::log_gamma(a[0], rng))),
    },
};

struct InvGamma<'g> {
    shape: Expr<'g>,
    scale: Expr<'g>,
}

impl<'g> Density<'g> for InvGamma<'g> {
    fn support(&self) -> Support<'g> {
        Support::positive(self.scale.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let Self { shape, scale } = *self;
        (shape * scale.ln() - shape.ln_gamma()) - (shape + 1.0) * y.ln() - scale / y
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        gamma_log_tail(self.shape, self.scale.ln() - y.ln(), tail.other())
    }

    fn mean(&self) -> Expr<'g> {
        self.shape.le(1.0).select(f64::INFINITY, self.scale / (self.shape - 1.0))
    }

    /// Stein's identity, in a form that holds below an upper bound even if the mean is infinite.
    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let edge = |y| {
            let inside = |y: Expr<'g>| (self.log_density(y) + 2.0 * y.ln() - window.log_mass).exp();
            self.support().between_ends(y, inside, 0.0, 0.0)
        };
        let diverges = self.shape.le(1.0) * window.upto.eq(f64::INFINITY);
        let finite = (self.scale + edge(window.above) - edge(window.upto)) / (self.shape - 1.0);
        diverges.select(f64::INFINITY, finite)
    }
}
