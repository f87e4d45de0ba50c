//! The state of a chain at one index of a log, and its encoding.
//!
//! Most readers want only where the chain was. That comes first, in a fixed layout, so that the
//! rest can be passed over without being decoded.

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use mixwell_mcmc::{ChainRng, Ladder, Level, Report, State, Temperature, Tuning};
use serde::{Deserialize, Serialize};

/// How much of each [`Entry`] to read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Detail {
    /// Its index, position, temperature and weight. The other fields are left empty.
    Brief,
    /// Everything.
    Full,
}

/// The state of the chain at one index.
#[derive(Clone, Debug, Default)]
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
    /// The log of its importance weight, which is zero unless the chain is annealing.
    pub log_weight: f64,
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
        (self.index, self.log_weight) = (index, state.report.log_weight);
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

    /// Its index in `ladder`: the top, unless tempering has taken it elsewhere.
    pub fn rung(&self, ladder: &Ladder) -> usize {
        self.temperature.map_or(ladder.top(), |temperature| temperature.index)
    }
}

/// Followed by the position, and then by the remaining fields in the postcard encoding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Head {
    index: i64,
    log_weight: f64,
    dim: u32,
    rest_len: u32,
    rung: u32,
    /// 1 if cooling, -1 if heating, and 0 if the chain is on no ladder.
    direction: i32,
}

/// The bytes of one entry.
pub(super) struct Encoded<'a> {
    head: Head,
    position: &'a [u8],
    rest: &'a [u8],
}

impl Entry {
    pub(super) fn encode(&self, bytes: &mut Vec<u8>) -> postcard::Result<()> {
        let start = bytes.len();
        bytes.extend([0; size_of::<Head>()]);
        bytes.extend_from_slice(cast_slice(&self.position));
        let rest_start = bytes.len();
        postcard::to_io(&(&self.momentum, &self.rng, &self.level, &self.iteration), &mut *bytes)?;
        let head = Head {
            index: self.index,
            log_weight: self.log_weight,
            dim: self.position.len() as u32,
            rest_len: (bytes.len() - rest_start) as u32,
            rung: self.temperature.map_or(0, |at| at.index as u32),
            direction: self.temperature.map_or(0, |at| if at.cooling { 1 } else { -1 }),
        };
        bytes[start..][..size_of::<Head>()].copy_from_slice(bytes_of(&head));
        Ok(())
    }
}

impl<'a> Encoded<'a> {
    /// Takes the first entry off `bytes`, if they hold a whole one.
    #[inline]
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let head: Head = pod_read_unaligned(bytes.split_off(..size_of::<Head>())?);
        let position = bytes.split_off(..(head.dim as usize).checked_mul(size_of::<f64>())?)?;
        Some(Self { head, position, rest: bytes.split_off(..head.rest_len as usize)? })
    }

    pub fn index(&self) -> i64 {
        self.head.index
    }

    #[inline]
    pub fn decode(&self, detail: Detail, entry: &mut Entry) -> postcard::Result<()> {
        let Head { index, log_weight, dim, rung, direction, .. } = self.head;
        (entry.index, entry.log_weight) = (index, log_weight);
        entry.temperature = (direction != 0)
            .then_some(Temperature { index: rung as usize, cooling: direction > 0 });
        entry.position.resize(dim as usize, 0.0);
        cast_slice_mut(&mut entry.position).copy_from_slice(self.position);
        if detail == Detail::Full {
            (entry.momentum, entry.rng, entry.level, entry.iteration) =
                postcard::from_bytes(self.rest)?;
        }
        Ok(())
    }
}
