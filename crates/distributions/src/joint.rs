//! A distribution of vectors or matrices with its arguments.

use std::rc::Rc;

use mixwell_graph::Expr;

use super::density::JointDensity;
use super::family::Recipe;
use super::vectors::{are_many, components, positions, tile};
use super::{
    Distribution, Domain, Family, Misuse, Outcome, Parameter, Requirement, Sampler, Shape,
    Structure, ensure,
};

/// Independent vectors or matrices of one size. They lie end to end in one expression, row-major.
#[derive(Clone)]
pub struct Joint<'g> {
    pub(crate) density: Rc<dyn JointDensity<'g> + 'g>,
    pub(crate) value_len: usize,
    pub(crate) arguments: Vec<Expr<'g>>,
    pub(crate) requirements: Vec<Requirement<'g>>,
    /// Summands that are NaN if a requirement fails which the density does not enforce.
    pub(crate) guards: Vec<Expr<'g>>,
    pub(crate) sampler: Sampler,
}

impl<'g> Joint<'g> {
    /// A member of `family` for vectors of `size` elements, or square matrices of `size` rows. A
    /// vector argument is a scalar, one vector, or one for each outcome; a matrix is shared by all.
    ///
    /// Panics if the family is univariate or structured, or an argument is missing.
    pub fn new(family: &'static Family, arguments: Vec<Expr<'g>>, size: usize) -> Self {
        let Recipe::Joint { density, draw } = family.recipe else {
            panic!("{} is univariate or structured", family.name);
        };
        let (mut requirements, mut guards) = (Vec::new(), Vec::new());
        for (spec, &x) in family.arguments.iter().zip(&arguments) {
            let new =
                |parts: &[Expr<'g>]| Requirement::new(family.name, spec.name, spec.domain, parts);
            let whole =
                if spec.domain == Domain::Simplex { new(&components(x, size)) } else { new(&[x]) };
            let Some(whole) = whole else { continue };
            requirements.push(whole);
            // A row's components are often known to be in their domain, which their whole is not.
            let checked = match spec.domain {
                _ if whole.is_implied_by_density() => Vec::new(),
                Domain::Positive if spec.shape == Shape::Vector && are_many(x, size) => {
                    components(x, size).chunks(1).filter_map(new).collect()
                }
                _ => vec![whole],
            };
            guards.extend(checked.iter().map(|requirement| requirement.guard().sum()));
        }
        Self {
            density: density(&arguments, size),
            value_len: if family.outcome == Outcome::Matrix { size * size } else { size },
            guards,
            requirements,
            sampler: Sampler::joint(family, draw, size),
            arguments,
        }
    }

    /// The number of unconstrained coordinates of one outcome.
    pub fn free_len(&self) -> usize {
        self.density.free_len()
    }

    /// The number of elements of one outcome.
    pub fn value_len(&self) -> usize {
        self.value_len
    }

    /// Whether the density has a finite integral.
    pub fn is_proper(&self) -> bool {
        self.sampler.is_proper()
    }

    /// Refuses a distribution that cannot be a parameter's prior.
    pub fn check_prior(&self) -> Result<(), Misuse> {
        ensure(
            !self.density.is_discrete(),
            "a parameter needs a continuous prior, and these are counts",
        )
    }

    /// The values that [`Sampler::draw`] needs.
    pub fn arguments(&self) -> &[Expr<'g>] {
        &self.arguments
    }

    /// Random draws.
    pub fn sampler(&self) -> Sampler {
        self.sampler.clone()
    }

    /// The conditions on its arguments that are not known to hold.
    pub fn requirements(&self) -> Vec<Requirement<'g>> {
        self.requirements.clone()
    }

    /// For each outcome in `y`, 1 if it is possible and otherwise 0.
    pub fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        self.density.allows(y).broadcast(y.len() / self.value_len)
    }

    /// What a possible outcome is, to follow "must be".
    pub fn describe_support(&self) -> String {
        self.density.describe_support()
    }

    /// The log density of each outcome in `y`, constants included. It is minus infinity outside the
    /// support, and NaN if an argument is outside its domain.
    pub fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.allows(y).select(self.guarded(self.density.log_density(y)), f64::NEG_INFINITY)
    }

    /// The parameter that has this prior and these unconstrained coordinates.
    pub fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        let Parameter { value, log_prior } = self.density.parameter(free);
        Parameter { value, log_prior: self.guarded(log_prior) }
    }

    /// The coordinates at which [`parameter`](Self::parameter) has this value.
    pub fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        self.density.unconstrain(value)
    }

    /// The mean, where it has a closed form, with the length of the argument that sets it.
    pub fn mean(&self) -> Option<Expr<'g>> {
        self.density.mean()
    }

    /// The law of each of `len` elements alone, if it is a simple one. For an ordered vector it is
    /// their law before they are sorted.
    pub fn marginal(&self, len: usize) -> Option<Distribution<'g>> {
        self.density.marginal(len)
    }

    /// The mean and the covariance, as they were given, if the distribution is normal.
    pub fn gaussian(&self) -> Option<(Expr<'g>, Expr<'g>)> {
        self.density.gaussian()
    }

    /// If the coordinates `free` are independent normals about 0: what turns them into the outcome, and
    /// their standard deviations. Those are NaN if an argument is outside its domain.
    pub fn structure(&self, free: Expr<'g>) -> Option<(&Structure, Expr<'g>)> {
        let (structure, scales) = self.density.structure()?;
        Some((structure, self.guarded(tile(scales, free.len()))))
    }

    /// Those standard deviations for one outcome, whatever the arguments' domains.
    pub fn component_scales(&self) -> Option<Expr<'g>> {
        Some(self.density.structure()?.1)
    }

    /// The standard deviation of the coordinates `free`, if each outcome's are normals about 0 that
    /// differ in nothing.
    pub fn radius(&self, free: Expr<'g>) -> Option<Expr<'g>> {
        let radius = self.density.radius().filter(|_| !free.is_empty())?;
        let each = || radius.gather(&positions(free.len(), |i| i / self.free_len()));
        Some(if radius.len() == 1 { radius } else { each() })
    }

    fn guarded(&self, log_density: Expr<'g>) -> Expr<'g> {
        self.guards.iter().fold(log_density, |sum, &guard| sum + guard)
    }
}
