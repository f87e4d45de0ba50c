//! What a classic log holds. Everything has an index: -1 for specifications, 0 for the starting
//! point, and from 1 for iterations. Settings and entries are stored in the postcard encoding, so a
//! change to their types, or to those of their fields, needs new tags.

use mixwell_mcmc::{Acceptance, ChainRng, Ladder};
use mixwell_run::records::Tag;
use serde::{Deserialize, Serialize};

use super::DataSpec;
use crate::language::Definition;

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
