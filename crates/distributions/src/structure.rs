//! A structured normal vector as a sum of fixed directions, each times an independent normal.
//!
//! The directions are eigenvectors of a matrix of data, which are found once. Parameters then change
//! only the components' standard deviations, so no gradient needs a factorisation.

use std::rc::Rc;
use std::sync::Arc;

use mixwell_graph::{Expr, Matrix};
use mixwell_numerics::special::LN_SQRT_TAU;
use mixwell_numerics::{Dense, symmetric_eigenpairs};
use mixwell_system::Shared;
use nalgebra::{DMatrix, DVector};
use rand::Rng;

use crate::density::JointDensity;
use crate::family::Recipe;
use crate::sampler::standard_normal;
use crate::vectors::{element, positions, sum_each, tile};
use crate::{Family, Joint, Misuse, Parameter, Requirement, Sampler, ensure};

/// The most rows that the matrix may have. The work grows with their cube.
const MOST_ROWS: usize = 4000;
/// How far a matrix that was written with few digits may be from symmetric or semi-definite, and an
/// outcome from the span of the directions, as a share of their size.
const ROUNDING: f64 = 1e-6;
/// An eigenvalue below this share of the largest is zero.
const NULL: f64 = 1e-11;

/// What the matrix says of the vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependence {
    Covariance,
    Icar,
    Car,
    Bym2,
}

/// The matrix of a structured family, taken apart.
pub struct Structure {
    family: &'static Family,
    dependence: Dependence,
    /// A column for each component.
    directions: Matrix,
    /// Those in which the vector does not vary.
    still: Vec<Shared<f64>>,
    /// The squared lengths in which the directions are orthonormal: a weight for each element.
    metric: Vec<f64>,
    /// For each component, the number that its variance depends on.
    spectrum: Vec<f64>,
}

impl Structure {
    /// Decomposes a square, row-major `matrix`, whose rows have the given labels.
    ///
    /// Panics if the family is not structured.
    pub fn new(family: &'static Family, matrix: &[f64], labels: &[String]) -> Result<Self, Misuse> {
        let Recipe::Structured(dependence) = family.recipe else {
            panic!("{} is not structured", family.name);
        };
        let (size, name) = (labels.len(), family.arguments[0].name);
        let subject = format!("the `{name}` of `{}`", family.name);
        check_entries(dependence, matrix, labels)
            .map_err(|it| Misuse(format!("{subject} {it}")))?;
        let entry = |i: usize, j: usize| 0.5 * (matrix[i * size + j] + matrix[j * size + i]);
        let degrees: Vec<f64> = (0..size).map(|i| (0..size).map(|j| entry(i, j)).sum()).collect();
        let weight = |&degree: &f64| {
            if dependence == Dependence::Car && degree > 0.0 { degree } else { 1.0 }
        };
        let metric: Vec<f64> = degrees.iter().map(weight).collect();
        let (mut directions, mut still, mut spectrum) = (Vec::new(), Vec::new(), Vec::new());
        for part in connected_parts(size, |i, j| entry(i, j) != 0.0) {
            let decomposed =
                symmetric_eigenpairs(&Dense::from_fn(part.len(), part.len(), |i, j| {
                    let (i, j) = (part[i], part[j]);
                    match dependence {
                        Dependence::Covariance => entry(i, j),
                        Dependence::Car => entry(i, j) / (metric[i] * metric[j]).sqrt(),
                        _ if part.len() == 1 => 1.0,
                        _ => f64::from(i == j) * degrees[i] - entry(i, j),
                    }
                }));
            let (values, vectors) =
                decomposed.ok_or(Misuse(format!("{subject} has no eigenvectors")))?;
            let (least, most) = values.iter().fold((0.0, 0.0), |(a, b), &x| (x.min(a), x.max(b)));
            ensure(
                dependence != Dependence::Covariance || least >= -ROUNDING * most,
                format!(
                    "{subject} must be positive semi-definite, but it has an eigenvalue of {least:.3e}"
                ),
            )?;
            let is_null = |k: usize| values[k] <= NULL * most;
            // The geometric mean of the variances of an intrinsic field (Riebler et al. 2016).
            let variance = |i: usize| -> f64 {
                (0..part.len())
                    .filter(|&k| !is_null(k))
                    .map(|k| vectors.row(k)[i].powi(2) / values[k])
                    .sum()
            };
            let scaling =
                ((0..part.len()).map(|i| variance(i).ln()).sum::<f64>() / part.len() as f64).exp();
            for (k, &value) in values.iter().enumerate() {
                let mut direction = vec![0.0; size];
                part.iter()
                    .zip(vectors.row(k))
                    .for_each(|(&i, x)| direction[i] = x / metric[i].sqrt());
                spectrum.push(match dependence {
                    Dependence::Car => value,
                    Dependence::Bym2 if is_null(k) => 0.0,
                    _ if is_null(k) => {
                        still.push(direction.into());
                        continue;
                    }
                    Dependence::Covariance => value,
                    Dependence::Icar => value.recip(),
                    Dependence::Bym2 => (value * scaling).recip(),
                });
                directions.push(direction.into());
            }
        }
        ensure(!directions.is_empty(), format!("{subject} is all zeros"))?;
        Ok(Self {
            family,
            dependence,
            directions: Matrix::new(directions),
            still,
            metric,
            spectrum,
        })
    }

    /// The family that it was made for.
    pub fn family(&self) -> &'static Family {
        self.family
    }

    /// The number of its components.
    pub fn components(&self) -> usize {
        self.spectrum.len()
    }

    /// Whether its directions are orthonormal.
    pub fn is_orthonormal(&self) -> bool {
        self.metric.iter().all(|&weight| weight == 1.0)
    }

    /// A column for each component, and then for each direction in which the vector does not vary.
    pub fn basis(&self) -> Matrix {
        Matrix::new(self.directions.columns().chain(&self.still).cloned().collect())
    }

    /// The vectors that have these components. Both lie end to end.
    pub fn combine<'g>(&self, components: Expr<'g>) -> Expr<'g> {
        times_each(&self.directions, components)
    }

    /// The components of vectors, or of their projections.
    fn resolve<'g>(&self, vectors: Expr<'g>) -> Expr<'g> {
        let row = |(i, weight): (usize, &f64)| {
            self.directions.columns().map(|it| it[i] * weight).collect()
        };
        times_each(&Matrix::new(self.metric.iter().enumerate().map(row).collect()), vectors)
    }

    /// Draws the elements of `vector` that are not `known`, given the rest and the `scales` of its
    /// components. They are NaN if the rest do not settle their law.
    pub fn complete(&self, scales: &[f64], known: &[bool], rng: &mut dyn Rng, vector: &mut [f64]) {
        let new = Vec::from_iter((0..known.len()).filter(|&i| !known[i]));
        // A singular covariance all but forbids what is outside its span. An intrinsic field does not.
        let is_singular = self.dependence == Dependence::Covariance && scales.len() < known.len();
        let largest = scales.iter().fold(0.0, |most, it| it.abs().max(most));
        let outside = if is_singular { 1.0 / (ROUNDING * largest * largest) } else { 0.0 };
        let mut precision = DMatrix::identity(new.len(), new.len()) * outside;
        let mut pull = DVector::zeros(new.len());
        for (direction, scale) in self.directions.columns().zip(scales) {
            let along = |i: usize| direction[i] * self.metric[i];
            let given: f64 =
                (0..known.len()).filter(|&i| known[i]).map(|i| along(i) * vector[i]).sum();
            let own = DVector::from_iterator(new.len(), new.iter().map(|&i| along(i)));
            let weight = scale.powi(-2) - outside;
            precision.syger(weight, &own, &own, 1.0);
            pull.axpy(-weight * given, &own, 1.0);
        }
        let least = NULL * precision.diagonal().max();
        let factor = precision.cholesky().filter(|it| it.l().diagonal().min().powi(2) > least);
        let drawn = factor.and_then(|factor| {
            let noise = DVector::from_fn(new.len(), |_, _| standard_normal(rng));
            Some(factor.solve(&pull) + factor.l().tr_solve_lower_triangular(&noise)?)
        });
        for (place, &i) in new.iter().enumerate() {
            vector[i] = drawn.as_ref().map_or(f64::NAN, |it| it[place]);
        }
    }

    pub(crate) fn draw(&self, scales: &[f64], rng: &mut dyn Rng, out: &mut [f64]) {
        out.fill(0.0);
        for (outcome, vector) in out.chunks_mut(self.metric.len()).enumerate() {
            for (k, direction) in self.directions.columns().enumerate() {
                let along =
                    element(scales, outcome * self.spectrum.len() + k) * standard_normal(rng);
                vector.iter_mut().zip(direction.iter()).for_each(|(x, step)| *x += along * step);
            }
        }
    }
}

fn times_each<'g>(matrix: &Matrix, vectors: Expr<'g>) -> Expr<'g> {
    let (graph, width) = (vectors.graph(), matrix.columns().len());
    let product = |start| graph.matvec(matrix, vectors.slice(start, width));
    graph.concat(&(0..vectors.len()).step_by(width).map(product).collect::<Vec<_>>())
}

/// Says what is wrong with the matrix, to follow its name.
fn check_entries(dependence: Dependence, matrix: &[f64], labels: &[String]) -> Result<(), String> {
    let size = labels.len();
    if size > MOST_ROWS {
        return Err(format!("has {size} rows, and the most that it may have is {MOST_ROWS}"));
    }
    let largest = matrix.iter().fold(0.0, |most, x| x.abs().max(most));
    let is_adjacency = dependence != Dependence::Covariance;
    for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
        let (own, mirrored) = (matrix[i * size + j], matrix[j * size + i]);
        let fault = |must_be: &str| {
            format!(
                "must be {must_be}, but it has {own} in row `{}` and column `{}`",
                labels[i], labels[j]
            )
        };
        match own {
            _ if !own.is_finite() => return Err(fault("finite")),
            ..0.0 if is_adjacency => return Err(fault("0 or more")),
            _ if is_adjacency && i == j && own != 0.0 => return Err(fault("0 on its diagonal")),
            _ if (own - mirrored).abs() > ROUNDING * largest => {
                return Err(format!("{}, and {mirrored} the other way about", fault("symmetric")));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The sets of places that links join, directly or by way of others.
fn connected_parts(size: usize, is_linked: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let (mut unseen, mut parts): (Vec<usize>, _) = ((0..size).rev().collect(), Vec::new());
    while let Some(first) = unseen.pop() {
        let (mut part, mut visited) = (vec![first], 0);
        while let Some(&from) = part.get(visited) {
            part.extend(unseen.extract_if(.., |to| is_linked(from, *to)));
            visited += 1;
        }
        parts.push(part);
    }
    parts
}

impl<'g> Joint<'g> {
    /// A member of a structured family, given the arguments after its matrix. Each of those is a
    /// scalar, or has an element for each outcome.
    pub fn structured(structure: &Arc<Structure>, arguments: &[Expr<'g>]) -> Self {
        let Structure { family, dependence, spectrum, metric, .. } = &**structure;
        let requirement = |(spec, &x): (&crate::Argument, _)| {
            Requirement::new(family.name, spec.name, spec.domain, &[x])
        };
        let requirements: Vec<_> =
            family.arguments[1..].iter().zip(arguments).filter_map(requirement).collect();
        let len = spectrum.len() * arguments.iter().map(|it| it.len()).max().unwrap_or(1);
        let each = |x: Expr<'g>| match x.len() {
            1 => x,
            _ => x.gather(&positions(len, |i| i / spectrum.len())),
        };
        let values = tile(arguments[0].graph().data(&spectrum[..]), len);
        let variances = match dependence {
            Dependence::Covariance | Dependence::Icar => values,
            Dependence::Car => (1.0 - each(arguments[1]) * values).recip(),
            Dependence::Bym2 => 1.0 + each(arguments[1]) * (values - 1.0),
        };
        let scales = each(arguments[0]) * variances.sqrt();
        let guards: Vec<_> = requirements.iter().map(|it| it.guard().sum()).collect();
        Self {
            density: Rc::new(Structured { structure: structure.clone(), scales }),
            value_len: metric.len(),
            arguments: vec![guards.iter().fold(scales, |scales, &guard| scales + guard)],
            requirements,
            guards,
            sampler: Sampler::structured(structure.clone()),
        }
    }
}

struct Structured<'g> {
    structure: Arc<Structure>,
    scales: Expr<'g>,
}

impl<'g> Structured<'g> {
    fn log_densities(&self, components: Expr<'g>) -> Expr<'g> {
        let scales = tile(self.scales, components.len());
        -0.5 * (components / scales).square() - scales.ln() - LN_SQRT_TAU
    }
}

impl<'g> JointDensity<'g> for Structured<'g> {
    fn free_len(&self) -> usize {
        self.structure.spectrum.len()
    }

    fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        Parameter { value: self.structure.combine(free), log_prior: self.log_densities(free).sum() }
    }

    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        self.structure.resolve(value)
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        let size = self.structure.metric.len();
        if self.free_len() == size {
            return y.graph().scalar(1.0);
        }
        let outside = y - self.structure.combine(self.structure.resolve(y));
        sum_each(outside.abs(), size).le(ROUNDING * sum_each(y.abs(), size))
    }

    fn describe_support(&self) -> String {
        match self.structure.dependence {
            Dependence::Covariance => "a combination of the columns of `A`".to_string(),
            Dependence::Icar => "numbers that sum to 0 over each connected part".to_string(),
            Dependence::Car | Dependence::Bym2 => "finite numbers".to_string(),
        }
    }

    /// Where there are fewer components than elements, it is a density on their span.
    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let log_volume: f64 = self.structure.metric.iter().map(|weight| 0.5 * weight.ln()).sum();
        sum_each(self.log_densities(self.structure.resolve(y)), self.free_len()) + log_volume
    }

    fn mean(&self) -> Option<Expr<'g>> {
        Some(self.scales.graph().scalar(0.0))
    }

    fn structure(&self) -> Option<(&Structure, Expr<'g>)> {
        Some((&self.structure, self.scales))
    }
}
