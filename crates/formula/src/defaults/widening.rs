//! Fits the population terms with no priors, and works out how wide each default must be to leave
//! that fit alone.

use std::collections::HashMap;

use mixwell_language::{Likelihood, Model};

use super::blocks::Shape;
use super::pilot::{RIDGE, Summit, cholesky, climb, dot};
use super::scattered;
use crate::families::Family;
use crate::response::Response;
use crate::terms::Term;

/// The most numbers that a pilot estimates. Its cost grows as their cube.
const MOST_UNKNOWNS: usize = 200;
/// The rows times the square of the unknowns at which a pilot stops taking in more rows.
const MOST_WORK: usize = 1_000_000_000;
/// The most that a default may move an estimate, in its standard deviations. Skew can double it.
const MOST_SHIFT: f64 = 0.05;
/// The least ratio of a prior's standard deviation to the estimate's.
const LEAST_RATIO: f64 = 7.0;
/// The most that a block is widened if part of it is unbounded, since its prior is all that holds that.
const MOST_IF_UNBOUNDED: f64 = 4.0;

/// Some elements of a parameter, with their default prior.
pub(crate) struct Unknown {
    pub variable: String,
    pub elements: Vec<usize>,
    /// What a user calls each.
    pub labels: Vec<String>,
    /// Unknowns with one key have one scale.
    pub key: String,
    pub kind: Kind,
    /// On the scale on which it is sampled.
    pub centre: f64,
    pub scale: f64,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Coefficients,
    Intercept,
    Cutpoints,
    /// A standard deviation, in the units of the response at this place.
    Noise(usize),
    /// Any other constant of a family.
    Shape,
}

/// What a pilot has found.
#[derive(Default)]
pub(crate) struct Widening {
    scales: HashMap<String, f64>,
    noises: HashMap<usize, f64>,
    /// The coefficients and intercepts that the data do not bound.
    pub unbounded: Vec<String>,
}

/// Whether a response's population terms can be fitted alone, by Newton's method from their priors' centres.
pub(crate) fn can_pilot(response: &Response) -> bool {
    let is_plain = |term: &Term| match term {
        Term::Population(population) => !population.has_latent_values(),
        other => !matches!(other, Term::NonLinear(_)),
    };
    !response.choice.is_mixture()
        && response.family() != Family::AsymLaplace
        && response.left.noise.is_none()
        && response.terms().all(is_plain)
}

impl Widening {
    /// `scale`, or what the unknowns called `key` need if that is more.
    pub fn scale(&self, key: &str, scale: f64) -> f64 {
        self.scales.get(key).map_or(scale, |needed| needed.max(scale))
    }

    /// The least noise of the response at `place`.
    pub fn noise(&self, place: usize) -> f64 {
        self.noises.get(&place).copied().unwrap_or(0.0)
    }

    pub fn changes_anything(&self) -> bool {
        !self.scales.is_empty() || !self.noises.is_empty()
    }

    /// Runs the pilot on a sample of the rows, and on more while that leaves anything unbounded besides
    /// the `aliased` directions. A sample overstates the uncertainty, which only widens the priors.
    pub fn find(model: &Model, unknowns: &[Unknown], aliased: usize) -> Option<Self> {
        let size: usize = unknowns.iter().map(|it| it.elements.len()).sum();
        let rows = model.table()?.rows();
        let has_noise = unknowns.iter().any(|it| matches!(it.kind, Kind::Noise(_)));
        (size <= MOST_UNKNOWNS && !(has_noise && rows < size + 2)).then_some(())?;
        let mut taken = 500 + 30 * size;
        loop {
            let mut pilot = Pilot::new(model, unknowns, &scattered(rows, taken))?;
            let summit = climb(size, |point| pilot.height(point));
            let is_whole = taken >= rows;
            let is_settled = summit.as_ref().is_some_and(|it| it.unbounded.len() <= aliased);
            taken *= 8;
            if is_whole || is_settled || taken.min(rows) * size * size > MOST_WORK {
                let mut found = pilot.widening(&summit?);
                found.unbounded.retain(|_| is_whole && !is_settled);
                return Some(found);
            }
        }
    }
}

/// The likelihood as a function of the unknowns' standard scores. Every other parameter stays neutral.
struct Pilot<'a> {
    likelihood: Likelihood,
    placed: Vec<Placed<'a>>,
}

struct Placed<'a> {
    unknown: &'a Unknown,
    /// Its places among the scores, among the model's coordinates and in a draw.
    scores: std::ops::Range<usize>,
    coordinates: Vec<usize>,
    columns: Vec<usize>,
    /// The factor of its shape.
    factor: Vec<Vec<f64>>,
}

impl<'a> Pilot<'a> {
    fn new(model: &Model, unknowns: &'a [Unknown], rows: &[usize]) -> Option<Self> {
        let (mut placed, mut first) = (Vec::new(), 0);
        for unknown in unknowns {
            let variable = model.variables().iter().find(|it| it.name == unknown.variable)?;
            let from = |start: usize| unknown.elements.iter().map(|it| start + it).collect();
            let scores = first..first + unknown.elements.len();
            let factor = cholesky(scores.len(), |i, j| unknown.shape.covariance(i, j))?;
            first = scores.end;
            let (coordinates, columns) =
                (from(variable.coordinates.as_ref()?.start), from(variable.offset));
            placed.push(Placed { unknown, scores, coordinates, columns, factor });
        }
        Some(Self { likelihood: model.likelihood_of(rows), placed })
    }

    fn run(&mut self, scores: &[f64]) {
        for Placed { unknown, scores: own, coordinates, factor, .. } in &self.placed {
            for (place, (&at, row)) in coordinates.iter().zip(factor).enumerate() {
                // After the first, a cutpoint's coordinate is the logarithm of a gap.
                let centre = if unknown.kind == Kind::Cutpoints && place > 0 {
                    -1.0
                } else {
                    unknown.centre
                };
                self.likelihood.point[at] = centre + unknown.scale * dot(row, &scores[own.clone()]);
            }
        }
        self.likelihood.run();
    }

    fn height(&mut self, scores: &[f64]) -> (f64, Vec<f64>) {
        self.run(scores);
        let (mut height, mut slope) = (self.likelihood.value(), vec![0.0; scores.len()]);
        for Placed { unknown, scores: own, coordinates, factor, .. } in &self.placed {
            for (&at, row) in coordinates.iter().zip(factor) {
                let pull = unknown.scale * self.likelihood.gradient()[at];
                slope[own.clone()]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, entry)| *sum += pull * entry);
            }
            // A shape is often unbounded, as a Poisson's dispersion is, and no default depends on it.
            let precision =
                if matches!(unknown.kind, Kind::Shape | Kind::Noise(_)) { 1.0 } else { RIDGE };
            for at in own.clone() {
                height -= 0.5 * precision * scores[at].powi(2);
                slope[at] -= precision * scores[at];
            }
        }
        (height, slope)
    }

    fn widening(&mut self, Summit { point, deviations, unbounded }: &Summit) -> Widening {
        self.run(point);
        let mut found = Widening::default();
        for Placed { unknown, scores, columns, factor, .. } in &self.placed {
            let values = || columns.iter().map(|&at| self.likelihood.draw()[at]);
            let own = |vector: &'_ [f64]| vector[scores.clone()].to_vec();
            let is_loose = |row: &Vec<f64>| {
                unbounded.iter().map(|it| dot(row, &own(it)).powi(2)).sum::<f64>()
                    > 1e-4 * dot(row, row)
            };
            let (estimate, deviations) = match unknown.kind {
                Kind::Shape => continue,
                Kind::Noise(place) => {
                    let noise = values().fold(0.0, f64::max);
                    found
                        .noises
                        .extend((noise > 1.2 * unknown.centre.exp()).then_some((place, noise)));
                    continue;
                }
                // The farthest is taken to be as uncertain as the first.
                Kind::Cutpoints => {
                    let farthest =
                        values().map(|it| (it - unknown.centre).abs()).fold(0.0, f64::max);
                    (
                        vec![farthest / unknown.scale],
                        Vec::from_iter(deviations.iter().map(|it| vec![it[scores.start]])),
                    )
                }
                _ => {
                    let loose = unknown.labels.iter().zip(factor).filter(|(_, row)| is_loose(row));
                    found.unbounded.extend(loose.map(|(label, _)| label.clone()));
                    (own(point), deviations.iter().map(|it| own(it)).collect())
                }
            };
            let limit = match factor.iter().any(is_loose) && unknown.kind == Kind::Coefficients {
                true if factor.len() == 1 => 1.0,
                true => MOST_IF_UNBOUNDED,
                false => f64::INFINITY,
            };
            let factor = needed(&estimate, &deviations).min(limit);
            if factor > 1.0 && factor.is_finite() {
                let scale = found.scale(&unknown.key, factor * unknown.scale);
                found.scales.insert(unknown.key.clone(), scale);
            }
        }
        found
    }
}

/// The least scale of a normal prior at the origin that leaves an estimate alone.
fn needed(estimate: &[f64], deviations: &[Vec<f64>]) -> f64 {
    let size = estimate.len() as f64;
    let squares = |of: &dyn Fn(&[f64]) -> f64| deviations.iter().map(|it| of(it)).sum::<f64>();
    // A prior of scale 1 moves the estimate by this many standard deviations.
    let shift = squares(&|it| dot(it, estimate).powi(2)).sqrt();
    let spread = (squares(&|it| dot(it, it)) / size.sqrt()).sqrt();
    // An estimate far out in the prior's tail could lose to another mode, however precise it is.
    let distance = (dot(estimate, estimate) / size).sqrt() / 2.0;
    (shift / MOST_SHIFT).sqrt().max(LEAST_RATIO * spread).max(distance)
}
