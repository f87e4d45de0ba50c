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
    /// A flag, and the upper end of the interval where it is 1.
    between: Option<(Expr<'g>, Expr<'g>)>,
    weight: Option<Expr<'g>>,
}

impl<'g> Distribution<'g> {
    /// Where `left` is 1 the outcome is only known to be at most the value recorded, and where
    /// `right` is 1, at least that. Where the first of `between` is 1, it is above the value recorded
    /// and at most the second.
    pub fn censored(
        &self,
        left: Option<Expr<'g>>,
        right: Option<Expr<'g>>,
        between: Option<(Expr<'g>, Expr<'g>)>,
    ) -> Result<Self, Misuse> {
        ensure(
            left.or(right).is_some() || between.is_some(),
            "say which rows are censored, as in `censored(d, right = status == 0)`",
        )?;
        ensure(
            self.observation.flags().next().is_none(),
            "this is censored twice; give `left` and `right` to one `censored`",
        )?;
        ensure(self.is_proper(), "a flat distribution has no probabilities to censor")?;
        ensure(self.outcome() != Outcome::Class, "only numbers can be censored, and not classes")?;
        Ok(Self {
            observation: Observation { left, right, between, ..self.observation },
            ..self.clone()
        })
    }

    /// Each outcome counts `weight` times.
    pub fn weighted(&self, weight: Expr<'g>) -> Self {
        let weight = Some(self.observation.weight.map_or(weight, |earlier| earlier * weight));
        Self { observation: Observation { weight, ..self.observation }, ..self.clone() }
    }

    /// How far `y` is inside each end of the support that depends on parameters. With each is a flag,
    /// for all outcomes or for each, that is not 0 if a negative distance leaves no likelihood.
    pub fn slacks(&self, y: Expr<'g>) -> Vec<(Expr<'g>, Shared<f64>)> {
        let Observation { left, right, between, weight } = self.observation;
        let [left, right] = [left, right].map(|flag| flag.unwrap_or(self.graph.scalar(0.0)));
        let weight = weight.filter(|it| !it.is_known_positive()).unwrap_or(self.graph.scalar(1.0));
        let exact =
            self.observation.flags().fold(self.graph.scalar(0.0), |sum, flag| sum + flag).eq(0.0);
        // An interval is possible until the support starts above its upper end.
        let highest = between.map_or(y, |(flag, upto)| flag.select(upto.min(f64::MAX), y));
        let ends = [(Tail::Lower, highest), (Tail::Upper, y)].into_iter().flat_map(|(tail, y)| {
            let ends = self.density.ends(y, exact).into_iter();
            ends.filter(move |end| end.tail == tail && end.at.constant().is_none())
        });
        ends.filter_map(|end| {
            // An outcome that is only known to be at least `y` may be above a higher start.
            let applies =
                end.tail.pick(right, left).select(0.0, end.applies * weight).constant()?;
            Some((end.tail.pick(highest - end.at, end.at - y), applies))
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
        self.flags().next().or(self.weight).is_none()
    }

    fn flags(&self) -> impl Iterator<Item = Expr<'g>> {
        [self.left, self.right, self.between.map(|it| it.0)].into_iter().flatten()
    }

    /// What else a recorded value must be, to follow its support.
    pub fn describe_limits(&self) -> &'static str {
        if self.between.is_some() { ", or below `upto` where `between` is 1" } else { "" }
    }

    pub fn requirements(&self) -> impl Iterator<Item = Requirement<'g>> {
        let flag = |name, x: Option<_>| Requirement::new("censored", name, Domain::Flag, &[x?]);
        let one_side = self.left.zip(self.right).and_then(|(left, right)| {
            let holds = (left * right).eq(0.0);
            Requirement::stated("censored", "right", "0 wherever `left` is 1", right, holds)
        });
        let weight =
            self.weight.and_then(|w| Requirement::new("weighted", "w", Domain::NonNegative, &[w]));
        let between = self.between.map(|it| it.0);
        let sides = self.left.into_iter().chain(self.right).reduce(|left, right| left + right);
        let no_side = between.zip(sides).and_then(|(between, sides)| {
            let (must_be, holds) = ("0 wherever `left` or `right` is 1", (between * sides).eq(0.0));
            Requirement::stated("censored", "between", must_be, between, holds)
        });
        let flags = [flag("left", self.left), flag("right", self.right), flag("between", between)];
        flags.into_iter().chain([one_side, no_side, weight]).flatten()
    }

    /// A censored value is only a limit, so it need not be a possible outcome.
    pub fn allows(&self, y: Expr<'g>, exact: Expr<'g>) -> Expr<'g> {
        let exact = self.between.map_or(exact, |(flag, upto)| flag.select(y.lt(upto), exact));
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
        if let Some((flag, upto)) = self.between {
            total = flag.select(of.window(y, flag.select(upto, y)).log_mass, total);
        }
        let total = self.weight.map_or(total, |weight| weight.mul_or_zero(total));
        self.requirements().fold(total, |sum, requirement| sum + requirement.guard())
    }
}
