//! What a classic log holds. Everything has an index: -1 for specifications, 0 for the starting
//! point, and from 1 for iterations. Payloads are in the postcard encoding, so a change to any of
//! these types, or to those of their fields, needs new tags.

use mixwell_mcmc::{Acceptance, ChainRng, Ladder, Level, Report, State, Temperature, Tuning};
use serde::{Deserialize, Serialize};

use super::{DataSpec, Definition};
use crate::records::Tag;

/// An index and a [`Setting`].
pub(super) const SETTING: Tag = *b"CSET";
/// A [`BatchHead`], then entries end to end.
pub(super) const ENTRIES: Tag = *b"CENT";

/// The first and last index in a batch, and a check on them, for readers that skip the batch.
pub(super) type BatchHead = [i64; 3];

pub(super) fn batch_head(first: i64, last: i64) -> BatchHead {
    [first, last, crc32fast::hash(bytemuck::cast_slice(&[first, last])).into()]
}

/// Something that holds from its index on, until another of its kind replaces it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Setting {
    /// The distribution.
    Model(Definition),
    /// Where the observations are.
    Data(DataSpec),
    /// The tempering schedule.
    Ladder(Ladder),
    /// The generator to go on with, and its seed if it is freshly seeded.
    Random(ChainRng, Option<u64>),
    /// The operations of one iteration, as typed.
    Operations(String),
    /// The integrator, as typed; empty for the default.
    Trajectory(String),
    /// Each state variable's own step size.
    StepSizes(Vec<f64>),
    /// How each operator fared in the stretch of sampling that ends here.
    Acceptance(Vec<Acceptance>),
}

/// Makes a method that gives a setting's contents if it is of one kind.
macro_rules! kinds {
    ($($name:ident: $kind:ident -> $contents:ty),* $(,)?) => {$(
        #[doc = concat!("The contents, if this is [`Self::", stringify!($kind), "`].")]
        pub fn $name(&self) -> Option<&$contents> {
            if let Self::$kind(contents) = self { Some(contents) } else { None }
        }
    )*};
}

impl Setting {
    kinds! {
        model: Model -> Definition,
        data: Data -> DataSpec,
        ladder: Ladder -> Ladder,
        operations: Operations -> str,
        trajectory: Trajectory -> str,
        step_sizes: StepSizes -> [f64],
    }

    /// The seed, if this sets one.
    pub fn seed(&self) -> Option<u64> {
        if let Self::Random(_, seed) = self { *seed } else { None }
    }
}

/// The state of the chain at one index.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    /// The iteration's number.
    pub index: i64,
    /// The state variables.
    pub position: Vec<f64>,
    /// Empty if no operator has needed one.
    pub momentum: Vec<f64>,
    /// The generator to go on with.
    pub rng: Option<ChainRng>,
    /// The place in the tempering schedule.
    pub temperature: Option<Temperature>,
    /// The variate that `slevel` keeps.
    pub level: Option<Level>,
    /// Absent if the state was given or drawn from the prior.
    pub iteration: Option<Iteration>,
}

/// How a state was reached.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Iteration {
    /// The energy at inverse temperature one.
    pub energy: f64,
    /// What the operators did since the entry before.
    pub report: Report,
    /// The `auto` step sizes.
    pub tuning: Tuning,
    /// The temperature of the run as a whole, if it is not one.
    pub temperature: Option<f64>,
    /// The decay that overrode each `heatbath`'s, if any.
    pub decay: Option<f64>,
    /// The time spent on this and all earlier iterations.
    pub seconds: f64,
}

impl Entry {
    /// Takes on `state`, keeping its own allocations, and gives the iteration to be completed.
    pub fn capture(&mut self, index: i64, state: &State) -> &mut Iteration {
        self.index = index;
        state.position().clone_into(&mut self.position);
        state.momentum().clone_into(&mut self.momentum);
        self.rng = Some(state.rng.clone());
        (self.temperature, self.level) = (state.temperature, state.level);
        let iteration = self.iteration.get_or_insert_default();
        iteration.report = state.report;
        iteration.tuning.clone_from(&state.tuning);
        iteration
    }

    /// The state to go on from, with `rng` for its random numbers.
    pub fn into_state(self, rng: ChainRng) -> State {
        let mut state = State::new(self.position, rng).with_momentum(self.momentum);
        (state.temperature, state.level) = (self.temperature, self.level);
        if let Some(Iteration { report, tuning, .. }) = self.iteration {
            (state.report, state.tuning) = (report, tuning);
            state.report.reset_counts();
        }
        state
    }

    /// The log of its importance weight, which is zero unless the chain is annealing.
    pub fn log_weight(&self) -> f64 {
        self.iteration.as_ref().map_or(0.0, |iteration| iteration.report.log_weight)
    }

    /// Its index in `ladder`: the top, unless tempering has taken it elsewhere.
    pub fn rung(&self, ladder: &Ladder) -> usize {
        self.temperature.map_or(ladder.top(), |temperature| temperature.index)
    }
}
