//! Tuning a sampler to one mode, from a normal approximation of it.
//!
//! A costly target that is all but that normal needs nothing more. Any other has NUTS run in ever
//! longer `windows`, after each of which the target may recentre itself and the metric is `refit`,
//! until that changes little. Short trials then pick the kernel.

mod autocorrelation;
mod refit;
mod step_size;
mod windows;

use serde::{Deserialize, Serialize};

pub use self::refit::stretch_significant;
pub use self::step_size::StepSize;
use self::windows::{Due, Windows};
use super::Settings;
use super::geometry::{Coordinates, Phase, Warp, Whitened};
use super::kernels::{Kernel, Memory, Proposals, Sweep, Tuned};
use super::policy::{kernels, warmup as policy};
use crate::{ChainRng, LogDensity, Outlook};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warmup {
    settings: Settings,
    coordinates: Coordinates,
    state: Phase,
    step: StepSize,
    stage: Stage,
    /// Set if the target looks normal enough for quarter turns.
    nuts_every: Option<u64>,
    /// Set if the target has elements, and is far from normal.
    sweep: Option<Sweep>,
    /// The longest autocorrelation time in the last window, if that was long enough to show it.
    slowest: Option<f64>,
    /// The log weight of each draw since the last refit.
    log_weights: Vec<f64>,
    gradients: u64,
    /// The share of recent trajectories that had to halve a step.
    halved: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    /// Finding whether independent proposals serve.
    ProposalTrial,
    Windows(Windows),
    QuarterTrial(QuarterTrial),
    /// Finding how many trajectories a draw needs, from these positions.
    MixingTrial(Vec<Vec<f64>>),
    Done(Kernel),
}

/// Finding how few steps a quarter turn needs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct QuarterTrial {
    choice: usize,
    trials: u32,
    lost: f64,
}

impl Warmup {
    /// Starts from a draw of the approximation, or nearer its centre if that draw is a poor one.
    pub fn new(
        target: &mut dyn LogDensity,
        coordinates: Coordinates,
        settings: Settings,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) -> Self {
        let state = dispersed(&mut coordinates.view(target, &mut memory.work), rng);
        let stage = match settings == Settings::default() && kernels::may_skip_gradients(target) {
            true => Stage::ProposalTrial,
            false => Stage::Windows(Windows::new(settings.warmup, 0)),
        };
        Self::at(coordinates, state, settings, policy::FIRST_STEP, stage)
    }

    /// Takes a sampler back to a long window, to come out with a higher rate of acceptance.
    pub fn again(tuned: Tuned, state: Phase) -> Self {
        let target_accept = Some(policy::stricter(tuned.acceptance));
        let (settings, step) = (Settings { warmup: None, target_accept }, 0.5 * tuned.step);
        let stage = Stage::Windows(Windows::new(None, policy::RETUNING_WINDOW));
        let sweep = if let Kernel::Nuts { sweep, .. } = tuned.kernel { sweep } else { None };
        Self { sweep, ..Self::at(tuned.coordinates, state, settings, step, stage) }
    }

    fn at(
        coordinates: Coordinates,
        state: Phase,
        settings: Settings,
        step: f64,
        stage: Stage,
    ) -> Self {
        let step = StepSize::new(step, settings.target_accept.unwrap_or(policy::ACCEPTANCE));
        let (nuts_every, sweep, slowest, log_weights, gradients, halved) = Default::default();
        Self {
            settings,
            coordinates,
            state,
            step,
            stage,
            nuts_every,
            sweep,
            slowest,
            log_weights,
            gradients,
            halved,
        }
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// What the windows have taken so far.
    pub fn gradients(&self) -> u64 {
        self.gradients
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done(_))
    }

    pub fn is_stuck(&self) -> bool {
        self.step.settled() < policy::STUCK
    }

    /// The mean log weight of the latest draws, or NaN if there are none. It exceeds the log mass of
    /// the region that they are from by that region's divergence from the fitted normal.
    pub fn most_log_mass(&self) -> f64 {
        mixwell_stats::mean(&self.log_weights)
    }

    /// The sampler as it is tuned so far, and the chain's state.
    pub fn finish(self) -> (Tuned, Phase) {
        let kernel = if let Stage::Done(kernel) = self.stage { kernel } else { Kernel::PLAIN };
        (Tuned::new(self.coordinates, self.step.settled(), self.step.target(), kernel), self.state)
    }

    /// One iteration.
    pub fn step(&mut self, target: &mut dyn LogDensity, memory: &mut Memory, rng: &mut ChainRng) {
        let next = match self.stage {
            Stage::ProposalTrial => self.try_proposals(target, memory, rng),
            Stage::Windows(_) => self.adapt(target, memory, rng),
            Stage::QuarterTrial(trial) => self.try_quarter_turn(trial, target, memory, rng),
            Stage::MixingTrial(_) => self.try_mixing(target, memory, rng),
            Stage::Done(_) => None,
        };
        if let Some(next) = next {
            self.stage = next;
        }
    }

    fn try_proposals(
        &mut self,
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) -> Option<Stage> {
        let (mut trial, work) = (self.coordinates.clone(), &mut memory.work);
        let space = &mut trial.view(target, work);
        let x = space.position(&self.state.y).to_vec();
        let falls = Proposals::long_tails(space, kernels::BENT_FROM);
        let is_bent = falls.iter().any(Option::is_some);
        trial.metric.warp = is_bent.then(|| Warp::through(kernels::TAIL, &falls));
        let space = &mut trial.view(target, work);
        let is_tame = !is_bent
            || Proposals::long_tails(space, kernels::TAIL_ERROR).iter().all(Option::is_none);
        let state = is_tame.then(|| space.enter(&x)).flatten();
        let Some(state) = state.filter(|state| Proposals::serve(space, state, rng)) else {
            return Some(Stage::Windows(Windows::new(self.settings.warmup, 0)));
        };
        (self.coordinates, self.state) = (trial, state);
        Some(Stage::Done(Kernel::Independent(Proposals::default())))
    }

    fn adapt(
        &mut self,
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) -> Option<Stage> {
        let Stage::Windows(windows) = &mut self.stage else { return None };
        let space = &mut self.coordinates.view(target, &mut memory.work);
        let (step, sweep) = (self.step.current(), self.sweep.as_ref());
        let stats = memory.trajectories.nuts(space, step, sweep, &mut self.state, rng);
        self.step.learn(stats.accept_stat);
        self.halved += (f64::from(space.has_halved) - self.halved) / policy::RECENT;
        self.gradients += u64::from(stats.n_leapfrog);
        if windows.is_closing() {
            self.log_weights.push(space.log_weight(&self.state));
        }
        match windows.record(space.position(&self.state.y), stats.n_leapfrog) {
            Due::Nothing => None,
            Due::Refit => {
                self.refit(target, memory, rng);
                None
            }
            // A user who asks for an acceptance rate is asking for NUTS's steps.
            Due::End if self.nuts_every.is_some() && self.settings.target_accept.is_none() => {
                Some(Stage::QuarterTrial(QuarterTrial::default()))
            }
            Due::End => Some(Stage::MixingTrial(Vec::new())),
        }
    }

    /// Refits the coordinates to the draws so far, unless that leaves the chain with no density.
    fn refit(&mut self, target: &mut dyn LogDensity, memory: &mut Memory, rng: &mut ChainRng) {
        let Stage::Windows(windows) = &mut self.stage else { return };
        // The trees under a better metric need fewer states.
        memory.trajectories.shrink();
        let (effort, work) = (windows.mean_gradients(), &mut memory.work);
        let (points, gradients) = windows.sample(target);
        let mut metric = self.coordinates.metric.clone();
        let refit = refit::update(&mut metric, work, (points, gradients), target.cost(), rng);
        let may_sweep = refit.misfit.worst >= kernels::SWEEP_MISFIT;
        let sweep = may_sweep.then(|| Sweep::fit(target, points, effort)).flatten();
        let nuts_every = kernels::nuts_every(refit.misfit.worst).filter(|_| sweep.is_none());
        let state = points.last().and_then(|here| Whitened::new(target, &metric, work).enter(here));
        self.slowest = windows.long_stretch().map(autocorrelation::longest_time);
        windows.next_window(&refit, state.is_some());
        if let Some(state) = state {
            (self.coordinates, self.state) = (Coordinates { knobs: target.knobs(), metric }, state);
            (self.nuts_every, self.sweep) = (nuts_every, sweep);
        }
        let usual = policy::acceptance(refit.misfit.mean, self.step.settled(), self.halved);
        self.step.loosen(refit.change, self.settings.target_accept.unwrap_or(usual));
    }

    fn try_quarter_turn(
        &mut self,
        QuarterTrial { choice, trials, lost }: QuarterTrial,
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) -> Option<Stage> {
        let (steps, allowed) = kernels::QUARTER_STEPS[choice];
        let space = &mut self.coordinates.view(target, &mut memory.work);
        let stats = memory.trajectories.quarter_turn(space, steps, &mut self.state, rng);
        let (trials, lost) = (trials + 1, lost + 1.0 - stats.accept_stat);
        Some(match kernels::quarter_turn_fails(allowed, trials, lost) {
            true if choice + 1 == kernels::QUARTER_STEPS.len() => Stage::MixingTrial(Vec::new()),
            true => Stage::QuarterTrial(QuarterTrial { choice: choice + 1, trials: 0, lost: 0.0 }),
            false if trials == kernels::QUARTER_TRIALS => {
                Stage::Done(Kernel::QuarterTurn { steps, nuts_every: self.nuts_every? })
            }
            false => Stage::QuarterTrial(QuarterTrial { choice, trials, lost }),
        })
    }

    fn try_mixing(
        &mut self,
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) -> Option<Stage> {
        let Stage::MixingTrial(points) = &mut self.stage else { return None };
        let space = &mut self.coordinates.view(target, &mut memory.work);
        let (step, sweep) = (self.step.settled(), self.sweep.as_ref());
        memory.trajectories.nuts(space, step, sweep, &mut self.state, rng);
        points.push(space.position(&self.state.y).to_vec());
        (points.len() == kernels::MIXING_TRIALS).then(|| {
            let (trajectories, short_share) = kernels::trajectories(kernels::Mixing {
                times: [autocorrelation::longest_time(points), self.slowest.unwrap_or(0.0)],
                halved: self.halved,
                has_loose_scale: target.centring().is_some_and(|own| own.has_loose_scale()),
                is_irregular: target.hints().is_some_and(|own| own.outlook() != Outlook::Regular),
            });
            Stage::Done(Kernel::Nuts { trajectories, short_share, sweep: self.sweep.take() })
        })
    }
}

/// A draw of the standard normal, drawn in towards the centre until its density is not far too low.
pub fn dispersed(space: &mut Whitened, rng: &mut ChainRng) -> Phase {
    let dim = space.metric.dim();
    let mut centre = Phase::zeros(dim);
    space.evaluate(&mut centre);
    let usable = |spread: f64| {
        let mut trial = Phase::random(dim, spread, rng);
        (space.evaluate(&mut trial) && centre.log_density - trial.log_density < 10.0 + dim as f64)
            .then_some(trial)
    };
    [1.0, 0.5, 0.1].into_iter().find_map(usable).unwrap_or(centre)
}
