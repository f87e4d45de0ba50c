//! Tables and arrays on their way out, in a form that NumPy takes without another copy.

use mixwell::export::Cells;
use mixwell::{Digits, Frame, Table, Values, memory};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

use crate::error::attached;

/// A list of labels, or a NumPy type and the bytes of an array.
pub struct Array(pub Cells);

impl<'py> IntoPyObject<'py> for Array {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        if let Cells::Text(labels) = self.0 {
            // PyO3 panics if Python is refused a string.
            let bytes = labels.iter().map(|label| label.len() + 80).sum();
            attached(|| memory::require::<u8>(bytes))?;
            return labels.into_pyobject(py);
        }
        let (dtype, bytes) = self.0.encode();
        let array = PyByteArray::new_with(py, bytes.len(), |copy| {
            copy.copy_from_slice(&bytes);
            Ok(())
        })?;
        Ok((dtype, array).into_pyobject(py)?.into_any())
    }
}

/// What an object is restored from when it is unpickled.
pub fn pickled<'py>(py: Python<'py>, bytes: &[u8]) -> PyResult<(Bound<'py, PyBytes>,)> {
    let copy = PyBytes::new_with(py, bytes.len(), |copy| {
        copy.copy_from_slice(bytes);
        Ok(())
    });
    Ok((copy?,))
}

/// Each column's name and cells.
pub type Columns = Vec<(String, Array)>;

pub fn columns(frame: Frame) -> Columns {
    let cells = |values| match values {
        Values::Text(labels) => Cells::Text(labels),
        Values::Integers(values) => Cells::Integers(values),
        Values::Numbers(values, _) => Cells::Numbers(values),
    };
    frame.into_columns().into_iter().map(|(name, values)| (name, Array(cells(values)))).collect()
}

/// A data set as a frame. A column that is not plain numbers becomes labels.
pub fn of_table(table: &Table) -> Frame {
    table.columns().iter().fold(Frame::new(), |frame, column| match column.as_numbers() {
        Some(values) => {
            frame.numbers(column.name(), values.iter().copied(), Digits::Significant(4))
        }
        None => frame.text(
            column.name(),
            (0..column.len()).map(|row| column.label(row).unwrap_or_default()),
        ),
    })
}
