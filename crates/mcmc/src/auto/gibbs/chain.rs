//! The trial that decides whether sweeps serve, and the chains that go on from it.

use mixwell_stats::ess_mean;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::model::{LinearModel, Scales};
use super::slice::Guess;
use super::state::{State, is_allowed};
use super::workspace::Workspace;
use crate::auto::modes::{Worker, Workers};
use crate::auto::policy::pilots::BURN_IN;
use crate::auto::policy::search::RADIUS;
use crate::auto::policy::{gibbs as policy, step_cost};
use crate::auto::{DrawStats, Settings, Step};
use crate::{ChainRng, LogDensity};

/// Short chains from unlike starts, which agree and mix well.
#[derive(Clone, Debug)]
pub struct Pilots {
    states: Vec<State>,
    sweeps: u32,
}

/// What came of the pilots.
pub enum Trial {
    /// Sweeps serve.
    Passed(Pilots),
    /// They disagreed or were slow. This is where one ended that began on the data's side, and so
    /// perhaps in a mode that an ascent would miss.
    Doubtful(Vec<f64>),
    /// They would be costly or inaccurate.
    Unfit,
}

impl Pilots {
    /// Finds whether sweeps are accurate, and likely to beat trajectories on the workers' target, which is
    /// the same posterior, and has the scales at these `places`. Gives `None` if the workers were stopped.
    pub fn run<S: Scales>(
        (model, scales): (&LinearModel, impl Fn() -> S + Sync),
        (workers, places): (&mut Workers, &[usize]),
        rng: &mut ChainRng,
    ) -> Option<Trial> {
        if sweeps(model, workers.target(), 1.0).is_none() {
            return Some(Trial::Unfit);
        }
        let mut given = |by| workers.target().hints().map_or_else(Vec::new, |it| it.scales(by));
        // A common scale would never climb back from below what its prior expects.
        let expected = if model.is_common.contains(&true) { given(1.0) } else { Vec::new() };
        let starts = policy::STARTS.map(|(factor, stiffness)| {
            let held = given(factor);
            let scale = |(&at, &is_common): (&usize, &bool)| {
                *if is_common && factor < 1.0 { &expected } else { &held }.get(at)?
            };
            Start { scales: places.iter().zip(&model.is_common).map(scale).collect(), stiffness }
        });
        let job = |worker: &mut Worker, start| pilot(model, &mut scales(), start, worker);
        let ended = workers.map(starts.into(), policy::TUNING + policy::MEASURED, rng, job)?;
        let Some((mut states, traces)) = ended.into_iter().collect::<Option<(Vec<_>, Vec<_>)>>()
        else {
            return Some(Trial::Unfit);
        };
        let column = |at: usize| traces.iter().map(|own| &own[at][..]).collect::<Vec<_>>();
        let time = |at: usize| (traces.len() * policy::MEASURED) as f64 / ess_mean(&column(at));
        let times =
            (0..traces[0].len()).map(time).map(|it| if it.is_nan() { f64::MAX } else { it });
        let longest = times.fold(1.0, f64::max);
        let pooled: Vec<_> = (0..model.scales).map(|at| column(at).concat()).collect();
        for state in &mut states {
            state.tune(model, |at| &pooled[at]);
            state.is_joint = true;
        }
        Some(match sweeps(model, workers.target(), longest) {
            Some(sweeps) => Trial::Passed(Self { states, sweeps }),
            None => {
                let mut point = vec![0.0; model.dim];
                states[0].write(model, &mut point);
                Trial::Doubtful(point)
            }
        })
    }
}

/// The sweeps for each draw at this autocorrelation time, unless trajectories would do better.
fn sweeps(model: &LinearModel, rival: &dyn LogDensity, time: f64) -> Option<u32> {
    let is_saturated = model.shared.len() as f64 > model.rows;
    policy::sweeps(time, model.cost as f64 / step_cost(rival), model.scales, is_saturated)
}

/// The draws of each number that a pilot watches. The scales come first.
type Trace = Vec<Vec<f64>>;

/// What a pilot is held to at first. Where priors and data disagree, so do pilots that were held to unlike sides.
struct Start {
    scales: Vec<Option<f64>>,
    /// What multiplies the precision of the fixed priors.
    stiffness: f64,
}

/// Gives none if it finds no start, loses accuracy or is stopped.
fn pilot(
    model: &LinearModel,
    scales: &mut dyn Scales,
    start: Start,
    Worker { rng, is_stopped, .. }: &mut Worker,
) -> Option<(State, Trace)> {
    let work = &mut Workspace::new(model);
    let mut allows = |point: &[f64]| is_allowed(model, scales.spreads(point), work);
    let point = |trial: usize| -> Vec<f64> {
        let radius = RADIUS * (1 + trial / 4) as f64;
        (0..model.scales).map(|_| rng.random_range(-radius..radius)).collect()
    };
    let mut state = State::new(model, (0..policy::TRIALS).map(point).find(|it| allows(it))?);
    let (mut history, mut trace) = (vec![Vec::new(); model.scales], Trace::new());
    for done in 0..policy::TUNING + policy::MEASURED {
        (!is_stopped()).then_some(())?;
        if done < policy::SCALES_HELD {
            let given = start.scales.iter().zip(&state.scales);
            let held = Vec::from_iter(given.map(|(given, &own)| given.unwrap_or(own)));
            if is_allowed(model, scales.spreads(&held), work) {
                state.scales = held;
            }
        }
        if done <= policy::PRIORS_HELD {
            let stiffness = if done < policy::PRIORS_HELD { start.stiffness } else { 1.0 };
            let fixed = state.stiffness.iter_mut().zip(&model.is_fixed).filter(|(_, is)| **is);
            fixed.for_each(|(own, _)| *own = stiffness);
        }
        if done <= policy::RECENT {
            let guess = |&at: &usize| Guess::new(state.scales[at], policy::FIRST_WIDTH);
            state.guesses = model.blocks.iter().map(|it| it.iter().map(guess).collect()).collect();
        }
        state.sweep((model, scales), work, rng);
        history.iter_mut().zip(&state.scales).for_each(|(past, &now)| past.push(now));
        if let Some(first) = done.checked_sub(policy::RECENT) {
            let first = first.min(policy::TUNING - policy::RECENT);
            state.tune(model, |at| &history[at][first..]);
        }
        if done >= policy::TUNING {
            let spreads = scales.spreads(&state.scales);
            let log_density = state.log_density(model, spreads, work);
            if !(log_density.is_finite() && state.magnitude(model, spreads) < policy::ACCURATE) {
                return None;
            }
            let effects = state.groupings.iter().flat_map(|own| {
                own.values.iter().step_by(own.values.len().div_ceil(policy::WATCHED) | 1)
            });
            let watched: Vec<_> = state.scales.iter().chain(&state.shared).chain(effects).collect();
            trace.resize(watched.len(), Vec::new());
            trace.iter_mut().zip(watched).for_each(|(own, &value)| own.push(value));
        }
    }
    Some((state, trace))
}

/// A chain's complete state. Saving and restoring it changes no later draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GibbsChain {
    rng: ChainRng,
    state: State,
    /// For each draw.
    sweeps: u32,
    /// Iterations still to come that are not draws.
    burn_in: usize,
    #[serde(skip)]
    point: Vec<f64>,
    #[serde(skip)]
    work: Option<Workspace>,
}

impl GibbsChain {
    /// The chain with this `index` among those that share the pilots.
    pub fn new(pilots: &Pilots, settings: Settings, index: usize, rng: ChainRng) -> Self {
        let state = pilots.states[index % pilots.states.len()].clone();
        let burn_in = settings.warmup.unwrap_or(BURN_IN as usize);
        Self { rng, state, sweeps: pilots.sweeps, burn_in, point: Vec::new(), work: None }
    }

    /// The point of the draw that [`step`](Self::step) has just made.
    pub fn position(&self) -> &[f64] {
        &self.point
    }

    /// Makes a draw, or an iteration of burn-in.
    pub fn step(&mut self, model: &LinearModel, scales: &mut dyn Scales) -> Step {
        let work = self.work.get_or_insert_with(|| Workspace::new(model));
        (0..self.sweeps).for_each(|_| self.state.sweep((model, scales), work, &mut self.rng));
        if let Some(left) = self.burn_in.checked_sub(1) {
            self.burn_in = left;
            return Step::Warmup;
        }
        self.point.resize(model.dim, 0.0);
        self.state.write(model, &mut self.point);
        let lp = self.state.log_density(model, scales.spreads(&self.state.scales), work);
        let n_leapfrog = self.sweeps;
        Step::Draw(DrawStats {
            lp,
            accept_stat: 1.0,
            n_leapfrog,
            energy: -lp,
            ..DrawStats::default()
        })
    }

    /// Has the chain make more sweeps for each draw.
    pub fn retune(&mut self) {
        self.sweeps *= 2;
    }
}
