//! One of several ordered classes, reached by a trial at each class in turn.

use super::bernoulli::Bernoulli;
use super::prelude::*;
use crate::family::vector;
use crate::logs::log1m_exp;

pub static SRATIO: Family = Family {
    name: "sratio",
    arguments: &[vector("p", Domain::Probability)],
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Sequential { trials: a.to_vec(), stop: 1.0 }),
        draw: Some(|a, rng| a.iter().take_while(|&&p| p < random::uniform(rng)).count() as f64),
    },
};

pub static CRATIO: Family = Family {
    name: "cratio",
    arguments: &[vector("p", Domain::Probability)],
    outcome: Outcome::Class,
    recipe: Recipe::Univariate {
        density: |_, a| Rc::new(Sequential { trials: a.to_vec(), stop: 0.0 }),
        draw: Some(|a, rng| a.iter().take_while(|&&p| random::uniform(rng) < p).count() as f64),
    },
};

struct Sequential<'g> {
    /// For each class but the last, the probability of a success.
    trials: Vec<Expr<'g>>,
    /// The result of a trial that ends the sequence there.
    stop: f64,
}

impl<'g> Sequential<'g> {
    /// The log probability of the trials up to that of class `y`, each with the `result` for its class.
    fn log_run(&self, y: Expr<'g>, result: impl Fn(f64) -> Expr<'g>) -> Expr<'g> {
        self.trials.iter().zip(0..).fold(y.graph().scalar(0.0), |sum, (&p, class)| {
            let class = f64::from(class);
            sum + y.lt(class).select(0.0, Bernoulli::new(p).log_density(result(class)))
        })
    }
}

impl<'g> Density<'g> for Sequential<'g> {
    fn support(&self) -> Support<'g> {
        Support::classes(self.trials[0].graph(), self.trials.len() + 1)
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.log_run(y, |class| y.eq(class).eq(self.stop))
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let upper = self.log_run(y, |_| y.graph().scalar(1.0 - self.stop));
        tail.pick(log1m_exp(upper), upper)
    }

    fn mean(&self) -> Expr<'g> {
        let goes_on = |&p: &Expr<'g>| if self.stop == 0.0 { p } else { 1.0 - p };
        let last = self.trials[0].graph().scalar(0.0);
        self.trials.iter().map(goes_on).rfold(last, |further, p| p * (1.0 + further))
    }
}
