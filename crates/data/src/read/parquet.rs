//! Parquet files, a column at a time.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::on_cores;
use super::source::{Place, Source};
use crate::column::{Column, Origin};
use crate::error::{DataError, excerpt};
use crate::levels::{Interner, Levels};
use crate::table::Table;
use crate::times::Clock;

/// Rows decoded at once.
const BATCH: usize = 1 << 13;

pub(super) fn read(source: Source) -> Result<Table, DataError> {
    let refuse = |cause: ParquetError| {
        DataError::malformed(source.name, format!("this Parquet file cannot be read: {cause}"))
    };
    let in_memory = match source.place {
        Place::File(_) if !source.gzip => None,
        _ => Some(Bytes::from(source.all()?)),
    };
    // Each thread opens the file for itself, since handles to one file share their position.
    let open = || -> Result<Box<dyn FileReader>> {
        Ok(match (&in_memory, source.place) {
            (None, Place::File(path)) => Box::new(SerializedFileReader::new(File::open(path)?)?),
            (bytes, _) => Box::new(SerializedFileReader::new(bytes.clone().unwrap_or_default())?),
        })
    };
    let schema = open().map_err(refuse)?.metadata().file_metadata().schema_descr_ptr();
    let next = AtomicUsize::new(0);
    let found: Vec<OnceLock<_>> = schema.columns().iter().map(|_| OnceLock::new()).collect();
    on_cores(source.size.min((found.len() as u64) << 20), || {
        let Ok(file) = open() else { return };
        let mut scratch = Vec::new();
        while let index = next.fetch_add(1, Relaxed)
            && let Some(field) = schema.columns().get(index)
        {
            let stored = Stored { file: &*file, index, field };
            // The decoders assert what a damaged page can make false.
            if let Ok(column) = catch_unwind(AssertUnwindSafe(|| stored.column(&mut scratch))) {
                found[index].get_or_init(|| column);
            }
        }
    });

    let (mut columns, mut notes) = (Vec::new(), Vec::new());
    for (field, column) in schema.columns().iter().zip(found) {
        let name = excerpt(&field.path().parts()[0]);
        let damaged = || Err(ParquetError::General(format!("column `{name}` is damaged")));
        match column.into_inner().unwrap_or_else(damaged).map_err(refuse)? {
            // pandas stores its index under such names.
            _ if name.starts_with("__index_level_") => {}
            Some(column) => columns.push(column),
            None => notes.push(format!(
                "{}: column `{name}` is nested or binary, so it was left out",
                source.name
            )),
        }
    }
    notes.dedup();
    let rows = columns.first().map_or(0, Column::len);
    Ok(Table::checked(columns, rows, Origin::new(source.name))?.with_notes(notes))
}

/// One column of a file.
struct Stored<'a> {
    file: &'a dyn FileReader,
    index: usize,
    field: &'a ColumnDescriptor,
}

impl Stored<'_> {
    /// The column, unless it holds neither numbers nor labels.
    fn column(&self, scratch: &mut Vec<f64>) -> Result<Option<Column>> {
        let (field, name) = (self.field, self.field.name());
        if field.max_rep_level() > 0 || field.path().parts().len() > 1 {
            return Ok(None);
        }
        let decimal = field.converted_type() == ConvertedType::DECIMAL;
        let numbers = |values: Vec<f64>| Column::from_numbers(name, values);
        Ok(Some(match field.physical_type() {
            Type::BOOLEAN => {
                Column::from_truths(name, &self.cells::<BoolType, _>(None, |&truth| Some(truth))?)
            }
            Type::DOUBLE => {
                scratch.clear();
                self.append::<DoubleType, _>(scratch, f64::NAN, |&value| value)?;
                Column::from_numbers(name, &scratch[..])
            }
            Type::FLOAT => numbers(self.cells::<FloatType, _>(f64::NAN, |&value| value.into())?),
            Type::INT32 | Type::INT64 => self.integers()?,
            Type::INT96 => {
                let times = self.cells::<Int96Type, _>(None, |time| Some(time.to_micros()))?;
                Column::from_times(name, &times, Clock::Timestamp { per_second: 1_000_000 })
            }
            Type::BYTE_ARRAY if decimal => numbers(
                self.cells::<ByteArrayType, _>(f64::NAN, |bytes| self.decimal(bytes.data()))?,
            ),
            Type::FIXED_LEN_BYTE_ARRAY if decimal => {
                numbers(self.cells::<FixedLenByteArrayType, _>(f64::NAN, |bytes| {
                    self.decimal(bytes.data())
                })?)
            }
            Type::FIXED_LEN_BYTE_ARRAY => return Ok(None),
            Type::BYTE_ARRAY => {
                let mut texts = Interner::default();
                let codes =
                    self.cells::<ByteArrayType, _>(Levels::MISSING, |bytes| texts.code(bytes))?;
                if texts.has_binary {
                    return Ok(None);
                }
                Column::from_coded_strings(name, texts.into_texts(), &codes)
            }
        }))
    }

    fn integers(&self) -> Result<Column> {
        let (name, kind) = (self.field.name(), self.field.converted_type());
        let values = match self.field.physical_type() {
            Type::INT32 if kind == ConvertedType::UINT_32 => {
                self.cells::<Int32Type, _>(None, |&value| Some(i64::from(value as u32)))?
            }
            Type::INT32 => self.cells::<Int32Type, _>(None, |&value| Some(i64::from(value)))?,
            _ => self.cells::<Int64Type, _>(None, |&value| Some(value))?,
        };
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        let clock = match (self.field.logical_type_ref(), kind) {
            (Some(LogicalType::Timestamp(time)), _) => {
                Clock::Timestamp { per_second: per_second(&time.unit) }
            }
            (Some(LogicalType::Time(time)), _) => {
                Clock::TimeOfDay { per_second: per_second(&time.unit) }
            }
            (_, ConvertedType::TIMESTAMP_MILLIS) => Clock::Timestamp { per_second: 1_000 },
            (_, ConvertedType::TIMESTAMP_MICROS) => Clock::Timestamp { per_second: 1_000_000 },
            (_, ConvertedType::DATE) => Clock::Days,
            (_, ConvertedType::DECIMAL) => {
                let number = |value: &Option<i64>| {
                    value.map_or(f64::NAN, |value| self.decimal(&value.to_be_bytes()))
                };
                return Ok(Column::from_numbers(
                    name,
                    values.iter().map(number).collect::<Vec<_>>(),
                ));
            }
            (_, ConvertedType::UINT_64) => {
                let unsigned: Vec<_> =
                    values.iter().map(|value| value.map(i64::cast_unsigned)).collect();
                return Ok(Column::from_integers(name, &unsigned));
            }
            _ => return Ok(Column::from_integers(name, &values)),
        };
        Ok(Column::from_times(name, &values, clock))
    }

    /// The value of a decimal stored as a big-endian two's-complement integer.
    fn decimal(&self, bytes: &[u8]) -> f64 {
        let sign = if bytes.first().is_some_and(|&first| first >= 0x80) { -1.0 } else { 0.0 };
        bytes.iter().fold(sign, |high, &byte| 256.0 * high + f64::from(byte))
            / 10f64.powi(self.field.type_scale())
    }

    /// Every row's cell: `map` of its value, or `null`.
    fn cells<T: DataType, C: Clone>(&self, null: C, map: impl FnMut(&T::T) -> C) -> Result<Vec<C>> {
        let mut cells = Vec::new();
        self.append::<T, C>(&mut cells, null, map)?;
        Ok(cells)
    }

    fn append<T: DataType, C: Clone>(
        &self,
        cells: &mut Vec<C>,
        null: C,
        mut map: impl FnMut(&T::T) -> C,
    ) -> Result<()> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        for group in 0..self.file.num_row_groups() {
            let column = self.file.get_row_group(group)?.get_column_reader(self.index)?;
            let mut reader = get_typed_column_reader::<T>(column);
            while let (rows @ 1.., present, _) =
                reader.read_records(BATCH, Some(&mut levels), None, &mut values)?
            {
                cells
                    .try_reserve(rows)
                    .map_err(|_| ParquetError::General("it does not fit in memory".into()))?;
                let mut mapped = values.iter().map(&mut map);
                if present == rows {
                    cells.extend(mapped);
                } else {
                    let cell = |&level: &i16| if level > 0 { mapped.next() } else { None };
                    cells.extend(
                        levels.iter().map(cell).map(|cell| cell.unwrap_or_else(|| null.clone())),
                    );
                }
                levels.clear();
                values.clear();
            }
        }
        Ok(())
    }
}
