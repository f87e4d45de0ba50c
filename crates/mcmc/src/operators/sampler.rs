//! The public face of the operators: bind a schedule, then iterate it on a state.

use serde::{Deserialize, Serialize};

use super::State;
use super::mover::{Mover, Scratch};
use super::point::Landscape;
use super::program::Program;
use crate::{ChainRng, LogDensity, Schedule, ScheduleError};

/// A schedule made ready for the coordinates of one density.
///
/// ```
/// use mixwell_mcmc::{LogDensity, Sampler, Schedule, State, chain_rng};
///
/// /// Independent Gaussians with standard deviations 1 and 3.
/// struct Oblong;
///
/// impl LogDensity for Oblong {
///     fn dim(&self) -> usize {
///         2
///     }
///
///     fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
///         gradient.copy_from_slice(&[-x[0], -x[1] / 9.0]);
///         -x[0] * x[0] / 2.0 - x[1] * x[1] / 18.0
///     }
/// }
///
/// let schedule = Schedule::parse("slice-1 2 on a  heatbath hybrid 8:2 0.6 on b")?;
/// let mut sampler = Sampler::new(&schedule, &["a", "b"])?;
/// let mut state = State::new(vec![0.0, 0.0], chain_rng(1, 0));
/// let mut sum_of_squares = 0.0;
/// for _ in 0..20_000 {
///     sampler.iterate(&mut state, &mut Oblong, &mut ())?;
///     sum_of_squares += state.position()[1].powi(2);
/// }
/// assert!((sum_of_squares / 20_000.0 - 9.0).abs() < 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sampler {
    pub(super) program: Program,
    pub(super) step_sizes: Vec<f64>,
    /// Scales the energy in every decision and the noise in the momentum, so that the chain samples
    /// the density to the power `1 / temperature`. It is apart from the ladder, and normally one.
    pub temperature: f64,
    /// If set, replaces the decay of every `heatbath`.
    pub decay: Option<f64>,
    tallies: Vec<Tally>,
    #[serde(skip)]
    scratch: Scratch,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub updates: u64,
    pub accepted: f64,
}

/// How often one operator of a schedule has moved the chain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    /// The operator, as it was typed.
    pub operator: String,
    /// The number of updates that it tried.
    pub updates: u64,
    /// How many it accepted; for `nuts`, the sum of its mean acceptance probabilities.
    pub accepted: f64,
    /// Its step size, given or tuned, if it has one.
    pub step: Option<f64>,
}

/// Something that ends a run.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

/// What an application may add to its density. `()` adds nothing.
pub trait Host {
    /// Overwrites `x` with a draw from the distribution at inverse temperature zero, for `AIS`.
    fn draw_hottest(&mut self, _x: &mut [f64], _rng: &mut ChainRng) -> Result<(), Fault> {
        Err(Fault("`AIS` needs draws from the distribution at inverse temperature zero".into()))
    }

    /// Sees inside an iteration.
    fn observe(&mut self, _event: Event) -> Result<(), Fault> {
        Ok(())
    }
}

impl Host for () {}

/// Something that happened during an iteration.
#[derive(Debug, Clone, Copy)]
pub enum Event<'s> {
    /// The schedule reached `plot`.
    Plot(&'s State),
    /// A tempered transition or trajectory began, or turned from heating to cooling.
    Leg,
    /// A tempered transition went between two inverse temperatures.
    Rung {
        /// The inverse temperature that it left.
        from: f64,
        /// The one that it reached.
        to: f64,
        /// The change in energy, divided by the change in inverse temperature.
        slope: f64,
    },
    /// A tempered trajectory scaled its momentum.
    Heat {
        /// The jump that this belongs to, as its ends' distances from the trajectory's nearer end.
        between: [u32; 2],
        /// The kinetic energy that was added, or is about to be taken away.
        energy: f64,
    },
}

impl Sampler {
    /// Binds `schedule` to coordinates with these names, such as `sigma` or `beta[2]`.
    pub fn new(schedule: &Schedule, names: &[impl AsRef<str>]) -> Result<Self, ScheduleError> {
        let program = Program::new(schedule, names)?;
        Ok(Self {
            tallies: vec![Tally::default(); program.slots.len()],
            program,
            step_sizes: vec![1.0; names.len()],
            temperature: 1.0,
            decay: None,
            scratch: Scratch::default(),
        })
    }

    /// Each coordinate's own step size, at first one, which the operators' step sizes multiply.
    pub fn step_sizes_mut(&mut self) -> &mut [f64] {
        &mut self.step_sizes
    }

    /// Applies each operation once. `density` must be the same at every call for one `state`.
    pub fn iterate(
        &mut self,
        state: &mut State,
        density: &mut dyn LogDensity,
        host: &mut dyn Host,
    ) -> Result<(), Fault> {
        let dim = self.step_sizes.len();
        let momentum_fits = [0, dim].contains(&state.momentum().len());
        if density.dim() != dim || state.position().len() != dim || !momentum_fits {
            return Err(Fault(format!("the state and the density must have {dim} coordinates")));
        }
        self.scratch.fit(&self.step_sizes);
        state.report.start_iteration();
        let mut landscape = Landscape::new(density);
        landscape.set_beta(self.beta(state));
        let mut mover = Mover {
            program: &self.program,
            step_sizes: &self.step_sizes,
            temperature: self.temperature,
            decay: self.decay,
            tallies: &mut self.tallies,
            scratch: &mut self.scratch,
            landscape,
            state,
            host,
        };
        let result = mover.iterate();
        mover.landscape.set_beta(1.0);
        state.tuning.end_iteration();
        result
    }

    /// The inverse temperature that `state` is at.
    pub fn beta(&self, state: &State) -> f64 {
        let place = self.program.ladder.as_ref().zip(state.temperature);
        place.map_or(1.0, |(ladder, temperature)| ladder.rung(temperature.index).beta)
    }

    /// The log density of `state` at inverse temperature one, evaluated only if it is not known.
    pub fn log_density(&self, state: &mut State, density: &mut dyn LogDensity) -> f64 {
        if self.beta(state) == 1.0 {
            -state.phase.point.energy(&mut Landscape::new(density))
        } else {
            density.value(state.position())
        }
    }

    /// The record of each operator that has tried to move the chain, in the schedule's order.
    pub fn acceptance(&self, state: &State) -> Vec<Acceptance> {
        let slots = self.program.slots.iter().zip(&self.tallies).enumerate();
        let used = slots.filter(|(_, (_, tally))| tally.updates > 0);
        used.map(|(slot, ((label, step), tally))| Acceptance {
            operator: label.clone(),
            updates: tally.updates,
            accepted: tally.accepted,
            step: step.map(|step| step.size.unwrap_or_else(|| state.tuning.size(slot))),
        })
        .collect()
    }

    /// Starts those records afresh, as at the end of warm-up.
    pub fn reset_acceptance(&mut self) {
        self.tallies.fill(Tally::default());
    }

    /// The updates and acceptances of all the operators together.
    pub(super) fn total(&self) -> Tally {
        self.tallies.iter().fold(Tally::default(), |sum, tally| Tally {
            updates: sum.updates + tally.updates,
            accepted: sum.accepted + tally.accepted,
        })
    }
}
