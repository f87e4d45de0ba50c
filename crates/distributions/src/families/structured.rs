//! Normal vectors about zero whose dependence comes from a matrix of data.

use crate::family::{Recipe, matrix, scalar};
use crate::structure::Dependence;
use crate::{Argument, Domain, Family, Outcome};

const ADJACENCY: Argument = matrix("W", Domain::NonNegative);
const SCALE: Argument = scalar("sigma", Domain::Positive);

pub static CORRELATED_NORMAL: Family = Family {
    name: "correlated_normal",
    arguments: &[matrix("A", Domain::Real), SCALE],
    outcome: Outcome::Vector,
    recipe: Recipe::Structured(Dependence::Covariance),
};

pub static ICAR: Family = Family {
    name: "icar",
    arguments: &[ADJACENCY, SCALE],
    outcome: Outcome::Vector,
    recipe: Recipe::Structured(Dependence::Icar),
};

pub static CAR: Family = Family {
    name: "car",
    arguments: &[ADJACENCY, SCALE, scalar("rho", Domain::Correlation)],
    outcome: Outcome::Vector,
    recipe: Recipe::Structured(Dependence::Car),
};

pub static BYM2: Family = Family {
    name: "bym2",
    arguments: &[ADJACENCY, SCALE, scalar("rho", Domain::Probability)],
    outcome: Outcome::Vector,
    recipe: Recipe::Structured(Dependence::Bym2),
};
