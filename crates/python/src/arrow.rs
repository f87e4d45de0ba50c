//! Tables that arrive through the Arrow C stream interface, as from Polars, PyArrow or DuckDB.

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, Field, TimeUnit};
use mixwell::data::{Clock, Column, Kind, Levels};
use mixwell_system::Buffer;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::raise;

/// The columns of a stream, and the names of those that hold neither numbers nor labels.
pub fn read(capsule: &Bound<PyCapsule>) -> PyResult<(Vec<Column>, Vec<String>)> {
    let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: by the Arrow PyCapsule protocol, a capsule of that name holds a valid, aligned
    // `ArrowArrayStream`. This moves it out and marks it released, so it is freed only once.
    #[allow(unsafe_code)]
    let reader =
        unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(raise)?;
    let schema = reader.schema();
    let batches: Vec<RecordBatch> = reader.collect::<Result<_, _>>().map_err(raise)?;
    Ok(capsule.py().detach(|| {
        let (mut columns, mut others) = (Vec::new(), Vec::new());
        // pandas passes its index on under such names.
        let is_data = |(_, field): &(usize, &std::sync::Arc<Field>)| {
            !field.name().starts_with("__index_level_")
        };
        for (place, field) in schema.fields().iter().enumerate().filter(is_data) {
            let chunks: Vec<&ArrayRef> = batches.iter().map(|batch| batch.column(place)).collect();
            match column(field, &chunks) {
                Some(column) => columns.push(column),
                None => others.push(field.name().clone()),
            }
        }
        (columns, others)
    }))
}

fn column(field: &Field, chunks: &[&ArrayRef]) -> Option<Column> {
    let name = field.name();
    let numbers = |values: Buffer<f64>| Column::from_numbers(name, values);
    let ticks = |unit: &TimeUnit| match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    let times = |clock| Column::from_times(name, &integers(chunks), clock);
    let each = chunks.iter();
    Some(match field.data_type() {
        DataType::Null => numbers(vec![f64::NAN; each.map(|chunk| chunk.len()).sum()].into()),
        DataType::Boolean => {
            Column::from_truths(name, &Vec::from_iter(each.flat_map(|chunk| chunk.as_boolean())))
        }
        DataType::Float16 => numbers(floats::<Float16Type>(chunks, f64::from)),
        DataType::Float32 => numbers(floats::<Float32Type>(chunks, f64::from)),
        DataType::Float64 => numbers(floats::<Float64Type>(chunks, f64::from)),
        DataType::Decimal128(_, scale) => numbers(floats::<Decimal128Type>(chunks, |value| {
            value as f64 / 10f64.powi(i32::from(*scale))
        })),
        DataType::UInt64 => Column::from_integers(
            name,
            &Vec::from_iter(each.flat_map(|chunk| chunk.as_primitive::<UInt64Type>())),
        ),
        whole if whole.is_integer() => Column::from_integers(name, &integers(chunks)),
        DataType::Date32 => times(Clock::Days),
        DataType::Date64 => times(Clock::Timestamp { per_second: 1_000 }),
        DataType::Timestamp(unit, _) => times(Clock::Timestamp { per_second: ticks(unit) }),
        DataType::Time32(unit) | DataType::Time64(unit) => {
            times(Clock::TimeOfDay { per_second: ticks(unit) })
        }
        DataType::Duration(unit) => {
            let seconds = |value: Option<i64>| {
                value.map_or(f64::NAN, |value| value as f64 / ticks(unit) as f64)
            };
            numbers(integers(chunks).into_iter().map(seconds).collect())
        }
        DataType::Utf8 => {
            Column::from_strings(name, each.flat_map(|chunk| chunk.as_string::<i32>()))
        }
        DataType::LargeUtf8 => {
            Column::from_strings(name, each.flat_map(|chunk| chunk.as_string::<i64>()))
        }
        DataType::Utf8View => {
            Column::from_strings(name, each.flat_map(|chunk| chunk.as_string_view()))
        }
        DataType::Dictionary(_, values) => dictionary(field, values, chunks)?,
        _ => return None,
    })
}

/// A categorical, whose levels keep the order of its dictionary.
fn dictionary(field: &Field, values: &DataType, chunks: &[&ArrayRef]) -> Option<Column> {
    let (mut labels, mut codes) = (Vec::new(), Vec::new());
    for chunk in chunks.iter().map(|chunk| chunk.as_any_dictionary()) {
        let own = column(&Field::new("", values.clone(), true), &[chunk.values()])?;
        let code = |key: Option<i64>| {
            let key =
                key.map(|key| key as usize).filter(|&key| key < own.len() && !own.is_missing(key));
            key.map_or(Levels::MISSING, |key| (labels.len() + key) as u32)
        };
        codes.extend(integers_of(chunk.keys()).into_iter().map(code));
        labels.extend((0..own.len()).map(|key| own.label(key).unwrap_or_default()));
    }
    let marked = |prefix: &str| field.metadata().keys().any(|key| key.starts_with(prefix));
    // A Polars Categorical lists its labels as they were first met, which is no order of the user's.
    if marked("_PL_CATEGORICAL") {
        return Some(Column::from_optional_text(
            field.name(),
            codes.iter().map(|&code| labels.get(code as usize)),
        ));
    }
    let stated = field.dict_is_ordered() == Some(true) || marked("_PL_ENUM");
    Some(Column::from_levels(
        field.name(),
        if stated { Kind::Categorical } else { Kind::Text },
        &labels,
        &codes,
    ))
}

fn floats<T: ArrowPrimitiveType>(
    chunks: &[&ArrayRef],
    value: impl Fn(T::Native) -> f64,
) -> Buffer<f64> {
    let mut values = Buffer::expecting(chunks.iter().map(|chunk| chunk.len()).sum());
    for chunk in chunks.iter().map(|chunk| chunk.as_primitive::<T>()) {
        let cell = |(row, &own)| if chunk.is_valid(row) { value(own) } else { f64::NAN };
        values.extend(chunk.values().iter().enumerate().map(cell));
    }
    values
}

fn integers(chunks: &[&ArrayRef]) -> Vec<Option<i64>> {
    chunks.iter().flat_map(|chunk| integers_of(chunk)).collect()
}

/// The cells of an array of integers, or of dates or times, which are stored as integers.
fn integers_of(array: &dyn Array) -> Vec<Option<i64>> {
    let data = array.to_data();
    macro_rules! cells {
        ($native:ty) => {
            (data.buffer::<$native>(0)[..data.len()].iter().enumerate())
                .map(|(row, &value)| data.is_valid(row).then_some(i128::from(value) as i64))
                .collect()
        };
    }
    match (data.data_type().primitive_width(), data.data_type().is_unsigned_integer()) {
        (Some(1), true) => cells!(u8),
        (Some(1), false) => cells!(i8),
        (Some(2), true) => cells!(u16),
        (Some(2), false) => cells!(i16),
        (Some(4), true) => cells!(u32),
        (Some(4), false) => cells!(i32),
        _ => cells!(i64),
    }
}
