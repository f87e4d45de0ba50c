//! Memory for sweeps. A small model would otherwise spend a third of each in the allocator.

use mixwell_numerics::{Dense, Padded};

use super::grouping::{Covariances, Grouping};
use super::model::LinearModel;

/// It carries nothing that a sweep would not work out again.
#[derive(Clone, Debug)]
pub(super) struct Workspace {
    /// The gram matrix for what the groupings that are held still leave of `y`.
    pub gram: Dense,
    pub shared: SharedRoom,
    pub groupings: Vec<GroupingRoom>,
}

/// For factorising the shared effects' precision.
#[derive(Clone, Debug)]
pub(super) struct SharedRoom {
    /// The gram matrix with a grouping integrated out, under the present scales.
    pub usual: Dense,
    pub matrix: Dense,
    pub lower: Vec<f64>,
    pub scratch: Padded,
}

#[derive(Clone, Debug)]
pub(super) struct GroupingRoom {
    pub covariances: Covariances,
    /// Its crossing with each other grouping, times that one's effects.
    pub crossed: Vec<Padded>,
    /// Its sums, given the other groupings alone.
    pub sums: Padded,
    /// As long as its effects, its classes' matrices, and the shared effects' triangle.
    pub vector: Padded,
    pub products: Padded,
    pub losses: Padded,
}

impl Workspace {
    pub fn new(model: &LinearModel) -> Self {
        let (gram, p) = (|| model.gram.clone(), model.shared.len());
        let room = |own: &Grouping| {
            let vector = || Padded::zeros(own.places.len());
            GroupingRoom {
                covariances: own.covariances(),
                crossed: (1..model.groupings.len()).map(|_| vector()).collect(),
                sums: vector(),
                vector: vector(),
                products: Padded::zeros(own.slots()),
                losses: Padded::zeros(p * (p + 1) / 2),
            }
        };
        let (lower, scratch) = (vec![0.0; (p + 1) * (p + 1)], Padded::zeros(p + 1));
        Self {
            gram: gram(),
            shared: SharedRoom { usual: gram(), matrix: gram(), lower, scratch },
            groupings: model.groupings.iter().map(room).collect(),
        }
    }
}
