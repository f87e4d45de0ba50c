//! A run as ArviZ arranges one: groups of arrays with named, labelled dimensions.

use std::ops::Range;

use mixwell_run::{Error, Fit, Result};

use super::builder::Builder;
use super::rows;
use super::turn::{Columns, by_draw};

/// Stan's names for the sampler's statistics, and ArviZ's.
const STATISTICS: [(&str, &str); 5] = [
    ("accept_stat__", "acceptance_rate"),
    ("stepsize__", "step_size"),
    ("treedepth__", "tree_depth"),
    ("n_leapfrog__", "n_steps"),
    ("divergent__", "diverging"),
];

/// Groups that take a value for every draw and every row, and so are made only on request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// Add `log_likelihood`.
    pub log_likelihood: bool,
    /// Add `posterior_predictive`: a new observation of each row in each draw.
    pub predictions: bool,
}

impl Extras {
    /// Fails if any is asked for, since a table of draws has no place for them.
    pub fn refuse_in_table(self) -> Result<()> {
        if self == Self::default() {
            return Ok(());
        }
        Err(Error::invalid("the log likelihood and predictions can be exported only to .zarr"))
    }
}

/// Arrays that share their dimensions, such as `posterior`.
#[derive(Clone, Debug, PartialEq)]
pub struct Group<C = Cells> {
    /// ArviZ's name for it.
    pub name: &'static str,
    /// The labels of each dimension, as an array of that name.
    pub coordinates: Vec<Array<C>>,
    /// The variables.
    pub arrays: Vec<Array<C>>,
}

/// An array whose last dimension runs fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Array<C = Cells> {
    /// Its name: unique in the group, and safe as the name of a file.
    pub name: String,
    /// Each dimension's name and length.
    pub dimensions: Vec<(String, usize)>,
    /// Its elements.
    pub cells: C,
}

/// The elements of an [`Array`].
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    /// NaN is missing.
    Numbers(Vec<f64>),
    /// Counts, and labels that are all whole numbers.
    Integers(Vec<i64>),
    /// True or false.
    Flags(Vec<bool>),
    /// Labels.
    Text(Vec<String>),
}

impl Cells {
    /// Numbers as integers, if all are whole.
    pub(super) fn whole_if_possible(self) -> Self {
        match self {
            Self::Numbers(values) if values.iter().all(|&value| value as i64 as f64 == value) => {
                Self::Integers(values.into_iter().map(|value| value as i64).collect())
            }
            other => other,
        }
    }
}

/// An array's elements, or the columns of each chain that they are still to be made from.
pub(super) enum Contents<'a> {
    Made(Cells),
    Draws(Vec<Columns<'a>>),
}

impl From<Cells> for Contents<'_> {
    fn from(cells: Cells) -> Self {
        Self::Made(cells)
    }
}

/// The run's `posterior` (or `prior`) and `sample_stats`, its `observed_data` and `constant_data`,
/// and any `extras`. Chains and draws count from 0, and chains are cut to the shortest.
pub fn groups(fit: &Fit, extras: Extras) -> Result<Vec<Group>> {
    let made = |Array { name, dimensions, cells }| {
        let cells = match cells {
            Contents::Made(cells) => cells,
            Contents::Draws(chains) => {
                Cells::Numbers(by_draw(&chains, fit.threads_for(chains.len())))
            }
        };
        Array { name, dimensions, cells }
    };
    let all = |arrays: Vec<_>| arrays.into_iter().map(made).collect();
    let group = |Group { name, coordinates, arrays }| Group {
        name,
        coordinates: all(coordinates),
        arrays: all(arrays),
    };
    Ok(arranged(fit, extras)?.into_iter().map(group).collect())
}

/// The [`groups`], with no copy of the draws.
pub(super) fn arranged(fit: &Fit, extras: Extras) -> Result<Vec<Group<Contents<'_>>>> {
    fit.require_draws()?;
    let prior = fit.specification().prior_only;
    let names = fit.variables().iter().map(|variable| variable.name.as_str());
    let mut draws = Builder::of_draws(if prior { "prior" } else { "posterior" }, names, fit);
    for (variable, columns) in fit.layout() {
        draws.add(&variable.name, &variable.dimensions, Contents::Draws(draws_of(fit, columns)));
    }

    let mut statistics =
        Builder::of_draws(if prior { "sample_stats_prior" } else { "sample_stats" }, [], fit);
    for (name, column) in fit.statistics().iter().zip(fit.names().len()..) {
        let renamed = STATISTICS.iter().find(|(stan, _)| stan == name);
        let name = renamed.map_or(name.trim_end_matches('_'), |(_, arviz)| arviz);
        let values = fit.draws(column).concat();
        let cells = match name {
            "diverging" => Cells::Flags(values.iter().map(|&value| value > 0.0).collect()),
            "tree_depth" | "n_steps" => Cells::Numbers(values).whole_if_possible(),
            _ => Cells::Numbers(values),
        };
        statistics.add(name, &[], cells);
    }
    let groups =
        [draws.finish(), statistics.finish()].into_iter().chain(rows::groups(fit, extras)?);
    Ok(groups.filter(|group| !group.arrays.is_empty()).collect())
}

/// Some columns of each chain.
fn draws_of(fit: &Fit, columns: Range<usize>) -> Vec<Columns<'_>> {
    let len = fit.draws_per_chain();
    let chains = fit.chains().into_iter();
    chains
        .map(|chain| columns.clone().map(|column| &chain.column(column)[..len]).collect())
        .collect()
}
