//! One chain of the default sampler, from its start to its draws.

use serde::{Deserialize, Serialize};

use super::geometry::Phase;
use super::kernels::{Jumps, Memory, Tuned};
use super::modes::{Modes, Normal, Start, Workers, random_point};
use super::policy::{pilots, warmup as policy};
use super::warmup::{Warmup, dispersed};
use super::{Settings, StartError, Step};
use crate::{ChainRng, LogDensity};

/// A chain's complete state. Saving and restoring it changes no later draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AutoChain {
    settings: Settings,
    rng: ChainRng,
    stage: Stage,
    /// Where warm-up starts, until it has ended well.
    origin: Option<Normal>,
    restarts: u32,
    x: Vec<f64>,
    #[serde(skip)]
    memory: Option<Box<Memory>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
enum Stage {
    /// With the coordinates that the user gave.
    Searching(Vec<Option<f64>>),
    #[default]
    Starting,
    Warming(Box<Warmup>),
    /// The first `burn_in` transitions are not draws.
    Sampling {
        sampler: Box<Sampler>,
        state: Phase,
        burn_in: u32,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Sampler {
    OneMode(Box<Tuned>),
    SeveralModes(Jumps),
}

impl AutoChain {
    /// A chain that will search for the modes by itself. `init` gives some coordinates of the first
    /// start; it may be empty.
    pub fn new(settings: Settings, rng: ChainRng, init: Vec<Option<f64>>) -> Self {
        let stage = Stage::Searching(init);
        Self { settings, rng, stage, origin: None, restarts: 0, x: Vec::new(), memory: None }
    }

    /// The chain with this `index` among those that share one search.
    pub fn among(modes: &Modes, index: usize, rng: ChainRng) -> Self {
        let mut chain = Self::new(modes.settings(), rng, Vec::new());
        chain.start(modes, index);
        chain
    }

    #[cfg(test)]
    pub(super) fn from_approximation(origin: Normal, rng: ChainRng) -> Self {
        Self {
            origin: Some(origin),
            stage: Stage::Starting,
            ..Self::new(Settings::default(), rng, Vec::new())
        }
    }

    /// The latest draw, in the target's coordinates as [`step`](Self::step) left them.
    pub fn position(&self) -> &[f64] {
        &self.x
    }

    /// Makes a draw, or an iteration of warm-up, or the whole search. The target must be the same
    /// every time, but need not be the same instance.
    pub fn step(&mut self, target: &mut dyn LogDensity) -> Result<Step, StartError> {
        let memory = self.memory.get_or_insert_with(|| Box::new(Memory::new(target.dim())));
        let rng = &mut self.rng;
        match &mut self.stage {
            Stage::Searching(given) if self.settings.warmup == Some(0) => {
                let Normal { coordinates, .. } =
                    Normal::unit(&random_point(target, given, rng)?, target);
                let mut state = Phase::zeros(target.dim());
                coordinates.view(target, &mut memory.work).evaluate(&mut state);
                self.stage =
                    Stage::within(Tuned::by_guess(coordinates, policy::UNTUNED_STEP), state);
            }
            Stage::Searching(given) => {
                let modes = Modes::find(&mut Workers::alone(target), self.settings, given, rng)?;
                self.start(&modes.expect("nothing stops a lone worker"), 0);
            }
            Stage::Starting => self.warm_up(target),
            Stage::Warming(warmup) => {
                warmup.step(target, memory, rng);
                self.review();
            }
            Stage::Sampling { sampler, state, burn_in } => {
                let (stats, tuned) = match &mut **sampler {
                    Sampler::OneMode(tuned) => {
                        (tuned.transition(target, memory, state, rng), &**tuned)
                    }
                    Sampler::SeveralModes(jumps) => {
                        (jumps.transition(target, memory, state, rng), jumps.current())
                    }
                };
                self.x.clear();
                self.x.extend(tuned.coordinates.view(target, &mut memory.work).position(&state.y));
                match burn_in.checked_sub(1) {
                    Some(left) => *burn_in = left,
                    None => return Ok(Step::Draw(stats)),
                }
            }
        }
        Ok(Step::Warmup)
    }

    /// Has the chain take smaller steps. In one mode, it goes back to warm-up to find them.
    pub fn retune(&mut self) {
        let again = |(tuned, state)| Stage::Warming(Box::new(Warmup::again(tuned, state)));
        self.stage = match std::mem::take(&mut self.stage) {
            Stage::Warming(warmup) => again(warmup.finish()),
            Stage::Sampling { sampler, state, .. } => match *sampler {
                Sampler::OneMode(tuned) => again((*tuned, state)),
                Sampler::SeveralModes(mut jumps) => {
                    jumps.halve_steps();
                    Stage::after_pilot(Sampler::SeveralModes(jumps), state)
                }
            },
            unstarted => unstarted,
        };
    }

    fn start(&mut self, modes: &Modes, index: usize) {
        self.stage = match modes.start(index, &mut self.rng) {
            Start::Approximation(normal) => {
                self.origin = Some(normal);
                Stage::Starting
            }
            Start::Warming(warmup, origin) => {
                self.origin = Some(origin);
                Stage::Warming(warmup)
            }
            Start::Tuned(tuned, state) => Stage::within(*tuned, state),
            Start::Pilot(tuned, state) => Stage::after_pilot(Sampler::OneMode(tuned), state),
            Start::Jumps(jumps, state) => Stage::after_pilot(Sampler::SeveralModes(jumps), state),
        };
    }

    /// Begins warm-up at the origin. A chain that has lost that mode too often stays in it untuned.
    fn warm_up(&mut self, target: &mut dyn LogDensity) {
        let (Some(origin), Some(memory)) = (&self.origin, &mut self.memory) else { return };
        let (coordinates, rng) = (origin.coordinates.clone(), &mut self.rng);
        self.stage = if self.restarts <= policy::RESTARTS {
            Stage::Warming(Box::new(Warmup::new(target, coordinates, self.settings, memory, rng)))
        } else {
            let state = dispersed(&mut coordinates.view(target, &mut memory.work), rng);
            Stage::within(Tuned::by_guess(coordinates, policy::UNTUNED_STEP), state)
        };
    }

    /// Ends warm-up if it is done, or begins it again if it has gone astray.
    fn review(&mut self) {
        let Stage::Warming(warmup) = &self.stage else { return };
        let Warmup { tuner, walker } = &**warmup;
        let is_due = tuner.is_done() || walker.is_stuck();
        if is_due && self.origin.as_ref().is_some_and(|origin| origin.has_lost(walker)) {
            (self.settings, self.restarts) = (tuner.settings(), self.restarts + 1);
            self.stage = Stage::Starting;
        } else if tuner.is_done()
            && let Stage::Warming(warmup) = std::mem::take(&mut self.stage)
        {
            let (tuned, state) = warmup.finish();
            (self.stage, self.origin) = (Stage::within(tuned, state), None);
        }
    }
}

impl Stage {
    fn within(tuned: Tuned, state: Phase) -> Self {
        Self::Sampling { sampler: Box::new(Sampler::OneMode(Box::new(tuned))), state, burn_in: 0 }
    }

    fn after_pilot(sampler: Sampler, state: Phase) -> Self {
        Self::Sampling { sampler: Box::new(sampler), state, burn_in: pilots::BURN_IN }
    }
}
