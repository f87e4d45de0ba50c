//! A whole chain run by a schedule: a random start, warm-up, and then draws.

use serde::{Deserialize, Serialize};

use super::{Acceptance, Fault, Sampler, State, Tuning};
use crate::auto::{DrawStats, Settings, StartError, Step, random_point};
use crate::{ChainRng, LogDensity, Operator, Schedule, ScheduleError};

const DEFAULT_WARMUP: usize = 1_000;

/// Simulated tempering gives up after this many iterations in a row away from temperature one.
const MAX_HOT_ITERATIONS: u64 = 10_000_000;

/// The complete state of a chain that follows a schedule. It is used as `auto::AutoChain` is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ScheduleChain {
    sampler: Sampler,
    state: State,
    /// The coordinates to start from, until the chain has started.
    given: Option<Vec<Option<f64>>>,
    hot_iterations: u64,
}

/// Why a [`ScheduleChain`] cannot go on.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ChainError {
    /// It could not start.
    #[error(transparent)]
    Start(#[from] StartError),
    /// An operator could not be applied.
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl ScheduleChain {
    /// A chain over coordinates with these names. `init` gives some to start from; it may be empty.
    pub fn new(
        schedule: &Schedule,
        names: &[impl AsRef<str>],
        settings: Settings,
        rng: ChainRng,
        init: Vec<Option<f64>>,
    ) -> Result<Self, ScheduleError> {
        check(schedule, settings)?;
        let mut state = State::new(Vec::new(), rng);
        let warmup = settings.warmup.unwrap_or(DEFAULT_WARMUP);
        state.tuning = Tuning::new(warmup as u64, settings.target_accept);
        Ok(Self {
            sampler: Sampler::new(schedule, names)?,
            state,
            given: Some(init),
            hot_iterations: 0,
        })
    }

    /// The latest point.
    pub fn position(&self) -> &[f64] {
        self.state.position()
    }

    /// How each operator has fared since warm-up.
    pub fn acceptance(&self) -> Vec<Acceptance> {
        self.sampler.acceptance(&self.state)
    }

    /// Makes one iteration. One that ends at another temperature than one counts as warm-up.
    pub fn step(&mut self, target: &mut dyn LogDensity) -> Result<Step, ChainError> {
        if let Some(given) = &self.given {
            let start = random_point(target, given, &mut self.state.rng)?;
            (self.state.phase, self.given) = (super::point::Phase::new(start), None);
        }
        let is_warmup = self.state.tuning.is_warming_up();
        let before = self.sampler.total();
        self.sampler.iterate(&mut self.state, target, &mut ())?;
        if is_warmup {
            self.sampler.reset_acceptance();
            return Ok(Step::Warmup);
        }
        if self.sampler.beta(&self.state) != 1.0 {
            self.hot_iterations += 1;
            if self.hot_iterations > MAX_HOT_ITERATIONS {
                let why = "the chain does not return to temperature one; give the hotter \
                           temperatures larger biases, or put them closer together";
                return Err(Fault(why.into()).into());
            }
            return Ok(Step::Warmup);
        }
        self.hot_iterations = 0;
        let after = self.sampler.total();
        let lp = self.sampler.log_density(&mut self.state, target);
        let report = &self.state.report;
        Ok(Step::Draw(DrawStats {
            lp,
            accept_stat: (after.accepted - before.accepted)
                / (after.updates - before.updates).max(1) as f64,
            step_size: report.step_factor,
            tree_depth: report.tree_depth,
            n_leapfrog: report.steps.try_into().unwrap_or(u32::MAX),
            divergent: report.divergent,
            energy: report.hamiltonian.unwrap_or_else(|| self.state.phase.kinetic_energy() - lp),
        }))
    }
}

fn check(schedule: &Schedule, settings: Settings) -> Result<(), ScheduleError> {
    for operation in schedule.flattened() {
        let problem = match operation.operator {
            Operator::Anneal => {
                "annealing gives weighted states, not draws; see `mixwell evidence`"
            }
            _ if !operation.is_tuned() => continue,
            _ if settings.warmup == Some(0) => "a step size cannot be tuned without warm-up",
            Operator::Metropolis { barker: true, .. } if settings.target_accept >= Some(0.5) => {
                "Barker's test accepts less than half the time, so the target must be below 0.5"
            }
            _ => continue,
        };
        return Err(schedule.error(operation, problem));
    }
    if settings.target_accept.is_some() && !schedule.is_tuned() {
        let problem = "a target acceptance rate needs a step size to tune; write `auto` for one";
        return Err(ScheduleError::new(&schedule.text, 0..schedule.text.len(), problem));
    }
    Ok(())
}
