//! Lowers laws to distributions.

use mixwell_graph::{Expr, Graph};

use super::{Frame, Lowerer};
use crate::program::{Form, LawSpec, Quantity, TermId, Univariate};
use mixwell_distributions::{Distribution, Joint, Misuse, Sampler};

/// A distribution, with its arguments in a graph.
#[derive(Clone)]
pub enum Law<'g> {
    /// Of single numbers.
    Each(Distribution<'g>),
    /// Of whole vectors or matrices.
    Joint(Joint<'g>),
}

impl<'g> Law<'g> {
    /// The log density of each outcome in `value`.
    pub fn log_density(&self, value: Expr<'g>) -> Expr<'g> {
        match self {
            Self::Each(each) => each.log_density(value),
            Self::Joint(joint) => joint.log_density(value),
        }
    }

    /// How far each outcome is inside the nearest end of the support that depends on parameters.
    pub fn clearance(&self, value: Expr<'g>) -> Expr<'g> {
        match self {
            Self::Each(each) => each.clearance(value),
            Self::Joint(_) => value.graph().scalar(f64::INFINITY),
        }
    }

    /// What draws from it, and the values that that needs.
    pub fn sampler(&self) -> (Sampler, &[Expr<'g>]) {
        match self {
            Self::Each(each) => (each.sampler(), each.arguments()),
            Self::Joint(joint) => (joint.sampler(), joint.arguments()),
        }
    }
}

impl Univariate {
    pub fn build<'g>(
        &self,
        g: &'g Graph,
        arguments: &[Expr<'g>],
    ) -> Result<Distribution<'g>, Misuse> {
        let all = |places: &[usize]| places.iter().map(|&place| arguments[place]).collect();
        match self {
            Self::Family(family, places) => Ok(Distribution::new(g, family, all(places))),
            Self::Point(place) => Ok(Distribution::point(arguments[*place])),
            Self::Mixture(weights, parts) => {
                let parts = parts.iter().map(|part| part.build(g, arguments));
                Distribution::mixture(all(weights), parts.collect::<Result<_, _>>()?)
            }
            Self::Truncated(inner, sides) => {
                let [lower, upper] = sides.map(|side| Some(arguments[side?]));
                inner.build(g, arguments)?.truncated(lower, upper)
            }
            Self::Censored(inner, sides) => {
                let [left, right, between, upto] = sides.map(|side| Some(arguments[side?]));
                inner.build(g, arguments)?.censored(left, right, between.zip(upto))
            }
            Self::Shifted(inner, shift) => inner.build(g, arguments)?.shifted(arguments[*shift]),
            Self::Weighted(inner, weight) => {
                Ok(inner.build(g, arguments)?.weighted(arguments[*weight]))
            }
        }
    }
}

pub(crate) const CHECKED: &str = "the checker has built this law once";

impl<'g> Lowerer<'_, 'g> {
    /// A law's arguments, perhaps for only some of its elements.
    pub fn arguments(
        &mut self,
        frame: Frame,
        spec: &LawSpec,
        only: Option<&[u32]>,
    ) -> Vec<Expr<'g>> {
        let is_each = matches!(spec.form, Form::Each(_));
        let argument = |term| {
            let shape = self.program.shape(term);
            match (only, &spec.form) {
                _ if is_each && spec.shape.row => self.elements(frame, term)[0],
                (Some(only), _) if !shape.dims.is_empty() => self.flat(term).gather(only),
                (_, Form::Ordered(_))
                    if spec.shape.row && (shape.row || !shape.dims.is_empty()) =>
                {
                    let (parts, width) = (self.elements(frame, term), self.size(&spec.shape.dims));
                    self.interleaved(
                        frame,
                        &parts.iter().copied().cycle().take(width).collect::<Vec<_>>(),
                    )
                }
                _ => self.joined(frame, term),
            }
        };
        spec.terms().map(argument).collect()
    }

    pub fn build(&self, spec: &LawSpec, arguments: Vec<Expr<'g>>) -> Result<Law<'g>, Misuse> {
        let size = spec.shape.dims.last().map_or(1, |&dim| self.len(dim));
        Ok(match &spec.form {
            Form::Each(each) => Law::Each(each.build(self.g, &arguments)?),
            Form::Ordered(each) => {
                Law::Joint(Joint::ordered(each.build(self.g, &arguments)?, size)?)
            }
            Form::Structured(structure) => {
                Law::Joint(Joint::structured(structure, &arguments[1..]))
            }
            Form::Joint(family) => Law::Joint(Joint::new(family, arguments, size)),
        })
    }

    pub fn law(&mut self, frame: Frame, spec: &LawSpec, only: Option<&[u32]>) -> Law<'g> {
        let arguments = self.arguments(frame, spec, only);
        self.build(spec, arguments).expect(CHECKED)
    }

    pub(super) fn density(
        &mut self,
        frame: Frame,
        id: TermId,
        quantity: Quantity,
        spec: &LawSpec,
        value: TermId,
    ) -> Vec<Expr<'g>> {
        let Form::Each(each) = &spec.form else {
            return vec![self.law(frame, spec, None).log_density(self.joined(frame, value))];
        };
        let (g, operands) = (self.g, spec.terms().chain([value]).collect::<Vec<_>>());
        self.elementwise(frame, id, &operands, |operands| {
            let (law, value) =
                (each.build(g, operands).expect(CHECKED), operands[operands.len() - 1]);
            match quantity {
                Quantity::Density => law.log_density(value),
                Quantity::Cdf => law.log_cdf(value),
                Quantity::Survival => law.log_survival(value),
            }
        })
    }
}
