//! The order in which a series takes the rows.

use std::sync::Arc;

use mixwell_data::{Table, number_label};
use mixwell_system::Shared;

use super::Grouping;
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

impl Sequence {
    /// For each row, the one that is `steps` before it in its series.
    pub fn earlier(&self, table: &Table, steps: usize) -> Result<Shared<f64>> {
        let groups = self.by.as_ref().map(|by| by.groups(table)).transpose()?;
        let times = self.time.as_ref().map(|time| time.numbers(table)).transpose()?;
        let group = |row: usize| groups.as_ref().map_or(0, |groups| groups.codes[row]);
        // Adding zero makes the two zeros one.
        let time = |row: usize| times.as_ref().map_or(row as f64, |times| times[row] + 0.0);
        let mut rows: Vec<usize> = (0..table.rows()).collect();
        rows.sort_by(|&a, &b| group(a).cmp(&group(b)).then(time(a).total_cmp(&time(b))));
        let ties = |pair: &&[usize]| {
            !self.allows_ties && group(pair[0]) == group(pair[1]) && time(pair[0]) == time(pair[1])
        };
        if let (Some(column), Some(&[first, second])) = (&self.time, rows.windows(2).find(ties)) {
            let cell = column.column().and_then(|name| table.get(name)?.label(first));
            let within =
                groups.as_ref().map(|all| format!(" of `{}`", all.labels[group(first) as usize]));
            let problem = format!(
                "the time {} is also that of row {}, in the same series{}",
                cell.unwrap_or_else(|| number_label(time(first))),
                table.row_number(first),
                within.unwrap_or_default()
            );
            let help =
                "a series has one row at each time, so tell the series apart by their groups";
            return Err(column.error(table, second, problem).help(help));
        }
        let mut earlier = vec![NO_ROW; rows.len()];
        for run in rows.windows(steps + 1).filter(|run| group(run[0]) == group(run[steps])) {
            earlier[run[steps]] = run[0] as f64;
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
