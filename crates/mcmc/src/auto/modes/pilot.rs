//! A short chain in one mode, which tunes a sampler for it and measures its mass.

use rand::RngExt;

use super::marginal::Marginal;
use super::mass;
use super::normal::Normal;
use super::workers::Worker;
use crate::auto::Settings;
use crate::auto::geometry::{Coordinates, Phase, Workspace};
use crate::auto::kernels::{Component, Tuned};
use crate::auto::policy::pilots::{DRAW_STEPS, DRAWS, GAP, SPIKE, WARMUP_STEPS};
use crate::auto::policy::warmup::{FIRST_STEP, room};
use crate::auto::warmup::{Warmup, dispersed};
use crate::{ChainRng, LogDensity};

/// The draws by which two modes are compared as wholes.
const COMPARED: usize = 15;

/// A region of the target that a chain can explore by itself.
#[derive(Clone, Debug)]
pub struct Mode {
    pub(super) component: Component,
    /// How far off its log mass may be.
    pub(super) doubt: f64,
    /// The pilot's warm-up and where that began, if it was cut short.
    pub(super) unfinished: Option<(Warmup, Normal)>,
    /// The ascents that ended in it.
    pub(super) visits: usize,
    pub(super) draws: Vec<Phase>,
    /// Of the plain coordinates.
    pub(super) marginals: Vec<Marginal>,
    pub(super) ranges: Vec<[f64; 2]>,
}

/// Where one mode's draws are among another's.
struct View {
    /// All are much further from the centre.
    is_far: bool,
    /// Most have a much higher density.
    is_spike: bool,
}

impl Mode {
    /// Warms up from `normal` and draws, unless that gets stuck or is stopped.
    pub(super) fn by_pilot(
        worker: &mut Worker,
        normal: &Normal,
        settings: Settings,
    ) -> Option<Self> {
        let Worker { target, memory, rng, is_stopped } = worker;
        let mut warmup = Warmup::new(*target, normal.coordinates.clone(), settings, memory, rng);
        while !warmup.tuner.is_done() && warmup.walker.gradients() < WARMUP_STEPS {
            warmup.step(*target, memory, rng);
            (!warmup.walker.is_stuck() && !is_stopped()).then_some(())?;
        }
        let unfinished = (!warmup.tuner.is_done()).then(|| (warmup.clone(), normal.clone()));
        let ((mut tuned, mut state), mut draws, mut steps) = (warmup.finish(), Vec::new(), 0);
        let most = DRAWS.min(room(target.dim()) / 2);
        while draws.len() < most && (draws.len() < 2 * COMPARED || steps < DRAW_STEPS) {
            steps += u64::from(tuned.transition(*target, memory, &mut state, rng).n_leapfrog);
            (!is_stopped()).then_some(())?;
            draws.push(position_of(&state));
        }
        let (log_mass, doubt) = mass::by_bridge(
            &mut tuned.coordinates.view(*target, &mut memory.work),
            &draws,
            normal,
            rng,
        );
        // Each chain must make its own proposals.
        tuned.forget_proposals();
        let mode =
            Self::new(Component { tuned, log_mass }, doubt, draws, *target, &mut memory.work);
        Some(Self { unfinished, ..mode })
    }

    /// Takes `normal` at its word.
    pub(super) fn by_approximation(
        normal: &Normal,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) -> Self {
        let mut space = normal.coordinates.view(target, work);
        let draws = (0..2 * COMPARED).map(|_| position_of(&dispersed(&mut space, rng))).collect();
        let tuned = Tuned::by_guess(normal.coordinates.clone(), FIRST_STEP);
        Self::new(Component { tuned, log_mass: normal.least_log_mass }, 0.0, draws, target, work)
    }

    fn new(
        component: Component,
        doubt: f64,
        draws: Vec<Phase>,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
    ) -> Self {
        let mut mode = Self {
            component,
            doubt,
            unfinished: None,
            visits: 0,
            draws,
            marginals: Vec::new(),
            ranges: Vec::new(),
        };
        let plain = mode.plain_draws(usize::MAX, target, work);
        let range = |at: usize| {
            plain.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| {
                [low.min(x[at]), high.max(x[at])]
            })
        };
        (mode.marginals, mode.ranges) =
            (Marginal::of_columns(&plain), (0..target.dim()).map(range).collect());
        mode
    }

    /// An estimate of the logarithm of its mass.
    pub fn log_mass(&self) -> f64 {
        self.component.log_mass
    }

    /// Some draws, under the centring that this leaves `target` with.
    pub fn draws(&self, target: &mut dyn LogDensity) -> Vec<Vec<f64>> {
        let work = &mut Workspace::new(target.dim());
        let mut space = self.coordinates().view(target, work);
        self.draws.iter().map(|draw| space.position(&draw.y).to_vec()).collect()
    }

    fn coordinates(&self) -> &Coordinates {
        &self.component.tuned.coordinates
    }

    /// Up to `count` evenly spaced draws.
    fn spaced(&self, count: usize) -> impl Iterator<Item = &Phase> {
        self.draws.iter().step_by(self.draws.len().div_ceil(count))
    }

    fn plain_draws(
        &self,
        count: usize,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
    ) -> Vec<Vec<f64>> {
        let plain = |draw: &Phase| {
            let x = self.coordinates().view(target, work).position(&draw.y).to_vec();
            target.plain(&x)
        };
        self.spaced(count).map(plain).collect()
    }

    /// A state for a chain to start from.
    pub(super) fn random_draw(&self, rng: &mut ChainRng) -> Phase {
        let Phase { y, log_density, log_jacobian, .. } =
            self.draws[rng.random_range(0..self.draws.len())].clone();
        let zeros = Phase::zeros(y.len());
        Phase { y, log_density, log_jacobian, lacks_gradient: true, ..zeros }
    }

    /// Whether neither's draws could pass for some of the other's.
    pub(super) fn is_apart_from(
        &self,
        other: &Self,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
    ) -> bool {
        let mut coordinates =
            self.marginals.iter().zip(&other.marginals).zip(self.ranges.iter().zip(&other.ranges));
        let has_gap = coordinates.any(|((a, b), (own, their))| {
            f64::max(own[0] - their[1], their[0] - own[1]) > GAP * (a.width + b.width)
        });
        has_gap || {
            let [theirs, ours] =
                [(self, other), (other, self)].map(|(a, b)| a.view_of(b, target, work));
            theirs.is_far && ours.is_far || theirs.is_spike || ours.is_spike
        }
    }

    /// How the draws of `other` look in these coordinates, beside this mode's own.
    fn view_of(&self, other: &Self, target: &mut dyn LogDensity, work: &mut Workspace) -> View {
        let radius = |state: &Phase| state.y.dot(&state.y);
        let most = |of: &dyn Fn(&Phase) -> f64| {
            self.draws.iter().map(of).fold(f64::NEG_INFINITY, f64::max)
        };
        let far = 2.0 * most(&radius) + 20.0 + 3.0 * target.dim() as f64;
        let high = most(&|state| state.log_density) + SPIKE;
        let plain = other.plain_draws(COMPARED, target, work);
        let enter = |plain: Vec<f64>| {
            target.set_knobs(&self.coordinates().knobs);
            let x = target.centred(&plain);
            self.coordinates().view(target, work).enter(&x)
        };
        let states: Vec<_> = plain.into_iter().map(enter).collect();
        let higher = states.iter().flatten().filter(|state| state.log_density > high).count();
        View {
            is_far: states.iter().flatten().all(|state| radius(state) > far),
            is_spike: 2 * higher > states.len(),
        }
    }

    /// How often a jump to `other` would be accepted, if the two had equal masses.
    pub(super) fn acceptance_to(
        &self,
        other: &Self,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
    ) -> f64 {
        let base = self.coordinates().metric.log_det() - self.log_mass() + other.log_mass();
        let (mut space, mut landed) =
            (other.coordinates().view(target, work), Phase::zeros(self.marginals.len()));
        let acceptance = |draw: &Phase| {
            landed.y.clone_from(&draw.y);
            space.evaluate(&mut landed);
            (space.log_density(&landed) - draw.log_density - base).min(0.0).exp()
        };
        mixwell_stats::mean(&self.draws.iter().map(acceptance).collect::<Vec<_>>())
    }
}

/// A state without its gradient and momentum, which take twice the room.
fn position_of(state: &Phase) -> Phase {
    let Phase { y, log_density, log_jacobian, .. } = state;
    Phase {
        y: y.clone(),
        log_density: *log_density,
        log_jacobian: *log_jacobian,
        ..Phase::default()
    }
}
