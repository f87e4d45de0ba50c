//! What a model reads from a table, stated so that it can be read again from another.

use std::sync::Arc;

use foldhash::HashMap;
use mixwell_data::Table;
use mixwell_system::Shared;

use super::{Dim, DimId, Link, Origin, Sequence};
use crate::design::{Design, Expression};
use crate::error::{ModelError, Result, nearest};

/// The code of the level that `drop_first` left out, whose effect is zero.
pub(crate) const BASELINE: f64 = -1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldId(pub usize);

/// One or more columns of numbers, made from a table.
#[derive(Clone)]
pub(crate) enum Field {
    Numbers(String),
    /// Each row's place along a dimension. Only an index, which is `open`, may meet a new level.
    Codes {
        grouping: Arc<Grouping>,
        dim: DimId,
        open: bool,
    },
    /// A row of the same series, or [`NO_ROW`](super::NO_ROW).
    Earlier(Sequence, Link),
    Design(Arc<Design>),
    Computed(Expression),
    /// A column that may have blank cells, or be absent.
    Blanks(String, Blanks),
    /// For each row in which a column is blank, a level of its own; for the others, the baseline.
    Gaps(String, DimId),
}

/// A reading of a column that has a value in every row.
#[derive(Clone, Copy)]
pub(crate) enum Blanks {
    /// 1 where it is blank, and otherwise 0.
    Marks,
    /// Its numbers, with 0 where it is blank.
    Zeros,
}

impl Blanks {
    pub fn read(self, table: &Table, name: &str) -> Result<Shared<f64>> {
        let column = table.get(name).map(|_| table.column(name)).transpose()?;
        Ok(match (self, column) {
            (Self::Marks, _) => (0..table.rows())
                .map(|row| column.is_none_or(|it| it.is_missing(row)).into())
                .collect(),
            (Self::Zeros, Some(column)) => {
                column.numbers()?.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect()
            }
            (Self::Zeros, None) => vec![0.0; table.rows()].into(),
        })
    }
}

/// The values of a program's fields in some rows. A field that is not needed there is empty.
#[derive(Clone, Default)]
pub(crate) struct Rows {
    pub len: usize,
    pub fields: Vec<Vec<Shared<f64>>>,
}

/// A way to sort rows into groups: by the labels of one factor, or of several together.
pub(crate) struct Grouping {
    pub factors: Vec<Factor>,
    /// The fitted combinations whose labels another could spell too, as `a:b` with `c` spells the
    /// label of `a` with `b:c`.
    ambiguous: HashMap<String, Vec<String>>,
}

/// A column, or labels that are computed from columns.
#[derive(Clone)]
pub(crate) struct Factor {
    pub name: String,
    /// Those that it had when the model was fitted.
    pub labels: Arc<[String]>,
    pub computed: Option<Expression>,
}

/// The groups of one table.
#[derive(Clone)]
pub(crate) struct Groups {
    pub labels: Arc<[String]>,
    pub codes: Shared<u32>,
}

impl Factor {
    pub fn column(&self) -> Option<&str> {
        self.computed.is_none().then_some(&self.name)
    }

    fn columns(&self) -> &[String] {
        self.computed.as_ref().map_or(std::slice::from_ref(&self.name), Expression::columns)
    }

    /// Its levels in `table`, with those that were known spelt as they were then.
    fn groups(&self, table: &Table) -> Result<Groups> {
        let levels = match &self.computed {
            Some(expression) => expression.levels(table)?,
            None => table.column(&self.name)?.levels(),
        };
        let spell = |(place, label): (Option<u32>, &String)| {
            place.map_or(label, |place| &self.labels[place as usize]).clone()
        };
        let labels = levels.positions_in(&self.labels).into_iter().zip(levels.labels()).map(spell);
        Ok(Groups { labels: labels.collect(), codes: levels.codes().clone() })
    }
}

impl Grouping {
    pub fn of(factor: Factor) -> Self {
        Self { factors: vec![factor], ambiguous: HashMap::default() }
    }

    /// The grouping by all of `factors`, and its groups in the fitted table.
    pub fn crossing(factors: Vec<Factor>, table: &Table) -> Result<(Self, Groups)> {
        let mut ambiguous = HashMap::default();
        let groups = crossed(&factors, table, &mut ambiguous)?;
        Ok((Self { factors, ambiguous }, groups))
    }

    pub fn groups(&self, table: &Table) -> Result<Groups> {
        crossed(&self.factors, table, &mut self.ambiguous.clone())
    }

    fn columns(&self) -> impl Iterator<Item = &str> {
        self.factors.iter().flat_map(Factor::columns).map(String::as_str)
    }

    /// An error about the group of one row.
    pub fn error(&self, table: &Table, row: usize, problem: String) -> ModelError {
        let column = table.column(&self.factors[0].columns()[0]);
        column.map_or_else(Into::into, |it| it.error(row, problem).into())
    }
}

/// The combinations that occur, in order, labelled `a:b`. The first to spell an ambiguous label
/// owns it, and any other has its parts in quotes.
fn crossed(
    factors: &[Factor],
    table: &Table,
    owners: &mut HashMap<String, Vec<String>>,
) -> Result<Groups> {
    let parts = factors.iter().map(|factor| factor.groups(table)).collect::<Result<Vec<_>>>()?;
    if let [only] = &parts[..] {
        return Ok(only.clone());
    }
    let mut codes = parts[0].codes.clone();
    let mut examples = Vec::new();
    for part in &parts[1..] {
        let pairs = || codes.iter().copied().zip(part.codes.iter().copied());
        let mut places: HashMap<(u32, u32), usize> = pairs().zip(0..).collect();
        let mut distinct: Vec<_> = places.drain().collect();
        distinct.sort_unstable();
        examples = distinct.iter().map(|&(_, row)| row).collect();
        places.extend(distinct.iter().map(|&(pair, _)| pair).zip(0..));
        codes = pairs().map(|pair| places[&pair] as u32).collect();
    }
    let label = |row: usize| {
        let own: Vec<String> =
            parts.iter().map(|it| it.labels[it.codes[row] as usize].clone()).collect();
        let plain = own.join(":");
        if own.iter().any(|it| it.contains(':'))
            && *owners.entry(plain.clone()).or_insert(own.clone()) != own
        {
            return own.iter().map(|it| crate::quote_text(it)).collect::<Vec<_>>().join(":");
        }
        plain
    };
    Ok(Groups { labels: examples.into_iter().map(label).collect(), codes })
}

impl Groups {
    /// Each row's place along `dim`. `unseen` may give one to a label that has none.
    pub fn places(
        &self,
        dims: &[Dim],
        dim: DimId,
        mut unseen: impl FnMut(&str) -> Option<usize>,
    ) -> std::result::Result<Shared<f64>, (usize, String)> {
        let target = &dims[dim.0];
        let dropped = match target.origin {
            Origin::AllButFirst(whole) => dims[whole.0].find_all(&self.labels),
            _ => vec![None; self.labels.len()],
        };
        let mut places = Vec::with_capacity(self.labels.len());
        for (code, found) in target.find_all(&self.labels).into_iter().enumerate() {
            let label = &self.labels[code];
            let place = found.map(f64::from).or(dropped[code].map(|_| BASELINE));
            let Some(place) = place.or_else(|| unseen(label).map(|place| place as f64)) else {
                let row = self.codes.iter().position(|&it| it as usize == code).unwrap_or(0);
                return Err((row, unknown_level(label, target)));
            };
            places.push(place);
        }
        Ok(self.codes.iter().map(|&code| places[code as usize]).collect())
    }
}

fn unknown_level(label: &str, dim: &Dim) -> String {
    let known = dim.labels.iter().flat_map(|all| all.iter().map(String::as_str));
    let guess = nearest(label, known).map(|near| format!("; did you mean `{near}`?"));
    let (name, listing) = (&dim.name, dim.listing());
    let is_matrix = dim.origin == Origin::Stated && *name == format!("levels({})", dim.key);
    let larger = || format!("; give a matrix that has it, with --data {}=FILE", dim.key);
    format!(
        "`{label}` is not a level of `{name}`, which has {listing}{}",
        guess.or(is_matrix.then(larger)).unwrap_or_default()
    )
}

impl Field {
    /// The columns that it is made from.
    pub fn columns(&self) -> Vec<&str> {
        match self {
            Self::Numbers(name) | Self::Blanks(name, _) | Self::Gaps(name, _) => vec![name],
            Self::Codes { grouping, .. } => grouping.columns().collect(),
            Self::Earlier(Sequence { by, time, .. }, _) => {
                let times = time.iter().flat_map(Expression::columns).map(String::as_str);
                by.iter().flat_map(|by| by.columns()).chain(times).collect()
            }
            Self::Design(design) => design.columns().collect(),
            Self::Computed(expression) => expression.columns().iter().map(String::as_str).collect(),
        }
    }

    /// The columns whose labels it takes as levels.
    pub fn factors(&self) -> Vec<&str> {
        match self {
            Self::Codes { grouping, .. }
            | Self::Earlier(Sequence { by: Some(grouping), .. }, _) => {
                grouping.factors.iter().filter_map(Factor::column).collect()
            }
            Self::Design(design) => design.factors().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it has a value even where its column is blank or absent.
    pub fn allows_blanks(&self) -> bool {
        matches!(self, Self::Blanks(..) | Self::Gaps(..))
    }
}

/// A made-up table with a row for each level of a group, or for each combination of several. It is
/// how a column that is constant within groups serves as a predictor for them.
#[derive(Clone)]
pub(crate) struct Cells {
    /// Each dimension, and the field that places rows along it.
    pub axes: Vec<(DimId, FieldId)>,
    /// Each field, and the axis whose level settles its value.
    pub fields: Vec<(FieldId, usize)>,
    /// Their values for the fitted levels.
    pub rows: Rows,
}

impl Cells {
    /// Fills the cells, each level from its first row in the first table that has it.
    pub fn fill(&self, tables: &[&Rows], len_of: impl Fn(DimId) -> usize) -> Rows {
        let first_rows = |&(dim, codes): &(DimId, FieldId)| {
            let mut firsts = vec![(0, 0); len_of(dim)];
            for (source, rows) in tables.iter().enumerate().rev() {
                let codes = rows.fields[codes.0].first().map_or(&[][..], |codes| codes);
                for (row, &code) in codes.iter().enumerate().rev().filter(|(_, code)| **code >= 0.0)
                {
                    firsts[code as usize] = (source, row);
                }
            }
            firsts
        };
        let firsts: Vec<_> = self.axes.iter().map(first_rows).collect();
        let len = firsts.iter().map(Vec::len).product();
        let mut fields = vec![Vec::new(); tables[0].fields.len()];
        for &(field, axis) in &self.fields {
            let stride: usize = firsts[axis + 1..].iter().map(Vec::len).product();
            let value = |part: usize, cell: usize| {
                let (source, row) = firsts[axis][cell / stride % firsts[axis].len()];
                tables[source].fields[field.0].get(part).map_or(f64::NAN, |values| values[row])
            };
            let part = |part| (0..len).map(|cell| value(part, cell)).collect();
            fields[field.0] = (0..tables[0].fields[field.0].len()).map(part).collect();
        }
        Rows { len, fields }
    }
}
