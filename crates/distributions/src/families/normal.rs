//! The normal distribution, by its mean and standard deviation.

use mixwell_numerics::special::LN_SQRT_TAU;

use super::prelude::*;
use super::symmetric::{Folded, LOCATION, Located, SCALE, Standard};

pub static NORMAL: Family = Family {
    name: "normal",
    arguments: &[LOCATION, SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Located { standard: Normal, mu: a[0], sigma: a[1] }),
        draw: Some(|a, rng| a[0] + a[1] * random::standard_normal(rng)),
    },
};

pub static HALF_NORMAL: Family = Family {
    name: "half_normal",
    arguments: &[SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Folded::new(Normal, a[0])),
        draw: Some(|a, rng| a[0] * random::standard_normal(rng).abs()),
    },
};

pub(super) struct Normal;

impl<'g> Standard<'g> for Normal {
    fn log_density(&self, z: Expr<'g>) -> Expr<'g> {
        -0.5 * z.square() - LN_SQRT_TAU
    }

    fn log_cdf(&self, z: Expr<'g>) -> Expr<'g> {
        z.normal_log_cdf()
    }

    fn upper_moment(&self, z: Expr<'g>, log_mass: Expr<'g>) -> Expr<'g> {
        (self.log_density(z) - log_mass).exp()
    }
}
