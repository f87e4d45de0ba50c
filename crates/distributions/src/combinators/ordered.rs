//! `ordered`: independent outcomes, given that they increase.

use std::rc::Rc;

use mixwell_graph::Expr;
use rand::Rng;

use crate::density::JointDensity;
use crate::logs::log_factorial;
use crate::sampler::Form;
use crate::vectors::{all_each, element, positions, running_sums, sum_each, tabulate};
use crate::{Distribution, Joint, Misuse, Parameter, Sampler, ensure};

/// How many times to draw components that differ in distribution, in search of an increasing set.
const ATTEMPTS: usize = 1_000_000;

impl<'g> Joint<'g> {
    /// Increasing vectors of `size` elements. The density is `size!` times the product of the
    /// elements' own, which integrates to 1 when they share one distribution.
    pub fn ordered(each: Distribution<'g>, size: usize) -> Result<Self, Misuse> {
        each.check_prior()?;
        ensure(!each.is_discrete(), "`ordered` needs a continuous distribution")?;
        let support = each.density.support();
        let is_shared = |bound: Expr| {
            let same = |vector: &[f64]| vector.iter().all(|x| *x == vector[0]);
            bound.len() == 1 || bound.constant().is_some_and(|values| values.chunks(size).all(same))
        };
        ensure(
            [support.lower, support.upper].iter().flatten().all(|bound| is_shared(bound.at)),
            "the elements of an ordered vector must all have the same bounds",
        )?;
        Ok(Self {
            value_len: size,
            arguments: each.arguments.clone(),
            requirements: each.requirements(),
            guards: Vec::new(),
            sampler: Sampler::ordered(each.form.clone(), size),
            density: Rc::new(Ordered { each, size }),
        })
    }
}

struct Ordered<'g> {
    each: Distribution<'g>,
    size: usize,
}

impl<'g> Ordered<'g> {
    /// 1 at the first element of each vector.
    fn firsts(&self, x: Expr<'g>) -> Expr<'g> {
        tabulate(x.graph(), x.len(), |i| f64::from(i % self.size == 0))
    }

    /// Each element less the one before it.
    fn gaps(x: Expr<'g>) -> Expr<'g> {
        x - x.gather(&positions(x.len(), |i| i.saturating_sub(1)))
    }

    /// Each vector from its last element to its first.
    fn reversed(&self, x: Expr<'g>) -> Expr<'g> {
        x.gather(&positions(x.len(), |i| i - i % self.size + self.size - 1 - i % self.size))
    }

    /// Whether the support has a lower end and no other.
    fn has_floor(&self) -> bool {
        matches!(self.each.ends_within([None; 2]), [Some(_), None])
    }

    fn log_orderings(&self) -> Expr<'g> {
        log_factorial(self.each.graph.scalar(self.size as f64))
    }
}

impl<'g> JointDensity<'g> for Ordered<'g> {
    fn free_len(&self) -> usize {
        self.size
    }

    /// Increasing real numbers, which the elements' own increasing map carries into their support.
    /// Above a floor they go down from the largest, by the logit of each ratio. So the smallest can near
    /// the floor, or any its neighbour, by a coordinate of its own.
    fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        let firsts = self.firsts(free);
        let (increasing, log_slopes) = if self.has_floor() {
            let free = self.reversed(free);
            let falling = running_sums(firsts.select(free, free.inv_logit().ln()), self.size);
            (self.reversed(falling), firsts.select(0.0, -free.softplus()))
        } else {
            (running_sums(firsts.select(free, free.exp()), self.size), (1.0 - firsts) * free)
        };
        let Parameter { value, log_prior } = self.each.parameter(increasing);
        let constant = self.log_orderings() * (free.len() / self.size) as f64;
        Parameter { value, log_prior: log_prior + log_slopes.sum() + constant }
    }

    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        let (firsts, increasing) = (self.firsts(value), self.each.unconstrain(value));
        if !self.has_floor() {
            return firsts.select(increasing, Self::gaps(increasing).ln());
        }
        let falling = self.reversed(increasing);
        self.reversed(firsts.select(falling, -(-Self::gaps(falling)).exp_m1().ln()))
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        let rises = self.firsts(y).select(1.0, y.graph().scalar(0.0).lt(Self::gaps(y)));
        all_each(rises * self.each.allows(y), self.size)
    }

    fn marginal(&self, _: usize) -> Option<Distribution<'g>> {
        Some(self.each.clone())
    }

    fn describe_support(&self) -> String {
        format!("increasing, and each {}", self.each.describe_support())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        sum_each(self.each.log_density_inside(y).broadcast(y.len()), self.size)
            + self.log_orderings()
    }
}

/// Sorts draws that share a distribution; others are drawn until they come out in order.
pub(crate) fn draw_ordered(
    form: &Form,
    arguments: &[&[f64]],
    size: usize,
    rng: &mut dyn Rng,
    out: &mut [f64],
) {
    for (vector, start) in out.chunks_mut(size).zip((0..).step_by(size)) {
        let is_shared =
            |x: &&[f64]| (start..start + size).all(|i| element(x, i) == element(x, start));
        let is_exchangeable = arguments.iter().all(is_shared);
        let is_drawn = (0..ATTEMPTS).any(|_| {
            form.fill(arguments, start, rng, vector);
            if is_exchangeable {
                vector.sort_unstable_by(f64::total_cmp);
            }
            vector.is_sorted() || vector.iter().any(|x| x.is_nan())
        });
        if !is_drawn {
            vector.fill(f64::NAN);
        }
    }
}
