//! The von Mises distribution of an angle between -π and π.

use std::f64::consts::PI;

use super::prelude::*;
use super::symmetric::LOCATION;
use crate::density::Window;
use crate::logs::by_smaller_tail;
use crate::specials::{von_mises_arc_mean, von_mises_log_arc, von_mises_log_circle};

pub static VON_MISES: Family = Family {
    name: "von_mises",
    arguments: &[LOCATION, scalar("kappa", Domain::NonNegative)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(VonMises { mu: a[0], kappa: a[1] }),
        draw: Some(|a, rng| (a[0] + draw(a[1], rng) + PI).rem_euclid(2.0 * PI) - PI),
    },
};

/// By rejection, from a uniform or from a normal: `sin(x / 2)` is at least `x / π` up to π.
fn draw(kappa: f64, rng: &mut dyn rand::Rng) -> f64 {
    if kappa.is_infinite() {
        return 0.0;
    }
    loop {
        let (x, log_envelope) = if kappa < 1.0 {
            (PI * (2.0 * random::uniform(rng) - 1.0), 0.0)
        } else {
            let z = random::standard_normal(rng);
            (0.5 * PI * z / kappa.sqrt(), -0.5 * z * z)
        };
        let log_ratio = -2.0 * (0.5 * x).sin().powi(2) * kappa - log_envelope;
        if x.abs() <= PI && random::uniform(rng).ln() < log_ratio {
            return x;
        }
    }
}

struct VonMises<'g> {
    mu: Expr<'g>,
    kappa: Expr<'g>,
}

impl<'g> Density<'g> for VonMises<'g> {
    fn support(&self) -> Support<'g> {
        Support::interval(self.mu.graph().scalar(-PI), self.mu.graph().scalar(PI))
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        -2.0 * self.kappa * (0.5 * (y - self.mu)).sin().square() - von_mises_log_circle(self.kappa)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        by_smaller_tail(tail, |tail| {
            let (from, width) = tail.pick((-PI - self.mu, y + PI), (y - self.mu, PI - y));
            von_mises_log_arc([from, width, self.kappa]) - von_mises_log_circle(self.kappa)
        })
    }

    /// The mean direction.
    fn mean(&self) -> Expr<'g> {
        self.mu
    }

    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let (from, to) = (window.above.max(-PI), window.upto.min(PI));
        from + von_mises_arc_mean([from - self.mu, to - from, self.kappa])
    }
}
