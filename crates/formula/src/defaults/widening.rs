//! Fits the population terms with no priors, and works out how wide each default must be to leave
//! that fit alone.

use std::collections::HashMap;

use mixwell_language::{Likelihood, Model};
use mixwell_system::Shared;

use super::blocks::Shape;
use super::identification::inflations;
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
/// How many times too small a rough pilot's estimates and their errors may be.
const ROUGHNESS: f64 = 3.0;
/// The inflation of a standard error by other columns that every default has room for.
const USUAL_INFLATION: f64 = 2.0;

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
    pub fidelity: Fidelity,
    /// The columns of a design that it multiplies.
    pub columns: Vec<Shared<f64>>,
}

impl Unknown {
    /// The first element of `variable`, with a prior about 0 that it shares with nothing.
    pub fn new(response: &Response, variable: &str, kind: Kind, scale: f64) -> Self {
        let (labels, columns, fidelity) = (Vec::new(), Vec::new(), Fidelity::of(response));
        let (variable, key, shape) = (variable.into(), variable.into(), Shape::Independent);
        Self {
            variable,
            elements: vec![0],
            labels,
            key,
            kind,
            centre: 0.0,
            scale,
            shape,
            fidelity,
            columns,
        }
    }
}

/// How much a pilot can say of a response.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fidelity {
    Exact,
    /// It leaves out groups, or takes a measurement for the true value. Under a link, that makes effects
    /// look smaller and surer.
    Rough,
    /// It may end on a plateau, which says nothing of what the data bound.
    Local,
    /// Newton's method has no optimum to go to: there are several, or it lies on a kink.
    Nothing,
}

impl Fidelity {
    pub fn of(response: &Response) -> Self {
        if response.choice.is_mixture() || response.family() == Family::AsymLaplace {
            Self::Nothing
        } else if response.terms().any(|it| matches!(it, Term::NonLinear(_))) {
            Self::Local
        } else if response.has_latent_values()
            || response.terms().any(|it| matches!(it, Term::Group(_)))
        {
            Self::Rough
        } else {
            Self::Exact
        }
    }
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

    fn widen(&mut self, unknown: &Unknown, factor: f64) {
        if factor > 1.0 && factor.is_finite() {
            let scale = self.scale(&unknown.key, factor * unknown.scale);
            self.scales.insert(unknown.key.clone(), scale);
        }
    }

    /// Pilots as many `unknowns` as it can, on the model that `model` gives. The rest get what their
    /// design alone calls for.
    pub fn find(
        model: impl FnOnce() -> Option<Model>,
        unknowns: &[Unknown],
        aliased: usize,
    ) -> Self {
        let mut chosen: Vec<_> =
            unknowns.iter().filter(|it| it.fidelity != Fidelity::Nothing).collect();
        let offered = chosen.len();
        if count(&chosen) > MOST_UNKNOWNS {
            // A factor's levels can be left out, as groups are.
            chosen.retain(|it| it.columns.len() <= 1);
        }
        let is_due = (1..=MOST_UNKNOWNS).contains(&count(&chosen));
        let model = is_due.then(model).flatten();
        let found =
            model.and_then(|it| Self::by_pilot(&it, &chosen, aliased, chosen.len() < offered));
        let is_piloted = |it: &Unknown| found.is_some() && it.fidelity != Fidelity::Nothing;
        let rest: Vec<_> = unknowns.iter().filter(|it| !is_piloted(it)).collect();
        let mut found = found.unwrap_or_default();
        for design in rest.chunk_by(|a, b| a.variable == b.variable) {
            found.allow_for_collinearity(design);
        }
        found
    }

    /// A slope can be as large as the response over what the other columns leave of its own.
    fn allow_for_collinearity(&mut self, design: &[&Unknown]) {
        let mut slopes: Vec<_> = design.iter().filter(|it| it.columns.len() == 1).collect();
        slopes.dedup_by_key(|it| &it.key);
        let columns: Vec<_> = slopes.iter().map(|it| it.columns[0].clone()).collect();
        for (slope, inflation) in slopes.iter().zip(inflations(&columns)) {
            self.widen(slope, inflation / USUAL_INFLATION);
        }
    }

    /// Runs the pilot on a sample of the rows, and on more while that leaves anything unbounded besides
    /// the `aliased` directions. A sample overstates the uncertainty, which only widens the priors.
    fn by_pilot(
        model: &Model,
        unknowns: &[&Unknown],
        aliased: usize,
        is_partial: bool,
    ) -> Option<Self> {
        let (size, rows) = (count(unknowns), model.table()?.rows());
        let has_noise = unknowns.iter().any(|it| matches!(it.kind, Kind::Noise(_)));
        (!has_noise || rows >= size + 2).then_some(())?;
        let mut taken = 500 + 30 * size;
        loop {
            let mut pilot = Pilot::new(model, unknowns, &scattered(rows, taken))?;
            let summit = climb(size, |point| pilot.height(point));
            let is_whole = taken >= rows;
            let is_settled = summit.as_ref().is_some_and(|it| it.unbounded.len() <= aliased);
            taken *= 8;
            if is_whole || is_settled || taken.min(rows) * size * size > MOST_WORK {
                let is_local = unknowns.iter().any(|it| it.fidelity == Fidelity::Local);
                let mut found =
                    pilot.widening(&summit.filter(|_| is_settled || !is_local)?, is_partial);
                found.unbounded.retain(|_| is_whole && !is_settled);
                return Some(found);
            }
        }
    }
}

fn count(unknowns: &[&Unknown]) -> usize {
    unknowns.iter().map(|it| it.elements.len()).sum()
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
    fn new(model: &Model, unknowns: &[&'a Unknown], rows: &[usize]) -> Option<Self> {
        let (mut placed, mut first) = (Vec::new(), 0);
        for &unknown in unknowns {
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

    fn widening(
        &mut self,
        Summit { point, deviations, unbounded }: &Summit,
        is_partial: bool,
    ) -> Widening {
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
            let is_rough = is_partial || unknown.fidelity != Fidelity::Exact;
            let roughness = if is_rough { ROUGHNESS } else { 1.0 };
            found.widen(unknown, needed(&estimate, &deviations, roughness).min(limit));
        }
        found
    }
}

/// The least scale of a normal prior at the origin that leaves an estimate alone.
fn needed(estimate: &[f64], deviations: &[Vec<f64>], roughness: f64) -> f64 {
    let size = estimate.len() as f64;
    let squares = |of: &dyn Fn(&[f64]) -> f64| deviations.iter().map(|it| of(it)).sum::<f64>();
    // A prior of scale 1 moves the estimate by this many standard deviations.
    let shift = squares(&|it| dot(it, estimate).powi(2)).sqrt();
    let spread = (squares(&|it| dot(it, it)) / size.sqrt()).sqrt();
    // An estimate far out in the prior's tail could lose to another mode, however precise it is.
    let distance = (dot(estimate, estimate) / size).sqrt() / 2.0;
    (roughness * (shift / MOST_SHIFT).sqrt().max(distance)).max(LEAST_RATIO * spread)
}
