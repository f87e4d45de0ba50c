//! The rows that an effect is averaged over.

use std::collections::BTreeMap;

use foldhash::HashMap;
use mixwell_data::{Column, LabelIndex, Table};
use mixwell_run::{Error, Fit, Result};
use rand::seq::SliceRandom;

use super::{Axis, Effects};
use crate::prediction::{Predictor, Question, stream};

/// Rows with their weights. Those that would predict alike are one row, unless rows look at others.
pub(super) struct Population {
    /// The columns that are read and not set, and one that keeps the table from being empty.
    pub table: Table,
    pub weights: Vec<f64>,
    /// How many of the given rows each row is.
    pub counts: Vec<usize>,
    /// Each row's place among `strata`.
    pub stratum: Vec<usize>,
    /// The combinations of the levels of `by` that occur.
    pub strata: Vec<Vec<usize>>,
    pub by: Vec<Axis>,
    /// Whether every row must stay in its place: in a series, or to keep what was learnt of its blanks.
    pub is_whole: bool,
    /// Whether each row has an unknown of its own.
    pub has_unknowns: bool,
    /// Whether these are the fitted rows.
    pub is_fitted: bool,
    /// The number of rows before any thinning.
    pub distinct: usize,
}

impl Population {
    pub fn new(request: &Effects, fit: &Fit, question: &Question, set: &[Axis]) -> Result<Self> {
        let model = fit.model()?;
        let fitted = model.table().ok_or_else(|| Error::invalid("the model has no table"))?;
        let source = question.complete(request.over.unwrap_or(fitted))?;
        let column = |name: &str| match source.column(name) {
            Err(_) if request.over.is_none() => Err(Error::invalid(format!(
                "a run holds only the columns that its model uses, and `{name}` is not one; average \
                 over the table that has it"
            ))),
            found => Ok(found?),
        };
        let weights = match (request.weights, request.over) {
            (Some(name), _) => checked_weights(column(name)?)?,
            (None, None) if model.has_weights() => {
                let whole = Predictor::new(fit, None).estimand(request.estimand);
                whole.target().map_or_else(
                    |_| whole.frequencies(),
                    |own| Ok(whole.observations(own)?.weights),
                )?
            }
            (None, _) => vec![1.0; source.rows()],
        };

        let (mut by, mut keys) = (Vec::new(), Vec::new());
        for name in &request.by {
            let (column, order) = (column(name)?, model.levels_of(name).unwrap_or_default());
            if let Some(row) = column.first_missing() {
                return Err(column
                    .error(row, "the cell is blank, so the row is in no group")
                    .into());
            }
            let (levels, index) = (column.levels(), LabelIndex::new(&order));
            let mut labels = levels.labels().to_vec();
            labels.sort_by_key(|label| index.find(label).unwrap_or(u32::MAX));
            let places = levels.positions_in(&labels);
            keys.push(Vec::from_iter(
                levels.codes().iter().map(|&code| places[code as usize].unwrap_or(0) as usize),
            ));
            by.push(Axis::like(column, labels));
        }
        let key = |row: usize| Vec::from_iter(keys.iter().map(|places| places[row]));
        let mut strata: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
        strata
            .extend((0..source.rows()).filter(|&row| weights[row] > 0.0).map(|row| (key(row), 0)));
        if strata.is_empty() {
            return Err(Error::invalid(format!("{} has no row with any weight", source.source())));
        }
        strata.values_mut().zip(0..).for_each(|(place, next)| *place = next);
        let stratum =
            (0..source.rows()).map(|row| strata.get(&key(row)).copied().unwrap_or(0)).collect();

        let mut read = question.model.predictors();
        let optional = question.model.optional_predictors();
        read.retain(|name| source.get(name).is_some() || !optional.contains(name));
        let needed = question.model.group_predictors();
        read.extend(needed.into_iter().filter(|name| source.get(name).is_some()));
        read.retain(|name| set.iter().all(|axis| axis.name != *name));
        // A slope is taken at each row's own value, whether or not that matters.
        let slopes =
            request.columns.iter().filter(|name| set.iter().all(|axis| axis.name != **name));
        let table = source.select(read.into_iter().chain(slopes.map(String::as_str)))?;
        let table = table.with_column(Column::from_numbers("", vec![0.0; source.rows()]))?;
        let (strata, counts) = (strata.into_keys().collect(), vec![1; source.rows()]);
        let has_blanks = optional
            .iter()
            .any(|name| table.get(name).is_some_and(|it| it.first_missing().is_some()));
        let is_whole = question.model.is_serial() || (has_blanks && request.over.is_none());
        // Rows that each draw an unknown of their own do not predict alike.
        let has_unknowns = has_blanks
            || optional
                .iter()
                .any(|name| source.get(name).is_none() && set.iter().all(|it| it.name != *name))
            || question.model.observed().iter().any(|line| line.latent_by_row);
        let mut all = Self {
            table,
            weights,
            counts,
            stratum,
            strata,
            by,
            is_whole,
            has_unknowns,
            is_fitted: request.over.is_none(),
            distinct: 0,
        };
        if !is_whole {
            all.merge();
        }
        Ok(Self { distinct: all.table.rows(), ..all })
    }

    /// Joins equal rows, drops those of no weight, and puts each stratum together.
    fn merge(&mut self) {
        mixwell_system::memory::require::<[u8; 96]>(self.stratum.len());
        let mut kinds = self.stratum.clone();
        if self.has_unknowns {
            kinds = (0..kinds.len()).collect();
        }
        for column in self.table.columns() {
            let cells: Vec<u64> = match column.as_numbers() {
                Some(numbers) => numbers.iter().map(|number| number.to_bits()).collect(),
                None => column.levels().codes().iter().map(|&code| code.into()).collect(),
            };
            let mut seen = HashMap::default();
            for (kind, cell) in kinds.iter_mut().zip(cells) {
                let next = seen.len();
                *kind = *seen.entry((*kind, cell)).or_insert(next);
            }
            if seen.len() == kinds.len() {
                break;
            }
        }
        let (mut first, mut rows) = (vec![None; kinds.len()], Vec::new());
        for (row, &kind) in kinds.iter().enumerate() {
            match first[kind] {
                _ if self.weights[row] == 0.0 => {}
                Some(earlier) => {
                    self.weights[earlier] += self.weights[row];
                    self.counts[earlier] += 1;
                }
                None => {
                    first[kind] = Some(row);
                    rows.push(row);
                }
            }
        }
        self.keep(rows);
    }

    fn keep(&mut self, mut rows: Vec<usize>) {
        rows.sort_by_key(|&row| (self.stratum[row], row));
        self.table = self.table.take_rows(&rows);
        self.weights = rows.iter().map(|&row| self.weights[row]).collect();
        self.counts = rows.iter().map(|&row| self.counts[row]).collect();
        self.stratum = rows.iter().map(|&row| self.stratum[row]).collect();
    }

    /// Keeps a sample of about `most` rows, shared among the strata and drawn by weight.
    pub fn thin(&mut self, most: usize) {
        if self.is_whole || self.table.rows() <= most {
            return;
        }
        let (each, mut kept) = (most.div_ceil(self.strata.len()), Vec::new());
        let mut all = Vec::from_iter(0..self.table.rows());
        for rows in all.chunk_by_mut(|&a, &b| self.stratum[a] == self.stratum[b]) {
            rows.shuffle(&mut stream(0, b"sketch  ", 0));
            let total: f64 = rows.iter().map(|&row| self.weights[row]).sum();
            let (mut so_far, mut taken) = (0.0, 0.0);
            for &row in rows.iter() {
                so_far += self.weights[row];
                let due = (so_far / total * each as f64).round();
                if rows.len() > each {
                    self.weights[row] = due - std::mem::replace(&mut taken, due);
                }
                kept.extend((self.weights[row] > 0.0).then_some(row));
            }
        }
        self.keep(kept);
    }
}

fn checked_weights(column: &Column) -> Result<Vec<f64>> {
    let weights = column.numbers()?.to_vec();
    match weights.iter().position(|weight| weight.is_nan() || *weight < 0.0) {
        Some(row) => Err(column.error(row, "a weight must be 0 or more").into()),
        None => Ok(weights),
    }
}
