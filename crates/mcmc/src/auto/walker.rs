//! A chain once it has a metric: its warm-up, its choice of kernel, and its draws.

use serde::{Deserialize, Serialize};

use super::dynamics::{Integrator, Phase, Whitened, Workspace, fill_normal};
use super::independent::Proposals;
use super::metric::Metric;
use super::nuts::Pool;
use super::quarter::QuarterTurn;
use super::step_size::StepSize;
use super::sweep::Sweeper;
use super::warmup::{Due, Timetable};
use super::{DrawStats, Settings, Step, learn, mixing};
use crate::{ChainRng, LogDensity};

const TARGET_ACCEPT: f64 = 0.85;

/// Above this mean misfit to a normal, the right step varies so much from place to place that one
/// tuned where the chain has been would keep it there. A higher acceptance lets it out.
const CURVED: f64 = 1.5;
const CAUTIOUS_ACCEPT: f64 = 0.95;

/// In whitened coordinates, a step this small means that the chain is not where its metric is.
const STUCK: f64 = 1e-5;

/// For a largest misfit to a standard normal, how often NUTS makes a draw in place of a quarter
/// turn, since it alone can follow a long tail. Past the last, it makes them all.
const NUTS_EVERY: [(f64, u64); 3] = [(0.06, 10), (0.15, 5), (0.35, 3)];

/// The same in place of an independent proposal, whose target has no long tail that could be found.
const NUTS_RARELY: u64 = 512;

/// The numbers of steps that a quarter turn is tried with, and the share of its proposals that it may
/// lose at each. The more steps it already takes, the less a further one is worth.
const QUARTER_STEPS: [(u32, f64); 8] =
    [(1, 0.05), (2, 0.05), (3, 0.07), (4, 0.09), (6, 0.12), (8, 0.15), (12, 0.15), (16, 0.15)];
const QUARTER_TRIALS: u32 = 30;

/// Iterations of NUTS from which its mixing is judged.
const LISTENING: usize = 80;

/// Scratch space, which carries nothing from one step to the next.
#[derive(Clone, Debug)]
pub(super) struct Memory {
    pub work: Workspace,
    pool: Pool,
    quarter: QuarterTurn,
}

impl Memory {
    pub fn new(dim: usize) -> Self {
        Self { work: Workspace::new(dim), pool: Pool::default(), quarter: QuarterTurn::new(dim) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Walker {
    settings: Settings,
    centring: Vec<f64>,
    metric: Metric,
    state: Phase,
    /// Whether the state was reached by a move that needs none.
    lacks_gradient: bool,
    step: StepSize,
    mode: Mode,
    /// Set if the target looks normal enough for quarter turns.
    nuts_every: Option<u64>,
    /// Set if the target has elements, and is far from normal.
    sweeper: Option<Sweeper>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Mode {
    Warming(Timetable),
    /// Finding how few steps a quarter turn needs.
    Trying {
        choice: usize,
        trials: u32,
        rejections: f64,
    },
    /// Finding how many trajectories a draw needs.
    Listening(Vec<Vec<f64>>),
    /// Drawing by independent proposals, and now and then by NUTS.
    Proposing {
        proposals: Proposals,
        draws: u64,
    },
    /// Drawing by quarter turns, and now and then by NUTS.
    Turning {
        steps: u32,
        draws: u64,
    },
    /// Drawing by NUTS alone.
    Doubling {
        repeats: u32,
    },
}

impl Walker {
    /// Starts from a draw of the approximation, or nearer its centre if that draw is a poor one.
    pub fn new(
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
        let peak = state.log_density;
        let (step, mut mode, spreads) = match settings.warmup {
            Some(0) => (0.1, Mode::Doubling { repeats: 1 }, &[][..]),
            budget => (0.5, Mode::Warming(Timetable::new(budget, 0)), &[1.0, 0.5, 0.1][..]),
        };
        for spread in spreads {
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
        if settings == Settings::default() && Proposals::serve(&mut space, peak, &state, rng) {
            mode = Mode::Proposing { proposals: Proposals::default(), draws: 0 };
        }
        let step = StepSize::new(step, settings.target_accept.unwrap_or(TARGET_ACCEPT));
        Self {
            settings,
            centring,
            metric,
            state,
            lacks_gradient: false,
            step,
            mode,
            nuts_every: None,
            sweeper: None,
        }
    }

    pub fn is_stuck(&self) -> bool {
        matches!(self.mode, Mode::Warming(_)) && self.step.settled() < STUCK
    }

    /// Goes back to a long window of warm-up with a higher rate of acceptance, which it returns.
    pub fn retune(&mut self) -> f64 {
        let accept = 1.0 - (1.0 - self.step.target()) / 3.0;
        self.settings = Settings { warmup: None, target_accept: Some(accept) };
        self.step = StepSize::new(0.5 * self.step.settled(), accept);
        self.mode = Mode::Warming(Timetable::new(None, 3));
        accept
    }

    /// One iteration, which leaves the chain at `x`.
    pub fn step(
        &mut self,
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        x: &mut Vec<f64>,
        rng: &mut ChainRng,
    ) -> Step {
        target.set_centring(&self.centring);
        let mut space = Whitened::new(target, &self.metric, &mut memory.work);
        let state = &mut self.state;
        let sweeper = self.sweeper.as_ref();
        let mut nuts = |size: f64, space: &mut Whitened, state: &mut Phase, rng: &mut ChainRng| {
            sweeper.iter().for_each(|sweeper| sweeper.transition(space, state, rng));
            memory.pool.transition(space, Integrator::leapfrog(size).refining(), state, rng)
        };
        let is_proposal = matches!(self.mode, Mode::Proposing { draws, .. } if !(draws + 1).is_multiple_of(NUTS_RARELY));
        if std::mem::replace(&mut self.lacks_gradient, is_proposal) && !is_proposal {
            space.evaluate(state);
        }
        let stats = match self.mode {
            Mode::Proposing { ref mut proposals, .. } if is_proposal => {
                proposals.transition(&mut space, state, rng)
            }
            Mode::Warming(_) => nuts(self.step.current(), &mut space, state, rng),
            Mode::Trying { choice, .. } => {
                memory.quarter.transition(&mut space, QUARTER_STEPS[choice].0, state, rng)
            }
            Mode::Turning { steps, draws }
                if self.nuts_every.is_some_and(|n| !draws.is_multiple_of(n)) =>
            {
                memory.quarter.transition(&mut space, steps, state, rng)
            }
            Mode::Proposing { .. } | Mode::Turning { .. } | Mode::Listening(_) => {
                nuts(self.step.settled(), &mut space, state, rng)
            }
            // The count of gradients runs on from one trajectory to the next.
            Mode::Doubling { repeats } => (0..repeats).fold(DrawStats::default(), |earlier, _| {
                let latest = nuts(self.step.settled(), &mut space, state, rng);
                DrawStats { divergent: earlier.divergent || latest.divergent, ..latest }
            }),
        };
        x.clear();
        x.extend(space.position(&self.state.y));

        match &mut self.mode {
            Mode::Doubling { .. } => return Step::Draw(stats),
            Mode::Proposing { draws, .. } | Mode::Turning { draws, .. } => {
                *draws += 1;
                return Step::Draw(stats);
            }
            &mut Mode::Trying { choice, trials, rejections } => {
                self.mode = after_trial(choice, trials + 1, rejections + 1.0 - stats.accept_stat);
            }
            Mode::Listening(points) => {
                points.push(x.clone());
                if points.len() == LISTENING {
                    self.mode = Mode::Doubling {
                        repeats: mixing::repeats(points, target.has_loose_scale()),
                    };
                }
            }
            Mode::Warming(timetable) => {
                self.step.learn(stats.accept_stat);
                match timetable.record(x, stats.n_leapfrog) {
                    Due::Nothing => {}
                    Due::Refit => {
                        // The trees under a better metric need fewer states.
                        memory.pool = Pool::default();
                        self.refit(target, &mut memory.work, x, rng);
                    }
                    // A user who asks for an acceptance rate is asking for NUTS's steps.
                    Due::End
                        if self.nuts_every.is_some() && self.settings.target_accept.is_none() =>
                    {
                        self.mode = Mode::Trying { choice: 0, trials: 0, rejections: 0.0 };
                    }
                    Due::End => self.mode = Mode::Listening(Vec::new()),
                }
            }
        }
        Step::Warmup
    }

    /// Refits coordinates and metric to the draws so far, unless that leaves the chain with no density.
    fn refit(
        &mut self,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
        x: &mut [f64],
        rng: &mut ChainRng,
    ) {
        let Mode::Warming(timetable) = &mut self.mode else { return };
        let effort = timetable.mean_gradients();
        let (points, gradients) = timetable.sample(target);
        let mut metric = self.metric.clone();
        let lesson = learn::update(&mut metric, work, (points, gradients), target.cost(), rng);
        let nuts_every = NUTS_EVERY
            .iter()
            .find(|(misfit, _)| lesson.misfit.worst < *misfit)
            .map(|&(_, every)| every);
        // Near a normal, no element has two places to be in.
        let sweeper = nuts_every.is_none().then(|| Sweeper::fit(target, points, effort)).flatten();
        let mut space = Whitened::new(target, &metric, work);
        let state = points.last().and_then(|here| space.enter(here));
        timetable.next_window(&lesson, state.is_some());
        if let Some(state) = state {
            x.copy_from_slice(space.position(&state.y));
            (self.centring, self.metric, self.state) = (target.centring(), metric, state);
            (self.nuts_every, self.sweeper) = (nuts_every, sweeper);
        }
        target.set_centring(&self.centring);
        let usual = if lesson.misfit.mean > CURVED { CAUTIOUS_ACCEPT } else { TARGET_ACCEPT };
        self.step.loosen(lesson.change, self.settings.target_accept.unwrap_or(usual));
    }
}

fn after_trial(choice: usize, trials: u32, rejections: f64) -> Mode {
    let (steps, allowed) = QUARTER_STEPS[choice];
    // A hopeless choice is dropped at once, and a borderline one gets its full trial.
    let has_failed = rejections
        > f64::min(allowed * f64::from(QUARTER_TRIALS), 1.0 + 2.0 * allowed * f64::from(trials));
    match has_failed {
        true if choice + 1 == QUARTER_STEPS.len() => Mode::Listening(Vec::new()),
        true => Mode::Trying { choice: choice + 1, trials: 0, rejections: 0.0 },
        false if trials == QUARTER_TRIALS => Mode::Turning { steps, draws: 0 },
        false => Mode::Trying { choice, trials, rejections },
    }
}
