//! What the language needs to know of a named distribution before it has arguments.

use std::fmt;
use std::rc::Rc;

use mixwell_graph::{Expr, Graph};
use rand::Rng;

use super::Domain;
use super::density::{Density, JointDensity};
use super::structure::Dependence;

/// A named distribution, such as `normal`. Names and arguments are Stan's.
pub struct Family {
    pub name: &'static str,
    pub arguments: &'static [Argument],
    pub(crate) outcome: Outcome,
    pub(crate) recipe: Recipe,
}

/// One argument of a family.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub name: &'static str,
    pub domain: Domain,
    pub shape: Shape,
}

/// How many numbers an argument has for one outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Vector,
    /// The knots of a cubic spline, which are two fewer than its coefficients in the vector before.
    Knots,
    Matrix,
}

/// What kind of thing a distribution gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Real,
    /// A whole number.
    Count,
    /// 0 or 1.
    Binary,
    /// The code of a level, counted from 0.
    Class,
    Vector,
    Matrix,
}

/// Draws one number, given arguments that are in their domains.
pub(crate) type Draw = fn(&[f64], &mut dyn Rng) -> f64;

/// Fills the last slice with vectors of the given size, from whole flat arguments.
pub(crate) type JointDraw = fn(&[&[f64]], usize, &mut dyn Rng, &mut [f64]);

type MakeDensity = for<'g> fn(&'g Graph, &[Expr<'g>]) -> Rc<dyn Density<'g> + 'g>;

/// How to make a family's density, and how to draw from it.
#[derive(Clone, Copy)]
pub(crate) enum Recipe {
    Univariate {
        density: MakeDensity,
        /// An improper family has none.
        draw: Option<Draw>,
    },
    /// A Poisson count, about a mean whose logarithm may itself be drawn.
    Counts { density: MakeDensity, log_mean: Draw },
    Joint {
        density: for<'g> fn(&[Expr<'g>], usize) -> Rc<dyn JointDensity<'g> + 'g>,
        draw: JointDraw,
    },
    /// A normal vector whose first argument is a matrix of data.
    Structured(Dependence),
}

impl Family {
    /// What kind of thing it gives.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Whether it is built from a [`Structure`](crate::Structure).
    pub fn is_structured(&self) -> bool {
        matches!(self.recipe, Recipe::Structured(_))
    }

    /// Each argument of a univariate family, with its share of a list that has every component.
    pub(crate) fn components<'a, T>(
        &self,
        all: &'a [T],
    ) -> impl Iterator<Item = (&'static Argument, &'a [T])> {
        let has_knots = self.arguments.last().is_some_and(|last| last.shape == Shape::Knots);
        self.arguments.iter().scan(all, move |rest, spec| {
            let len = match spec.shape {
                Shape::Scalar => 1,
                Shape::Vector if has_knots => rest.len() / 2 + 1,
                _ => rest.len(),
            };
            Some((spec, rest.split_off(..len)?))
        })
    }
}

impl fmt::Debug for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

pub(crate) const fn scalar(name: &'static str, domain: Domain) -> Argument {
    Argument { name, domain, shape: Shape::Scalar }
}

pub(crate) const fn vector(name: &'static str, domain: Domain) -> Argument {
    Argument { name, domain, shape: Shape::Vector }
}

pub(crate) const fn matrix(name: &'static str, domain: Domain) -> Argument {
    Argument { name, domain, shape: Shape::Matrix }
}
