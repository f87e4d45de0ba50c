//! A [`Fit`](crate::Fit) as [records](crate::records). `docs/run-file.md` is the specification.
//!
//! Everything that opening needs is JSON or plain numbers, so that later releases can read it. The
//! sampler's state is an opaque blob that only resuming decodes.

mod migrate;
mod patch;
mod read;
mod write;

use mixwell_data::{Kind, Rules};
use serde::{Deserialize, Serialize};

pub use patch::Base;
pub use write::{write_checkpoint, write_draws, write_goal, write_run};

use crate::fit::{Goal, Identity, Specification};
use crate::records::Tag;

#[cfg(target_endian = "big")]
compile_error!("run files hold little-endian numbers, which are copied as they are");

/// The [`Header`]: always the first record.
const HEADER: Tag = *b"RUN_";
/// The cells of one column of the data, in the header's order.
const COLUMN: Tag = *b"COLN";
/// A new [`Goal`].
const GOAL: Tag = *b"GOAL";
/// A batch of one chain's draws.
const DRAWS: Tag = *b"DRAW";
/// One chain's complete state.
const CHECKPOINT: Tag = *b"STAT";
/// The same, with the sampler's part as a patch to that of the chain's last [`CHECKPOINT`].
const PATCH: Tag = *b"DIFF";

/// The words that start a batch: the chain's place, the first draw's place, the number of draws.
type BatchHead = [u64; 3];
/// The words that start a checkpoint: the chain's place, and the length of the JSON that follows.
type CheckpointHead = [u64; 2];

#[derive(Serialize, Deserialize)]
struct Header<S = Specification> {
    /// The release that wrote the file.
    mixwell: String,
    /// Of the model language. Release 0.3 wrote none, and meant the first.
    edition: Option<u32>,
    specification: S,
    chains: Vec<Identity>,
    goal: Goal,
    data: Option<Data>,
}

#[derive(Serialize, Deserialize)]
struct Data {
    source: String,
    columns: Vec<DataColumn>,
    /// Runs of 0.3.0 have none.
    rules: Option<Rules>,
    /// Each row's number in its file, if the table has only some of the file's rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rows: Vec<u32>,
    /// Their columns follow the table's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    companions: Vec<(String, Data)>,
}

#[derive(Serialize, Deserialize)]
struct DataColumn {
    name: String,
    /// With these, the cells are their codes; without, they are numbers.
    levels: Option<(Kind, Vec<String>)>,
}
