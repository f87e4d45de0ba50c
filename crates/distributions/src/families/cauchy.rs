//! The Cauchy distribution.

use std::f64::consts::PI;

use super::prelude::*;
use super::symmetric::{Folded, LOCATION, Located, SCALE, Standard};

pub static CAUCHY: Family = Family {
    name: "cauchy",
    arguments: &[LOCATION, SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Located { standard: Cauchy, mu: a[0], sigma: a[1] }),
        draw: Some(|a, rng| a[0] + a[1] * draw(rng)),
    },
};

pub static HALF_CAUCHY: Family = Family {
    name: "half_cauchy",
    arguments: &[SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Folded::new(Cauchy, a[0])),
        draw: Some(|a, rng| a[0] * draw(rng).abs()),
    },
};

pub(super) fn draw(rng: &mut dyn rand::Rng) -> f64 {
    (PI * (random::uniform(rng) - 0.5)).tan()
}

pub(super) struct Cauchy;

impl<'g> Standard<'g> for Cauchy {
    fn log_density(&self, z: Expr<'g>) -> Expr<'g> {
        -z.square().ln_1p() - PI.ln()
    }

    fn log_cdf(&self, z: Expr<'g>) -> Expr<'g> {
        z.student_log_cdf(z.graph().scalar(1.0))
    }

    fn upper_moment(&self, z: Expr<'g>, log_mass: Expr<'g>) -> Expr<'g> {
        -z.square().ln_1p() * (-log_mass).exp() / (2.0 * PI)
    }

    fn moment_at_infinity(&self, z: Expr<'g>) -> Expr<'g> {
        z.graph().scalar(f64::NEG_INFINITY)
    }
}
