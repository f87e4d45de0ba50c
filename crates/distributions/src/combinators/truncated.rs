//! `truncated`: a distribution given that the outcome lies between two bounds, both included.

use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use mixwell_graph::{Expr, Graph, Plan};
use rand::Rng;

use crate::density::{Density, End, Tail, Window};
use crate::families::UNIFORM;
use crate::logs::by_smaller_tail;
use crate::sampler::{Form, uniform};
use crate::specials::floor;
use crate::support::{Measure, Support, at_most, below, count_before, larger, smaller};
use crate::{Distribution, Misuse, Outcome, Requirement, ensure};

/// How many plain draws to try before inverting the distribution function, which costs far more.
const ATTEMPTS: usize = 64;

impl<'g> Distribution<'g> {
    /// The distribution given that `lower <= Y <= upper`.
    pub fn truncated(
        &self,
        lower: Option<Expr<'g>>,
        upper: Option<Expr<'g>>,
    ) -> Result<Self, Misuse> {
        ensure(lower.or(upper).is_some(), "give a bound, as in `truncated(d, lower = 0)`")?;
        self.check_inside("truncated")?;
        ensure(
            !matches!(self.outcome(), Outcome::Binary | Outcome::Class),
            "only numbers can be truncated, and not classes",
        )?;
        ensure(
            self.measure() != Measure::Mixed,
            "truncate the continuous component alone, as in `mixture(w, 0, truncated(…))`",
        )?;
        let or = |bound: Option<_>, far| bound.unwrap_or(self.graph.scalar(far));
        let restricted = self.restrict(or(lower, f64::NEG_INFINITY), or(upper, f64::INFINITY));
        Ok(match restricted.density.support() {
            Support { lower: Some(lower), upper: Some(upper), .. } if !self.is_proper() => {
                Self::new(self.graph, &UNIFORM, vec![lower.at, upper.at])
            }
            _ => restricted,
        })
    }

    pub(crate) fn restrict(&self, lower: Expr<'g>, upper: Expr<'g>) -> Self {
        let is_discrete = self.measure() == Measure::Discrete;
        let (above, least, most) = match is_discrete {
            true => (count_before(lower), count_before(lower) + 1.0, floor(upper)),
            false => (lower, lower, upper),
        };
        let window = match self.is_proper() {
            true => self.window(above, most),
            false => Window { above, upto: most, log_mass: self.graph.scalar(0.0) },
        };
        let cut = Support::interval(least, most);
        let support = self.density.support().within(cut);
        let own = support.lower.zip(support.upper).and_then(|(lower, upper)| {
            let holds = if is_discrete { at_most } else { below }(lower.at, upper.at);
            let must_be = "above the lower bound, with some outcome between them";
            Requirement::stated("truncated", "upper", must_be, upper.at, holds)
        });
        let truncation = Truncation { inner: self.form.clone(), log_cdf: OnceLock::new() };
        let form = Form::Truncated(Arc::new(truncation));
        let density = Rc::new(Truncated { inner: self.clone(), window, support, cut });
        let parts = std::slice::from_ref(self);
        Self {
            own: Vec::from_iter(own),
            ..Self::assemble(self.graph, form, density, &[lower, upper], parts)
        }
    }
}

struct Truncated<'g> {
    inner: Distribution<'g>,
    window: Window<'g>,
    support: Support<'g>,
    /// The bounds as they were given.
    cut: Support<'g>,
}

impl<'g> Density<'g> for Truncated<'g> {
    fn support(&self) -> Support<'g> {
        self.support
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        self.inner.density.allows(y) * self.support.contains(y)
    }

    fn ends(&self, y: Expr<'g>, exact: Expr<'g>) -> Vec<End<'g>> {
        [self.inner.density.ends(y, exact), self.cut.ends()].concat()
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.inner.log_density_inside(y) - self.window.log_mass
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        by_smaller_tail(tail, |tail| {
            let (above, upto) = tail.pick((self.window.above, y), (y, self.window.upto));
            self.inner.window(above, upto).log_mass - self.window.log_mass
        })
    }

    fn mean(&self) -> Expr<'g> {
        self.inner.density.mean_within(self.window)
    }

    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        self.inner.density.mean_within(Window {
            above: larger(window.above, self.window.above),
            upto: smaller(window.upto, self.window.upto),
            log_mass: window.log_mass + self.window.log_mass,
        })
    }
}

/// What it takes to draw from a truncated distribution.
pub(crate) struct Truncation {
    pub inner: Form,
    /// The truncated log CDF, as a function of the arguments and then the outcome.
    log_cdf: OnceLock<Plan>,
}

impl Truncation {
    /// Draws by rejection, or where that is slow by inversion. Both are exact.
    pub fn draw(&self, arguments: &[f64], rng: &mut dyn Rng) -> f64 {
        let (lower, upper) = (arguments[0], arguments[1]);
        for _ in 0..ATTEMPTS {
            let y = self.inner.draw(&arguments[2..], rng);
            if y.is_nan() || (lower..=upper).contains(&y) {
                return y;
            }
        }
        let mut evaluator = self.log_cdf.get_or_init(|| self.plan()).evaluator();
        let mut inputs = [arguments, &[0.0]].concat();
        let level = uniform(rng).ln();
        let mut is_defined = lower <= upper;
        let mut reaches = |y: f64| {
            inputs[arguments.len()] = y;
            evaluator.run(&inputs);
            let log_cdf = evaluator.output(0)[0];
            is_defined &= !log_cdf.is_nan();
            log_cdf >= level || log_cdf.is_nan()
        };
        let y = match self.inner.outcome() {
            Outcome::Count => first_count(lower.max(0.0).ceil(), &mut reaches),
            _ => first_number(lower, upper, &mut reaches),
        };
        if is_defined { y } else { f64::NAN }
    }

    fn plan(&self) -> Plan {
        let graph = Graph::new();
        let arguments: Vec<_> = (0..2 + self.inner.arity()).map(|_| graph.input(1)).collect();
        let truncated =
            self.inner.with(&graph, &arguments[2..]).restrict(arguments[0], arguments[1]);
        Plan::new(&graph, &[truncated.log_cdf(graph.input(1))])
    }
}

/// The first whole number from `least` on at which `reaches` holds.
fn first_count(least: f64, reaches: &mut impl FnMut(f64) -> bool) -> f64 {
    let (mut short, mut step) = (least - 1.0, 1.0);
    while !reaches(short + step) {
        short += step;
        step *= 2.0;
    }
    while step > 1.0 {
        step /= 2.0;
        if !reaches(short + step) {
            short += step;
        }
    }
    short + 1.0
}

/// The first number between the bounds at which `reaches` holds. Halving the count of floating-point
/// numbers that remain takes at most 64 steps, whatever the scale.
fn first_number(lower: f64, upper: f64, reaches: &mut impl FnMut(f64) -> bool) -> f64 {
    // Its own inverse: it puts the bit patterns of negative numbers in order.
    let flip = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let number = |rank: i64| f64::from_bits(flip(rank) as u64);
    let [mut short, mut far] = [lower, upper].map(|x| flip(x.to_bits() as i64));
    while short.saturating_add(1) < far {
        let middle = short.midpoint(far);
        if reaches(number(middle)) { far = middle } else { short = middle }
    }
    number(far)
}
