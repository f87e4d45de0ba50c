//! Student's t distribution.

use mixwell_numerics::special::LN_SQRT_TAU;

use super::cauchy::Cauchy;
use super::prelude::*;
use super::symmetric::{Folded, LOCATION, Located, SCALE, Standard};
use crate::logs::log_rising_excess;

pub static STUDENT_T: Family = Family {
    name: "student_t",
    arguments: &[scalar("nu", Domain::Positive), LOCATION, SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Located { standard: Student { nu: a[0] }, mu: a[1], sigma: a[2] }),
        draw: Some(|a, rng| a[1] + a[2] * draw(a[0], rng)),
    },
};

pub static HALF_STUDENT_T: Family = Family {
    name: "half_student_t",
    arguments: &[scalar("nu", Domain::Positive), SCALE],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Folded::new(Student { nu: a[0] }, a[1])),
        draw: Some(|a, rng| a[1] * draw(a[0], rng).abs()),
    },
};

fn draw(nu: f64, rng: &mut dyn rand::Rng) -> f64 {
    let log_precision = random::log_gamma(nu / 2.0, rng) - (nu / 2.0).ln();
    random::standard_normal(rng) * (-0.5 * log_precision).exp()
}

struct Student<'g> {
    nu: Expr<'g>,
}

impl<'g> Standard<'g> for Student<'g> {
    fn log_density(&self, z: Expr<'g>) -> Expr<'g> {
        let constant = log_rising_excess(self.nu * 0.5, z.graph().scalar(0.5)) - LN_SQRT_TAU;
        (z.square() / self.nu).ln_1p() * (-0.5 * (self.nu + 1.0)) + constant
    }

    fn log_cdf(&self, z: Expr<'g>) -> Expr<'g> {
        z.student_log_cdf(self.nu)
    }

    fn upper_moment(&self, z: Expr<'g>, log_mass: Expr<'g>) -> Expr<'g> {
        let general =
            (self.nu + z.square()) / (self.nu - 1.0) * (self.log_density(z) - log_mass).exp();
        self.nu.eq(1.0).select(Cauchy.upper_moment(z, log_mass), general)
    }

    fn moment_at_infinity(&self, _: Expr<'g>) -> Expr<'g> {
        self.nu.le(1.0).select(f64::NEG_INFINITY, 0.0)
    }
}
