//! Finding the bulk of the target before any sampling, by climbing from dispersed points.
//!
//! Points are compared by height and width together, as in Laplace's approximation. So a climb that
//! runs up an ever narrower ridge is taken back, and so is one that ends on a minor peak.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::StartError;
use super::curvature::{equilibrate, flatten};
use super::dynamics::{Phase, Whitened, Workspace};
use super::metric::Metric;
use super::optimise::climb;
use crate::{ChainRng, LogDensity};

/// Random starts lie within this distance of zero in each coordinate, as in Stan.
const RADIUS: f64 = 2.0;
const MAX_ROUNDS: usize = 14;
const MAX_CLIMBS: usize = 4;

/// A later climb wins only if the first found a negligible share of the mass, in these units of log
/// probability. Modes that both matter must be left for the chains to disagree about.
const NEGLIGIBLE: f64 = 15.0;

/// A point on a climb.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Camp {
    pub x: Vec<f64>,
    pub scale: Vec<f64>,
    pub centring: Vec<f64>,
    log_density: f64,
}

impl Camp {
    /// Roughly the log of the probability nearby.
    fn mass(&self) -> f64 {
        self.log_density + self.scale.iter().map(|s| s.ln()).sum::<f64>()
    }

    /// How far off that may be, from the noise in the scales.
    fn doubt(&self) -> f64 {
        2.0 + (self.x.len() as f64).sqrt()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Climb {
    here: Camp,
    best: Camp,
    round: usize,
}

/// The search, which goes a round at a time so that a run can be stopped and saved during it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Search {
    climb: Option<Climb>,
    summits: Vec<Camp>,
}

impl Search {
    /// Does one round, and gives the place to start from if that was the last.
    pub fn round(
        &mut self,
        target: &mut dyn LogDensity,
        given: &[Option<f64>],
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) -> Result<Option<Camp>, StartError> {
        let Some(climb) = &mut self.climb else {
            match first_camp(target, given, rng) {
                Ok(here) => self.climb = Some(Climb { best: here.clone(), here, round: 0 }),
                Err(error) => return self.summits.first().cloned().map(Some).ok_or(error),
            }
            return Ok(None);
        };
        if !climb.round(target, work, rng) {
            return Ok(None);
        }
        self.summits.push(climb.best.clone());
        self.climb = None;

        let (first, last) = (&self.summits[0], &self.summits[self.summits.len() - 1]);
        let margin = NEGLIGIBLE + first.doubt();
        let agree = self.summits.len() == 2 && (first.mass() - last.mass()).abs() < margin;
        if !(agree || self.summits.len() == MAX_CLIMBS || given.iter().any(Option::is_some)) {
            return Ok(None);
        }
        let highest = self.summits.iter().map(Camp::mass).fold(f64::NEG_INFINITY, f64::max);
        Ok(Some(
            self.summits
                .iter()
                .find(|camp| camp.mass() > highest - margin)
                .unwrap_or(first)
                .clone(),
        ))
    }
}

impl Climb {
    /// Climbs, then chooses new coordinates and scales. Returns whether the climb is over.
    fn round(
        &mut self,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) -> bool {
        let here = &mut self.here;
        target.set_centring(&here.centring);
        let mut metric = Metric::diagonal(&here.x, &here.scale);
        // A climb that is still going by now is in a narrow valley.
        if self.round >= 2 {
            flatten(target, &mut metric, work, rng);
        }
        let mut space = Whitened::new(target, &metric, work);
        let mut at = Phase::zeros(here.x.len());
        if !space.evaluate(&mut at) {
            return true;
        }
        let before = at.log_density;
        climb(&mut space, &mut at, 15 * (self.round + 1).min(4));
        here.x.copy_from_slice(space.position(&at.y));
        here.survey(target, rng);

        self.round += 1;
        if here.mass() > self.best.mass() - here.doubt() {
            self.best = here.clone();
        }
        self.round == MAX_ROUNDS || self.round > 1 && at.log_density - before < 0.5
    }
}

impl Camp {
    fn survey(&mut self, target: &mut dyn LogDensity, rng: &mut ChainRng) {
        target.recentre(std::slice::from_mut(&mut self.x));
        self.centring = target.centring();
        self.log_density = target.value(&self.x);
        equilibrate(target, &self.x, &mut self.scale, rng);
    }
}

fn first_camp(
    target: &mut dyn LogDensity,
    given: &[Option<f64>],
    rng: &mut ChainRng,
) -> Result<Camp, StartError> {
    target.set_centring(&vec![0.0; target.centring().len()]);
    let x = random_point(target, given, rng)?;
    let mut camp = Camp { scale: vec![0.01; x.len()], x, centring: Vec::new(), log_density: 0.0 };
    camp.survey(target, rng);
    Ok(camp)
}

/// A random point with a finite density and gradient, with the given coordinates where they are given.
///
/// It is drawn in towards zero while that gains enormously, as it does when a coefficient multiplies
/// large data inside an exponential. If no such point has a density, ever wider ones are tried.
pub fn random_point(
    target: &mut dyn LogDensity,
    given: &[Option<f64>],
    rng: &mut ChainRng,
) -> Result<Vec<f64>, StartError> {
    let mut gradient = vec![0.0; target.dim()];
    let mut tried = Vec::new();
    for attempt in 0..200 {
        let radius = if attempt < 50 { RADIUS } else { RADIUS * 1.15f64.powi(attempt - 50) };
        let far: Vec<f64> =
            (0..gradient.len()).map(|_| rng.random_range(-radius..radius)).collect();
        let mut best: Option<(f64, Vec<f64>)> = None;
        for shrink in (0..8).map(|k| 0.1f64.powi(k)) {
            tried = far.iter().map(|x| x * shrink).collect();
            target.impose(given, &mut tried);
            let height = target.value_and_gradient(&tried, &mut gradient);
            let is_usable = height.is_finite() && gradient.iter().all(|g| g.abs() < 1e100);
            match &best {
                Some((old, _)) if !is_usable || height - old < 1000.0 + 5.0 * height.abs() => break,
                _ if is_usable => best = Some((height, tried.clone())),
                _ if attempt % 10 != 0 => break,
                _ => {}
            }
        }
        if let Some((_, x)) = best {
            return Ok(x);
        }
    }
    tried
        .iter_mut()
        .enumerate()
        .for_each(|(i, x)| *x = given.get(i).copied().flatten().unwrap_or(0.0));
    Err(StartError { point: tried })
}
