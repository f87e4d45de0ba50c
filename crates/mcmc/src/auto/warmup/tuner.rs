//! The stages of warm-up. In each, the walkers make a stretch of moves, from which one conclusion is drawn.

use mixwell_stats::mean;
use serde::{Deserialize, Serialize};

use super::walker::Stretch;
use super::windows::Windows;
use super::{StepSize, Walker, autocorrelation, dispersed, refit};
use crate::auto::Settings;
use crate::auto::geometry::{Coordinates, Warp, Whitened};
use crate::auto::kernels::{Kernel, Memory, Proposals, Sweep, Tuned};
use crate::auto::policy::{kernels, warmup as policy};
use crate::{ChainRng, LogDensity, Outlook};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tuner {
    settings: Settings,
    coordinates: Coordinates,
    stage: Stage,
    walkers: usize,
    /// Set if the target looks normal enough for quarter turns.
    nuts_every: Option<u64>,
    /// Set if the target has elements, and is far from normal.
    sweep: Option<Sweep>,
    /// The longest autocorrelation time in the last window, if that was long enough to show it.
    slowest: Option<f64>,
    is_retuning: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    /// Finding whether independent proposals serve.
    ProposalTrial,
    Windows(Windows),
    /// Finding whether this choice of steps is enough for a quarter turn.
    QuarterTrial(usize),
    /// Finding how many trajectories a draw needs.
    MixingTrial,
    Done(Kernel),
}

impl Tuner {
    pub fn new(
        target: &mut dyn LogDensity,
        coordinates: Coordinates,
        settings: Settings,
        walkers: usize,
    ) -> Self {
        let stage = match settings == Settings::default() && kernels::may_skip_gradients(target) {
            true => Stage::ProposalTrial,
            false => Stage::Windows(Windows::new(settings.warmup, 0, walkers)),
        };
        let (nuts_every, sweep, slowest, is_retuning) = Default::default();
        Self { settings, coordinates, stage, walkers, nuts_every, sweep, slowest, is_retuning }
    }

    pub(super) fn again(tuned: Tuned) -> (Self, StepSize) {
        let acceptance = policy::stricter(tuned.acceptance);
        let tuner = Self {
            settings: Settings { warmup: None, target_accept: Some(acceptance) },
            coordinates: tuned.coordinates,
            stage: Stage::Windows(Windows::new(None, policy::RETUNING_WINDOW, 1)),
            walkers: 1,
            nuts_every: None,
            sweep: if let Kernel::Nuts { sweep, .. } = tuned.kernel { sweep } else { None },
            slowest: None,
            is_retuning: true,
        };
        (tuner, StepSize::new(0.5 * tuned.step, acceptance))
    }

    /// One that starts from a draw of the approximation, or nearer its centre if that draw is a poor one.
    pub fn walker(
        &self,
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) -> Walker {
        let state = dispersed(&mut self.coordinates.view(target, &mut memory.work), rng);
        let acceptance = self.settings.target_accept.unwrap_or(policy::ACCEPTANCE);
        Walker::new(state, StepSize::new(policy::FIRST_STEP, acceptance))
    }

    /// A copy for one of the walkers to go on with, at the start of a stretch.
    pub fn alone(&self) -> Self {
        let stage = match &self.stage {
            Stage::Windows(windows) => Stage::Windows(windows.alone()),
            other => other.clone(),
        };
        Self { stage, walkers: 1, ..self.clone() }
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done(_))
    }

    /// Whether the metric is still changing much, with only the longest window left.
    pub fn is_unsettled(&self) -> bool {
        matches!(&self.stage, Stage::Windows(windows) if windows.is_longest())
    }

    pub(super) fn finish(self, step: &StepSize) -> Tuned {
        let kernel = if let Stage::Done(kernel) = self.stage { kernel } else { Kernel::PLAIN };
        Tuned::new(self.coordinates, step.settled(), step.target(), kernel)
    }

    /// The iterations that each walker makes in the present stretch.
    pub fn stretch(&self) -> usize {
        match &self.stage {
            Stage::Windows(windows) => windows.len(),
            Stage::QuarterTrial(_) => policy::share(kernels::QUARTER_TRIALS, self.walkers),
            Stage::MixingTrial => policy::share(kernels::MIXING_TRIALS, self.walkers),
            Stage::ProposalTrial | Stage::Done(_) => 0,
        }
    }

    pub fn has_ended_stretch(&self, walker: &Walker) -> bool {
        let Stretch { iterations, lost, .. } = walker.stretch;
        iterations >= self.stretch()
            || matches!(self.stage, Stage::QuarterTrial(choice)
                if kernels::quarter_turn_is_hopeless(choice, iterations, lost))
    }

    /// One iteration of a stretch.
    pub fn advance(
        &self,
        walker: &mut Walker,
        target: &mut dyn LogDensity,
        Memory { work, trajectories }: &mut Memory,
        rng: &mut ChainRng,
    ) {
        let Walker { state, step, stretch, .. } = walker;
        let (space, sweep) = (&mut self.coordinates.view(target, work), self.sweep.as_ref());
        stretch.iterations += 1;
        match &self.stage {
            Stage::Windows(windows) => {
                let stats = trajectories.nuts(space, step.current(), sweep, state, rng);
                step.learn(stats.accept_stat);
                // Each walker's trajectories stand for those of all, whose shares are then averaged.
                let weight = self.walkers as f64 / policy::RECENT;
                walker.halved += weight * (f64::from(space.has_halved) - walker.halved);
                walker.gradients += u64::from(stats.n_leapfrog);
                stretch.gradients += u64::from(stats.n_leapfrog);
                if windows.is_closing() {
                    walker.log_weights.push(space.log_weight(state));
                } else if windows.keeps(stretch.iterations, state.y.len()) {
                    stretch.points.push(space.position(&state.y).to_vec());
                }
            }
            &Stage::QuarterTrial(choice) => {
                let (steps, _) = kernels::QUARTER_STEPS[choice];
                stretch.lost +=
                    1.0 - trajectories.quarter_turn(space, steps, state, rng).accept_stat;
            }
            Stage::MixingTrial => {
                let stats = trajectories.nuts(space, step.settled(), sweep, state, rng);
                stretch.tree_steps += (1 << stats.tree_depth) - 1;
                stretch.points.push(space.position(&state.y).to_vec());
            }
            Stage::ProposalTrial | Stage::Done(_) => {}
        }
    }

    /// Learns from the stretches that all the walkers have ended, and moves on.
    pub fn conclude(
        &mut self,
        walkers: &mut [Walker],
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        rng: &mut ChainRng,
    ) {
        let stretches: Vec<_> =
            walkers.iter_mut().map(|it| std::mem::take(&mut it.stretch)).collect();
        let step = StepSize::mean(walkers.iter().map(|walker| &walker.step));
        let halved = mean(&walkers.iter().map(|walker| walker.halved).collect::<Vec<_>>());
        walkers.iter_mut().for_each(|it| (it.step, it.halved) = (step.clone(), halved));
        self.stage = match &self.stage {
            Stage::ProposalTrial => self.try_proposals(walkers, target, memory, rng),
            Stage::Windows(windows) if !windows.is_closing() => {
                return self.refit(walkers, stretches, target, memory, rng);
            }
            // A user who asks for an acceptance rate is asking for NUTS's steps.
            Stage::Windows(_)
                if self.nuts_every.is_some() && self.settings.target_accept.is_none() =>
            {
                Stage::QuarterTrial(0)
            }
            Stage::Windows(_) => Stage::MixingTrial,
            &Stage::QuarterTrial(choice) => self.judge_quarter_turn(choice, &stretches),
            Stage::MixingTrial => {
                Stage::Done(self.judge_mixing(&stretches, (step.settled(), halved), target))
            }
            Stage::Done(_) => return,
        };
    }

    fn try_proposals(
        &mut self,
        walkers: &mut [Walker],
        target: &mut dyn LogDensity,
        Memory { work, .. }: &mut Memory,
        rng: &mut ChainRng,
    ) -> Stage {
        let mut trial = self.coordinates.clone();
        let space = &mut trial.view(target, work);
        let places: Vec<_> =
            walkers.iter().map(|it| space.position(&it.state.y).to_vec()).collect();
        let falls = Proposals::long_tails(space, kernels::BENT_FROM);
        let is_bent = falls.iter().any(Option::is_some);
        trial.metric.warp = is_bent.then(|| Warp::through(kernels::TAIL, &falls));
        let space = &mut trial.view(target, work);
        let is_tame = !is_bent
            || Proposals::long_tails(space, kernels::TAIL_ERROR).iter().all(Option::is_none);
        let states: Option<Vec<_>> =
            is_tame.then(|| places.iter().map(|x| space.enter(x)).collect()).flatten();
        let Some(states) = states.filter(|states| Proposals::serve(space, &states[0], rng)) else {
            return Stage::Windows(Windows::new(self.settings.warmup, 0, self.walkers));
        };
        self.coordinates = trial;
        walkers.iter_mut().zip(states).for_each(|(walker, state)| walker.state = state);
        Stage::Done(Kernel::Independent(Proposals::default()))
    }

    /// Refits the coordinates to the draws so far, unless that leaves a walker with no density.
    fn refit(
        &mut self,
        walkers: &mut [Walker],
        stretches: Vec<Stretch>,
        target: &mut dyn LogDensity,
        Memory { work, trajectories }: &mut Memory,
        rng: &mut ChainRng,
    ) {
        let Stage::Windows(windows) = &mut self.stage else { return };
        // The trees under a better metric need fewer states.
        trajectories.shrink();
        let spent: u64 = stretches.iter().map(|stretch| stretch.gradients).sum();
        let effort = spent as f64 / (windows.len() * walkers.len()) as f64;
        let ends: Vec<_> = stretches.into_iter().map(|it| windows.take_in(it.points)).collect();
        target.set_knobs(&self.coordinates.knobs);
        let (points, gradients) = windows.sample(target);
        let mut metric = self.coordinates.metric.clone();
        let refit = refit::update(&mut metric, work, (points, gradients), target.cost(), rng);
        let may_sweep = refit.misfit.worst >= kernels::SWEEP_MISFIT;
        let sweep = may_sweep.then(|| Sweep::fit(target, points, effort)).flatten();
        let nuts_every = kernels::nuts_every(refit.misfit.worst).filter(|_| sweep.is_none());
        let mut space = Whitened::new(target, &metric, work);
        let states: Option<Vec<_>> = ends.iter().map(|&end| space.enter(&points[end])).collect();
        self.slowest = windows.long_stretches().map(|it| autocorrelation::longest_time(&it));
        windows.next_window(&refit, states.is_some());
        if let Some(states) = states {
            self.coordinates = Coordinates { knobs: target.knobs(), metric };
            (self.nuts_every, self.sweep) = (nuts_every, sweep);
            walkers.iter_mut().zip(states).for_each(|(walker, state)| walker.state = state);
        }
        for Walker { step, halved, .. } in walkers {
            let usual = policy::acceptance(refit.misfit.mean, step.settled(), *halved);
            step.loosen(refit.change, self.settings.target_accept.unwrap_or(usual));
        }
    }

    fn judge_quarter_turn(&self, choice: usize, stretches: &[Stretch]) -> Stage {
        let (steps, allowed) = kernels::QUARTER_STEPS[choice];
        let trials: usize = stretches.iter().map(|stretch| stretch.iterations).sum();
        let lost: f64 = stretches.iter().map(|stretch| stretch.lost).sum();
        match self.nuts_every {
            Some(nuts_every) if lost <= allowed * trials as f64 => Stage::Done(match nuts_every {
                1 => Kernel::TurnAndNuts { steps },
                _ => Kernel::QuarterTurn { steps, nuts_every },
            }),
            _ if choice + 1 < kernels::QUARTER_STEPS.len() => Stage::QuarterTrial(choice + 1),
            _ => Stage::MixingTrial,
        }
    }

    fn judge_mixing(
        &mut self,
        stretches: &[Stretch],
        (step, halved): (f64, f64),
        target: &mut dyn LogDensity,
    ) -> Kernel {
        let paths: Vec<_> = stretches.iter().map(|stretch| &stretch.points[..]).collect();
        let steps: u64 = stretches.iter().map(|stretch| stretch.tree_steps).sum();
        let steps = steps as f64 / paths.iter().map(|path| path.len()).sum::<usize>() as f64;
        let (trajectories, short_share) = kernels::trajectories(kernels::Mixing {
            times: [autocorrelation::longest_time(&paths), self.slowest.unwrap_or(0.0)],
            halved,
            is_retuning: self.is_retuning,
            has_loose_scale: target.centring().is_some_and(|own| own.has_loose_scale()),
            is_irregular: target.hints().is_some_and(|own| own.outlook() != Outlook::Regular),
        });
        let fixed_length = kernels::fixed_length(steps, step, halved)
            .filter(|_| self.settings.target_accept.is_none());
        // Such paths are shorter than trees, so more of them take the same time.
        let trajectories = trajectories + fixed_length.map_or(0, |_| trajectories / 2);
        Kernel::Nuts { trajectories, short_share, fixed_length, sweep: self.sweep.take() }
    }
}
