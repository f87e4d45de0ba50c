//! Columns from Arrow arrays, which is how both data frames and Parquet files arrive.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType};
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use mixwell_numerics::first_where;
use mixwell_system::{Filling, memory};

use super::Reader;
use crate::cells::{Cells, Kind};
use crate::column::Column;
use crate::levels::{EXACT_INTEGERS, Levels};
use crate::texts::Texts;
use crate::times::Clock;

/// A column's cells as they arrive. Numbers are copied out at once, while they are in the cache,
/// and a decoder can then use their memory again.
#[derive(Default)]
pub(super) struct Chunks {
    numbers: Filling<f64>,
    /// What follows the numbers: chunks of any other type, or of integers too long for an `f64`.
    rest: Vec<ArrayRef>,
}

impl Chunks {
    /// Ready for about this many `rows`, which a damaged file may overstate.
    pub(super) fn new(field: &Field, rows: usize) -> Self {
        let numbers = Filling::expecting(if holds_numbers(field) { rows } else { 0 });
        Self { numbers, rest: Vec::new() }
    }

    pub(super) fn push(&mut self, field: &Field, chunk: &ArrayRef) {
        let is_long = |value: f64| value.abs() >= EXACT_INTEGERS;
        if holds_numbers(field)
            && self.rest.is_empty()
            && let Some(values) = numbers(chunk)
            && !(field.data_type().is_integer() && first_where(&values, is_long).is_some())
        {
            return self.numbers.append(&values);
        }
        self.rest.push(chunk.clone());
    }

    fn of<'a>(field: &Field, all: impl Iterator<Item = &'a ArrayRef> + Clone) -> Self {
        let mut chunks = Self::new(field, all.clone().map(|chunk| chunk.len()).sum());
        all.for_each(|chunk| chunks.push(field, chunk));
        chunks
    }
}

fn holds_numbers(field: &Field) -> bool {
    field.data_type().is_numeric()
        || matches!(field.data_type(), DataType::Null | DataType::Duration(_))
}

impl Reader {
    /// The columns of a data frame, for [`table`](Self::table).
    pub fn arrow_columns(&self, schema: &Schema, batches: &[RecordBatch]) -> Vec<Column> {
        let rows = batches.iter().map(RecordBatch::num_rows).sum();
        let fields = schema.fields().iter().enumerate().filter(|(_, field)| !is_index(field));
        let columns = fields.map(|(place, field)| {
            let wanted = if self.wants(field.name()) { batches } else { &[] };
            let chunks = Chunks::of(field, wanted.iter().map(|batch| batch.column(place)));
            self.arrow_column(field, chunks, rows)
        });
        columns.collect()
    }

    /// One column from its `chunks`, which need not have been decoded if it is not wanted.
    pub(super) fn arrow_column(&self, field: &Field, chunks: Chunks, rows: usize) -> Column {
        if !self.wants(field.name()) {
            return Column::unread(field.name(), rows);
        }
        let column = if field.data_type().is_nested() { None } else { self.convert(field, chunks) };
        column.unwrap_or_else(|| Column::unusable(field.name(), rows))
    }

    fn convert(&self, field: &Field, Chunks { numbers, rest }: Chunks) -> Option<Column> {
        let (name, own) = (field.name().clone(), field.data_type());
        let rows = numbers.len() + rest.iter().map(|chunk| chunk.len()).sum::<usize>();
        let clock = match own {
            DataType::Date32 => Some(Clock::Days),
            DataType::Date64 => Some(Clock::Timestamp { per_second: 1_000 }),
            DataType::Timestamp(unit, _) => Some(Clock::Timestamp { per_second: ticks(unit) }),
            DataType::Time32(unit) | DataType::Time64(unit) => {
                Some(Clock::TimeOfDay { per_second: ticks(unit) })
            }
            _ => None,
        };
        // Nothing can be wrong with strings, times or long ids, so they become levels only if used.
        let make: Box<dyn FnOnce() -> Cells + Send> = match (own, clock) {
            (_, Some(clock)) => Box::new(move || {
                memory::require::<Option<i64>>(rows);
                let ticks = rest.iter().flat_map(|chunk| integers(chunk)).flatten();
                clock.cells(&Vec::from_iter(ticks.map(|tick| Some(tick? as i64))))
            }),
            _ if holds_numbers(field) && rest.is_empty() => {
                return Some(Column::from_numbers(name, numbers));
            }
            _ if own.is_integer() => {
                let ids = rest.iter().map(|chunk| integers(chunk)).collect::<Option<Vec<_>>>()?;
                Box::new(move || {
                    let short = numbers.iter().map(|&id| (!id.is_nan()).then_some(id as i128));
                    Cells::of_integers(short.chain(ids.iter().flatten().copied()))
                })
            }
            _ if own.is_string() => {
                let (reader, name) = (self.clone(), name.clone());
                Box::new(move || {
                    reader.of_strings(&name, &rest).expect("strings are text").cells.into()
                })
            }
            (DataType::Boolean, _) => return truths(&name, &rest),
            (DataType::Dictionary(_, values), _) => return categorical(field, values, &rest),
            _ => return self.of_strings(&name, &rest),
        };
        Some(Column::deferred(name, rows, make))
    }

    fn of_strings(&self, name: &str, chunks: &[ArrayRef]) -> Option<Column> {
        let mut texts = Texts::default();
        chunks.iter().try_for_each(|chunk| push_texts(chunk, &mut texts))?;
        let (texts, codes) = Texts::merged([texts]);
        Some(self.strings(name, texts, codes))
    }
}

fn truths(name: &str, chunks: &[ArrayRef]) -> Option<Column> {
    let mut truths = Vec::new();
    for chunk in chunks {
        match chunk.as_boolean_opt() {
            Some(chunk) => memory::extend(&mut truths, chunk),
            None => memory::extend(&mut truths, nulls(chunk)?),
        }
    }
    Some(Column::from_truths(name, &truths))
}

/// pandas passes its index on under such names.
pub(super) fn is_index(field: &Field) -> bool {
    field.name().starts_with("__index_level_")
}

fn ticks(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// A column whose levels keep the order of its dictionary.
fn categorical(field: &Field, values: &DataType, chunks: &[ArrayRef]) -> Option<Column> {
    let metadata = |prefix: &str| {
        field.metadata().iter().find_map(|(key, value)| key.starts_with(prefix).then_some(value))
    };
    let listed = metadata("_PL_ENUM_VALUES").and_then(|list| enum_labels(list));
    let stated = field.dict_is_ordered() == Some(true) || metadata("_PL_ENUM").is_some();
    let (mut labels, mut codes) = (listed.unwrap_or_default(), Vec::new());
    // The first rows put Polars' own list in order, whichever labels each chunk has.
    let mut all: Texts = labels.drain(..).map(Some).collect();
    let (mut first, mut last) = (0, None);
    for chunk in chunks {
        let Some(chunk) = chunk.as_any_dictionary_opt() else {
            codes.extend(nulls::<u32>(chunk)?.map(|_| Levels::MISSING));
            continue;
        };
        // The chunks of one group of rows share their dictionary.
        let dictionary = chunk.values().to_data();
        if !last.as_ref().is_some_and(|last| dictionary.ptr_eq(last)) {
            let own = Field::new("", values.clone(), true);
            let own =
                Reader::verbatim().convert(&own, Chunks::of(&own, [chunk.values()].into_iter()))?;
            (first, last) = (all.codes.len(), Some(dictionary));
            (0..own.len()).for_each(|key| all.push(own.label(key).as_ref().map(String::as_bytes)));
        }
        let code = |key: Option<i128>| all.codes[first..].get(key? as usize).copied();
        let keys = integers(chunk.keys())?.into_iter();
        memory::extend(&mut codes, keys.map(|key| code(key).unwrap_or(Levels::MISSING)));
    }
    labels = Texts::merged([all]).0;
    // A Polars Categorical lists its labels as they were first met, which is no order of the user's.
    if metadata("_PL_CATEGORICAL").is_some() {
        let cells = codes.iter().map(|&code| labels.get(code as usize));
        return Some(Column::from_optional_text(field.name(), cells));
    }
    let kind = if stated { Kind::Categorical } else { Kind::Text };
    Some(Column::from_levels(field.name(), kind, &labels, &codes))
}

/// The labels of a Polars `Enum`, which it lists as `3;low4;high`.
fn enum_labels(mut list: &str) -> Option<Vec<String>> {
    let mut labels = Vec::new();
    while let Some((len, rest)) = list.split_once(';') {
        let (label, rest) = rest.split_at_checked(len.parse().ok()?)?;
        labels.push(label.into());
        list = rest;
    }
    Some(labels)
}

/// The cells of a chunk that has no type, as a part has where all its cells are missing.
fn nulls<T: Clone>(chunk: &dyn Array) -> Option<impl Iterator<Item = Option<T>>> {
    chunk.data_type().is_null().then(|| std::iter::repeat_n(None, chunk.len()))
}

fn push_texts(chunk: &dyn Array, texts: &mut Texts) -> Option<()> {
    if let Some(packed) = chunk.as_dictionary_opt::<types::Int32Type>() {
        let strings = packed.values().as_string_opt::<i32>()?;
        let mut codes = vec![None; strings.len()];
        memory::reserve(&mut texts.codes, chunk.len());
        for key in packed.keys_iter() {
            let code = key.and_then(|key| {
                Some(
                    *codes
                        .get_mut(key)?
                        .get_or_insert_with(|| texts.code(strings.value(key).as_bytes())),
                )
            });
            texts.codes.push(code.unwrap_or(Levels::MISSING));
        }
        return Some(());
    }
    let mut push = |text: Option<&str>| texts.push(text.map(str::as_bytes));
    let mut push_bytes = |cells: &mut dyn Iterator<Item = Option<&[u8]>>| {
        cells.map(|bytes| bytes.map(str::from_utf8).transpose().map(&mut push).ok()).collect()
    };
    match chunk.data_type() {
        DataType::Binary => return push_bytes(&mut chunk.as_binary::<i32>().iter()),
        DataType::LargeBinary => return push_bytes(&mut chunk.as_binary::<i64>().iter()),
        DataType::BinaryView => return push_bytes(&mut chunk.as_binary_view().iter()),
        DataType::Utf8 => chunk.as_string::<i32>().iter().for_each(push),
        DataType::LargeUtf8 => chunk.as_string::<i64>().iter().for_each(push),
        DataType::Utf8View => chunk.as_string_view().iter().for_each(push),
        _ => nulls(chunk)?.for_each(push),
    }
    Some(())
}

/// The cells of a chunk of numbers, or of durations as seconds.
fn numbers(chunk: &dyn Array) -> Option<Cow<'_, [f64]>> {
    fn each<T: ArrowPrimitiveType>(
        chunk: &dyn Array,
        value: impl Fn(T::Native) -> f64,
    ) -> Vec<f64> {
        let mut values =
            memory::collect(chunk.as_primitive::<T>().values().iter().map(|&own| value(own)));
        let cells = values.iter_mut().zip(chunk.nulls().into_iter().flatten());
        cells.filter(|(_, valid)| !valid).for_each(|(cell, _)| *cell = f64::NAN);
        values
    }
    let scaled = |divisor: f64| {
        let value = |cell: Option<i128>| cell.map_or(f64::NAN, |cell| cell as f64 / divisor);
        integers(chunk).map(|cells| memory::collect(cells.into_iter().map(value)))
    };
    Some(Cow::Owned(match chunk.data_type() {
        DataType::Float64 if chunk.null_count() == 0 => {
            return Some(Cow::Borrowed(chunk.as_primitive::<types::Float64Type>().values()));
        }
        DataType::Duration(unit) => scaled(ticks(unit) as f64)?,
        DataType::Decimal32(_, scale)
        | DataType::Decimal64(_, scale)
        | DataType::Decimal128(_, scale) => scaled(10f64.powi((*scale).into()))?,
        DataType::Decimal256(_, scale) => each::<types::Decimal256Type>(chunk, |own| {
            format!("{own}e{}", -i32::from(*scale)).parse().unwrap_or(f64::NAN)
        }),
        DataType::Float16 => each::<types::Float16Type>(chunk, f64::from),
        DataType::Float32 => each::<types::Float32Type>(chunk, f64::from),
        DataType::Float64 => each::<types::Float64Type>(chunk, f64::from),
        DataType::Int32 => each::<types::Int32Type>(chunk, f64::from),
        DataType::Int64 => each::<types::Int64Type>(chunk, |own| own as f64),
        own if own.is_integer() || own.is_null() => scaled(1.0)?,
        _ => return None,
    }))
}

/// The cells of a chunk of integers, or of times or decimals, which are stored as integers.
fn integers(chunk: &dyn Array) -> Option<Vec<Option<i128>>> {
    memory::require::<Option<i128>>(chunk.len());
    let data = chunk.to_data();
    macro_rules! cells {
        ($native:ty) => {
            (data.buffer::<$native>(0)[..data.len()].iter().enumerate())
                .map(|(row, &value)| data.is_valid(row).then_some(i128::from(value)))
                .collect()
        };
    }
    let width = data.data_type().primitive_width().filter(|_| !data.data_type().is_floating());
    Some(match (width, data.data_type().is_unsigned_integer()) {
        (Some(1), true) => cells!(u8),
        (Some(1), false) => cells!(i8),
        (Some(2), true) => cells!(u16),
        (Some(2), false) => cells!(i16),
        (Some(4), true) => cells!(u32),
        (Some(4), false) => cells!(i32),
        (Some(8), true) => cells!(u64),
        (Some(8), false) => cells!(i64),
        (Some(16), _) => cells!(i128),
        _ => nulls(chunk)?.collect(),
    })
}
