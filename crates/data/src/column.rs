//! One named column, which can be asked for its numbers or for its levels.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};
use mixwell_numerics::first_where;
use mixwell_system::Shared;
use mixwell_text::{excerpt, number_label};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::cells::{Cells, Held, Kind};
use crate::error::DataError;
use crate::levels::{Levels, canonical, finite, logical};
use crate::remark::{Oddity, Remark};
use crate::rules::{Edition, Rules};

/// What is wrong with a column of lists, structures, bytes or objects.
pub(crate) const UNUSABLE: &str = "holds neither numbers nor labels";

pub(crate) const KEEP_AS_LABEL: &str =
    "if it is a label, state which marks are missing, as `--missing ''` does";

/// Where the rows of a table came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) file: Arc<str>,
    /// Each row's index in the file, once rows have been picked.
    pub(crate) rows: Option<Arc<[u32]>>,
}

impl Origin {
    pub(crate) fn new(file: &str) -> Self {
        Self { file: file.into(), rows: None }
    }

    pub(crate) fn place(&self, row: usize, column: &str) -> String {
        format!("{}, row {}, column `{}`", self.file, self.row_number(row), excerpt(column))
    }

    pub(crate) fn row_number(&self, row: usize) -> usize {
        1 + self.rows.as_ref().and_then(|rows| rows.get(row)).map_or(row, |&row| row as usize)
    }
}

/// A named column. Cloning shares the cells.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) cells: Held,
    #[serde(skip, default = "unnamed_origin")]
    pub(crate) origin: Origin,
    /// Whether the cells are all finite numbers, which a model asks many times.
    #[serde(skip)]
    finite: Arc<OnceLock<bool>>,
    /// Why the cells are not here. They then count as missing.
    #[serde(skip)]
    pub(crate) absence: Option<&'static str>,
    /// A word such as `NA` that some cells hold, and that was taken as missing.
    #[serde(skip)]
    pub(crate) missing_word: Option<&'static str>,
}

pub(crate) fn unnamed_origin() -> Origin {
    Origin::new("the data")
}

impl Column {
    pub(crate) fn new(name: impl Into<String>, cells: Cells) -> Self {
        Self::holding(name.into(), cells.into(), unnamed_origin())
    }

    fn holding(name: String, cells: Held, origin: Origin) -> Self {
        Self { name, cells, origin, finite: Arc::default(), absence: None, missing_word: None }
    }

    /// A column of this many `rows`, whose cells are made when it is first used.
    pub(crate) fn deferred(
        name: impl Into<String>,
        rows: usize,
        make: impl FnOnce() -> Cells + Send + 'static,
    ) -> Self {
        Self::holding(
            name.into(),
            Held::deferred(rows, Box::new(AssertUnwindSafe(make))),
            unnamed_origin(),
        )
    }

    /// Stands in for a column that was not [wanted](crate::Reader::only).
    pub fn unread(name: impl Into<String>, rows: usize) -> Self {
        let blank = Self::deferred(name, rows, move || {
            Cells::Numbers((0..rows).map(|_| f64::NAN).collect())
        });
        Self { absence: Some("was not read"), ..blank }
    }

    /// Stands in for a column that holds neither numbers nor labels.
    pub fn unusable(name: impl Into<String>, rows: usize) -> Self {
        Self { absence: Some(UNUSABLE), ..Self::unread(name, rows) }
    }

    /// Fails for a column that is [unread](Self::unread) or [unusable](Self::unusable).
    pub(crate) fn require_cells(&self) -> Result<&Self, DataError> {
        let Some(why) = self.absence else { return Ok(self) };
        let problem = format!("column `{}` {why}", excerpt(&self.name));
        Err(DataError::malformed(&self.origin.file, problem))
    }

    /// A column of numbers, in which NaN is missing.
    pub fn from_numbers(name: impl Into<String>, values: impl Into<Shared<f64>>) -> Self {
        Self::new(name, Cells::Numbers(values.into()))
    }

    /// A column of whole numbers. Ids too long for an `f64` stay distinct as levels.
    pub fn from_integers<T: Copy + Into<i128>>(
        name: impl Into<String>,
        values: &[Option<T>],
    ) -> Self {
        Self::new(name, Cells::of_integers(values.iter().map(|value| value.map(Into::into))))
    }

    /// A column of labels, taken as they are.
    pub fn from_text<S: AsRef<str>>(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = S>,
    ) -> Self {
        Self::from_optional_text(name, cells.into_iter().map(Some))
    }

    /// A column of labels, in which `None` is missing.
    pub fn from_optional_text<S: AsRef<str>>(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Option<S>>,
    ) -> Self {
        Self::new(name, Cells::Labels(Levels::of_texts(cells, Edition::default()), Kind::Text))
    }

    /// A column whose levels keep the order of `labels`. A code that points at no label is missing,
    /// and a label that no row has is dropped.
    pub fn from_codes(name: impl Into<String>, labels: &[impl AsRef<str>], codes: &[u32]) -> Self {
        Self::from_levels(name, Kind::Categorical, labels, codes)
    }

    /// A column of `FALSE` and `TRUE`, in which `None` is missing.
    pub fn from_truths(name: impl Into<String>, truths: &[Option<bool>]) -> Self {
        let codes: Vec<u32> =
            truths.iter().map(|truth| truth.map_or(Levels::MISSING, u32::from)).collect();
        Self::from_levels(name, Kind::Text, &["FALSE", "TRUE"], &codes)
    }

    /// The column that has this [`kind`](Self::kind) and these [`levels`](Self::levels).
    pub fn from_levels(
        name: impl Into<String>,
        kind: Kind,
        labels: &[impl AsRef<str>],
        codes: &[u32],
    ) -> Self {
        let labels: Vec<_> = labels.iter().map(Some).collect();
        Self::new(name, Cells::Labels(Levels::in_order(&labels, codes), kind))
    }

    /// The same cells under another name.
    pub fn renamed(&self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.cells.rows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the column holds.
    pub fn kind(&self) -> Kind {
        match self.absence.is_none().then(|| &*self.cells) {
            Some(&Cells::Labels(_, kind)) => kind,
            _ => Kind::Number,
        }
    }

    /// Whether the column holds labels, and not numbers or times.
    pub fn is_text(&self) -> bool {
        matches!(self.kind(), Kind::Text | Kind::Categorical)
    }

    /// The cells, if they are held as nothing but numbers, which may be infinite. This is for
    /// output; a model wants [`numbers`](Self::numbers).
    pub fn as_numbers(&self) -> Option<&Shared<f64>> {
        match &*self.cells {
            Cells::Numbers(values) => Some(values),
            Cells::Labels(..) => None,
        }
    }

    /// The cells as finite numbers, with NaN for a missing one. Fails at the first that is neither.
    /// A date is days since 1970, and any other time is seconds.
    pub fn numbers(&self) -> Result<Shared<f64>, DataError> {
        let levels = match &*self.require_cells()?.cells {
            Cells::Numbers(values) if self.is_finite(values) => return Ok(values.clone()),
            Cells::Numbers(values) => {
                return match first_where(values, f64::is_infinite) {
                    Some(row) => Err(self.error(row, "the value is infinite")),
                    None => Ok(values.clone()),
                };
            }
            Cells::Labels(levels, _) => levels,
        };
        let value = |label: &String| match self.kind() {
            Kind::Number => finite(label),
            Kind::Time(notation) => notation.value(label),
            _ => finite(label).or_else(|| logical(label).map(f64::from)),
        };
        let values: Vec<Option<f64>> = levels.labels().iter().map(value).collect();
        let cell = |code: u32| values.get(code as usize).copied().unwrap_or(Some(f64::NAN));
        match levels.codes().iter().position(|&code| cell(code).is_none()) {
            Some(row) => Err(self.not_a_number(row, levels.label(row).unwrap_or_default())),
            None => Ok(levels.codes().iter().map(|&code| cell(code).unwrap_or(f64::NAN)).collect()),
        }
    }

    fn is_finite(&self, values: &[f64]) -> bool {
        *self.finite.get_or_init(|| first_where(values, |value| !value.is_finite()).is_none())
    }

    fn not_a_number(&self, row: usize, label: &str) -> DataError {
        let fault = match self.kind() {
            Kind::Number => {
                "is not a number; correct it, leave the cell blank if it is missing, or use the column as a factor if it holds labels"
            }
            Kind::Time(notation) => notation.fault(label),
            _ => "is not a number, and this column is used as numbers",
        };
        let is_heading = self.kind() == Kind::Number
            && self.origin.row_number(row) == 1
            && !label.contains(char::is_numeric);
        let hint = if is_heading { ". If this is an extra header row, delete it" } else { "" };
        self.error(row, format!("`{}` {fault}{hint}", excerpt(label)))
    }

    /// The column as groups. For numbers this takes a pass over the rows, so keep the result.
    pub fn levels(&self) -> Levels {
        match &*self.cells {
            Cells::Numbers(values) => Levels::of_numbers(values),
            Cells::Labels(levels, _) => levels.clone(),
        }
    }

    /// One cell as a label, or `None` if it is missing.
    pub fn label(&self, row: usize) -> Option<String> {
        match &*self.cells {
            Cells::Numbers(values) => (!values[row].is_nan()).then(|| number_label(values[row])),
            Cells::Labels(levels, _) => levels.label(row).map(str::to_owned),
        }
    }

    /// Whether one cell is missing.
    pub fn is_missing(&self, row: usize) -> bool {
        match &*self.cells {
            Cells::Numbers(values) => values[row].is_nan(),
            Cells::Labels(levels, _) => levels.codes()[row] == Levels::MISSING,
        }
    }

    /// The first row whose cell is missing.
    pub fn first_missing(&self) -> Option<usize> {
        match &*self.cells {
            Cells::Numbers(values) if self.is_finite(values) => None,
            Cells::Numbers(values) => first_where(values, f64::is_nan),
            Cells::Labels(levels, _) => first_where(levels.codes(), |code| code == Levels::MISSING),
        }
    }

    /// A cell's place for a message, as in "iris.csv, row 3, column `Species`". `row` counts from 0
    /// here; the message counts the file's data rows from 1, whatever rows were dropped since.
    pub fn place(&self, row: usize) -> String {
        self.origin.place(row, &self.name)
    }

    /// An error about one cell.
    pub fn error(&self, row: usize, problem: impl Into<String>) -> DataError {
        if let Err(error) = self.require_cells() {
            return error;
        }
        let mut problem = problem.into();
        if let Some(word) = self.missing_word.filter(|_| self.is_text() && self.is_missing(row)) {
            problem += &format!(". `{word}` counts as missing; {KEEP_AS_LABEL}");
        }
        DataError::Cell { place: self.place(row), problem }
    }

    /// Makes missing each cell that holds one of the marks that `rules` state.
    pub(crate) fn blank_stated_marks(&mut self, rules: &Rules) {
        let cells = match self.absence.is_none().then(|| &*self.cells) {
            None => return,
            Some(Cells::Numbers(values)) => {
                let marks =
                    Vec::from_iter(rules.missing.iter().flatten().filter_map(|it| finite(it)));
                let value = |value: &f64| if marks.contains(value) { f64::NAN } else { *value };
                Cells::Numbers(values.iter().map(value).collect())
            }
            Some(Cells::Labels(levels, kind)) => {
                let labels =
                    levels.labels().iter().map(|it| Some(it).filter(|it| !rules.states(it)));
                Cells::Labels(Levels::in_order(&Vec::from_iter(labels), levels.codes()), *kind)
            }
        };
        (self.cells, self.finite) = (cells.into(), Arc::default());
    }

    /// A warning, if some levels look like slips: a word among numbers, or two spellings of a label.
    pub(crate) fn remark(&self) -> Option<Remark> {
        let Cells::Labels(levels, kind) = &*self.require_cells().ok()?.cells else { return None };
        let labels = levels.labels();
        let place = |level: usize| {
            self.place(levels.codes().iter().position(|&code| code as usize == level).unwrap_or(0))
        };
        if *kind == Kind::Number {
            if let Some(stray) = labels.iter().position(|label| finite(label).is_none()) {
                return Some(Oddity::WordAmongNumbers(labels[stray].clone()).at(place(stray)));
            }
            let twin =
                labels.windows(2).position(|pair| canonical(&pair[0]) == canonical(&pair[1]))?;
            let twins = Oddity::OneNumber(labels[twin + 1].clone(), labels[twin].clone());
            return Some(twins.at(place(twin + 1)));
        }
        // North America, or Namibia.
        let is_code =
            |label: &String| label.len() == 2 && label.bytes().all(|it| it.is_ascii_uppercase());
        if self.missing_word == Some("NA") && labels.iter().any(is_code) {
            let place = format!("{}, column `{}`", self.origin.file, excerpt(&self.name));
            return Some(Oddity::CodeTakenAsMissing.at(place));
        } else if matches!(kind, Kind::Time(_)) {
            return None;
        }
        let mut seen = HashMap::with_capacity(labels.len());
        labels.iter().enumerate().find_map(|(level, label)| {
            let narrow: String = label.nfkc().flat_map(char::to_lowercase).collect();
            let words = narrow.trim_end().trim_end_matches('.').split_whitespace();
            let plain = words.collect::<Vec<_>>().join(" ");
            let twin = seen.insert(plain, level)?;
            let count = |level: usize| {
                levels.codes().iter().filter(|&&code| code as usize == level).count()
            };
            let (rare, usual) =
                if count(twin) < count(level) { (twin, level) } else { (level, twin) };
            let slip =
                Oddity::Misspelt { rare: labels[rare].clone(), usual: labels[usual].clone() };
            Some(slip.at(place(rare)))
        })
    }

    pub(crate) fn take(&self, rows: &Shared<usize>, origin: &Origin) -> Self {
        let taken = Self::holding(self.name.clone(), self.cells.take(rows), origin.clone());
        Self { absence: self.absence, missing_word: self.missing_word, ..taken }
    }
}

/// Columns are equal when their names and cells are, wherever they came from.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&f64, &f64)| a == b || (a.is_nan() && b.is_nan());
        self.name == other.name
            && match (&*self.cells, &*other.cells) {
                (Cells::Numbers(a), Cells::Numbers(b)) => {
                    a.len() == b.len() && a.iter().zip(b.iter()).all(same)
                }
                (Cells::Labels(a, _), Cells::Labels(b, _)) => {
                    a == b && self.is_text() == other.is_text()
                }
                _ => false,
            }
    }
}
