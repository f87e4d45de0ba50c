//! Finding the bulk of the target before any sampling, by climbing from dispersed points.
//!
//! The highest point of a density can be far from its bulk, as at the tip of a funnel. So what is
//! climbed is the mean log density a typical distance either side, and points are compared by
//! height and width together. That is a rough variational fit, with a fixed pair of draws.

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
const MAX_CLIMBS: usize = 10;

/// A later climb wins only if the first found a negligible share of the mass, in these units of log
/// probability. Modes that both matter must be left for the chains to disagree about.
const NEGLIGIBLE: f64 = 8.0;

/// A point on a climb.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Camp {
    x: Vec<f64>,
    scale: Vec<f64>,
    centring: Vec<f64>,
    /// Which way, and how many scales, each coordinate is moved to either side.
    spread: Vec<f64>,
    log_density: f64,
}

impl Camp {
    /// Roughly the log of the probability nearby.
    fn mass(&self) -> f64 {
        self.log_density + self.offset().map(|offset| offset.abs().ln()).sum::<f64>()
    }

    fn offset(&self) -> impl Iterator<Item = f64> {
        self.scale.iter().zip(&self.spread).map(|(scale, spread)| scale * spread)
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
    /// The greatest mass so far.
    highest: f64,
    round: usize,
}

/// The search, which goes a round at a time so that a run can be stopped and saved during it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Search {
    climb: Option<Climb>,
    summits: Vec<Camp>,
    has_minor_modes: bool,
    /// What the latest climb of the target's sketch found.
    scouted_mass: Option<f64>,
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
        let is_given = given.iter().any(Option::is_some);
        let Some(climb) = &mut self.climb else {
            let guess = if is_given || self.summits.is_empty() { None } else { target.guess(rng) };
            self.has_minor_modes |= guess.is_some();
            let given = guess.as_deref().unwrap_or(given);
            let scouted = target.sketch().and_then(|sketch| summit(sketch, given, work, rng));
            if scouted.as_ref().is_some_and(|camp| self.is_repeated(camp)) {
                return Ok(self.best());
            }
            let camp = scouted.and_then(|camp| camp.moved_to(target));
            match camp.map_or_else(|| first_camp(target, given, rng), Ok) {
                Ok(here) => self.climb = Some(Climb::new(here)),
                Err(error) => return self.best().map(Some).ok_or(error),
            }
            return Ok(None);
        };
        if !climb.round(target, work, rng) {
            return Ok(None);
        }
        self.summits.push(climb.best.clone());
        self.climb = None;
        let is_confirmed = self.contenders().count() >= if self.has_minor_modes { 4 } else { 2 };
        Ok(self.best().filter(|_| is_given || is_confirmed || self.summits.len() == MAX_CLIMBS))
    }

    /// Whether the second climb of the sketch has ended where the first did. That confirms the
    /// first summit without a second climb through all the data.
    fn is_repeated(&mut self, scouted: &Camp) -> bool {
        let first = self.scouted_mass.replace(scouted.mass());
        let agrees = first.is_some_and(|mass| (mass - scouted.mass()).abs() < scouted.doubt());
        agrees && self.summits.len() == 1 && !self.has_minor_modes
    }

    /// The summits whose mass is not negligible.
    fn contenders(&self) -> impl Iterator<Item = &Camp> {
        let highest = self.summits.iter().map(Camp::mass).fold(f64::NEG_INFINITY, f64::max);
        self.summits.iter().filter(move |camp| camp.mass() >= highest - NEGLIGIBLE - camp.doubt())
    }

    fn best(&self) -> Option<Camp> {
        self.contenders().next().or(self.summits.first()).cloned()
    }
}

/// The mean of a log density at `x + offset` and `x - offset`.
struct Straddled<'a> {
    target: &'a mut dyn LogDensity,
    offset: Vec<f64>,
    sides: [Vec<f64>; 2],
    other_gradient: Vec<f64>,
}

impl LogDensity for Straddled<'_> {
    fn dim(&self) -> usize {
        self.offset.len()
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let [ahead, behind] = &mut self.sides;
        for (i, offset) in self.offset.iter().enumerate() {
            (ahead[i], behind[i]) = (x[i] + offset, x[i] - offset);
        }
        let [first, second] =
            self.target.pair([ahead, behind], [gradient, &mut self.other_gradient]);
        gradient
            .iter_mut()
            .zip(&self.other_gradient)
            .for_each(|(g, other)| *g = 0.5 * (*g + other));
        0.5 * (first + second)
    }
}

impl Climb {
    fn new(here: Camp) -> Self {
        Self { best: here.clone(), highest: here.mass(), here, round: 0 }
    }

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
        } else if let Some(sketch) = target.sketch() {
            flatten(sketch, &mut metric, work, rng);
        }
        let mut straddled = here.straddle(target);
        let mut space = Whitened::new(&mut straddled, &metric, work);
        let mut at = Phase::zeros(here.x.len());
        if !space.evaluate(&mut at) {
            return true;
        }
        let before = at.log_density;
        climb(&mut space, &mut at, 15 * (self.round + 1).min(4));
        here.x.copy_from_slice(space.position(&at.y));
        self.round += 1;
        let has_settled =
            self.round > 1 && at.log_density - before < 0.5 + 0.02 * here.x.len() as f64;
        // On a long table, a point that has hardly moved is not worth surveying again.
        if has_settled && target.sketch().is_some() {
            here.log_density = at.log_density;
        } else {
            here.survey(target, rng);
        }

        if here.mass() > self.highest - here.doubt() {
            (self.best, self.highest) = (here.clone(), self.highest.max(here.mass()));
        }
        self.round == MAX_ROUNDS || has_settled
    }
}

impl Camp {
    /// The normal approximation around here. Each pass sees what the last one's scales hid.
    pub fn metric(
        &self,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) -> Metric {
        target.set_centring(&self.centring);
        let mut metric = Metric::diagonal(&self.x, &self.scale);
        for _ in 0..3 {
            if flatten(target, &mut metric, work, rng) < 2.0 {
                break;
            }
            let mut straddled = self.straddle(target);
            let (mut space, mut at) =
                (Whitened::new(&mut straddled, &metric, work), Phase::zeros(self.x.len()));
            if space.evaluate(&mut at) {
                climb(&mut space, &mut at, 3);
                metric.centre = space.position(&at.y).into();
            }
        }
        metric
    }

    /// The same place under another density, if it has any there.
    fn moved_to(mut self, target: &mut dyn LogDensity) -> Option<Self> {
        target.set_centring(&self.centring);
        self.log_density = self.straddle(target).value(&self.x);
        self.log_density.is_finite().then_some(self)
    }

    fn straddle<'a>(&self, target: &'a mut dyn LogDensity) -> Straddled<'a> {
        Straddled {
            target,
            offset: self.offset().collect(),
            sides: [self.x.clone(), self.x.clone()],
            other_gradient: self.x.clone(),
        }
    }

    fn survey(&mut self, target: &mut dyn LogDensity, rng: &mut ChainRng) {
        target.recentre(std::slice::from_mut(&mut self.x));
        self.centring = target.centring();
        equilibrate(target, &self.x, &mut self.scale, rng);
        // Beside a wall or a cliff, one side is far too low to climb from.
        let floor = target.value(&self.x) - 5.0 - 1.5 * self.x.len() as f64;
        for size in [1.0, 0.5, 0.2, 0.03, 1e-3, 1e-12] {
            self.spread.iter_mut().for_each(|spread| *spread = f64::copysign(size, *spread));
            self.log_density = self.straddle(target).value(&self.x);
            if self.log_density > floor {
                break;
            }
        }
    }
}

/// A whole climb at once, which a sketch is cheap enough for.
fn summit(
    sketch: &mut dyn LogDensity,
    given: &[Option<f64>],
    work: &mut Workspace,
    rng: &mut ChainRng,
) -> Option<Camp> {
    let mut climb = Climb::new(first_camp(sketch, given, rng).ok()?);
    while !climb.round(sketch, work, rng) {}
    Some(climb.best)
}

fn first_camp(
    target: &mut dyn LogDensity,
    given: &[Option<f64>],
    rng: &mut ChainRng,
) -> Result<Camp, StartError> {
    target.set_centring(&vec![0.0; target.centring().len()]);
    let x = random_point(target, given, rng)?;
    let spread = x.iter().map(|_| rng.random_range(-1.0..1.0)).collect();
    let mut camp =
        Camp { spread, scale: vec![0.01; x.len()], x, centring: Vec::new(), log_density: 0.0 };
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
