//! The Dirichlet distribution of probabilities that sum to 1.

use std::rc::Rc;

use mixwell_graph::Expr;

use crate::density::JointDensity;
use crate::domain::sums_to_one;
use crate::family::{Recipe, vector};
use crate::vectors::{
    all_each, are_many, components, element, positions, running_sums, sum_each, tabulate, tile,
    total,
};
use crate::{Domain, Family, Outcome, Parameter, sampler as random};

pub static DIRICHLET: Family = Family {
    name: "dirichlet",
    arguments: &[vector("alpha", Domain::Positive)],
    outcome: Outcome::Vector,
    recipe: Recipe::Joint { density: |a, size| Rc::new(Dirichlet { alpha: a[0], size }), draw },
};

fn draw(arguments: &[&[f64]], size: usize, rng: &mut dyn rand::Rng, out: &mut [f64]) {
    for (i, x) in out.iter_mut().enumerate() {
        *x = random::log_gamma(element(arguments[0], i), rng);
    }
    for logs in out.chunks_mut(size) {
        let most = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let log_total = most + logs.iter().map(|x| (x - most).exp()).sum::<f64>().ln();
        logs.iter_mut().for_each(|x| *x = random::positive_exp(*x - log_total));
    }
}

struct Dirichlet<'g> {
    alpha: Expr<'g>,
    size: usize,
}

impl<'g> Dirichlet<'g> {
    /// The concentrations, as one vector or one for each outcome.
    fn alphas(&self) -> Expr<'g> {
        self.alpha.broadcast(self.alpha.len().max(self.size))
    }

    /// The logarithm of the normalising constant of each vector of concentrations.
    fn log_beta(&self) -> Expr<'g> {
        sum_each(self.alphas().ln_gamma(), self.size)
            - sum_each(self.alphas(), self.size).ln_gamma()
    }

    /// For `count` vectors, the position of each element but the last, moved on by `shift`.
    fn breaks(&self, count: usize, shift: usize) -> Vec<u32> {
        positions(count * self.free_len(), |i| i + i / self.free_len() + shift)
    }

    /// The log odds of each break that make all the pieces equal.
    fn even_odds(&self, count: usize) -> Expr<'g> {
        let pieces_left = |i: usize| (self.free_len() - i % self.free_len()) as f64;
        tabulate(self.alpha.graph(), count * self.free_len(), |i| -pieces_left(i).ln())
    }
}

impl<'g> JointDensity<'g> for Dirichlet<'g> {
    fn free_len(&self) -> usize {
        self.size - 1
    }

    /// Stick breaking, in logarithms. Under any Dirichlet distribution the breaks are independent.
    fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        let count = free.len().checked_div(self.free_len()).unwrap_or(1);
        let len = count * self.size;
        let odds = free + self.even_odds(count);
        let log_kept = -odds.softplus();
        let log_taken = (odds + log_kept).scatter(&self.breaks(count, 0), len);
        let logs =
            log_taken + running_sums(log_kept.scatter(&self.breaks(count, 1), len), self.size);
        // The Jacobian is the product of the pieces, which raises each power by one.
        let log_prior =
            (tile(self.alpha, len) * logs).sum() - self.log_beta().broadcast(count).sum();
        Parameter { value: logs.exp(), log_prior }
    }

    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        let (count, size) = (value.len() / self.size, self.size);
        let reversed = positions(value.len(), |i| i - i % size + (size - 1 - i % size));
        let remaining = running_sums(value.gather(&reversed), size).gather(&reversed);
        let odds = value.gather(&self.breaks(count, 0)) / remaining.gather(&self.breaks(count, 1));
        let is_possible =
            self.allows(value).gather(&positions(odds.len(), |i| i / self.free_len()));
        is_possible.select(odds.ln() - self.even_odds(count), f64::NAN)
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        all_each(y.graph().scalar(0.0).lt(y), self.size) * sums_to_one(sum_each(y, self.size))
    }

    fn describe_support(&self) -> String {
        "positive numbers that sum to 1".to_string()
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        if are_many(y, self.size) {
            let alphas = components(self.alpha, self.size);
            let terms = alphas.iter().zip(components(y, self.size));
            return total(terms.map(|(&alpha, y)| (alpha - 1.0) * y.ln() - alpha.ln_gamma()))
                + total(alphas).ln_gamma();
        }
        sum_each((tile(self.alpha, y.len()) - 1.0) * y.ln(), self.size) - self.log_beta()
    }

    fn mean(&self) -> Option<Expr<'g>> {
        let alphas = self.alphas();
        Some(
            alphas
                / sum_each(alphas, self.size).gather(&positions(alphas.len(), |i| i / self.size)),
        )
    }
}
