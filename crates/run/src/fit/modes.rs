//! The modes that a run's search found, as the run keeps them.

use mixwell_mcmc::auto::Marginal;
use serde::{Deserialize, Serialize};

/// Two or more modes, the heaviest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModeList {
    pub modes: Vec<ListedMode>,
    /// The columns that tell them apart.
    pub columns: Vec<usize>,
    /// Whether the chains jump between them.
    pub are_joined: bool,
    /// False if there are likely to be more.
    pub is_complete: bool,
    /// Whether some differ only in the order of their values.
    pub are_relabellings: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListedMode {
    /// The search's estimate of its share of the mass.
    pub share: f64,
    /// Whether that may be enough to matter.
    pub is_major: bool,
    /// Where it is in each of the list's columns.
    pub place: Vec<Marginal>,
}
