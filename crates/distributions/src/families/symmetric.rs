//! What the symmetric families share: a location and a scale, or a scale and a fold at zero.

use std::f64::consts::LN_2;

use super::prelude::*;
use crate::Argument;
use crate::density::{Placement, Window};
use crate::logs::log1m_exp;
use crate::support::larger;

pub(super) const LOCATION: Argument = scalar("mu", Domain::Real);
pub(super) const SCALE: Argument = scalar("sigma", Domain::Scale);

/// Below this probability, a folded distribution's lower tail is a rectangle to 1e-11, and the
/// complement of its upper tail is worse.
const NARROW: f64 = 1e-5;

/// A distribution that is symmetric about zero, with unit scale.
pub(super) trait Standard<'g> {
    fn log_density(&self, z: Expr<'g>) -> Expr<'g>;

    fn log_cdf(&self, z: Expr<'g>) -> Expr<'g>;

    /// `E[Z; Z > z] / e^log_mass`. If that is infinite it may omit a constant, but it is then
    /// infinite at infinity.
    fn upper_moment(&self, z: Expr<'g>, log_mass: Expr<'g>) -> Expr<'g>;

    /// The limit of [`upper_moment`](Self::upper_moment) as `z` grows.
    fn moment_at_infinity(&self, z: Expr<'g>) -> Expr<'g> {
        z.graph().scalar(0.0)
    }
}

/// `mu + sigma * Z`.
pub(super) struct Located<'g, S> {
    pub standard: S,
    pub mu: Expr<'g>,
    pub sigma: Expr<'g>,
}

impl<'g, S> Located<'g, S> {
    pub fn standardise(&self, y: Expr<'g>) -> Expr<'g> {
        (y - self.mu) / self.sigma
    }
}

impl<'g, S: Standard<'g>> Density<'g> for Located<'g, S> {
    fn support(&self) -> Support<'g> {
        Support::REAL
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.standard.log_density(self.standardise(y)) - self.sigma.ln()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let z = self.standardise(y);
        self.standard.log_cdf(tail.pick(z, -z))
    }

    fn mean(&self) -> Expr<'g> {
        self.mu
    }

    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let moment = |y: Expr<'g>| {
            let near = self.standard.upper_moment(self.standardise(y), window.log_mass);
            y.abs().eq(f64::INFINITY).select(self.standard.moment_at_infinity(y), near)
        };
        self.mu + self.sigma * (moment(window.above) - moment(window.upto))
    }

    fn placement(&self) -> Option<Placement> {
        Some(Placement::Outcome)
    }
}

/// `sigma * |Z|`.
pub(super) struct Folded<'g, S>(Located<'g, S>);

impl<'g, S> Folded<'g, S> {
    pub fn new(standard: S, sigma: Expr<'g>) -> Self {
        Self(Located { standard, mu: sigma.graph().scalar(0.0), sigma })
    }
}

impl<'g, S: Standard<'g>> Density<'g> for Folded<'g, S> {
    fn support(&self) -> Support<'g> {
        Support::non_negative(self.0.mu.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.0.log_density(y) + LN_2
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let upper = self.0.log_tail(y, Tail::Upper) + LN_2;
        let rectangle = y.ln() + self.log_density(y * 0.5);
        let (narrow, wide) =
            tail.pick((rectangle, log1m_exp(upper)), (log1m_exp(rectangle), upper));
        upper.lt(-NARROW).select(wide, narrow)
    }

    fn mean(&self) -> Expr<'g> {
        let zero = self.0.mu;
        let upto = zero.graph().scalar(f64::INFINITY);
        self.mean_within(Window { above: zero, upto, log_mass: zero })
    }

    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let above = larger(window.above, self.0.mu);
        self.0.mean_within(Window { above, log_mass: window.log_mass - LN_2, ..window })
    }
}
