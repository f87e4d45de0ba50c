//! A list of named columns of one length.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use mixwell_system::Shared;
use mixwell_text::{excerpt, listed_up_to};
use serde::{Deserialize, Serialize};

use crate::cells::Cells;
use crate::column::{Column, Origin, unnamed_origin};
use crate::error::DataError;
use crate::remark::{Oddity, Remark};
use crate::rules::Rules;

/// Named columns of one length. Cloning shares the cells.
///
/// Two tables are equal when their columns and their companions are, wherever they came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Table {
    columns: Arc<[Column]>,
    places: Arc<HashMap<String, usize>>,
    rows: usize,
    origin: Origin,
    /// What the reader passed over, such as a title.
    notes: Vec<Oddity>,
    rules: Rules,
    companions: Arc<BTreeMap<String, Table>>,
}

/// A table as it is saved. It is checked on the way back in.
#[derive(Serialize, Deserialize)]
struct Stored {
    columns: Vec<Column>,
    rows: u32,
    rules: Rules,
    origin: Origin,
    companions: Arc<BTreeMap<String, Table>>,
}

impl Table {
    /// Joins columns, which must have one length and distinct names.
    pub fn from_columns(columns: Vec<Column>) -> Result<Self, DataError> {
        let rows = columns.first().map_or(0, Column::len);
        Self::checked(columns, rows, unnamed_origin())
    }

    pub(crate) fn checked(
        columns: Vec<Column>,
        rows: usize,
        origin: Origin,
    ) -> Result<Self, DataError> {
        let refuse = |problem: String| Err(DataError::malformed(&origin.file, problem));
        if let Some(odd) = columns.iter().find(|column| column.len() != rows) {
            let (name, len) = (excerpt(odd.name()), odd.len());
            return refuse(format!("column `{name}` has {len} rows, where the table has {rows}"));
        }
        let table = Self::assemble(columns, rows, origin.clone());
        let repeated = |&(place, column): &(usize, &Column)| table.places[column.name()] != place;
        if let Some((_, column)) = table.columns.iter().enumerate().find(repeated) {
            return refuse(format!(
                "two columns are called `{}`; rename one",
                excerpt(column.name())
            ));
        }
        Ok(table)
    }

    fn assemble(mut columns: Vec<Column>, rows: usize, origin: Origin) -> Self {
        let mut places = HashMap::with_capacity(columns.len());
        for (place, column) in columns.iter_mut().enumerate() {
            column.origin = origin.clone();
            places.insert(column.name.clone(), place);
        }
        let (notes, rules, companions) = Default::default();
        Self {
            columns: columns.into(),
            places: Arc::new(places),
            rows,
            origin,
            notes,
            rules,
            companions,
        }
    }

    pub(crate) fn with_notes(self, notes: Vec<Oddity>) -> Self {
        Self { notes, ..self }
    }

    /// This table with the notes, the rules and the companions of the one that it was made from.
    fn made_from(self, other: &Self) -> Self {
        let companions = other.companions.clone();
        Self { notes: other.notes.clone(), rules: other.rules.clone(), companions, ..self }
    }

    /// This table with a further one, which a model calls `name`, and its columns `name.column`.
    /// Companions stay with any table that is made from this.
    pub fn with_companion(mut self, name: &str, companion: Self) -> Result<Self, DataError> {
        let names = companion.names().map(|column| format!("{name}.{column}"));
        let clash = names.chain([name.into()]).find(|name| self.get(name).is_some());
        let problem = match clash {
            Some(name) => {
                format!("`{}` is both a column and a further table; rename one", excerpt(&name))
            }
            None if name.is_empty() => "a further table needs a name".into(),
            None if self.companion(name).is_some() => {
                format!("two further tables are called `{}`", excerpt(name))
            }
            None => {
                Arc::make_mut(&mut self.companions)
                    .insert(name.into(), companion.keeping_companions(|_| false));
                return Ok(self);
            }
        };
        Err(DataError::malformed(self.source(), problem))
    }

    /// The further table of this name, if there is one.
    pub fn companion(&self, name: &str) -> Option<&Self> {
        self.companions.get(name)
    }

    /// The further tables, in the order of their names.
    pub fn companions(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.companions.iter().map(|(name, table)| (name.as_str(), table))
    }

    /// This table with only the companions whose names are `wanted`.
    pub fn keeping_companions(mut self, wanted: impl Fn(&str) -> bool) -> Self {
        Arc::make_mut(&mut self.companions).retain(|name, _| wanted(name));
        self
    }

    /// The same table, whose rows had these [numbers](Self::row_number) in their file.
    pub fn with_row_numbers(&self, numbers: &[u32]) -> Self {
        let rows = Some(numbers.iter().map(|number| number.saturating_sub(1)).collect());
        let origin = Origin { rows, ..self.origin.clone() };
        Self::assemble(self.columns.to_vec(), self.rows, origin).made_from(self)
    }

    /// The rules by which the table was read.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The same table, known to have been read by `rules`.
    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// The same table, called `name` in messages.
    pub fn named(&self, name: &str) -> Self {
        let origin = Origin { file: name.into(), ..self.origin.clone() };
        Self::assemble(self.columns.to_vec(), self.rows, origin).made_from(self)
    }

    /// What messages call this table: usually its file's name.
    pub fn source(&self) -> &str {
        &self.origin.file
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number, from 1, that `row` had among the data rows of its file.
    pub fn row_number(&self, row: usize) -> usize {
        self.origin.row_number(row)
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The columns' names, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(Column::name)
    }

    /// Where a column stands, if it is there.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// A column, if it is there.
    pub fn get(&self, name: &str) -> Option<&Column> {
        self.position(name).map(|place| &self.columns[place])
    }

    /// A column, or an error that says what there is instead.
    pub fn column(&self, name: &str) -> Result<&Column, DataError> {
        self.find(name)?.require_cells()
    }

    fn find(&self, name: &str) -> Result<&Column, DataError> {
        self.get(name).ok_or_else(|| {
            let hint = match self.names().find(|known| known.eq_ignore_ascii_case(name)) {
                Some(near) => format!("did you mean `{}`?", excerpt(near)),
                None if self.columns.is_empty() => "it has no columns".into(),
                None => format!("it has {}", listed_up_to(12, self.names().map(excerpt))),
            };
            DataError::NoColumn { file: self.source().into(), name: name.into(), hint }
        })
    }

    /// The named columns, each once, in the order first named.
    pub fn select(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, DataError> {
        let mut taken = vec![false; self.columns.len()];
        let mut columns = Vec::new();
        for name in names {
            let column = self.find(name.as_ref())?;
            if !std::mem::replace(&mut taken[self.places[column.name()]], true) {
                columns.push(column.clone());
            }
        }
        Ok(Self::assemble(columns, self.rows, self.origin.clone()).made_from(self))
    }

    /// This table with `column` at the end, or in place of the one of its name.
    pub fn with_column(&self, column: Column) -> Result<Self, DataError> {
        let rows = if self.columns.is_empty() { column.len() } else { self.rows };
        let mut columns = self.columns.to_vec();
        match self.position(column.name()) {
            Some(place) => columns[place] = column,
            None => columns.push(column),
        }
        Ok(Self::checked(columns, rows, self.origin.clone())?.made_from(self))
    }

    /// The given rows, in the given order. Levels that no row is left with are dropped, and
    /// messages still give each row its number in the file.
    ///
    /// # Panics
    /// If a row is past the end.
    pub fn take_rows(&self, rows: &[usize]) -> Self {
        let in_file = rows.iter().map(|&row| self.row_number(row) as u32 - 1).collect();
        let origin = Origin { file: self.origin.file.clone(), rows: Some(in_file) };
        assert!(rows.iter().all(|&row| row < self.rows), "a row is past the end");
        let rows = Shared::from(rows);
        let columns = self.columns.iter().map(|column| column.take(&rows, &origin)).collect();
        Self { columns, rows: rows.len(), origin, ..self.clone() }
    }

    /// The rows that have no missing cell.
    pub fn complete_rows(&self) -> Vec<usize> {
        let gappy: Vec<&Column> =
            self.columns.iter().filter(|c| c.first_missing().is_some()).collect();
        (0..self.rows).filter(|&row| !gappy.iter().any(|column| column.is_missing(row))).collect()
    }

    /// The error for a table that has no complete rows, which names the columns with gaps.
    pub fn lacks_complete_rows(&self) -> DataError {
        if let Some(error) = self.columns.iter().find_map(|column| column.require_cells().err()) {
            return error;
        }
        let gaps = self.columns.iter().filter_map(|column| {
            let count = (0..self.rows).filter(|&row| column.is_missing(row)).count();
            (count > 0).then(|| format!("`{}` is missing in {count}", excerpt(column.name())))
        });
        let problem = match Vec::from_iter(gaps.take(12)).join(", ") {
            gaps if gaps.is_empty() => "it has no rows".into(),
            gaps => format!("it has no complete rows; of its {} rows, {gaps}", self.rows),
        };
        DataError::malformed(self.source(), problem)
    }

    /// Warnings to show once a model has [selected](Self::select) its columns: lines that the
    /// reader passed over, and levels that look like slips.
    pub fn remarks(&self) -> Vec<Remark> {
        let notes = self.notes.iter().map(|note| note.clone().at(self.source()));
        notes.chain(self.columns.iter().filter_map(Column::remark)).collect()
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows
            && self.columns == other.columns
            && self.companions == other.companions
    }
}

impl From<Table> for Stored {
    fn from(table: Table) -> Self {
        Self {
            columns: table.columns.to_vec(),
            rows: table.rows as u32,
            rules: table.rules,
            origin: table.origin,
            companions: table.companions,
        }
    }
}

impl TryFrom<Stored> for Table {
    type Error = DataError;

    fn try_from(
        Stored { columns, rows, rules, origin, companions }: Stored,
    ) -> Result<Self, DataError> {
        let damaged = |column: &Column| matches!(&*column.cells, Cells::Labels(levels, _) if !levels.is_sound());
        if columns.iter().any(damaged) {
            return Err(DataError::malformed(&origin.file, "the stored levels are damaged"));
        }
        Ok(Self { rules, companions, ..Self::checked(columns, rows as usize, origin)? })
    }
}
