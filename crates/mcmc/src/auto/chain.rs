//! One chain of the default sampler, from its start to its draws.

use serde::{Deserialize, Serialize};

use super::curvature::flatten;
use super::dynamics::{Integrator, Phase, Whitened, Workspace, fill_normal};
use super::learn::{self, enter};
use super::metric::Metric;
use super::nuts::Pool;
use super::optimise::climb;
use super::quarter::QuarterTurn;
use super::start::{Camp, Search, random_point};
use super::step_size::StepSize;
use super::warmup::{Due, Timetable};
use super::{DrawStats, Settings, StartError, Step};
use crate::{ChainRng, LogDensity};

const TARGET_ACCEPT: f64 = 0.85;

/// Quarter turns are tried if no coordinate's misfit to a standard normal is above this.
const NEARLY_NORMAL: f64 = 0.3;
/// They must then lose no more than this share of their proposals, with at most this many steps.
const QUARTER_REJECTIONS: f64 = 0.08;
const QUARTER_STEPS: u32 = 6;
const QUARTER_TRIALS: u32 = 30;
/// Even so, one draw in this many is made by NUTS, which can follow a long tail.
const NUTS_EVERY: u64 = 10;

/// A chain's complete state. Saving and restoring it changes no later draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AutoChain {
    settings: Settings,
    given: Vec<Option<f64>>,
    rng: ChainRng,
    stage: Stage,
    x: Vec<f64>,
    #[serde(skip)]
    memory: Option<Box<Memory>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    Searching(Box<Search>),
    Moving(Box<Walker>),
}

/// Scratch space, which carries nothing from one step to the next.
#[derive(Clone, Debug)]
struct Memory {
    work: Workspace,
    pool: Pool,
    quarter: QuarterTurn,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Walker {
    centring: Vec<f64>,
    metric: Metric,
    state: Phase,
    step: StepSize,
    mode: Mode,
    misfit: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Mode {
    Warming(Timetable),
    /// Finding how few steps a quarter turn needs.
    Trying {
        steps: u32,
        trials: u32,
        rejections: f64,
    },
    Sampling {
        quarter_steps: Option<u32>,
        draws: u64,
    },
}

impl AutoChain {
    /// A chain that has not yet started. `init` gives some coordinates to start from; it may be empty.
    pub fn new(settings: Settings, rng: ChainRng, init: Vec<Option<f64>>) -> Self {
        Self {
            settings,
            given: init,
            rng,
            stage: Stage::Searching(Box::default()),
            x: Vec::new(),
            memory: None,
        }
    }

    /// The latest point, in the target's coordinates as [`step`](Self::step) left them.
    pub fn position(&self) -> &[f64] {
        &self.x
    }

    /// Does a bounded piece of warm-up, or makes a draw. The target must be the same every time, but
    /// need not be the same instance.
    pub fn step(&mut self, target: &mut dyn LogDensity) -> Result<Step, StartError> {
        let dim = target.dim();
        let memory = self.memory.get_or_insert_with(|| {
            Box::new(Memory {
                work: Workspace::new(dim),
                pool: Pool::default(),
                quarter: QuarterTurn::new(dim),
            })
        });
        let (rng, settings) = (&mut self.rng, self.settings);
        let walker = match &mut self.stage {
            Stage::Moving(walker) => {
                return Ok(walker.step(target, settings, memory, &mut self.x, rng));
            }
            Stage::Searching(_) if settings.warmup == Some(0) => {
                let metric =
                    Metric::diagonal(&random_point(target, &self.given, rng)?, &vec![1.0; dim]);
                Walker::new(target, metric, settings, &mut memory.work, rng)
            }
            Stage::Searching(search) => {
                match search.round(target, &self.given, &mut memory.work, rng)? {
                    None => return Ok(Step::Warmup),
                    Some(camp) => {
                        let metric = metric_at(target, &camp, &mut memory.work, rng);
                        Walker::new(target, metric, settings, &mut memory.work, rng)
                    }
                }
            }
        };
        self.stage = Stage::Moving(Box::new(walker));
        Ok(Step::Warmup)
    }

    /// Goes back to warm-up, to come out with smaller steps.
    pub fn retune(&mut self) {
        let target = 1.0 - (1.0 - self.settings.target_accept.unwrap_or(TARGET_ACCEPT)) / 3.0;
        self.settings.target_accept = Some(target);
        if let Stage::Moving(walker) = &mut self.stage {
            walker.step = StepSize::new(0.5 * walker.step.settled(), target);
            walker.mode = Mode::Warming(Timetable::new(None, 3));
        }
    }
}

/// The normal approximation around a summit. Each pass sees what the last one's scales hid.
fn metric_at(
    target: &mut dyn LogDensity,
    camp: &Camp,
    work: &mut Workspace,
    rng: &mut ChainRng,
) -> Metric {
    target.set_centring(&camp.centring);
    let mut metric = Metric::diagonal(&camp.x, &camp.scale);
    for _ in 0..3 {
        if flatten(target, &mut metric, work, rng) < 2.0 {
            break;
        }
        let (mut space, mut at) =
            (Whitened::new(target, &metric, work), Phase::zeros(camp.x.len()));
        if space.evaluate(&mut at) {
            climb(&mut space, &mut at, 3);
            metric.centre = space.position(&at.y).into();
        }
    }
    metric
}

impl Walker {
    /// Starts from a draw of the approximation, or nearer its centre if that draw is a poor one.
    fn new(
        target: &mut dyn LogDensity,
        metric: Metric,
        settings: Settings,
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) -> Self {
        let (dim, centring) = (metric.dim(), target.centring());
        let mut space = Whitened::new(target, &metric, work);
        let mut state = Phase::zeros(dim);
        space.evaluate(&mut state);
        let mut step = StepSize::new(0.5, settings.target_accept.unwrap_or(TARGET_ACCEPT));
        let mut mode = Mode::Warming(Timetable::new(settings.warmup, 0));
        if settings.warmup == Some(0) {
            step = StepSize::new(0.1, TARGET_ACCEPT);
            mode = Mode::Sampling { quarter_steps: None, draws: 0 };
        } else {
            for spread in [1.0, 0.5, 0.1] {
                let mut trial = Phase::zeros(dim);
                fill_normal(&mut trial.y, rng);
                trial.y.iter_mut().for_each(|y| *y *= spread);
                if space.evaluate(&mut trial)
                    && state.log_density - trial.log_density < 10.0 + dim as f64
                {
                    state = trial;
                    break;
                }
            }
        }
        Self { centring, metric, state, step, mode, misfit: f64::INFINITY }
    }

    fn step(
        &mut self,
        target: &mut dyn LogDensity,
        settings: Settings,
        memory: &mut Memory,
        x: &mut Vec<f64>,
        rng: &mut ChainRng,
    ) -> Step {
        target.set_centring(&self.centring);
        let mut space = Whitened::new(target, &self.metric, &mut memory.work);
        let quarter_steps = match self.mode {
            Mode::Warming(_) => None,
            Mode::Trying { steps, .. } => Some(steps),
            Mode::Sampling { quarter_steps, draws } => {
                quarter_steps.filter(|_| !draws.is_multiple_of(NUTS_EVERY))
            }
        };
        let stats = if let Some(steps) = quarter_steps {
            memory.quarter.transition(&mut space, steps, &mut self.state, rng)
        } else {
            let size = if matches!(self.mode, Mode::Warming(_)) {
                self.step.current()
            } else {
                self.step.settled()
            };
            memory.pool.transition(&mut space, Integrator::split(size), &mut self.state, rng)
        };
        x.clear();
        x.extend(space.position(&self.state.y));

        match &mut self.mode {
            Mode::Sampling { draws, .. } => {
                *draws += 1;
                return Step::Draw(stats);
            }
            Mode::Trying { .. } => self.judge_trial(stats),
            Mode::Warming(timetable) => {
                self.step.learn(stats.accept_stat);
                match timetable.record(x) {
                    Due::Nothing => {}
                    Due::Refit(points) => {
                        self.refit(target, settings, &mut memory.work, points, x, rng)
                    }
                    // A user who asks for an acceptance rate is asking for NUTS's steps.
                    Due::End if self.misfit < NEARLY_NORMAL && settings.target_accept.is_none() => {
                        self.mode = Mode::Trying { steps: 1, trials: 0, rejections: 0.0 };
                    }
                    Due::End => self.mode = Mode::Sampling { quarter_steps: None, draws: 0 },
                }
            }
        }
        Step::Warmup
    }

    fn judge_trial(&mut self, stats: DrawStats) {
        let Mode::Trying { steps, trials, rejections } = self.mode else { return };
        let (trials, rejections) = (trials + 1, rejections + 1.0 - stats.accept_stat);
        let has_failed = rejections > QUARTER_REJECTIONS * f64::from(QUARTER_TRIALS);
        self.mode = match (has_failed, steps) {
            (true, QUARTER_STEPS) => Mode::Sampling { quarter_steps: None, draws: 0 },
            (true, _) => Mode::Trying { steps: steps + 1, trials: 0, rejections: 0.0 },
            _ if trials == QUARTER_TRIALS => {
                Mode::Sampling { quarter_steps: Some(steps), draws: 0 }
            }
            _ => Mode::Trying { steps, trials, rejections },
        };
    }

    /// Refits coordinates and metric to a window's points, unless that leaves the chain with no density.
    fn refit(
        &mut self,
        target: &mut dyn LogDensity,
        settings: Settings,
        work: &mut Workspace,
        mut points: Vec<Vec<f64>>,
        x: &mut Vec<f64>,
        rng: &mut ChainRng,
    ) {
        if points.last() != Some(x) {
            points.push(x.clone());
        }
        target.recentre(&mut points);
        let mut metric = self.metric.clone();
        let lesson = learn::update(target, &mut metric, work, &points, rng);
        let here = points.pop().unwrap_or_default();
        if let Some(state) = enter(&mut Whitened::new(target, &metric, work), &here) {
            (self.centring, self.metric, self.state, self.misfit, *x) =
                (target.centring(), metric, state, lesson.misfit, here);
        }
        target.set_centring(&self.centring);
        self.step =
            StepSize::new(self.step.settled(), settings.target_accept.unwrap_or(TARGET_ACCEPT));
        if let Mode::Warming(timetable) = &mut self.mode {
            timetable.next_window(&lesson);
        }
    }
}
