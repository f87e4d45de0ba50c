//! A table of results, which prints for people, as CSV or JSON, or for a document.

mod markup;
mod print;

pub use mixwell_text::Digits;
pub use print::Format;

use mixwell_system::memory;

use crate::Warning;

/// Named columns of equal length. CSV and JSON keep every digit, and the other formats round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    columns: Vec<(String, Values)>,
    warnings: Vec<Warning>,
}

/// The cells of one column of a [`Frame`].
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Labels. An empty one is missing.
    Text(Vec<String>),
    /// Counts and indices.
    Integers(Vec<i64>),
    /// Numbers, and how to round them for people. NaN is missing.
    Numbers(Vec<f64>, Digits),
}

impl Values {
    fn len(&self) -> usize {
        match self {
            Self::Text(cells) => cells.len(),
            Self::Integers(cells) => cells.len(),
            Self::Numbers(cells, _) => cells.len(),
        }
    }

    fn take(&self, rows: &[usize]) -> Self {
        match self {
            Self::Text(cells) => Self::Text(pick(cells, rows)),
            Self::Integers(cells) => Self::Integers(pick(cells, rows)),
            Self::Numbers(cells, Digits::Uncertain(errors)) => {
                Self::Numbers(pick(cells, rows), Digits::Uncertain(pick(errors, rows)))
            }
            Self::Numbers(cells, digits) => Self::Numbers(pick(cells, rows), digits.clone()),
        }
    }

    fn append(&mut self, more: Self) {
        match (self, more) {
            (Self::Text(cells), Self::Text(more)) => memory::extend(cells, more),
            (Self::Integers(cells), Self::Integers(more)) => memory::extend(cells, more),
            (Self::Numbers(cells, digits), Self::Numbers(more, theirs)) => {
                memory::extend(cells, more);
                if let (Digits::Uncertain(errors), Digits::Uncertain(theirs)) = (digits, theirs) {
                    memory::extend(errors, theirs);
                }
            }
            _ => panic!("frames with different kinds of column cannot be joined"),
        }
    }
}

fn pick<T: Clone>(cells: &[T], rows: &[usize]) -> Vec<T> {
    memory::collect(rows.iter().map(|&row| cells[row].clone()))
}

impl Frame {
    /// A frame with no columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column. Panics if it is not as long as the others.
    pub fn with(mut self, name: impl Into<String>, values: Values) -> Self {
        assert!(self.columns.is_empty() || values.len() == self.rows(), "a ragged frame");
        self.columns.push((name.into(), values));
        self
    }

    /// Adds a column of labels.
    pub fn text(
        self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        // Each label has an allocation of its own.
        let labels = cells
            .into_iter()
            .map(Into::into)
            .inspect(|it: &String| memory::require::<u8>(it.len() + 32));
        self.with(name, Values::Text(memory::collect(labels)))
    }

    /// Adds a column of counts or indices.
    pub fn integers(self, name: impl Into<String>, cells: impl IntoIterator<Item = i64>) -> Self {
        self.with(name, Values::Integers(memory::collect(cells)))
    }

    /// Adds a column of numbers.
    pub fn numbers(
        self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item = f64>,
        digits: Digits,
    ) -> Self {
        self.with(name, Values::Numbers(memory::collect(cells), digits))
    }

    /// Adds a first column, which has `label` in every row.
    pub fn under(self, name: &str, label: &str) -> Self {
        let mut columns = Self::new().text(name, vec![label; self.rows()]).columns;
        columns.extend(self.columns);
        Self { columns, ..self }
    }

    /// Adds reasons to doubt the figures, but for those that it has.
    pub fn warned(mut self, warnings: impl IntoIterator<Item = Warning>) -> Self {
        for warning in warnings {
            self.warnings.extend((!self.warnings.contains(&warning)).then_some(warning));
        }
        self
    }

    /// What was found amiss as the figures were made. Printing the frame leaves these out.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, values)| values.len())
    }

    /// Each column's name and cells.
    pub fn columns(&self) -> &[(String, Values)] {
        &self.columns
    }

    /// Each column's name and cells, without a copy.
    pub fn into_columns(self) -> Vec<(String, Values)> {
        self.columns
    }

    /// The cells of the column called `name`.
    pub fn column(&self, name: &str) -> Option<&Values> {
        self.columns.iter().find(|(own, _)| own == name).map(|(_, values)| values)
    }

    /// The cells of the column of numbers called `name`.
    pub fn numbers_of(&self, name: &str) -> Option<&[f64]> {
        match self.column(name)? {
            Values::Numbers(cells, _) => Some(cells),
            _ => None,
        }
    }

    /// The given rows, in that order.
    pub fn take_rows(&self, rows: &[usize]) -> Self {
        let take = |(name, values): &(String, Values)| (name.clone(), values.take(rows));
        Self { columns: self.columns.iter().map(take).collect(), warnings: self.warnings.clone() }
    }

    /// Puts the rows of `more` below these. Panics if both have columns, and of different kinds.
    pub fn append(&mut self, more: Self) {
        if self.columns.is_empty() {
            return *self = more;
        }
        assert_eq!(self.columns.len(), more.columns.len(), "frames of different widths");
        self.warnings.extend(more.warnings);
        for ((_, values), (_, more)) in self.columns.iter_mut().zip(more.columns) {
            values.append(more);
        }
    }
}
