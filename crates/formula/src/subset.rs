//! `y | subset(s)`: a response that only some rows count for. It may be blank in the others.

use mixwell_data::Table;
use mixwell_language::design::Training;

use crate::defaults::is_dummy;
use crate::left::Left;
use crate::{Result, lacking};

impl Left {
    /// The rows of its subset in which it can be checked, if it has a subset.
    pub fn own_rows(&self, training: &Training, drop_missing: bool) -> Result<Option<Table>> {
        let Some(node) = &self.subset else { return Ok(None) };
        let (flags, table) = (training.numbers(node)?, training.kept);
        if !is_dummy(&flags) {
            return Err(node.error("a subset is TRUE or FALSE in each row"));
        }
        let mut rows = Vec::from_iter((0..flags.len()).filter(|&row| flags[row] == 1.0));
        if let Some(name) = self.gapped().filter(|_| !self.imputes) {
            let column = table.column(name)?;
            match rows.iter().find(|&&row| column.is_missing(row)) {
                Some(&row) if !drop_missing => {
                    return Err(column.error(row, crate::MISSING).into());
                }
                _ => rows.retain(|&row| !column.is_missing(row)),
            }
        }
        if rows.is_empty() {
            return Err(node.error(format!("no row of this subset has `{}`", self.name())));
        }
        Ok(Some(table.take_rows(&rows)))
    }
}

/// Refuses a blank cell that no response needs, since its row would be dropped for them all. Each
/// response comes with the columns that it reads.
pub(crate) fn refuse_idle_blanks(
    responses: &[(&Left, &[String])],
    required: &[String],
    table: &Table,
) -> Result<()> {
    for name in required {
        let (column, readers) =
            (table.column(name)?, responses.iter().filter(|it| it.1.contains(name)));
        let Some(subsets) = readers.map(|it| it.0.subset.as_ref()).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let blanks = Vec::from_iter((0..table.rows()).filter(|&row| column.is_missing(row)));
        if blanks.is_empty() {
            continue;
        }
        let blanks = table.take_rows(&blanks);
        // A subset that is itself blank there leaves the row to be dropped.
        let flags =
            subsets.iter().map(|it| Training { all: table, kept: &blanks }.numbers(it).ok());
        let Some(flags) = flags.collect::<Option<Vec<_>>>() else { continue };
        if let Some(row) = (0..blanks.rows()).find(|&row| flags.iter().all(|it| it[row] == 0.0)) {
            let what = format!(
                "blanks in `{name}` outside a subset, as in row {}",
                blanks.row_number(row)
            );
            let help = "fill those cells with any of the column's values, which will not count";
            return Err(lacking(subsets[0], &what).help(help));
        }
    }
    Ok(())
}
