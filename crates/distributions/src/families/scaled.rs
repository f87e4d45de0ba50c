//! The multivariate normal and Student distributions by a correlation matrix and scales, which
//! unlike a covariance may differ between outcomes.

use std::rc::Rc;

use mixwell_graph::Expr;

use super::multi_normal::{self, Elliptical, MEAN};
use crate::density::JointDensity;
use crate::family::{Recipe, matrix, scalar, vector};
use crate::vectors::{components, element, tile, total};
use crate::{Argument, Distribution, Domain, Family, Outcome};

const SCALES: Argument = vector("sigma", Domain::Positive);
const CORRELATION: Argument = matrix("R", Domain::Covariance);

pub static MULTI_NORMAL_CORR: Family = Family {
    name: "multi_normal_corr",
    arguments: &[MEAN, SCALES, CORRELATION],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| Rc::new(Scaled::new(None, a, size)),
        draw: |a, size, rng, out| draw(None, a, size, rng, out),
    },
};

pub static MULTI_STUDENT_T_CORR: Family = Family {
    name: "multi_student_t_corr",
    arguments: &[scalar("nu", Domain::Positive), MEAN, SCALES, CORRELATION],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| Rc::new(Scaled::new(Some(a[0]), &a[1..], size)),
        draw: |a, size, rng, out| draw(Some(a[0]), &a[1..], size, rng, out),
    },
};

fn draw(
    nu: Option<&[f64]>,
    arguments: &[&[f64]],
    size: usize,
    rng: &mut dyn rand::Rng,
    out: &mut [f64],
) {
    multi_normal::draw(nu, &[&[0.0], arguments[2]], size, rng, out);
    for (i, x) in out.iter_mut().enumerate() {
        *x = element(arguments[0], i) + element(arguments[1], i) * *x;
    }
}

struct Scaled<'g> {
    mean: Expr<'g>,
    scales: Expr<'g>,
    /// The law of the scores.
    standard: Elliptical<'g>,
}

impl<'g> Scaled<'g> {
    fn new(nu: Option<Expr<'g>>, arguments: &[Expr<'g>], size: usize) -> Self {
        let zero = arguments[0].graph().scalar(0.0);
        let standard = Elliptical { nu, mean: zero, covariance: arguments[2], size };
        Self { mean: arguments[0], scales: arguments[1], standard }
    }
}

impl<'g> JointDensity<'g> for Scaled<'g> {
    fn free_len(&self) -> usize {
        self.standard.size
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let scores = (y - tile(self.mean, y.len())) / tile(self.scales, y.len());
        let logs = components(self.scales, self.standard.size).into_iter().map(Expr::ln);
        self.standard.log_density(scores) - total(logs)
    }

    fn mean(&self) -> Option<Expr<'g>> {
        Some(self.mean)
    }

    fn marginal(&self, len: usize) -> Option<Distribution<'g>> {
        Some(
            self.standard
                .each(len, |_, scale| [tile(self.mean, len), tile(self.scales, len) * scale]),
        )
    }
}
