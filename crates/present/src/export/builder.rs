//! Putting a group together: arrays in ArviZ's order, under names that do not clash.

use std::collections::{HashMap, HashSet};

use mixwell_run::{Dimension, Fit};

use super::groups::{Array, Cells, Contents, Group};

/// Builds a group, giving each array and each distinct dimension a name of its own.
pub(super) struct Builder<'f> {
    group: Group<Contents<'f>>,
    /// The dimensions that every array starts with.
    leading: Vec<(String, usize)>,
    /// The names that arrays will have, which no dimension may take.
    reserved: HashSet<String>,
    labels: HashMap<String, Vec<String>>,
}

impl<'f> Builder<'f> {
    pub(super) fn new<'a>(name: &'static str, arrays: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            group: Group { name, coordinates: Vec::new(), arrays: Vec::new() },
            leading: Vec::new(),
            reserved: arrays.into_iter().map(safe_name).collect(),
            labels: HashMap::new(),
        }
    }

    pub(super) fn of_draws<'a>(
        name: &'static str,
        arrays: impl IntoIterator<Item = &'a str>,
        fit: &Fit,
    ) -> Self {
        let chains = fit.chains().iter().map(|chain| chain.number() as i64 - 1).collect();
        Self::new(name, arrays)
            .leading("chain", chains)
            .leading("draw", (0..fit.draws_per_chain() as i64).collect())
    }

    /// Adds a dimension that every array has.
    pub(super) fn leading(mut self, name: &str, labels: Vec<i64>) -> Self {
        let dimension = (name.to_owned(), labels.len());
        self.reserved.insert(name.into());
        self.leading.push(dimension.clone());
        self.group.coordinates.push(Array {
            name: name.into(),
            dimensions: vec![dimension],
            cells: Cells::Integers(labels).into(),
        });
        self
    }

    /// Adds labels that are no array's dimension.
    pub(super) fn label(&mut self, name: &str, labels: &[String]) {
        let name = self.unused(name);
        let dimensions = vec![(name.clone(), labels.len())];
        self.group.coordinates.push(Array { name, dimensions, cells: label_cells(labels).into() });
    }

    pub(super) fn add(&mut self, name: &str, own: &[Dimension], cells: impl Into<Contents<'f>>) {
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
                self.group.coordinates.push(Array {
                    name,
                    dimensions,
                    cells: label_cells(labels).into(),
                });
            }
            dimensions.push(dimension);
        }
        let name = self.unused(name);
        self.group.arrays.push(Array { name, dimensions, cells: cells.into() });
    }

    fn unused(&self, name: &str) -> String {
        let Group { coordinates, arrays, .. } = &self.group;
        first_free(name, |name| coordinates.iter().chain(arrays).all(|array| array.name != name))
    }

    pub(super) fn finish(self) -> Group<Contents<'f>> {
        self.group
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
