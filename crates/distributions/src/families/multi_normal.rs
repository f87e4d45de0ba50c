//! The multivariate normal distribution, by its mean and covariance.

use std::rc::Rc;

use mixwell_graph::{Expr, Graph};

use crate::density::JointDensity;
use crate::family::{Recipe, vector};
use crate::vectors::{element, tile};
use crate::{Argument, Domain, Family, Outcome, Parameter, Shape, sampler as random};

pub static MULTI_NORMAL: Family = Family {
    name: "multi_normal",
    arguments: &[
        vector("mu", Domain::Real),
        Argument { name: "Sigma", domain: Domain::Covariance, shape: Shape::Matrix },
    ],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| Rc::new(MultiNormal { mean: a[0], covariance: a[1], size }),
        draw,
    },
};

fn draw(arguments: &[&[f64]], size: usize, rng: &mut dyn rand::Rng, out: &mut [f64]) {
    let factor = Graph::new().data(arguments[1]).cholesky(size).constant().unwrap_or_default();
    let mut noise = vec![0.0; size];
    for (i, x) in out.iter_mut().enumerate() {
        let row = i % size;
        noise[row] = random::standard_normal(rng);
        let shift: f64 = factor[row * size..][..=row].iter().zip(&noise).map(|(l, z)| l * z).sum();
        *x = element(arguments[0], i) + shift;
    }
}

struct MultiNormal<'g> {
    mean: Expr<'g>,
    covariance: Expr<'g>,
    size: usize,
}

impl<'g> JointDensity<'g> for MultiNormal<'g> {
    fn free_len(&self) -> usize {
        self.size
    }

    fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        Parameter { value: free, log_prior: self.log_density(free).sum() }
    }

    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        value
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        y.graph().scalar(1.0)
    }

    fn describe_support(&self) -> String {
        "finite numbers".to_string()
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        (y - tile(self.mean, y.len())).gaussian_log_density(self.covariance, self.size)
    }

    fn mean(&self) -> Option<Expr<'g>> {
        Some(self.mean)
    }

    fn gaussian(&self) -> Option<(Expr<'g>, Expr<'g>)> {
        Some((self.mean, self.covariance))
    }
}
