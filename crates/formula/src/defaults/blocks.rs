//! Sorts a design's columns into blocks, each with a prior that no baseline, origin or unit changes.

use std::collections::HashMap;

use mixwell_language::design::{Design, Terms, Training, Type, unit_covariance};
use mixwell_system::Shared;

use super::scales::{Scales, robust_spread, spread};

/// The most columns whose coefficients have a joint prior.
const LARGEST: usize = 400;
/// A factor with more levels has an effect for each, since a joint prior costs their square.
const FEW_LEVELS: usize = 30;

/// Columns whose coefficients have a prior together.
pub(crate) struct Block {
    pub columns: Vec<usize>,
    pub scale: f64,
    pub shape: Shape,
    /// How many times an outlier or a long tail has swollen the spread of its numbers.
    pub skew: f64,
}

/// The covariance of a block's coefficients, over the square of its scale.
#[derive(Clone)]
pub(crate) enum Shape {
    Independent,
    /// Differences from a baseline, when every level has an independent effect.
    Contrasts,
    /// The language's `unit_covariance` of the columns.
    Joint {
        covariance: Vec<f64>,
        is_centred: bool,
    },
}

impl Shape {
    pub fn covariance(&self, i: usize, j: usize) -> f64 {
        match self {
            Self::Independent => f64::from(i == j),
            Self::Contrasts => 1.0 + f64::from(i == j),
            Self::Joint { covariance, .. } => covariance[i * covariance.len().isqrt() + j],
        }
    }
}

/// Terms that are made from the same data columns, as `x`, `I(x^2)` and `x:f` are, form a block.
/// `has_classes` if each column has a coefficient for each class.
pub(crate) fn blocks(
    (terms, design, matrix): (&Terms, &Design, &[Shared<f64>]),
    scales: Scales,
    has_classes: bool,
    training: &Training,
) -> Vec<Block> {
    // With no intercept, the coefficients must reach the level of the response.
    let has_intercept = terms.intercept != Some(false);
    let reach = if has_intercept {
        scales.reach()
    } else {
        scales.breadth * scales.unit.hypot(scales.centre)
    };
    let constant = design.standing_for_intercept().next().filter(|_| !has_intercept);
    let alone = |&j: &usize| {
        let robust = robust_spread(&matrix[j]);
        Block {
            columns: vec![j],
            scale: reach / robust,
            shape: Shape::Independent,
            skew: spread(&matrix[j]) / robust,
        }
    };
    let mut blocks = Vec::new();
    for (own, columns) in relatives(terms, design) {
        let variables = own.iter().flat_map(|&term| &terms.terms[term]);
        let variables =
            Vec::from_iter(variables.map(|&v| training.expression(&terms.variables[v]).ok()));
        let is_factor = matches!(&variables[..], [Some(only)] if *only.kind() != Type::Number);
        let is_centred = !constant.is_some_and(|column| columns.contains(&column));
        let mut skew = 1.0;
        let (scale, shape) = match columns.len() {
            _ if is_factor && !is_centred => (reach, Shape::Independent),
            FEW_LEVELS.. if is_factor && !has_classes => (reach, Shape::Contrasts),
            2..=LARGEST => {
                let numbers = variables.iter().flatten().filter(|it| *it.kind() == Type::Number);
                let numbers = numbers.filter_map(|it| it.numbers(training.kept).ok());
                skew = numbers.map(|x| spread(&x) / robust_spread(&x)).fold(1.0, f64::max);
                let values: Vec<&[f64]> = columns.iter().map(|&j| &*matrix[j]).collect();
                let covariance = unit_covariance(&values, is_centred);
                (reach * skew * (own.len() as f64).sqrt(), Shape::Joint { covariance, is_centred })
            }
            _ => {
                blocks.extend(columns.iter().map(alone));
                continue;
            }
        };
        blocks.push(Block { columns, scale, shape, skew });
    }
    blocks
}

/// Each set of terms that share data columns, with its columns of the design.
fn relatives(terms: &Terms, design: &Design) -> Vec<(Vec<usize>, Vec<usize>)> {
    let mut parent: Vec<usize> = (0..terms.terms.len()).collect();
    let root = |parent: &[usize], term: usize| {
        let ancestors = std::iter::successors(Some(term), |&t| Some(parent[t]).filter(|&p| p != t));
        ancestors.last().unwrap_or(term)
    };
    let mut first_use = HashMap::new();
    for (place, term) in terms.terms.iter().enumerate() {
        for (name, _) in term.iter().flat_map(|&v| terms.variables[v].names()) {
            let [a, b] =
                [*first_use.entry(name).or_insert(place), place].map(|it| root(&parent, it));
            parent[a.max(b)] = a.min(b);
        }
    }
    let mut sets = vec![(Vec::new(), Vec::new()); parent.len()];
    (0..parent.len()).for_each(|term| sets[root(&parent, term)].0.push(term));
    for (column, term) in design.terms().iter().enumerate() {
        term.iter().for_each(|&term| sets[root(&parent, term)].1.push(column));
    }
    sets.retain(|(_, columns)| !columns.is_empty());
    sets
}
