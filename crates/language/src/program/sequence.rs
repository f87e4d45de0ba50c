//! The order in which a series takes the rows.

use std::sync::Arc;

use foldhash::HashMap;
use mixwell_data::{Table, number_label};
use mixwell_system::Shared;

use super::{Field, Grouping};
use crate::design::Expression;
use crate::error::Result;

/// What stands for the earlier row of one that has none.
pub(crate) const NO_ROW: f64 = -1.0;

/// The rows as one series, or as one for each group.
#[derive(Clone)]
pub(crate) struct Sequence {
    pub by: Option<Arc<Grouping>>,
    /// Without one, the rows go in the table's order.
    pub time: Option<Expression>,
    /// Whether the model states the order, and so allows for rows that are not there.
    pub is_stated: bool,
    /// Whether rows may share a time. They then go in the table's order.
    pub allows_ties: bool,
}

/// How the rows of a new table stand to the fitted series.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// They are in other series.
    Apart,
    /// All that are in a fitted series come after its end.
    After,
    Among,
}

/// Which earlier row of its series a row is linked to.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    /// The one so many rows before it.
    Back(usize),
    /// The one so many rows after the first.
    FromFirst(usize),
}

/// A row's series, and its time.
type Key = (usize, f64);

impl Sequence {
    /// The label of each series, and the key of each row of the tables end to end.
    fn keys(&self, tables: &[&Table]) -> Result<(Vec<String>, Vec<Key>)> {
        let (mut labels, mut places, mut keys) = (Vec::new(), HashMap::default(), Vec::new());
        for table in tables {
            let groups = self.by.as_ref().map(|by| by.groups(table)).transpose()?;
            let times = self.time.as_ref().map(|time| time.numbers(table)).transpose()?;
            let place = |label: &String| {
                *places.entry(label.clone()).or_insert_with(|| {
                    labels.push(label.clone());
                    labels.len() - 1
                })
            };
            let own = Vec::from_iter(groups.iter().flat_map(|it| it.labels.iter()).map(place));
            for row in 0..table.rows() {
                let group = groups.as_ref().map_or(0, |groups| own[groups.codes[row] as usize]);
                // Adding zero makes the two zeros one.
                keys.push((group, times.as_ref().map_or(keys.len() as f64, |it| it[row] + 0.0)));
            }
        }
        Ok((labels, keys))
    }

    /// Rows that lack a time or a group stand nowhere, and so not after.
    pub fn standing(&self, fitted: &Table, new: &Table) -> Standing {
        let field = Field::Earlier(self.clone(), Link::Back(1));
        let is_filled = |name: &&str| new.get(name).is_some_and(|it| it.first_missing().is_none());
        let keys = field.columns().iter().all(is_filled).then(|| self.keys(&[fitted, new]).ok());
        let Some((labels, keys)) = keys.flatten() else { return Standing::Among };
        let (old, new) = keys.split_at(fitted.rows());
        let mut ends = vec![f64::NAN; labels.len().max(1)];
        old.iter().for_each(|&(group, time)| ends[group] = time.max(ends[group]));
        let standing = |&(group, time): &Key| match ends[group] {
            end if end.is_nan() => Standing::Apart,
            end if time > end => Standing::After,
            _ => Standing::Among,
        };
        new.iter().map(standing).max().unwrap_or(Standing::Apart)
    }

    /// For each row of the tables end to end, the one that it is linked to. Only the last table may have a mistake.
    pub fn earlier(&self, tables: &[&Table], link: Link) -> Result<Shared<f64>> {
        let ((labels, keys), table) = (self.keys(tables)?, tables[tables.len() - 1]);
        let (group, time) = (|row: usize| keys[row].0, |row: usize| keys[row].1);
        let mut rows: Vec<usize> = (0..keys.len()).collect();
        rows.sort_by(|&a, &b| group(a).cmp(&group(b)).then(time(a).total_cmp(&time(b))));
        let ties = |pair: &&[usize]| {
            !self.allows_ties && group(pair[0]) == group(pair[1]) && time(pair[0]) == time(pair[1])
        };
        if let (Some(column), Some(&[first, second])) = (&self.time, rows.windows(2).find(ties)) {
            let (time, within) = (time(first), labels.get(group(first)));
            let [first, second] = [first, second].map(|row| row + table.rows() - keys.len());
            let cell = column.column().and_then(|name| table.get(name)?.label(first));
            let within = within.map(|label| format!(" of `{label}`"));
            let problem = format!(
                "the time {} is also that of row {}, in the same series{}",
                cell.unwrap_or_else(|| number_label(time)),
                table.row_number(first),
                within.unwrap_or_default()
            );
            let help =
                "a series has one row at each time, so tell the series apart by their groups";
            return Err(column.error(table, second, problem).help(help));
        }
        let mut earlier = vec![NO_ROW; rows.len()];
        let (Link::Back(steps) | Link::FromFirst(steps)) = link;
        for series in rows.chunk_by(|&a, &b| group(a) == group(b)) {
            for (place, &row) in series.iter().enumerate().skip(steps) {
                earlier[row] = match link {
                    Link::Back(_) => series[place - steps],
                    Link::FromFirst(_) => series[steps],
                } as f64;
            }
        }
        Ok(earlier.into())
    }
}

/// The rows of one series after another, each with its place in its own, given the row before each.
pub(crate) fn in_series(earlier: &[f64]) -> Vec<(usize, usize)> {
    let mut later = vec![None; earlier.len()];
    for (row, &before) in earlier.iter().enumerate().filter(|(_, before)| **before != NO_ROW) {
        later[before as usize] = Some(row);
    }
    let series = |first| std::iter::successors(Some(first), |&row: &usize| later[row]).zip(0..);
    (0..earlier.len()).filter(|&row| earlier[row] == NO_ROW).flat_map(series).collect()
}
