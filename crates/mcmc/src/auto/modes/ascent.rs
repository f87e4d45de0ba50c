//! An ascent from one start to a local optimum.
//!
//! The highest point of a density can be far from its bulk, as at the tip of a funnel. So what is
//! maximised is the mean log density a typical distance either side, and points are compared by
//! height and width together. That is a rough mean-field variational fit, with a fixed pair of draws.

use rand::RngExt;

use super::curvature::{equilibrate, flatten, flatten_whole};
use super::lbfgs::maximise;
use super::starts::random_point;
use super::workers::Worker;
use crate::auto::StartError;
use crate::auto::geometry::{Metric, Phase, Whitened, Workspace};
use crate::auto::policy::search::{
    COOLING, LIKELIHOOD_ALONE, directions, doubt, is_hopeless, is_worth_factorising,
    valley_directions,
};
use crate::{ChainRng, LogDensity};

const MAX_ROUNDS: usize = 14;

/// A step's gain in log density that is nothing beside a draw's distance from the mode, and one that
/// is nothing even along a thin ridge.
const ROUGH: f64 = 0.01;
const FINE: f64 = 1e-6;

/// An ascent stops this share of a side away from the very top. A spike there is a mode of its own, and
/// must not be taken for the broad one around it.
const ASIDE: f64 = 0.1;

/// Where an ascent begins.
pub enum Start {
    /// Some plain coordinates; the rest are random.
    Plain { given: Vec<Option<f64>>, path: Path },
    /// The same, but those stay where they are until the rest have settled. The first steps of an ascent are
    /// long, and would take them anywhere.
    Held { given: Vec<Option<f64>>, path: Path },
    /// A point under some centring, perhaps with the scales that are likely there.
    Exact { knobs: Vec<f64>, x: Vec<f64>, scale: Option<Vec<f64>> },
}

impl Start {
    pub fn plain(given: Vec<Option<f64>>, path: Path) -> Self {
        Self::Plain { given, path }
    }
}

/// The temperatures that an ascent goes through before the target's own.
#[derive(Clone, Copy, PartialEq)]
pub enum Path {
    Direct,
    FromPrior,
    FromLikelihood,
}

/// A point, with a scale for each coordinate given the others.
#[derive(Clone, Debug)]
pub struct Optimum {
    pub x: Vec<f64>,
    pub scale: Vec<f64>,
    pub knobs: Vec<f64>,
    /// Which way, and how many scales, each coordinate is moved to either side.
    spread: Vec<f64>,
    /// The coordinates that do not move for now.
    held: Vec<usize>,
    /// Where it first settled, if any were held.
    pub first_stop: Option<Vec<f64>>,
    /// The mean over the two sides.
    log_density: f64,
}

/// Ascends on the target's sketch if it has one, and otherwise on the target. It ends early if it
/// comes to one of the `known` optima, and gives none if it is still crawling far below them.
pub fn ascend(
    worker: &mut Worker,
    start: Start,
    known: &[&Optimum],
) -> Result<Option<Optimum>, StartError> {
    let Worker { target, memory, rng, is_stopped } = worker;
    let (target, work) = (target.cheapest(), &mut memory.work);
    let held = match &start {
        Start::Held { given, .. } => (0..given.len()).filter(|&at| given[at].is_some()).collect(),
        _ => Vec::new(),
    };
    let (x, scale, path) = match start {
        Start::Plain { given, path } | Start::Held { given, path } => {
            (random_point(target, &given, rng)?, None, path)
        }
        Start::Exact { knobs, x, scale } => {
            target.set_knobs(&knobs);
            if !target.value(&x).is_finite() {
                return Err(StartError { point: x });
            }
            (x, scale, Path::Direct)
        }
    };
    let mut here = Optimum {
        spread: x.iter().map(|_| rng.random_range(-1.0..1.0)).collect(),
        scale: scale.unwrap_or_else(|| vec![0.01; x.len()]),
        knobs: Vec::new(),
        log_density: 0.0,
        held,
        first_stop: None,
        x,
    };
    let settling = (!here.held.is_empty()).then_some((1.0, 2));
    for (beta, rounds) in temperatures(path, target, &here.x).into_iter().chain(settling) {
        set_beta(target, beta);
        here.measure(target, rng);
        here = here
            .improved(target, (rounds, beta, &[]), work, rng, is_stopped)
            .expect("none is known");
        if !here.held.is_empty() {
            here.first_stop.get_or_insert_with(|| here.x.clone());
        }
    }
    set_beta(target, 1.0);
    here.held.clear();
    here.measure(target, rng);
    Ok(here.improved(target, (MAX_ROUNDS, 1.0, known), work, rng, is_stopped))
}

/// The powers of the likelihood on a path from `x`, with the rounds to spend at each.
fn temperatures(path: Path, target: &mut dyn LogDensity, x: &[f64]) -> Vec<(f64, usize)> {
    match path {
        _ if target.tempering().is_none() => Vec::new(),
        Path::Direct => Vec::new(),
        Path::FromLikelihood => vec![(LIKELIHOOD_ALONE, 4)],
        Path::FromPrior => {
            let hottest = (3.0 / target.value(x).abs()).clamp(1e-7, 0.5 / COOLING);
            let powers = std::iter::successors(Some(hottest), |beta| Some(beta * COOLING));
            powers.take_while(|&beta| beta < 0.5).map(|beta| (beta, 1)).collect()
        }
    }
}

pub fn set_beta(target: &mut dyn LogDensity, beta: f64) {
    if let Some(tempering) = target.tempering() {
        tempering.set_beta(beta);
    }
}

impl Optimum {
    /// Roughly the log of the probability nearby. It is too low on a ridge.
    pub fn log_mass(&self) -> f64 {
        self.log_density + self.offset().map(|offset| offset.abs().ln()).sum::<f64>()
    }

    /// From the point to one of its sides.
    pub fn offset(&self) -> impl Iterator<Item = f64> {
        self.scale.iter().zip(&self.spread).map(|(scale, spread)| scale * spread)
    }

    /// Goes on with more care. An ordinary ascent stalls on a thin curved ridge, which then looks like
    /// a row of modes.
    pub fn polished(mut self, worker: &mut Worker) -> Self {
        let Worker { target, memory, rng, is_stopped } = worker;
        let target = target.cheapest();
        for _ in (0..4).take_while(|_| !is_stopped()) {
            target.set_knobs(&self.knobs);
            let (mut next, metric) = (self.clone(), Metric::diagonal(&self.x, &self.scale));
            match self.uphill(target, &metric, (150, FINE), &mut memory.work) {
                Some((x, [before, after])) if after - before > 0.2 => next.x = x,
                _ => break,
            }
            next.measure(target, rng);
            if next.log_mass() < self.log_mass() - doubt(self.x.len()) {
                break;
            }
            self = next;
        }
        self
    }

    /// The optimum of the target itself that is near this one of its sketch, if it has a density here.
    pub fn refined(mut self, worker: &mut Worker) -> Option<Self> {
        let Worker { target, memory, rng, is_stopped } = worker;
        if target.sketch().is_none() {
            return Some(self);
        }
        target.set_knobs(&self.knobs);
        self.log_density = self.smoothed(*target).value(&self.x);
        let has_density = self.log_density.is_finite();
        has_density.then_some(())?;
        self.improved(*target, (MAX_ROUNDS, 1.0, &[]), &mut memory.work, rng, is_stopped)
    }

    /// The normal approximation around here. Each pass sees what the last one's scales hid.
    pub fn metric(&self, worker: &mut Worker) -> Metric {
        let Worker { target, memory, rng, is_stopped } = worker;
        let (target, work) = (&mut **target, &mut memory.work);
        target.set_knobs(&self.knobs);
        let mut metric = Metric::diagonal(&self.x, &self.scale);
        for _ in 0..3 {
            if flatten(target, &mut metric, directions(self.x.len()), work, rng) < 2.0 {
                break;
            }
            if let Some((x, _)) = self.uphill(target, &metric, (3, ROUGH), work) {
                metric.centre = x.into();
            }
        }
        if is_worth_factorising(target) {
            flatten_whole(target, &mut metric, work, is_stopped);
        }
        // Smoothing by scales that are only rough leaves the centre a little off. Most of that is mended.
        let (mut space, mut at) =
            (Whitened::new(target, &metric, work), Phase::zeros(self.x.len()));
        if space.evaluate(&mut at)
            && at.gradient.dot(&at.gradient) < 0.25 + 0.02 * self.x.len() as f64
        {
            at.y.add_scaled(0.9, &at.gradient);
            metric.centre = space.position(&at.y).into();
        }
        metric
    }

    /// The last point of up to so many rounds whose mass was not far below the greatest. A round
    /// goes uphill, and then chooses new coordinates and scales. The likelihood has the power `beta`.
    fn improved(
        mut self,
        target: &mut dyn LogDensity,
        (rounds, beta, known): (usize, f64, &[&Self]),
        work: &mut Workspace,
        rng: &mut ChainRng,
        is_stopped: &mut dyn FnMut() -> bool,
    ) -> Option<Self> {
        let rival = known.iter().map(|own| own.log_density).fold(f64::NEG_INFINITY, f64::max);
        let (dim, mut best, mut highest) = (self.x.len(), self.clone(), self.log_mass());
        for round in (0..rounds).take_while(|_| !is_stopped()) {
            target.set_knobs(&self.knobs);
            let mut metric = Metric::diagonal(&self.x, &self.scale);
            // An ascent that is still going by now is in a narrow valley.
            if round >= 2 {
                flatten(target, &mut metric, valley_directions(round), work, rng);
            } else if let Some(sketch) = target.sketch() {
                flatten(sketch, &mut metric, directions(dim), work, rng);
            }
            let steps = 15 * (round + 1).min(4);
            let Some((x, [before, after])) = self.uphill(target, &metric, (steps, ROUGH), work)
            else {
                break;
            };
            if let Some(&known) = known.iter().find(|known| known.holds(&x, after)) {
                return Some(known.clone());
            }
            self.x = x;
            let has_settled =
                round > 0 && after - before < beta.max(1.0) * (0.5 + 0.02 * dim as f64);
            if !has_settled && is_hopeless(round, after, rival, dim) {
                target.set_knobs(&best.knobs);
                return None;
            }
            // On a long table, a point that has hardly moved is not worth measuring again.
            if has_settled && target.sketch().is_some() {
                self.log_density = after;
            } else {
                let broad = Self { log_density: after, ..self.clone() };
                self.measure(target, rng);
                if self.is_spike_on(&broad) {
                    return Some(broad);
                }
            }
            if self.log_mass() > highest - doubt(dim) {
                (best, highest) = (self.clone(), highest.max(self.log_mass()));
            }
            if has_settled {
                break;
            }
        }
        target.set_knobs(&best.knobs);
        Some(best)
    }

    /// Whether a point with this smoothed log density is as good as this one. Under a centring, equal
    /// coordinates need not mean equal states.
    fn holds(&self, x: &[f64], log_density: f64) -> bool {
        let gaps =
            x.iter().zip(&self.x).zip(&self.scale).map(|((a, b), scale)| ((a - b) / scale).abs());
        self.knobs.is_empty()
            && (log_density - self.log_density).abs() < doubt(x.len())
            && gaps.fold(0.0, f64::max) < 3.0
    }

    /// Whether this is far narrower than `broad`, which is at the same point, and yet hardly heavier.
    fn is_spike_on(&self, broad: &Self) -> bool {
        let is_narrower =
            self.scale.iter().zip(&broad.scale).any(|(own, other)| *own < other / 8.0);
        self.knobs.is_empty() && is_narrower && self.log_mass() < broad.log_mass() + 1.0
    }

    /// Where some steps from the metric's centre lead, and the smoothed log density at both ends.
    fn uphill(
        &self,
        target: &mut dyn LogDensity,
        metric: &Metric,
        (steps, enough): (usize, f64),
        work: &mut Workspace,
    ) -> Option<(Vec<f64>, [f64; 2])> {
        let mut smoothed = self.smoothed(target);
        let (mut space, mut at) =
            (Whitened::new(&mut smoothed, metric, work), Phase::zeros(self.x.len()));
        let before = space.evaluate(&mut at).then_some(at.log_density)?;
        maximise(&mut space, &mut at, steps, enough);
        let x =
            space.position(&at.y).iter().zip(self.offset()).map(|(x, offset)| x + ASIDE * offset);
        let mut x = Vec::from_iter(x);
        self.held.iter().for_each(|&at| x[at] = self.x[at]);
        Some((x, [before, at.log_density]))
    }

    fn smoothed<'a>(&self, target: &'a mut dyn LogDensity) -> Smoothed<'a> {
        Smoothed {
            target,
            offset: self.offset().collect(),
            held: self.held.iter().map(|&at| (at, self.x[at])).collect(),
            sides: [self.x.clone(), self.x.clone()],
            other_gradient: self.x.clone(),
        }
    }

    /// Chooses the centring, the scales and the sides for the present point.
    fn measure(&mut self, target: &mut dyn LogDensity, rng: &mut ChainRng) {
        target.recentre(std::slice::from_mut(&mut self.x));
        self.knobs = target.knobs();
        equilibrate(target, &self.x, &mut self.scale, rng);
        // Beside a wall or a cliff, one side is far too low to ascend from.
        let floor = target.value(&self.x) - 5.0 - 1.5 * self.x.len() as f64;
        for size in [1.0, 0.5, 0.2, 0.03, 1e-3, 1e-12] {
            self.spread.iter_mut().for_each(|spread| *spread = f64::copysign(size, *spread));
            self.log_density = self.smoothed(target).value(&self.x);
            if self.log_density > floor {
                break;
            }
        }
    }
}

/// The mean of a log density at `x + offset` and `x - offset`.
struct Smoothed<'a> {
    target: &'a mut dyn LogDensity,
    offset: Vec<f64>,
    /// Coordinates whose value is this one, whatever is asked.
    held: Vec<(usize, f64)>,
    sides: [Vec<f64>; 2],
    other_gradient: Vec<f64>,
}

impl LogDensity for Smoothed<'_> {
    fn dim(&self) -> usize {
        self.offset.len()
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let [ahead, behind] = &mut self.sides;
        for (i, offset) in self.offset.iter().enumerate() {
            (ahead[i], behind[i]) = (x[i] + offset, x[i] - offset);
        }
        self.held.iter().for_each(|&(at, x)| (ahead[at], behind[at]) = (x, x));
        let [first, second] =
            self.target.pair([ahead, behind], [gradient, &mut self.other_gradient]);
        gradient
            .iter_mut()
            .zip(&self.other_gradient)
            .for_each(|(g, other)| *g = 0.5 * (*g + other));
        self.held.iter().for_each(|&(at, _)| gradient[at] = 0.0);
        0.5 * (first + second)
    }
}
