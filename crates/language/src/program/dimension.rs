//! Dimensions. Two are the same only if they have one identity: equal lengths are not enough.

use std::sync::Arc;

use mixwell_data::LabelIndex;

use crate::error::listed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DimId(pub usize);

impl DimId {
    /// The table's rows, where they are the side of a matrix or the elements of a parameter.
    pub const ROWS: Self = Self(0);
}

#[derive(Clone, Debug)]
pub(crate) struct Dim {
    /// As it is written in an index.
    pub name: String,
    /// As other tools should call it.
    pub key: String,
    pub len: usize,
    /// `None` if they count from 1.
    pub labels: Option<Arc<[String]>>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Rows,
    /// `1:K`.
    Count,
    /// The columns of a matrix, or a list of labels.
    Listed,
    /// The levels found in the data, to which new data may add.
    Found,
    /// The levels that `factor` states.
    Stated,
    /// Another dimension without its first label.
    AllButFirst(DimId),
}

impl Dim {
    pub fn label(&self, position: usize) -> String {
        self.labels.as_ref().map_or_else(|| (position + 1).to_string(), |all| all[position].clone())
    }

    pub fn all_labels(&self) -> Arc<[String]> {
        self.labels.clone().unwrap_or_else(|| (0..self.len).map(|i| self.label(i)).collect())
    }

    /// The labels, if they are all numbers.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        (0..self.len)
            .map(|i| self.label(i).parse().ok().filter(|it: &f64| it.is_finite()))
            .collect()
    }

    /// The first few labels, for a message.
    pub fn listing(&self) -> String {
        listed((0..self.len).map(|position| self.label(position)))
    }

    /// The place of exactly this spelling.
    pub fn find_exactly(&self, label: &str) -> Option<usize> {
        self.labels.as_ref()?.iter().position(|known| known == label)
    }

    /// The place of each label, taking `10` and `10.0` as one.
    pub fn find_all(&self, labels: &[String]) -> Vec<Option<u32>> {
        let Some(known) = &self.labels else {
            let counts =
                |value: &f64| value.fract() == 0.0 && (1.0..=self.len as f64).contains(value);
            let place = |label: &String| Some(label.parse().ok().filter(counts)? as u32 - 1);
            return labels.iter().map(place).collect();
        };
        if let [only] = labels
            && let Some(place) = self.find_exactly(only)
        {
            return vec![Some(place as u32)];
        }
        let index = LabelIndex::new(known);
        labels.iter().map(|label| index.find(label)).collect()
    }
}

/// For each cell of a row-major grid, the sum of one step along each of its axes.
pub(crate) fn offsets(axes: &[Vec<u32>]) -> Vec<u32> {
    axes.iter().fold(vec![0], |cells, steps| {
        cells.iter().flat_map(|cell| steps.iter().map(move |step| cell + step)).collect()
    })
}
