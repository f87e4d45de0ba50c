//! The logistic distribution.

use super::prelude::*;
use super::symmetric::{Folded, LOCATION, Located, SCALE, Standard};

pub static LOGISTIC: Family = Family {
    name: "logistic",
    arguments: &[LOCATION, SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Located { standard: Logistic, mu: a[0], sigma: a[1] }),
        draw: Some(|a, rng| a[0] + a[1] * random::standard_logistic(rng)),
    },
};

pub static HALF_LOGISTIC: Family = Family {
    name: "half_logistic",
    arguments: &[SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Folded::new(Logistic, a[0])),
        draw: Some(|a, rng| a[0] * random::standard_logistic(rng).abs()),
    },
};

struct Logistic;

impl<'g> Standard<'g> for Logistic {
    fn log_density(&self, z: Expr<'g>) -> Expr<'g> {
        z - 2.0 * z.softplus()
    }

    fn log_cdf(&self, z: Expr<'g>) -> Expr<'g> {
        -(-z).softplus()
    }

    /// The moment is `|z| P(Z > |z|) + ln(1 + e^-|z|)`, and the second term soon equals the tail.
    fn upper_moment(&self, z: Expr<'g>, log_mass: Expr<'g>) -> Expr<'g> {
        let size = z.abs();
        let near = -size.min(40.0);
        (size + near.softplus() / near.inv_logit()) * (self.log_cdf(-size) - log_mass).exp()
    }
}
