//! How many of some trials fall in each class, by the classes' probabilities, their logits or
//! their Dirichlet distribution.

use std::rc::Rc;

use mixwell_graph::Expr;

use super::binomial;
use crate::density::JointDensity;
use crate::family::{Recipe, scalar, vector};
use crate::logs::{log_factorial, log_rising_by_row, log_sum_exp};
use crate::sampler::log_gamma;
use crate::support::Support;
use crate::vectors::{components, element, interleave, total};
use crate::{Domain, Family, Outcome};

pub static MULTINOMIAL: Family = Family {
    name: "multinomial",
    arguments: &[vector("theta", Domain::Simplex), scalar("N", Domain::Count)],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| {
            let logs = components(a[0], size).into_iter().map(Expr::ln).collect();
            Rc::new(Multinomial {
                logs,
                log_total: a[1].graph().scalar(0.0),
                trials: a[1],
                alphas: None,
            })
        },
        draw: |a, size, rng, out| draw(a, size, rng, out, |theta, _| theta),
    },
};

pub static MULTINOMIAL_LOGIT: Family = Family {
    name: "multinomial_logit",
    arguments: &[vector("beta", Domain::Real), scalar("N", Domain::Count)],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| {
            let logs = components(a[0], size);
            Rc::new(Multinomial { log_total: log_sum_exp(&logs), logs, trials: a[1], alphas: None })
        },
        draw: |a, size, rng, out| draw(a, size, rng, out, |beta, most| (beta - most).exp()),
    },
};

pub static DIRICHLET_MULTINOMIAL: Family = Family {
    name: "dirichlet_multinomial",
    arguments: &[vector("alpha", Domain::Positive), scalar("N", Domain::Count)],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint {
        density: |a, size| {
            let alphas = components(a[0], size);
            let logs = alphas.iter().map(|it| it.ln()).collect();
            let log_total = total(alphas.clone()).ln();
            Rc::new(Multinomial { logs, log_total, trials: a[1], alphas: Some(alphas) })
        },
        draw: |a, size, rng, out| {
            let logits = Vec::from_iter((0..out.len()).map(|i| log_gamma(element(a[0], i), rng)));
            draw(&[&logits, a[1]], size, rng, out, |beta, most| (beta - most).exp())
        },
    },
};

/// Each class takes a binomial share of the trials that are left. A class's `weight` is a function
/// of its argument and the largest of them.
fn draw(
    arguments: &[&[f64]],
    size: usize,
    rng: &mut dyn rand::Rng,
    out: &mut [f64],
    weight: fn(f64, f64) -> f64,
) {
    for (outcome, counts) in out.chunks_mut(size).enumerate() {
        let given = |k: usize| element(arguments[0], outcome * size + k);
        let most = (0..size).map(given).fold(f64::NEG_INFINITY, f64::max);
        // Each place first holds the weight of its class and those before it.
        let mut reached = 0.0;
        for (k, count) in counts.iter_mut().enumerate() {
            reached += weight(given(k), most);
            *count = reached;
        }
        let mut left = element(arguments[1], outcome);
        for (k, count) in counts.iter_mut().enumerate().rev() {
            let share = weight(given(k), most) / *count;
            *count = if left > 0.0 { binomial::draw(left, share, rng) } else { left };
            left -= *count;
        }
    }
}

struct Multinomial<'g> {
    /// For each class, the logarithm of its weight.
    logs: Vec<Expr<'g>>,
    log_total: Expr<'g>,
    trials: Expr<'g>,
    /// The concentrations, if the probabilities are drawn afresh for each outcome.
    alphas: Option<Vec<Expr<'g>>>,
}

impl<'g> JointDensity<'g> for Multinomial<'g> {
    fn free_len(&self) -> usize {
        0
    }

    fn is_discrete(&self) -> bool {
        true
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        let counts = components(y, self.logs.len());
        let add_up = total(counts.clone()).eq(self.trials);
        counts
            .into_iter()
            .fold(add_up, |all, count| all * Support::counts(y.graph()).contains(count))
    }

    fn describe_support(&self) -> String {
        "whole numbers, 0 or more, that sum to `N`".to_string()
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let counts = components(y, self.logs.len());
        let orders = log_factorial(self.trials) - total(counts.iter().copied().map(log_factorial));
        if let Some(alphas) = &self.alphas {
            let each = alphas.iter().zip(&counts).map(|(&alpha, &y)| log_rising_by_row(alpha, y));
            return total(each) - log_rising_by_row(total(alphas.clone()), self.trials) + orders;
        }
        total(counts.iter().zip(&self.logs).map(|(count, &log)| count.mul_or_zero(log)))
            - self.trials * self.log_total
            + orders
    }

    fn mean(&self) -> Option<Expr<'g>> {
        let mean = |&log: &Expr<'g>| self.trials * (log - self.log_total).exp();
        Some(interleave(&self.logs.iter().map(mean).collect::<Vec<_>>()))
    }
}
