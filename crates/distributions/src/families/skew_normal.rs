//! Azzalini's skew normal distribution, by its location, scale and shape.

use std::f64::consts::{FRAC_2_PI, LN_2};

use super::normal::{NORMAL, Normal};
use super::prelude::*;
use super::symmetric::Standard;
use crate::Distribution;
use crate::density::Window;
use crate::specials::skew_normal_log_cdf;

pub static SKEW_NORMAL: Family = Family {
    name: "skew_normal",
    arguments: &[
        scalar("xi", Domain::Real),
        scalar("omega", Domain::Scale),
        scalar("alpha", Domain::Real),
    ],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(SkewNormal { xi: a[0], omega: a[1], alpha: a[2] }),
        draw: Some(|a, rng| {
            let skewed = a[2] * random::standard_normal(rng).abs() + random::standard_normal(rng);
            a[0] + a[1] * skewed / a[2].hypot(1.0)
        }),
    },
};

struct SkewNormal<'g> {
    xi: Expr<'g>,
    omega: Expr<'g>,
    alpha: Expr<'g>,
}

impl<'g> SkewNormal<'g> {
    /// The scale of the part that is not folded.
    fn noise(&self) -> Expr<'g> {
        self.omega / (1.0 + self.alpha.square()).sqrt()
    }

    /// The mean less the location.
    fn lean(&self) -> Expr<'g> {
        self.alpha * self.noise() * FRAC_2_PI.sqrt()
    }
}

impl<'g> Density<'g> for SkewNormal<'g> {
    fn support(&self) -> Support<'g> {
        Support::REAL
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let z = (y - self.xi) / self.omega;
        Normal.log_density(z) + (self.alpha * z).normal_log_cdf() + (LN_2 - self.omega.ln())
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let sign = tail.pick(1.0, -1.0);
        skew_normal_log_cdf(sign * (y - self.xi) / self.omega, sign * self.alpha)
    }

    fn mean(&self) -> Expr<'g> {
        self.xi + self.lean()
    }

    /// By parts, which leaves the probability of the window under a normal.
    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let density = |y| {
            Support::REAL.between_ends(
                y,
                |y| (self.log_density(y) - window.log_mass).exp(),
                0.0,
                0.0,
            )
        };
        let normal = Distribution::new(self.xi.graph(), &NORMAL, vec![self.xi, self.noise()]);
        let ratio = (normal.window(window.above, window.upto).log_mass - window.log_mass).exp();
        self.xi
            + self.omega.square() * (density(window.above) - density(window.upto))
            + self.lean() * ratio
    }
}
