//! The further tables that come with the data: each is a square matrix, or has columns.

use mixwell_data::{Square, Table};

use super::calls::Call;
use super::{Checker, Num, Value};
use crate::error::{Result, listed};
use crate::limits;
use crate::program::{Dim, DimId, Op, Origin, Shape};

/// The companion that `name` or `name.column` stands for, with its name and that of the column.
pub(super) fn companion_of<'t, 'n>(
    table: &'t Table,
    written: &'n str,
) -> Option<(&'n str, &'t Table, Option<&'n str>)> {
    let (name, column) = written.split_once('.').map_or((written, None), |(a, b)| (a, Some(b)));
    let whole = table.companion(written).map(|companion| (written, companion, None));
    whole.or_else(|| Some((name, table.companion(name)?, column)))
}

/// Begins the name of a further table's own dimension.
pub(super) const ROWS_OF: &str = "the rows of ";

impl Checker<'_> {
    /// What `written` stands for, if it names a companion or a column of one.
    pub(super) fn companion(&mut self, written: &str) -> Result<Option<Value>> {
        let Some((name, table, column)) = self.table.and_then(|it| companion_of(it, written))
        else {
            return Ok(None);
        };
        if let Some(known) = self.scope.companions.get(written) {
            return Ok(Some(known.clone()));
        }
        let value = match column {
            Some(column) => self.entries(name, table, column)?,
            None => self.matrix(name, table)?,
        };
        self.scope.companions.insert(written.into(), value.clone());
        Ok(Some(value))
    }

    fn matrix(&mut self, name: &str, table: &Table) -> Result<Value> {
        let Square { labels, values } = table.square().map_err(|error| {
            let columns = listed(table.names().take(2).map(|column| format!("{name}.{column}")));
            self.error(error.to_string()).help(format!("its columns are {columns} and so on"))
        })?;
        // Matrices of the same labels share a dimension, so that they can be added.
        let mut sides = self.scope.companions.values().filter_map(|it| self.side_of_matrix(it));
        let known = sides.find(|&side| *self.program.dim(side).all_labels() == labels);
        let side = match known {
            Some(side) => side,
            None => {
                let side =
                    self.add_dim(&format!("levels({name})"), labels.into(), Origin::Stated)?;
                self.program.dims[side.0].key = name.into();
                side
            }
        };
        Ok(Value::Number(self.push(Op::Constant(values), Shape::flat([side; 2]))?.id))
    }

    /// `adjacency(from, to, group)`: 1 between the levels that a list of pairs joins, and 0 elsewhere.
    pub(super) fn adjacency(&mut self, call: Call) -> Result<Num> {
        let ([from, to, group], []) = self.bind(call, ["from", "to", "group"], [])?;
        let side = self.dimension(group)?.0;
        let [from, to] = [from, to].map(|end| {
            let labels = self.value(end).and_then(|value| self.as_labels(value, end.span))?;
            self.places(side, &labels, end.span)
        });
        let (from, to, len) = (from?, to?, self.len(side));
        if from.len() != to.len() {
            return Err(self.error("each pair needs both its ends, so the two lists are as long"));
        }
        limits::square(len)?;
        let mut matrix = vec![0.0; len * len];
        for (&a, &b) in from.iter().zip(&to).filter(|(a, b)| a != b) {
            (matrix[a as usize * len + b as usize], matrix[b as usize * len + a as usize]) =
                (1.0, 1.0);
        }
        self.push(Op::Constant(matrix.into()), Shape::flat([side; 2]))
    }

    /// The dimension that `value` repeats, if it is a square matrix.
    pub(super) fn side_of_matrix(&self, value: &Value) -> Option<DimId> {
        let Value::Number(id) = value else { return None };
        let Shape { row: false, dims } = self.program.shape(*id) else { return None };
        (dims.len() == 2 && dims[0] == dims[1]).then(|| dims[0])
    }

    fn entries(&mut self, name: &str, table: &Table, column: &str) -> Result<Value> {
        let (column, len) = (table.column(column)?, table.rows());
        if let Some(row) = column.first_missing() {
            return Err(column.error(row, "the cell is blank or marked as missing").into());
        }
        if len == 0 {
            return Err(table.lacks_complete_rows().into());
        }
        self.budget.labels(len)?;
        let (key, name) = (format!("{name}_row"), format!("{ROWS_OF}{name}"));
        let known =
            self.program.dims.iter().position(|dim| dim.name == name && dim.labels.is_none());
        let dim = DimId(known.unwrap_or_else(|| {
            self.program.dims.push(Dim { name, key, len, labels: None, origin: Origin::Stated });
            self.program.dims.len() - 1
        }));
        if column.is_text() && column.numbers().is_err() {
            return Ok(Value::Entries(dim, (0..len).filter_map(|row| column.label(row)).collect()));
        }
        Ok(Value::Number(self.push(Op::Constant(column.numbers()?), Shape::flat([dim]))?.id))
    }
}
