//! How a column holds its cells.

use std::fmt::{self, Debug};
use std::ops::Deref;
use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock};

use mixwell_system::Shared;
use serde::{Deserialize, Serialize};

use crate::levels::Levels;
use crate::rules::Edition;
use crate::times::Notation;

/// What a column holds, and so whether a formula takes it as a slope or as a factor. Run files
/// hold these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Numbers, even if a stray cell is not one.
    Number,
    /// Labels in sorted order. `TRUE` and `FALSE` are labels that also serve as 1 and 0.
    Text,
    /// Labels in an order that the source stated, as a data frame's categorical does.
    Categorical,
    /// Dates or times: numbers as a slope, and labels as groups.
    Time(Notation),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Cells {
    /// NaN is a missing cell.
    Numbers(Shared<f64>),
    /// Numbers too are held this way, if `f64` would merge two of their spellings or a cell is not a number.
    Labels(Levels, Kind),
}

impl Cells {
    /// Numbers, unless `f64` could merge two of them.
    pub(crate) fn of_integers(values: impl Iterator<Item = Option<i128>> + Clone) -> Self {
        if values.clone().flatten().all(|value| value.unsigned_abs() < 1 << f64::MANTISSA_DIGITS) {
            let number = |value: Option<i128>| value.map_or(f64::NAN, |value| value as i64 as f64);
            return Self::Numbers(values.map(number).collect());
        }
        let levels = Levels::of_texts(
            values.map(|value| value.map(|value| value.to_string())),
            Edition::default(),
        );
        Self::Labels(levels, Kind::Number)
    }

    fn take(&self, rows: &[usize]) -> Self {
        match self {
            Self::Numbers(values) => Self::Numbers(rows.iter().map(|&row| values[row]).collect()),
            Self::Labels(levels, kind) => Self::Labels(levels.take(rows), *kind),
        }
    }
}

type Maker = Box<dyn FnOnce() -> Cells + Send + UnwindSafe>;

/// Cells, which may be made only when they are first looked at. Sorting a column of ids, dates or
/// notes into levels takes many times as long as reading it, and most are never used.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Cells", into = "Cells")]
pub(crate) enum Held {
    Made(Cells),
    Deferred { rows: usize, cells: Arc<LazyLock<Cells, Maker>> },
}

impl Held {
    pub(crate) fn deferred(rows: usize, make: Maker) -> Self {
        Self::Deferred { rows, cells: Arc::new(LazyLock::new(make)) }
    }

    pub(crate) fn take(&self, rows: &Shared<usize>) -> Self {
        match self {
            Self::Deferred { cells, .. } if LazyLock::get(cells).is_none() => {
                let (cells, rows) = (Arc::clone(cells), rows.clone());
                Self::deferred(rows.len(), Box::new(move || cells.take(&rows)))
            }
            _ => Self::Made((**self).take(rows)),
        }
    }

    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::Made(Cells::Numbers(values)) => values.len(),
            Self::Made(Cells::Labels(levels, _)) => levels.codes().len(),
            Self::Deferred { rows, .. } => *rows,
        }
    }
}

impl Deref for Held {
    type Target = Cells;

    fn deref(&self) -> &Cells {
        match self {
            Self::Made(cells) => cells,
            Self::Deferred { cells, .. } => cells,
        }
    }
}

impl From<Cells> for Held {
    fn from(cells: Cells) -> Self {
        Self::Made(cells)
    }
}

impl From<Held> for Cells {
    fn from(held: Held) -> Self {
        (*held).clone()
    }
}

impl Debug for Held {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(out)
    }
}
