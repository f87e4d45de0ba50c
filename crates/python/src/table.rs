//! Tables on their way in.

use std::path::PathBuf;

use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::{RecordBatch, RecordBatchReader};
use mixwell::data::{self, Clock, Kind, Rules};
use mixwell::memory;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList};

use crate::error::{attached, detached, made, raise};

fn values<T, const SIZE: usize>(bytes: &[u8], value: impl Fn([u8; SIZE]) -> T) -> Vec<T> {
    memory::collect(bytes.as_chunks().0.iter().copied().map(value))
}

fn strings(list: &Bound<PyList>) -> PyResult<Vec<String>> {
    let mut strings = Vec::new();
    let copy = |item: Bound<PyAny>| {
        let text: &str = item.extract()?;
        // Judging and sorting them takes a few copies of each.
        memory::require::<u8>(3 * text.len() + 200);
        memory::extend(&mut strings, [text.to_owned()]);
        Ok(())
    };
    attached(|| list.iter().try_for_each(copy))?.map(|()| strings)
}

/// A named column. Its arrays are given as bytes, in the machine's order.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Column(data::Column);

#[pymethods]
impl Column {
    /// From `float64` cells.
    #[staticmethod]
    fn numbers(py: Python, name: String, cells: &[u8]) -> PyResult<Self> {
        made(py, || Self(data::Column::from_numbers(name, values(cells, f64::from_ne_bytes))))
    }

    /// From `int64` ticks since 1970, of which the least is NumPy's missing time.
    #[staticmethod]
    fn times(py: Python, name: String, ticks: &[u8], per_second: i64) -> PyResult<Self> {
        let tick = |cell| Some(i64::from_ne_bytes(cell)).filter(|&tick| tick != i64::MIN);
        let clock = Clock::Timestamp { per_second };
        made(py, || Self(data::Column::from_times(name, &values(ticks, tick), clock)))
    }

    /// From `uint32` codes into labels, which are `numbers` too long for a float, or `categories`
    /// in their order, which may be `ordered`.
    #[staticmethod]
    fn coded(name: String, labels: &Bound<PyList>, codes: &[u8], sort: &str) -> PyResult<Self> {
        let kind = match sort {
            "numbers" => Kind::Number,
            "ordered" => Kind::Categorical,
            _ => Kind::Text,
        };
        let (py, labels) = (labels.py(), strings(labels)?);
        made(py, || {
            Self(data::Column::from_levels(name, kind, &labels, &values(codes, u32::from_ne_bytes)))
        })
    }

    #[staticmethod]
    fn unread(name: String, rows: usize) -> Self {
        Self(data::Column::unread(name, rows))
    }

    #[staticmethod]
    fn unusable(name: String, rows: usize) -> Self {
        Self(data::Column::unusable(name, rows))
    }
}

/// Named columns of one length.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Table(pub data::Table);

#[pymethods]
impl Table {
    fn with_companion(&self, name: &str, companion: &Self) -> PyResult<Self> {
        self.0.clone().with_companion(name, companion.0.named(name)).map(Self).map_err(raise)
    }
}

/// Makes tables for a model or a run, from files or from columns.
#[pyclass(frozen, module = "mixwell._native")]
pub struct Reader(pub data::Reader);

#[pymethods]
impl Reader {
    /// A reader of the columns that `texts` may use.
    #[new]
    fn new(texts: Vec<String>, missing: Option<Vec<String>>, encoding: Option<String>) -> Self {
        Self(mixwell::reader_for(texts, Rules { missing, encoding, ..Rules::default() }))
    }

    /// A reader of further tables, by this one's rules.
    fn of_companions(&self) -> Self {
        Self(self.0.of_companions())
    }

    fn wants(&self, name: &str) -> bool {
        self.0.wants(name)
    }

    fn read(&self, py: Python, path: PathBuf) -> PyResult<Table> {
        detached(py, || Ok(Table(self.0.read(path)?)))
    }

    fn table(&self, py: Python, columns: Vec<PyRef<Column>>) -> PyResult<Table> {
        let columns = columns.iter().map(|column| column.0.clone()).collect();
        detached(py, || Ok(Table(self.0.table(columns, "the data")?)))
    }

    /// A column from `uint32` codes into strings.
    fn strings(&self, name: &str, texts: &Bound<PyList>, codes: &[u8]) -> PyResult<Column> {
        let (py, texts) = (texts.py(), strings(texts)?);
        made(py, || Column(self.0.strings(name, texts, values(codes, u32::from_ne_bytes))))
    }

    /// The columns that arrive through the Arrow C stream interface, as from Polars or DuckDB.
    fn arrow(&self, capsule: &Bound<PyCapsule>) -> PyResult<Vec<Column>> {
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by the Arrow PyCapsule protocol, a capsule of that name holds a valid, aligned
        // `ArrowArrayStream`. This moves it out and marks it released, so it is freed only once.
        #[allow(unsafe_code)]
        let stream =
            unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(raise)?;
        let schema = stream.schema();
        let batches: Vec<RecordBatch> = stream.collect::<Result<_, _>>().map_err(raise)?;
        let columns = made(capsule.py(), || self.0.arrow_columns(&schema, &batches))?;
        Ok(columns.into_iter().map(Column).collect())
    }
}
