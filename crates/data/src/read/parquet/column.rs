//! One column of a Parquet file.

use std::mem::take;
use std::panic::UnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use mixwell_numerics::first_where;
use mixwell_system::Buffer;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::PageReader;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::ColumnDescPtr;

use super::coded;
use crate::cells::Cells;
use crate::column::Column;
use crate::levels::{EXACT_INTEGERS, Levels};
use crate::read::spellings::Spellings;
use crate::texts::Texts;
use crate::times::Clock;

/// Rows decoded at once.
const BATCH: usize = 1 << 11;

pub(super) struct Stored<'a> {
    pub(super) metadata: &'a ParquetMetaData,
    pub(super) field: &'a ColumnDescPtr,
    /// Opens the column's pages in one group of rows.
    pub(super) pages: &'a dyn Fn(&RowGroupMetaData) -> Result<Box<dyn PageReader>>,
}

impl Stored<'_> {
    /// The column, unless it holds neither numbers nor labels.
    pub(super) fn column(&self) -> Result<Option<Column>> {
        let (field, name) = (self.field, self.field.name());
        if field.max_rep_level() > 0 || field.path().parts().len() > 1 {
            return Ok(None);
        }
        let decimal = field.converted_type() == ConvertedType::DECIMAL;
        Ok(Some(match field.physical_type() {
            Type::BOOLEAN => {
                let codes = self.cells::<BoolType, _>(Levels::MISSING, |&truth| truth.into())?;
                Column::from_truth_codes(name, &codes)
            }
            Type::DOUBLE => self.numbers::<DoubleType>(|&value| value)?,
            Type::FLOAT => self.numbers::<FloatType>(|&value| value.into())?,
            Type::INT32 if field.converted_type() == ConvertedType::UINT_32 => {
                self.numbers::<Int32Type>(|&value| value.cast_unsigned().into())?
            }
            Type::INT32 => self.integers::<Int32Type>()?,
            Type::INT64 => self.integers::<Int64Type>()?,
            Type::INT96 => {
                let times = self.optional::<Int96Type>(|time| time.to_micros())?;
                times.column(name, |ticks| Clock::Timestamp { per_second: 1_000_000 }.cells(ticks))
            }
            Type::BYTE_ARRAY if decimal => {
                self.numbers::<ByteArrayType>(|bytes| self.decimal(bytes.data()))?
            }
            Type::FIXED_LEN_BYTE_ARRAY if decimal => {
                self.numbers::<FixedLenByteArrayType>(|bytes| self.decimal(bytes.data()))?
            }
            Type::FIXED_LEN_BYTE_ARRAY => return Ok(None),
            Type::BYTE_ARRAY => {
                let (texts, codes) = self.coded_texts().or_else(|_| self.any_texts())?;
                if !texts.is_utf8() {
                    return Ok(None);
                }
                Column::from_spellings(name, Spellings::of_one_list(texts, codes))
            }
        }))
    }

    fn coded_texts(&self) -> Result<(Texts, Buffer<u32>)> {
        let texts = Arc::new(Mutex::default());
        let open = |pages| coded::reader(pages, self.field, Arc::clone(&texts));
        let codes = self.cells_from(open, Levels::MISSING, |&code| code.cast_unsigned())?;
        Ok((take(&mut texts.lock().unwrap_or_else(PoisonError::into_inner)), codes))
    }

    fn any_texts(&self) -> Result<(Texts, Buffer<u32>)> {
        let mut texts = Texts::default();
        let codes =
            self.cells::<ByteArrayType, _>(Levels::MISSING, |text| texts.any_code(text.data()))?;
        Ok((texts, codes))
    }

    fn integers<T: DataType<T: Copy + Into<i64>>>(&self) -> Result<Column> {
        let (name, kind) = (self.field.name(), self.field.converted_type());
        let whole = |&value: &T::T| -> i64 { value.into() };
        if let Some(clock) = self.clock() {
            return Ok(self.optional::<T>(whole)?.column(name, move |ticks| clock.cells(ticks)));
        }
        if kind == ConvertedType::DECIMAL {
            return self.numbers::<T>(|value| self.decimal(&whole(value).to_be_bytes()));
        }
        let values = self.cells::<T, _>(f64::NAN, |value| whole(value) as f64)?;
        let least = if kind == ConvertedType::UINT_64 { -1.0 } else { -EXACT_INTEGERS };
        let is_wrong = |value: f64| (value <= least) | (value >= EXACT_INTEGERS);
        Ok(if first_where(&values, is_wrong).is_none() {
            Column::from_numbers(name, values)
        } else if kind == ConvertedType::UINT_64 {
            self.optional::<T>(whole)?.column(name, |ids| {
                Cells::of_integers(ids.iter().map(|id| id.map(|id| id.cast_unsigned().into())))
            })
        } else {
            self.optional::<T>(whole)?
                .column(name, |ids| Cells::of_integers(ids.iter().map(|id| id.map(Into::into))))
        })
    }

    /// What the integers count, if they are dates or times.
    fn clock(&self) -> Option<Clock> {
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        Some(match (self.field.logical_type_ref(), self.field.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => {
                Clock::Timestamp { per_second: per_second(&time.unit) }
            }
            (Some(LogicalType::Time(time)), _) => {
                Clock::TimeOfDay { per_second: per_second(&time.unit) }
            }
            (_, ConvertedType::TIMESTAMP_MILLIS) => Clock::Timestamp { per_second: 1_000 },
            (_, ConvertedType::TIMESTAMP_MICROS) => Clock::Timestamp { per_second: 1_000_000 },
            (_, ConvertedType::DATE) => Clock::Days,
            _ => return None,
        })
    }

    /// The value of a decimal stored as a big-endian two's-complement integer.
    fn decimal(&self, bytes: &[u8]) -> f64 {
        let sign = if bytes.first().is_some_and(|&first| first >= 0x80) { -1.0 } else { 0.0 };
        bytes.iter().fold(sign, |high, &byte| 256.0 * high + f64::from(byte))
            / 10f64.powi(self.field.type_scale())
    }

    fn numbers<T: DataType>(&self, map: impl FnMut(&T::T) -> f64) -> Result<Column> {
        Ok(Column::from_numbers(self.field.name(), self.cells::<T, _>(f64::NAN, map)?))
    }

    /// For integers, which have no value to spare for a null.
    fn optional<T: DataType>(&self, map: impl Fn(&T::T) -> i64) -> Result<Optional> {
        self.cells::<T, _>([0; 2], |value| [1, map(value)]).map(Optional)
    }

    /// Every row's cell: `map` of its value, or `null`.
    fn cells<T: DataType, C: Pod>(
        &self,
        null: C,
        map: impl FnMut(&T::T) -> C,
    ) -> Result<Buffer<C>> {
        let open = |pages| Ok(ColumnReaderImpl::<T>::new(self.field.clone(), pages));
        self.cells_from(open, null, map)
    }

    fn cells_from<T: DataType, C: Pod>(
        &self,
        mut open: impl FnMut(Box<dyn PageReader>) -> Result<ColumnReaderImpl<T>>,
        null: C,
        mut map: impl FnMut(&T::T) -> C,
    ) -> Result<Buffer<C>> {
        let stated = self.metadata.file_metadata().num_rows();
        let mut cells = Buffer::expecting(stated.try_into().unwrap_or(0));
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        for group in self.metadata.row_groups() {
            let mut reader = open((self.pages)(group)?)?;
            while let (rows @ 1.., present, _) =
                reader.read_records(BATCH, Some(&mut levels), None, &mut values)?
            {
                let new = (cells.try_grow(rows))
                    .map_err(|_| ParquetError::General("it does not fit in memory".into()))?;
                let mut mapped = values.iter().map(&mut map);
                if present == rows {
                    new.iter_mut().zip(mapped).for_each(|(cell, value)| *cell = value);
                } else {
                    for (cell, &level) in new.iter_mut().zip(&levels) {
                        *cell = if level > 0 { mapped.next().unwrap_or(null) } else { null };
                    }
                }
                levels.clear();
                values.clear();
            }
        }
        Ok(cells)
    }
}

/// For each row, whether it has an integer, and which.
struct Optional(Buffer<[i64; 2]>);

impl Optional {
    fn column(
        self,
        name: &str,
        make: impl FnOnce(&[Option<i64>]) -> Cells + Send + UnwindSafe + 'static,
    ) -> Column {
        let cell = |&[is_there, value]: &[i64; 2]| (is_there != 0).then_some(value);
        Column::deferred(name, self.0.len(), move || make(&Vec::from_iter(self.0.iter().map(cell))))
    }
}
