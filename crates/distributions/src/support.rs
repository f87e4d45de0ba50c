//! The interval in which outcomes lie, and the map onto it from the whole real line.

use mixwell_graph::{Expr, Graph};

use super::density::{End, Tail};
use super::logs::logit;
use super::specials::floor;

/// Which numbers between the bounds carry probability.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    Continuous,
    /// The whole numbers.
    Discrete,
    /// A density, and point masses besides.
    Mixed,
}

/// One end of a support.
#[derive(Clone, Copy)]
pub(crate) struct Bound<'g> {
    pub at: Expr<'g>,
    /// Whether the end itself is left out.
    pub open: bool,
}

impl<'g> Bound<'g> {
    /// An end that is part of the support, or none if it is infinite.
    pub fn closed(at: Expr<'g>) -> Option<Self> {
        (!is_unbounded(at)).then_some(Self { at, open: false })
    }
}

/// The smallest interval that holds every outcome.
#[derive(Clone, Copy)]
pub(crate) struct Support<'g> {
    pub lower: Option<Bound<'g>>,
    pub upper: Option<Bound<'g>>,
    pub measure: Measure,
}

impl<'g> Support<'g> {
    pub const REAL: Self = Self { lower: None, upper: None, measure: Measure::Continuous };

    pub fn positive(graph: &'g Graph) -> Self {
        Self { lower: Some(Bound { at: graph.scalar(0.0), open: true }), ..Self::REAL }
    }

    pub fn non_negative(graph: &'g Graph) -> Self {
        Self { lower: Bound::closed(graph.scalar(0.0)), ..Self::REAL }
    }

    /// Strictly between 0 and 1.
    pub fn unit(graph: &'g Graph) -> Self {
        Self { upper: Some(Bound { at: graph.scalar(1.0), open: true }), ..Self::positive(graph) }
    }

    pub fn interval(lower: Expr<'g>, upper: Expr<'g>) -> Self {
        Self { lower: Bound::closed(lower), upper: Bound::closed(upper), ..Self::REAL }
    }

    pub fn counts(graph: &'g Graph) -> Self {
        Self { measure: Measure::Discrete, ..Self::non_negative(graph) }
    }

    pub fn counts_up_to(most: Expr<'g>) -> Self {
        Self { upper: Bound::closed(most), ..Self::counts(most.graph()) }
    }

    /// The codes of `count` classes.
    pub fn classes(graph: &'g Graph, count: usize) -> Self {
        Self::counts_up_to(graph.scalar(count as f64 - 1.0))
    }

    /// The part of this support that is within the bounds of `other`.
    pub fn within(self, other: Self) -> Self {
        let tighter = |a: Option<Bound<'g>>, b: Option<Bound<'g>>, pick: fn(_, _) -> Expr<'g>| {
            let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
            let at = pick(a.at, b.at);
            Some(Bound { at, open: a.open && at.id() == a.at.id() })
        };
        let lower = tighter(self.lower, other.lower, larger);
        Self { lower, upper: tighter(self.upper, other.upper, smaller), ..self }
    }

    /// Its bounds, which apply to every outcome.
    pub fn ends(&self) -> Vec<End<'g>> {
        let end = |bound: Option<Bound<'g>>, tail| {
            bound.map(|Bound { at, .. }| End { at, tail, applies: at.graph().scalar(1.0) })
        };
        end(self.lower, Tail::Lower).into_iter().chain(end(self.upper, Tail::Upper)).collect()
    }

    /// 1 where `y` is in the support, and 0 elsewhere.
    pub fn contains(&self, y: Expr<'g>) -> Expr<'g> {
        let one = y.graph().scalar(1.0);
        let ordered = |open, a, b| if open { below(a, b) } else { at_most(a, b) };
        let lower = self.lower.map_or(one, |bound| ordered(bound.open, bound.at, y));
        let upper = self.upper.map_or(one, |bound| ordered(bound.open, y, bound.at));
        lower * upper * if self.measure == Measure::Discrete { is_whole(y) } else { one }
    }

    /// `inside(y)` where neither `Y <= y` nor `Y > y` is impossible, `before` where the first is, and
    /// `after` where the second is. A discrete `y` is rounded down first.
    pub fn between_ends(
        &self,
        y: Expr<'g>,
        inside: impl FnOnce(Expr<'g>) -> Expr<'g>,
        before: f64,
        after: f64,
    ) -> Expr<'g> {
        let graph = y.graph();
        let y = if self.measure == Measure::Discrete { floor(y) } else { y };
        let end = |bound: Option<Bound<'g>>, far| bound.map_or(graph.scalar(far), |b| b.at);
        let (lower, upper) = (end(self.lower, f64::NEG_INFINITY), end(self.upper, f64::INFINITY));
        let has_atom = self.lower.is_some() && self.measure != Measure::Continuous;
        let is_before = if has_atom { y.lt(lower) } else { y.le(lower) };
        is_before.select(before, upper.le(y).select(after, inside(y)))
    }

    /// An increasing map from any `free` number into the support, and the logarithm of its slope.
    pub fn constrain(&self, free: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        match (self.lower, self.upper) {
            (None, None) => (free, free.graph().scalar(0.0)),
            (Some(lower), None) => (lower.at + free.exp(), free),
            (None, Some(upper)) => (upper.at - (-free).exp(), -free),
            (Some(lower), Some(upper)) => {
                let (width, share) = (upper.at - lower.at, free.inv_logit());
                (lower.at + width * share, share.ln() + (-share).ln_1p() + width.ln())
            }
        }
    }

    /// The inverse of [`constrain`](Self::constrain). It is not finite outside the support.
    pub fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        match (self.lower, self.upper) {
            (None, None) => value,
            (Some(lower), None) => (value - lower.at).ln(),
            (None, Some(upper)) => -(upper.at - value).ln(),
            (Some(lower), Some(upper)) => logit((value - lower.at) / (upper.at - lower.at)),
        }
    }

    /// The support in words, to follow "must be".
    pub fn describe(&self) -> String {
        let end = |bound: Option<Bound>, open: &str, closed: &str, unknown: &str| {
            let Bound { at, open: is_open } = bound?;
            let at = at.number().map_or(unknown.to_string(), |number| number.to_string());
            Some(format!("{} {at}", if is_open { open } else { closed }))
        };
        let is_discrete = self.measure == Measure::Discrete;
        let most = if is_discrete { "its row's maximum" } else { "the upper bound" };
        let lower = end(self.lower, "above", "at least", "the lower bound");
        let ends: Vec<_> =
            lower.into_iter().chain(end(self.upper, "below", "at most", most)).collect();
        match (is_discrete, ends.join(" and ")) {
            (true, ends) => format!("a whole number, {ends}"),
            (false, ends) if ends.is_empty() => "a finite number".to_string(),
            (false, ends) => ends,
        }
    }
}

/// Whether a bound is known to be infinite.
pub(crate) fn is_unbounded(bound: Expr) -> bool {
    bound.constant().is_some_and(|values| values.iter().all(|x| x.is_infinite()))
}

/// The larger of two bounds, with no operation if it is known which that is.
pub(crate) fn larger<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    in_order(a, b).map_or_else(|| a.max(b), |(_, high)| high)
}

/// The smaller of two bounds, with no operation if it is known which that is.
pub(crate) fn smaller<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    in_order(a, b).map_or_else(|| a.min(b), |(low, _)| low)
}

fn in_order<'g>(a: Expr<'g>, b: Expr<'g>) -> Option<(Expr<'g>, Expr<'g>)> {
    [(a, b), (b, a)].into_iter().find(|&(low, high)| {
        low.id() == high.id()
            || low.number() == Some(f64::NEG_INFINITY)
            || high.number() == Some(f64::INFINITY)
            || always(low, high, f64::le)
    })
}

/// `a < b`, or the scalar 1 if that is known throughout.
pub(crate) fn below<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    if always(a, b, f64::lt) { a.graph().scalar(1.0) } else { a.lt(b) }
}

/// `a <= b`, or the scalar 1 if that is known throughout.
pub(crate) fn at_most<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    if always(a, b, f64::le) { a.graph().scalar(1.0) } else { a.le(b) }
}

/// 1 where `x` is a whole number, or the scalar 1 if that is known throughout.
pub(crate) fn is_whole(x: Expr<'_>) -> Expr<'_> {
    let rounded = floor(x);
    if rounded.id() == x.id() { x.graph().scalar(1.0) } else { rounded.eq(x) }
}

/// Whether `a` is known to come before `b`. Asking builds no column of answers.
fn always(a: Expr, b: Expr, comes_before: fn(&f64, &f64) -> bool) -> bool {
    match (a.constant(), b.constant()) {
        (Some(a), Some(b)) => {
            let pairs = a.iter().cycle().zip(b.iter().cycle());
            pairs.take(a.len().max(b.len())).all(|(a, b)| comes_before(a, b))
        }
        _ => a.number() == Some(0.0) && b.is_known_positive(),
    }
}

/// The largest whole number below `x`, so that a count is at least `x` just when it exceeds this.
pub(crate) fn count_before(x: Expr<'_>) -> Expr<'_> {
    -floor(-x) - 1.0
}
