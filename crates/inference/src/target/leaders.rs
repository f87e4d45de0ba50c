//! What the centre of each hierarchy follows.
//!
//! The data see only the sum of an intercept, a school's effect and its classes' effects. So a class is
//! centred on what its rows say once the others are taken off: its pull is linear in these *leaders*.
//! Leaders come earlier in one order, which keeps the change of variables triangular, and so exact.

use mixwell_graph::{Expr, Graph};
use mixwell_language::centring::{Pull, Site};

/// The most single numbers that a pull follows. Each costs as much as a column of its length.
const MAX_LEADERS: usize = 32;
/// A hierarchy this short leads by each of its elements, unless it leads as a parent.
const SHORT: usize = 12;

/// Hierarchies are known by their places in the order.
#[derive(Clone)]
pub(super) enum Leader {
    /// A coordinate that is outside all hierarchies.
    Coordinate(usize),
    /// An element of a hierarchy.
    Element(usize, usize),
    /// For each of the follower's elements, the one of this hierarchy that all its rows share.
    Parents(usize, Vec<u32>),
}

impl Leader {
    pub fn hierarchy(&self) -> Option<usize> {
        match *self {
            Self::Coordinate(_) => None,
            Self::Element(h, _) | Self::Parents(h, _) => Some(h),
        }
    }
}

/// The sites in an order in which each comes after its leaders, and the leaders of each. `outside` are
/// the coordinates of no site.
pub(super) fn arrange(
    log_likelihood: Expr,
    sites: &[Site],
    outside: &[usize],
) -> Vec<(Site, Vec<Leader>)> {
    let graph = log_likelihood.graph();
    let values: Vec<_> = sites.iter().map(|site| graph.expr(site.value)).collect();
    let rows = log_likelihood.elements_by_row(&values);

    let mut order: Vec<usize> = (0..sites.len()).collect();
    if rows.iter().any(|own| !own.is_empty()) {
        // Coarse groupings lead fine ones, unless a prior has it the other way round.
        let needs = |a: usize, b: usize| values[a].uses(graph.expr(sites[b].knobs));
        for next in 1..order.len() {
            let may_pass = |&&earlier: &&usize| {
                values[earlier].len() > values[next].len() && !needs(next, earlier)
            };
            let passed = order[..next].iter().rev().take_while(may_pass).count();
            order[next - passed..=next].rotate_right(1);
        }
    }

    let shared = shared_coordinates(log_likelihood, outside);
    let leaders_of = |place: usize| -> Vec<Leader> {
        let own = order[place];
        let coordinates = |all: &[usize]| all.iter().copied().map(Leader::Coordinate).collect();
        match sites[own].pull {
            Pull::Joint(_) if outside.len() <= MAX_LEADERS => coordinates(outside),
            Pull::Each { .. } if !rows[own].is_empty() => {
                let mut leaders: Vec<_> = coordinates(&shared);
                for (h, &other) in order[..place].iter().enumerate() {
                    let len = values[other].len();
                    if let Some(parents) = parents(&rows[own], values[own].len(), &rows[other]) {
                        leaders.push(Leader::Parents(h, parents));
                    } else if len <= SHORT && leaders.len() + len <= MAX_LEADERS {
                        leaders.extend((0..len).map(|j| Leader::Element(h, j)));
                    }
                }
                leaders
            }
            _ => Vec::new(),
        }
    };
    (0..order.len()).map(|place| (sites[order[place]], leaders_of(place))).collect()
}

/// A hierarchy that is nested in another.
pub(super) struct Child {
    pub hierarchy: usize,
    /// The parent's place among its leaders.
    pub leader: usize,
    pub parents: Vec<u32>,
}

/// The next finer hierarchies under `parent`. What their rows say of it weakens as their scales grow.
pub(super) fn children(
    graph: &Graph,
    arranged: &[(Site, Vec<Leader>)],
    parent: usize,
) -> Vec<Child> {
    let values: Vec<_> = arranged.iter().map(|(site, _)| graph.expr(site.value)).collect();
    let child = |(hierarchy, (site, leaders)): (usize, &(Site, Vec<Leader>))| {
        let Pull::Each { left, .. } = site.pull else { return None };
        let (leader, parents) =
            leaders.iter().enumerate().find_map(|(at, leader)| match leader {
                Leader::Parents(h, parents) if *h == parent => Some((at, parents.clone())),
                _ => None,
            })?;
        // A scale that is itself in a hierarchy could close a circle.
        let is_free = !values.iter().any(|&value| graph.expr(left).uses(value));
        (is_free && parents.len() > values[parent].len()).then_some(Child {
            hierarchy,
            leader,
            parents,
        })
    };
    let mut all: Vec<_> = arranged.iter().enumerate().filter_map(child).collect();
    let coarsest = all.iter().map(|own| own.parents.len()).min();
    all.retain(|own| Some(own.parents.len()) == coarsest);
    all
}

/// Those of the `outside` coordinates that the likelihood uses itself, from its shortest variables.
fn shared_coordinates(log_likelihood: Expr, outside: &[usize]) -> Vec<usize> {
    let mut runs = log_likelihood.direct_inputs();
    runs.sort_by_key(|run| (run.len(), run.start));
    let mut shared = Vec::new();
    for run in runs.into_iter().filter(|run| run.len() <= MAX_LEADERS) {
        let is_new = |at: &usize| outside.binary_search(at).is_ok() && !shared.contains(at);
        let new: Vec<_> = run.filter(is_new).collect();
        if shared.len() + new.len() <= MAX_LEADERS {
            shared.extend(new);
        }
    }
    shared
}

/// The parent of each of `len` children, given both for each row, if no child has two.
fn parents(children: &[u32], len: usize, candidates: &[u32]) -> Option<Vec<u32>> {
    (children.len() == candidates.len()).then_some(())?;
    let mut parents = vec![None; len];
    for (&child, &parent) in children.iter().zip(candidates) {
        (*parents[child as usize].get_or_insert(parent) == parent).then_some(())?;
    }
    Some(parents.into_iter().map(Option::unwrap_or_default).collect())
}
