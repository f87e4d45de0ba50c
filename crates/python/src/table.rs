//! Tables on their way in.

use std::path::PathBuf;

use mixwell::data::{self, Clock, Kind, Shared};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::arrow;
use crate::error::{detached, raise};

/// A named column. Its arrays are given as bytes, in the machine's order.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Column(data::Column);

#[pymethods]
impl Column {
    /// From `float64` cells.
    #[staticmethod]
    fn numbers(name: String, cells: &[u8]) -> Self {
        let values: Shared<f64> =
            cells.as_chunks().0.iter().map(|&cell| f64::from_ne_bytes(cell)).collect();
        Self(data::Column::from_numbers(name, values))
    }

    /// From `int64` ticks since 1970, of which the least is NumPy's missing time.
    #[staticmethod]
    fn times(name: String, ticks: &[u8], per_second: i64) -> Self {
        let tick = |&cell| Some(i64::from_ne_bytes(cell)).filter(|&tick| tick != i64::MIN);
        let ticks = Vec::from_iter(ticks.as_chunks().0.iter().map(tick));
        Self(data::Column::from_times(name, &ticks, Clock::Timestamp { per_second }))
    }

    /// From `uint32` codes into labels, which are of one of three sorts: `strings` to be sorted,
    /// `numbers` too long for a float, or `categories` in their order, which may be `ordered`.
    #[staticmethod]
    fn coded(name: String, labels: Vec<String>, codes: &[u8], sort: &str) -> Self {
        let codes: Vec<u32> = bytemuck::pod_collect_to_vec(codes);
        Self(match sort {
            "strings" => data::Column::from_coded_strings(name, labels, &codes),
            "numbers" => data::Column::from_levels(name, Kind::Number, &labels, &codes),
            "ordered" => data::Column::from_levels(name, Kind::Categorical, &labels, &codes),
            _ => data::Column::from_levels(name, Kind::Text, &labels, &codes),
        })
    }
}

/// Named columns of one length.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Table(pub data::Table);

#[pymethods]
impl Table {
    #[new]
    fn new(columns: Vec<PyRef<Column>>) -> PyResult<Self> {
        data::Table::from_columns(columns.iter().map(|column| column.0.clone()).collect())
            .map(Self)
            .map_err(raise)
    }

    #[staticmethod]
    fn read(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || Ok(Self(data::Table::read(path)?)))
    }

    /// The table in an Arrow stream, and the names of the columns that it cannot hold.
    #[staticmethod]
    fn from_arrow(stream: &Bound<PyCapsule>) -> PyResult<(Self, Vec<String>)> {
        let (columns, others) = arrow::read(stream)?;
        Ok((Self(data::Table::from_columns(columns).map_err(raise)?), others))
    }
}
