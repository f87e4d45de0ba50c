//! One of several ordered classes: where a logistic variable falls among cutpoints.

use super::prelude::*;
use crate::family::vector;
use crate::vectors::pick;

pub static ORDERED_LOGISTIC: Family = Family {
    name: "ordered_logistic",
    arguments: &[scalar("eta", Domain::Real), vector("c", Domain::Increasing)],
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(OrderedLogistic { eta: a[0], cuts: a[1..].to_vec() }),
        draw: Some(|a, rng| {
            let latent = a[0] + random::standard_logistic(rng);
            a[1..].iter().filter(|&&cut| cut < latent).count() as f64
        }),
    },
};

/// Stands for the missing cutpoint of the first and last class. Unlike infinity, it can be
/// multiplied by zero.
const FAR: f64 = 1e300;

struct OrderedLogistic<'g> {
    eta: Expr<'g>,
    cuts: Vec<Expr<'g>>,
}

impl<'g> OrderedLogistic<'g> {
    /// The cutpoint above the class `y`.
    fn above(&self, y: Expr<'g>) -> Expr<'g> {
        pick(y, &[&self.cuts[..], &[y.graph().scalar(FAR)]].concat())
    }
}

impl<'g> Density<'g> for OrderedLogistic<'g> {
    fn support(&self) -> Support<'g> {
        Support::classes(self.eta.graph(), self.cuts.len() + 1)
    }

    /// `F(b) - F(a) = F(b) (1 - F(a)) (1 - e^(a - b))` for the logistic `F`. Nothing cancels, and
    /// the last factor is shared by all rows of a class.
    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let graph = y.graph();
        let below = pick(y, &[&[graph.scalar(-FAR)], &self.cuts[..]].concat());
        let inner = self.cuts.windows(2).map(|pair| (-(pair[0] - pair[1]).exp_m1()).ln());
        let end = [graph.scalar(0.0)];
        let widths: Vec<_> = end.into_iter().chain(inner).chain(end).collect();
        pick(y, &widths) - (self.eta - self.above(y)).softplus() - (below - self.eta).softplus()
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let excess = self.eta - self.above(y);
        -tail.pick(excess, -excess).softplus()
    }

    fn mean(&self) -> Expr<'g> {
        let zero = self.eta.graph().scalar(0.0);
        self.cuts.iter().fold(zero, |sum, &cut| sum + (self.eta - cut).inv_logit())
    }
}
