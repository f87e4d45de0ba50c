//! The Laplace distribution, which Stan calls the double exponential.

use std::f64::consts::LN_2;

use super::prelude::*;
use super::symmetric::{Folded, LOCATION, Located, SCALE, Standard};

pub static LAPLACE: Family = Family {
    name: "laplace",
    arguments: &[LOCATION, SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Located { standard: Laplace, mu: a[0], sigma: a[1] }),
        draw: Some(|a, rng| a[0] + a[1] * draw(rng)),
    },
};

pub static HALF_LAPLACE: Family = Family {
    name: "half_laplace",
    arguments: &[SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Folded::new(Laplace, a[0])),
        draw: Some(|a, rng| a[0] * draw(rng).abs()),
    },
};

pub static DOUBLE_EXPONENTIAL: Family = Family { name: "double_exponential", ..LAPLACE };

fn draw(rng: &mut dyn rand::Rng) -> f64 {
    (random::uniform(rng) / random::uniform(rng)).ln()
}

struct Laplace;

impl<'g> Standard<'g> for Laplace {
    fn log_density(&self, z: Expr<'g>) -> Expr<'g> {
        -z.abs() - LN_2
    }

    fn log_cdf(&self, z: Expr<'g>) -> Expr<'g> {
        z.lt(0.0).select(z - LN_2, (-0.5 * (-z).exp()).ln_1p())
    }

    fn upper_moment(&self, z: Expr<'g>, log_mass: Expr<'g>) -> Expr<'g> {
        (1.0 + z.abs()) * (self.log_density(z) - log_mass).exp()
    }
}
