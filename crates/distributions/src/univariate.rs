//! A distribution of numbers with its arguments, and the checks that surround its formulas.

use std::rc::Rc;

use mixwell_graph::{Expr, Graph};

use super::combinators::Observation;
use super::density::{Density, Placement, Tail, Window};
use super::family::Recipe;
use super::logs::log1m_exp;
use super::sampler::Form;
use super::support::{Bound, Measure, Support, is_unbounded};
use super::{Family, Misuse, Outcome, Parameter, Requirement, Sampler, ensure};

/// Independent outcomes, one for each element of the arguments.
#[derive(Clone)]
pub struct Distribution<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) form: Form,
    pub(crate) arguments: Vec<Expr<'g>>,
    pub(crate) density: Rc<dyn Density<'g> + 'g>,
    /// The conditions that the density does not enforce by way of its parts.
    pub(crate) own: Vec<Requirement<'g>>,
    /// The conditions of its parts.
    pub(crate) inherited: Vec<Requirement<'g>>,
    pub(crate) observation: Observation<'g>,
}

/// An unbounded distribution as `location + scale * standard`.
#[derive(Clone)]
pub struct LocationScale<'g> {
    pub location: Expr<'g>,
    pub scale: Expr<'g>,
    /// Whether it is the outcome's logarithm that has this form.
    pub logarithmic: bool,
    pub standard: Distribution<'g>,
}

impl<'g> Distribution<'g> {
    /// A member of `family`. Vector arguments come last, as one expression for each component.
    ///
    /// Panics if the family is not univariate, or an argument is missing.
    pub fn new(graph: &'g Graph, family: &'static Family, arguments: Vec<Expr<'g>>) -> Self {
        let (Recipe::Univariate { density, .. } | Recipe::Counts { density, .. }) = family.recipe
        else {
            panic!("{} is a joint distribution", family.name);
        };
        let own = Requirement::of_family(family, &arguments);
        let form = Form::Family { family, arity: arguments.len() };
        Self { own, ..Self::assemble(graph, form, density(graph, &arguments), &arguments, &[]) }
    }

    /// A distribution whose arguments are `first` and then those of each of its parts.
    pub(crate) fn assemble(
        graph: &'g Graph,
        form: Form,
        density: Rc<dyn Density<'g> + 'g>,
        first: &[Expr<'g>],
        parts: &[Self],
    ) -> Self {
        let arguments =
            first.iter().chain(parts.iter().flat_map(Self::arguments)).copied().collect();
        let inherited = parts.iter().flat_map(Self::requirements).collect();
        let observation = Observation::default();
        Self { graph, form, arguments, density, own: Vec::new(), inherited, observation }
    }

    /// What kind of number it gives.
    pub fn outcome(&self) -> Outcome {
        self.form.outcome()
    }

    /// Whether the density integrates to 1.
    pub fn is_proper(&self) -> bool {
        self.form.is_proper()
    }

    /// The values that [`Sampler::draw`] needs.
    pub fn arguments(&self) -> &[Expr<'g>] {
        &self.arguments
    }

    /// Random draws, which take no account of censoring or weights.
    pub fn sampler(&self) -> Sampler {
        Sampler::independent(self.form.clone())
    }

    /// The conditions on its arguments that are not known to hold.
    pub fn requirements(&self) -> Vec<Requirement<'g>> {
        let all = self.own.iter().chain(&self.inherited).copied();
        all.chain(self.observation.requirements()).collect()
    }

    /// 1 where `y` is a possible outcome, and 0 elsewhere.
    pub fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        self.spread(self.observation.allows(y, self.density.allows(y)), y.len())
    }

    /// What a possible outcome is, to follow "must be".
    pub fn describe_support(&self) -> String {
        self.density.support().describe() + self.observation.describe_limits()
    }

    /// The log density of each element of `y`, constants included, as censored and weighted. It is
    /// minus infinity outside the support, and NaN where an argument is outside its domain.
    pub fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let exact = self.density.allows(y).select(self.log_density_inside(y), f64::NEG_INFINITY);
        self.spread(self.observation.log_likelihood(self, y, exact), y.len())
    }

    /// `ln P(Y <= y)`.
    pub fn log_cdf(&self, y: Expr<'g>) -> Expr<'g> {
        self.spread(self.log_tail(y, Tail::Lower), y.len())
    }

    /// `ln P(Y > y)`.
    pub fn log_survival(&self, y: Expr<'g>) -> Expr<'g> {
        self.spread(self.log_tail(y, Tail::Upper), y.len())
    }

    /// The mean. For a Cauchy or Student distribution that has none, it is the centre.
    pub fn mean(&self) -> Expr<'g> {
        self.spread(self.density.mean(), 1)
    }

    /// The probability of each class, if the outcome is binary or a class.
    pub fn class_probabilities(&self) -> Option<Vec<Expr<'g>>> {
        matches!(self.outcome(), Outcome::Binary | Outcome::Class).then_some(())?;
        let last = self.density.support().upper?.at.number()? as u32;
        let probability = |code: u32| self.log_density_inside(self.graph.scalar(code.into())).exp();
        Some((0..=last).map(|code| self.spread(probability(code), 1)).collect())
    }

    /// Refuses a distribution that cannot be a parameter's prior.
    pub fn check_prior(&self) -> Result<(), Misuse> {
        ensure(
            self.observation.is_plain(),
            "`censored` and `weighted` describe observations, so they cannot be a parameter's prior",
        )?;
        ensure(
            self.measure() == Measure::Continuous || self.is_discrete(),
            "a parameter's prior must be either continuous or on whole numbers",
        )
    }

    /// Whether it gives only whole numbers.
    pub fn is_discrete(&self) -> bool {
        self.measure() == Measure::Discrete && self.outcome() != Outcome::Real
    }

    /// The lower and the upper end of the part of the support that is within `bounds`.
    pub fn ends_within(&self, bounds: [Option<Expr<'g>>; 2]) -> [Option<Expr<'g>>; 2] {
        let Support { lower, upper, .. } = self.support_within(bounds);
        [lower, upper].map(|bound| Some(bound?.at))
    }

    /// The parameter that has this prior and these unconstrained coordinates, one an element.
    pub fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        self.parameter_within(free, [None; 2])
    }

    /// The value that has these coordinates, and the logarithm of its slope in each.
    pub fn constrain(&self, free: Expr<'g>) -> (Expr<'g>, Expr<'g>) {
        self.density.support().constrain(free)
    }

    /// A parameter that is kept within a lower and an upper bound. Its density is not scaled up to make good
    /// what they cut off.
    pub fn parameter_within(&self, free: Expr<'g>, bounds: [Option<Expr<'g>>; 2]) -> Parameter<'g> {
        let (value, log_slope) = self.support_within(bounds).constrain(free);
        let terms = self.log_density_inside(value) + log_slope;
        Parameter { value, log_prior: terms.broadcast(free.len()).sum() }
    }

    /// The coordinates at which [`parameter`](Self::parameter) has this value. They are not finite
    /// on or outside the bounds.
    pub fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        self.unconstrain_within(value, [None; 2])
    }

    /// The same for [`parameter_within`](Self::parameter_within).
    pub fn unconstrain_within(&self, value: Expr<'g>, bounds: [Option<Expr<'g>>; 2]) -> Expr<'g> {
        self.support_within(bounds).unconstrain(value)
    }

    fn support_within(&self, bounds: [Option<Expr<'g>>; 2]) -> Support<'g> {
        let [lower, upper] = bounds.map(|bound| bound.and_then(Bound::closed));
        self.density.support().within(Support { lower, upper, ..Support::REAL })
    }

    /// The distribution as a shifted and scaled standard one, if it is unbounded and has that form.
    pub fn location_scale(&self) -> Option<LocationScale<'g>> {
        let (Form::Family { family, .. }, [shape @ .., location, scale]) =
            (&self.form, self.arguments())
        else {
            return None;
        };
        let (family, logarithmic) = match self.density.placement()? {
            Placement::Outcome => (*family, false),
            Placement::Logarithm(of) => (of, true),
        };
        let unit = [self.graph.scalar(0.0), self.graph.scalar(1.0)];
        let standard = Self::new(self.graph, family, [shape, &unit].concat());
        Some(LocationScale { location: *location, scale: *scale, logarithmic, standard })
    }

    /// Whether every element is `normal(0, 1)`.
    pub fn is_standard_normal(&self) -> bool {
        let is_always =
            |x: Expr, value| x.constant().is_some_and(|all| all.iter().all(|&x| x == value));
        matches!(self.form, Form::Family { family, .. } if family.name == "normal")
            && is_always(self.arguments[0], 0.0)
            && is_always(self.arguments[1], 1.0)
    }

    pub(crate) fn measure(&self) -> Measure {
        self.density.support().measure
    }

    /// The log density of an exact observation that is known to be in the support.
    pub(crate) fn log_density_inside(&self, y: Expr<'g>) -> Expr<'g> {
        let unchecked = self.own.iter().filter(|requirement| !requirement.is_implied_by_density());
        unchecked.fold(self.density.log_density(y), |sum, requirement| sum + requirement.guard())
    }

    /// The log probability of a tail, at any `y`.
    pub(crate) fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let support = self.density.support();
        let least = support.lower.filter(|_| support.measure == Measure::Discrete);
        let inside = |y: Expr<'g>| match least {
            // Truncation at zero is common, and needs no special function.
            Some(least) if least.at.id() == y.id() => {
                let first = self.density.log_density(y);
                tail.pick(first, log1m_exp(first))
            }
            _ => self.density.log_tail(y, tail),
        };
        let (before, after) = tail.pick((f64::NEG_INFINITY, 0.0), (0.0, f64::NEG_INFINITY));
        let unchecked = self.own.iter().filter(|requirement| !requirement.is_implied_by_tails());
        let total = support.between_ends(y, inside, before, after);
        unchecked.fold(total, |sum, requirement| sum + requirement.guard())
    }

    /// The event `above < Y <= upto`, whose probability is a difference of the two smaller tails.
    pub(crate) fn window(&self, above: Expr<'g>, upto: Expr<'g>) -> Window<'g> {
        let (before_end, after_start) =
            (self.log_tail(upto, Tail::Lower), self.log_tail(above, Tail::Upper));
        let log_mass = if is_unbounded(above) {
            before_end
        } else if is_unbounded(upto) {
            after_start
        } else {
            let is_low = before_end.lt(after_start);
            let whole = is_low.select(before_end, after_start);
            let excluded =
                is_low.select(self.log_tail(above, Tail::Lower), self.log_tail(upto, Tail::Upper));
            whole.eq(f64::NEG_INFINITY).select(whole, whole + log1m_exp(excluded - whole))
        };
        Window { above, upto, log_mass }
    }

    /// `x` with an element for each of the arguments' elements, and at least `len`.
    fn spread(&self, x: Expr<'g>, len: usize) -> Expr<'g> {
        let lens = self.arguments.iter().map(|argument| argument.len()).chain([len, x.len()]);
        x.broadcast(lens.filter(|&len| len != 1).max().unwrap_or(1))
    }
}
