//! One of several ordered classes: where a latent variable falls among cutpoints.

use super::cauchy;
use super::prelude::*;
use crate::Argument;
use crate::family::vector;
use crate::logs::{log_inv_cloglog, log1m_exp};
use crate::specials::cauchy_log_between;
use crate::vectors::pick;

const ARGUMENTS: &[Argument] = &[scalar("eta", Domain::Real), vector("c", Domain::Increasing)];

pub static ORDERED_LOGISTIC: Family = Family {
    name: "ordered_logistic",
    arguments: ARGUMENTS,
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Cumulative::new(Link::Logistic, a)),
        draw: Some(|a, rng| class_of(random::standard_logistic(rng), a)),
    },
};

pub static ORDERED_PROBIT: Family = Family {
    name: "ordered_probit",
    arguments: ARGUMENTS,
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Cumulative::new(Link::Probit, a)),
        draw: Some(|a, rng| class_of(random::standard_normal(rng), a)),
    },
};

pub static ORDERED_CLOGLOG: Family = Family {
    name: "ordered_cloglog",
    arguments: ARGUMENTS,
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Cumulative::new(Link::Cloglog, a)),
        draw: Some(|a, rng| class_of((-random::uniform(rng).ln()).ln(), a)),
    },
};

pub static ORDERED_CAUCHIT: Family = Family {
    name: "ordered_cauchit",
    arguments: ARGUMENTS,
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Cumulative::new(Link::Cauchit, a)),
        draw: Some(|a, rng| class_of(cauchy::draw(rng), a)),
    },
};

fn class_of(noise: f64, arguments: &[f64]) -> f64 {
    arguments[1..].iter().filter(|&&cut| cut < arguments[0] + noise).count() as f64
}

/// Stands for the missing cutpoint of the first and last class. Unlike infinity, it can be
/// multiplied by zero, and so can its square.
const FAR: f64 = 1e150;

/// The distribution of the latent variable about the predictor.
#[derive(Clone, Copy)]
enum Link {
    Logistic,
    Probit,
    Cloglog,
    Cauchit,
}

impl Link {
    fn log_tail(self, x: Expr<'_>, tail: Tail) -> Expr<'_> {
        let mirrored = tail.pick(x, -x);
        match self {
            Self::Logistic => -(-mirrored).softplus(),
            Self::Probit => mirrored.normal_log_cdf(),
            // Past this bound the lower tail is 1, and the exponential would soon overflow.
            Self::Cloglog => tail.pick(log_inv_cloglog(x.min(10.0)), -x.exp()),
            Self::Cauchit => cauchy_log_between(x.graph().scalar(-FAR), mirrored),
        }
    }
}

struct Cumulative<'g> {
    link: Link,
    eta: Expr<'g>,
    cuts: Vec<Expr<'g>>,
}

impl<'g> Cumulative<'g> {
    fn new(link: Link, arguments: &[Expr<'g>]) -> Self {
        Self { link, eta: arguments[0], cuts: arguments[1..].to_vec() }
    }

    /// How far the cutpoint above the class `y` is above the predictor.
    fn above(&self, y: Expr<'g>) -> Expr<'g> {
        pick(y, &[&self.cuts[..], &[y.graph().scalar(FAR)]].concat()) - self.eta
    }

    /// `ln(1 - e^-gap)` for the gap between the cutpoints of `y`, which all rows of a class share.
    fn log_width(&self, y: Expr<'g>) -> Expr<'g> {
        let inner = self.cuts.windows(2).map(|pair| (-(pair[0] - pair[1]).exp_m1()).ln());
        let end = [y.graph().scalar(0.0)];
        pick(y, &end.into_iter().chain(inner).chain(end).collect::<Vec<_>>())
    }
}

impl<'g> Density<'g> for Cumulative<'g> {
    fn support(&self) -> Support<'g> {
        Support::classes(self.eta.graph(), self.cuts.len() + 1)
    }

    /// `F(high) - F(low)`, in forms in which nothing cancels.
    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let low = pick(y, &[&[y.graph().scalar(-FAR)], &self.cuts[..]].concat()) - self.eta;
        let (high, link) = (self.above(y), self.link);
        let (passes, stops) = (link.log_tail(low, Tail::Upper), |x| link.log_tail(x, Tail::Lower));
        match link {
            Link::Logistic => self.log_width(y) + stops(high) + passes,
            Link::Cloglog => stops(high + self.log_width(y)) + passes,
            Link::Cauchit => cauchy_log_between(low, high),
            Link::Probit => {
                let is_low = (low + high).lt(0.0);
                let (whole, cut) =
                    (stops(is_low.select(high, -low)), stops(is_low.select(low, -high)));
                whole + log1m_exp(cut - whole)
            }
        }
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        self.link.log_tail(self.above(y), tail)
    }

    fn mean(&self) -> Expr<'g> {
        let passes = |&cut: &Expr<'g>| self.link.log_tail(cut - self.eta, Tail::Upper).exp();
        self.cuts.iter().map(passes).fold(self.eta.graph().scalar(0.0), |sum, p| sum + p)
    }
}
