//! `mixture`: one of several distributions, with the choice summed out. A component may be a point
//! mass, which gives zero inflation and hurdles.

use std::rc::Rc;

use mixwell_graph::Expr;

use crate::density::{Density, End, Tail, Window};
use crate::logs::{by_smaller_tail, log_sum_exp};
use crate::sampler::Form;
use crate::support::{Bound, Measure, Support, is_whole, larger, smaller};
use crate::{Distribution, Domain, Misuse, Outcome, Requirement, ensure};

impl<'g> Distribution<'g> {
    /// All probability at `value`, as a component of a mixture.
    pub fn point(value: Expr<'g>) -> Self {
        Self::assemble(value.graph(), Form::Point, Rc::new(Point(value)), &[value], &[])
    }

    /// Each component with the probability that its weight gives.
    pub fn mixture(weights: Vec<Expr<'g>>, components: Vec<Self>) -> Result<Self, Misuse> {
        let (count, given) = (components.len(), weights.len());
        ensure(count >= 2, "a mixture needs at least two components")?;
        ensure(given == count, format!("{count} components need {count} weights, not {given}"))?;
        components.iter().try_for_each(|component| component.check_inside("mixture"))?;
        ensure(
            components.iter().all(Self::is_proper),
            "a flat distribution cannot be in a mixture",
        )?;

        let (points, spread): (Vec<_>, Vec<_>) =
            components.iter().partition(|c| c.atom().is_some());
        ensure(!spread.is_empty(), "a mixture needs a component that is a distribution")?;
        ensure(
            points.iter().all(|point| point.arguments[0].constant().is_some()),
            "a component must be a distribution or a fixed number, and this depends on parameters",
        )?;
        ensure(
            spread.iter().all(|c| c.measure() == spread[0].measure()),
            "a mixture's components must be all continuous or all discrete, apart from fixed numbers",
        )?;
        ensure(
            spread[0].measure() != Measure::Mixed,
            "put the fixed numbers in the outermost mixture",
        )?;
        let classes = |c: &Self| (c.outcome() == Outcome::Class).then(|| c.describe_support());
        ensure(
            spread.iter().all(|c| classes(c) == classes(spread[0])),
            "a mixture's components must all have the same classes",
        )?;
        ensure(
            spread[0].measure() != Measure::Discrete
                || points.iter().all(|point| is_whole(point.arguments[0]).number() == Some(1.0)),
            "a fixed number in a mixture of counts must be whole",
        )?;
        Ok(Self::mix(&weights, components))
    }

    pub(crate) fn mix(weights: &[Expr<'g>], components: Vec<Self>) -> Self {
        let form = Form::Mixture(components.iter().map(|c| c.form.clone()).collect());
        let own = Vec::from_iter(Requirement::new("mixture", "weights", Domain::Simplex, weights));
        let density = Rc::new(Mixture(weights.iter().copied().zip(components.clone()).collect()));
        Self { own, ..Self::assemble(weights[0].graph(), form, density, weights, &components) }
    }

    /// Where all the probability is, if this is a point mass.
    fn atom(&self) -> Option<Expr<'g>> {
        matches!(self.form, Form::Point).then(|| self.arguments[0])
    }
}

struct Point<'g>(Expr<'g>);

impl<'g> Density<'g> for Point<'g> {
    fn support(&self) -> Support<'g> {
        Support { measure: Measure::Mixed, ..Support::interval(self.0, self.0) }
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        y.graph().scalar(0.0)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        tail.pick(self.0.le(y), y.lt(self.0)).ln()
    }

    fn mean(&self) -> Expr<'g> {
        self.0
    }

    fn mean_within(&self, _: Window<'g>) -> Expr<'g> {
        self.0
    }
}

/// Each component after its weight.
struct Mixture<'g>(Vec<(Expr<'g>, Distribution<'g>)>);

impl<'g> Mixture<'g> {
    /// The components that are not point masses.
    fn spread(&self) -> impl Iterator<Item = &(Expr<'g>, Distribution<'g>)> {
        self.0.iter().filter(|(_, component)| component.atom().is_none())
    }

    /// `Σ weight * term(component)`.
    fn average(&self, term: impl Fn(&Distribution<'g>) -> Expr<'g>) -> Expr<'g> {
        let zero = self.0[0].1.graph.scalar(0.0);
        self.0.iter().fold(zero, |sum, (weight, component)| sum + *weight * term(component))
    }
}

impl<'g> Density<'g> for Mixture<'g> {
    fn support(&self) -> Support<'g> {
        let wider = |a: Option<Bound<'g>>, b: Option<Bound<'g>>, pick: fn(_, _) -> Expr<'g>| {
            Some(Bound { at: pick(a?.at, b?.at), open: a?.open && b?.open })
        };
        let measure = match self.spread().next().map(|(_, component)| component.measure()) {
            Some(Measure::Discrete) => Measure::Discrete,
            Some(Measure::Continuous) if self.spread().count() == self.0.len() => {
                Measure::Continuous
            }
            _ => Measure::Mixed,
        };
        let supports = self.0.iter().map(|(_, component)| component.density.support());
        supports.fold(self.0[0].1.density.support(), |a, b| Support {
            lower: wider(a.lower, b.lower, smaller),
            upper: wider(a.upper, b.upper, larger),
            measure,
        })
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        any(y, self.0.iter())
    }

    /// A component's ends apply to the outcomes that the data alone put out of all the others' reach.
    fn ends(&self, y: Expr<'g>, exact: Expr<'g>) -> Vec<End<'g>> {
        let out_of_reach = |other: &Distribution<'g>, tail: Tail| {
            let fixed = other.density.support().ends().into_iter();
            let fixed = fixed.filter(|end| end.at.constant().is_some() && y.constant().is_some());
            fixed.fold(y.graph().scalar(0.0), |out, end| {
                let beyond = end.tail.pick(y.lt(end.at), end.at.lt(y));
                out.max(if end.tail == tail { beyond } else { beyond * exact })
            })
        };
        let mut ends = Vec::new();
        for (own, (_, component)) in self.0.iter().enumerate() {
            for end in component.density.ends(y, exact) {
                let others = self.0.iter().enumerate().filter(|(other, _)| *other != own);
                let applies =
                    others.fold(end.applies, |all, (_, (_, it))| all * out_of_reach(it, end.tail));
                ends.push(End { applies, ..end });
            }
        }
        // The ends of the whole apply to the other outcomes.
        for whole in self.support().ends() {
            let alike = ends.iter().filter(|end| end.tail == whole.tail);
            let applies = alike.fold(whole.applies, |rest, end| end.applies.select(0.0, rest));
            ends.push(End { applies, ..whole });
        }
        ends
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let terms: Vec<_> =
            self.spread().map(|(weight, c)| weight.ln() + c.log_density(y)).collect();
        let mut total = any(y, self.spread()).select(log_sum_exp(&terms), f64::NEG_INFINITY);
        // A density adds nothing to the probability of a point; a count's probability does.
        let is_discrete = self.support().measure == Measure::Discrete;
        let mut adds = y.graph().scalar(f64::from(is_discrete));
        for (weight, component) in &self.0 {
            let Some(atom) = component.atom() else { continue };
            let (hit, mass) = (y.eq(atom), weight.ln());
            total = hit.select(adds.select(log_sum_exp(&[mass, total]), mass), total);
            adds = adds.max(hit);
        }
        total
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        by_smaller_tail(tail, |tail| {
            let terms = self.0.iter().map(|(weight, c)| weight.ln() + c.log_tail(y, tail));
            log_sum_exp(&terms.collect::<Vec<_>>())
        })
    }

    fn mean(&self) -> Expr<'g> {
        self.average(|component| component.density.mean())
    }

    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        self.average(|component| {
            let own = component.window(window.above, window.upto);
            (own.log_mass - window.log_mass).exp().mul_or_zero(component.density.mean_within(own))
        })
    }
}

/// 1 where any of the components allows `y`.
fn any<'a, 'g: 'a>(
    y: Expr<'g>,
    components: impl Iterator<Item = &'a (Expr<'g>, Distribution<'g>)>,
) -> Expr<'g> {
    components.fold(y.graph().scalar(0.0), |any, (_, c)| c.density.allows(y).select(1.0, any))
}
