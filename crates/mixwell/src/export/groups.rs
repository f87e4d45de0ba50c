//! A run as ArviZ arranges one: groups of arrays with named, labelled dimensions.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::{Dimension, Error, Fit, Result};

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
pub struct Group {
    /// ArviZ's name for it.
    pub name: &'static str,
    /// The labels of each dimension, as an array of that name.
    pub coordinates: Vec<Array>,
    /// The variables.
    pub arrays: Vec<Array>,
}

/// An array whose last dimension runs fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// Its name: unique in the group, and safe as the name of a file.
    pub name: String,
    /// Each dimension's name and length.
    pub dimensions: Vec<(String, usize)>,
    /// Its elements.
    pub cells: Cells,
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

/// The run's `posterior` (or `prior`) and `sample_stats`, its `observed_data` and `constant_data`,
/// and any `extras`. Chains and draws count from 0, and chains are cut to the shortest.
pub fn groups(fit: &Fit, extras: Extras) -> Result<Vec<Group>> {
    fit.require_draws()?;
    extras.refuse_in_table()?;
    let prior = fit.specification().prior_only;
    let names = fit.variables().iter().map(|variable| variable.name.as_str());
    let mut draws = Builder::of_draws(if prior { "prior" } else { "posterior" }, names, fit);
    for (variable, columns) in fit.layout() {
        draws.add(&variable.name, &variable.dimensions, Cells::Numbers(by_draw(fit, columns)));
    }

    let mut statistics =
        Builder::of_draws(if prior { "sample_stats_prior" } else { "sample_stats" }, [], fit);
    for (name, column) in fit.statistics().iter().zip(fit.names().len()..) {
        let renamed = STATISTICS.iter().find(|(stan, _)| stan == name);
        let name = renamed.map_or(name.trim_end_matches('_'), |(_, arviz)| arviz);
        let values = by_draw(fit, column..column + 1);
        let whole = values.iter().all(|value| value.is_finite());
        let cells = match name {
            "diverging" => Cells::Flags(values.iter().map(|&value| value > 0.0).collect()),
            "tree_depth" | "n_steps" if whole => {
                Cells::Integers(values.iter().map(|&value| value as i64).collect())
            }
            _ => Cells::Numbers(values),
        };
        statistics.add(name, &[], cells);
    }
    let groups = vec![draws.group, statistics.group];
    Ok(groups.into_iter().filter(|group| !group.arrays.is_empty()).collect())
}

/// Some columns' draws, by chain, then draw, then column.
fn by_draw(fit: &Fit, columns: Range<usize>) -> Vec<f64> {
    // Turning a few draws of each column at a time keeps both sides in cache.
    const TILE: usize = 16;
    let (len, width) = (fit.draws_per_chain(), columns.len());
    let mut values = vec![0.0; fit.chains().len() * len * width];
    for (chain, values) in fit.chains().iter().zip(values.chunks_mut((len * width).max(1))) {
        for (first, tile) in (0..).step_by(TILE).zip(values.chunks_mut(TILE * width)) {
            for (place, column) in columns.clone().enumerate() {
                for (row, &value) in
                    tile.chunks_exact_mut(width).zip(&chain.column(column)[first..])
                {
                    row[place] = value;
                }
            }
        }
    }
    values
}

/// Builds a group, giving each array and each distinct dimension a name of its own.
struct Builder {
    group: Group,
    /// The dimensions that every array starts with.
    leading: Vec<(String, usize)>,
    /// The names that arrays will have, which no dimension may take.
    reserved: HashSet<String>,
    labels: HashMap<String, Vec<String>>,
}

impl Builder {
    fn new<'a>(name: &'static str, arrays: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            group: Group { name, coordinates: Vec::new(), arrays: Vec::new() },
            leading: Vec::new(),
            reserved: arrays.into_iter().map(safe_name).collect(),
            labels: HashMap::new(),
        }
    }

    fn of_draws<'a>(
        name: &'static str,
        arrays: impl IntoIterator<Item = &'a str>,
        fit: &Fit,
    ) -> Self {
        let mut builder = Self::new(name, arrays);
        builder.lead("chain", fit.chains().iter().map(|chain| chain.number() as i64 - 1).collect());
        builder.lead("draw", (0..fit.draws_per_chain() as i64).collect());
        builder
    }

    /// Adds a dimension that every array has.
    fn lead(&mut self, name: &str, labels: Vec<i64>) {
        let dimension = (name.to_owned(), labels.len());
        self.reserved.insert(name.into());
        self.leading.push(dimension.clone());
        self.group.coordinates.push(Array {
            name: name.into(),
            dimensions: vec![dimension],
            cells: Cells::Integers(labels),
        });
    }

    fn add(&mut self, name: &str, own: &[Dimension], cells: Cells) {
        let mut dimensions = self.leading.clone();
        for Dimension { name, labels } in own {
            let name = first_free(name, |name| {
                !self.reserved.contains(name)
                    && dimensions.iter().all(|(used, _)| used != name)
                    && self.labels.get(name).is_none_or(|known| known == labels)
            });
            let dimension = (name.clone(), labels.len());
            if self.labels.insert(name.clone(), labels.clone()).is_none() {
                let dimensions = vec![dimension.clone()];
                self.group.coordinates.push(Array { name, dimensions, cells: label_cells(labels) });
            }
            dimensions.push(dimension);
        }
        let Group { coordinates, arrays, .. } = &mut self.group;
        let name = first_free(name, |name| {
            coordinates.iter().chain(&*arrays).all(|array| array.name != name)
        });
        arrays.push(Array { name, dimensions, cells });
    }
}

/// The first of `name`, `name_2`, `name_3`... that is `free`.
fn first_free(name: &str, free: impl Fn(&str) -> bool) -> String {
    let name = safe_name(name);
    let (mut candidate, mut number) = (name.clone(), 1);
    while !free(&candidate) {
        number += 1;
        candidate = format!("{name}_{number}");
    }
    candidate
}

/// `name` without what would make it a path, or one of a Zarr store's own files.
fn safe_name(name: &str) -> String {
    let name = name.replace(|letter: char| letter.is_control() || "/\\:".contains(letter), "_");
    if name.is_empty() || name.starts_with('.') || name == "zarr.json" {
        format!("_{name}")
    } else {
        name
    }
}

/// Whole numbers as such, so that `sel(Subject=308)` finds one.
fn label_cells(labels: &[String]) -> Cells {
    let whole =
        |label: &String| label.parse().ok().filter(|value: &i64| value.to_string() == *label);
    labels
        .iter()
        .map(whole)
        .collect::<Option<_>>()
        .map_or_else(|| Cells::Text(labels.to_vec()), Cells::Integers)
}
