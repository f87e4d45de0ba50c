//! `censored` and `weighted`: they change how an outcome counts, and not how it arises.

use mixwell_graph::Expr;
use mixwell_system::Shared;

use crate::density::Tail;
use crate::support::{Measure, count_before};
use crate::{Distribution, Domain, Misuse, Outcome, Requirement, ensure};

/// How outcomes were recorded.
#[derive(Clone, Copy, Default)]
pub(crate) struct Observation<'g> {
    left: Option<Expr<'g>>,
    right: Option<Expr<'g>>,
    weight: Option<Expr<'g>>,
}

impl<'g> Distribution<'g> {
    /// Where `left` is 1 the outcome is only known to be at most the value recorded, and where
    /// `right` is 1, at least that.
    pub fn censored(
        &self,
        left: Option<Expr<'g>>,
        right: Option<Expr<'g>>,
    ) -> Result<Self, Misuse> {
        ensure(
            left.or(right).is_some(),
            "say which rows are censored, as in `censored(d, right = status == 0)`",
        )?;
        ensure(
            self.observation.left.or(self.observation.right).is_none(),
            "this is censored twice; give `left` and `right` to one `censored`",
        )?;
        ensure(self.is_proper(), "a flat distribution has no probabilities to censor")?;
        ensure(self.outcome() != Outcome::Class, "only numbers can be censored, and not classes")?;
        Ok(Self { observation: Observation { left, right, ..self.observation }, ..self.clone() })
    }

    /// Each outcome counts `weight` times.
    pub fn weighted(&self, weight: Expr<'g>) -> Self {
        let weight = Some(self.observation.weight.map_or(weight, |earlier| earlier * weight));
        Self { observation: Observation { weight, ..self.observation }, ..self.clone() }
    }

    /// How far `y` is inside each end of the support that depends on parameters. With each is a flag,
    /// for all outcomes or for each, that is not 0 if a negative distance leaves no likelihood.
    pub fn slacks(&self, y: Expr<'g>) -> Vec<(Expr<'g>, Shared<f64>)> {
        let Observation { left, right, weight } = self.observation;
        let [left, right] = [left, right].map(|flag| flag.unwrap_or(self.graph.scalar(0.0)));
        let weight = weight.filter(|it| !it.is_known_positive()).unwrap_or(self.graph.scalar(1.0));
        let ends = self.density.ends(y, (left + right).eq(0.0)).into_iter();
        ends.filter(|end| end.at.constant().is_none())
            .filter_map(|end| {
                // An outcome that is only known to be at least `y` may be above a higher start.
                let applies =
                    end.tail.pick(right, left).select(0.0, end.applies * weight).constant()?;
                Some((end.tail.pick(y - end.at, end.at - y), applies))
            })
            .collect()
    }

    /// The least of the [`slacks`](Self::slacks) that apply to each outcome, or infinity.
    pub fn clearance(&self, y: Expr<'g>) -> Expr<'g> {
        let nearer = |least: Expr<'g>, (slack, applies): (_, Shared<f64>)| {
            self.graph.data(applies).select(least.min(slack), least)
        };
        self.slacks(y).into_iter().fold(self.graph.scalar(f64::INFINITY), nearer)
    }

    /// Refuses to put `censored` or `weighted` inside `combinator`.
    pub(super) fn check_inside(&self, combinator: &str) -> Result<(), Misuse> {
        let advice =
            format!("`censored` and `weighted` go outside, as in `weighted({combinator}(…), w)`");
        ensure(self.observation.is_plain(), advice)
    }
}

impl<'g> Observation<'g> {
    /// Whether each outcome is exact and counts once.
    pub fn is_plain(&self) -> bool {
        self.left.or(self.right).or(self.weight).is_none()
    }

    pub fn requirements(&self) -> impl Iterator<Item = Requirement<'g>> {
        let flag = |name, x: Option<_>| Requirement::new("censored", name, Domain::Flag, &[x?]);
        let one_side = self.left.zip(self.right).and_then(|(left, right)| {
            let holds = (left * right).eq(0.0);
            Requirement::stated("censored", "right", "0 wherever `left` is 1", right, holds)
        });
        let weight =
            self.weight.and_then(|w| Requirement::new("weighted", "w", Domain::NonNegative, &[w]));
        [flag("left", self.left), flag("right", self.right), one_side, weight].into_iter().flatten()
    }

    /// A censored value is only a limit, so it need not be a possible outcome.
    pub fn allows(&self, exact: Expr<'g>) -> Expr<'g> {
        [self.left, self.right]
            .into_iter()
            .flatten()
            .fold(exact, |rest, flag| flag.select(1.0, rest))
    }

    /// What `y` adds to the log likelihood, given the log density of an `exact` observation.
    pub fn log_likelihood(&self, of: &Distribution<'g>, y: Expr<'g>, exact: Expr<'g>) -> Expr<'g> {
        let mut total = exact;
        if let Some(left) = self.left {
            total = left.select(of.log_tail(y, Tail::Lower), total);
        }
        if let Some(right) = self.right {
            let above = if of.measure() == Measure::Discrete { count_before(y) } else { y };
            total = right.select(of.log_tail(above, Tail::Upper), total);
        }
        let total = self.weight.map_or(total, |weight| weight.mul_or_zero(total));
        self.requirements().fold(total, |sum, requirement| sum + requirement.guard())
    }
}
