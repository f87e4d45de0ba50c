//! Parquet files, and folders of them.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema, SchemaRef, TimeUnit};
use bytes::Bytes;
use mixwell_system::memory::{self, Refused};
use mixwell_system::parallel;
use mixwell_text::excerpt;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::ChunkReader;
use percent_encoding::percent_decode_str;

use super::arrow::{Chunks, is_index};
use super::numbers::{Convention, Mark};
use super::source::{Place, Source};
use super::{Reader, threads_for};
use crate::column::Column;
use crate::error::DataError;
use crate::rules::Edition;
use crate::table::Table;
use crate::texts::Texts;

/// Rows decoded at once.
const BATCH: usize = 1 << 14;

/// One file of a table.
struct Part<'a, R> {
    name: String,
    /// Each thread opens the file for itself, since handles to one file share their position.
    open: Box<dyn Fn() -> Result<R> + Sync + 'a>,
    schema: SchemaRef,
    /// The same, but for strings that are decoded as a dictionary.
    metadata: ArrowReaderMetadata,
}

impl<'a, R: ChunkReader + 'static> Part<'a, R> {
    fn new(
        reader: &Reader,
        name: &str,
        open: impl Fn() -> Result<R> + Sync + 'a,
    ) -> Result<Self, DataError> {
        // Without Arrow's own schema, durations and categoricals are the numbers or texts stored.
        let stored = reader.rules.edition == Edition::First;
        let options = ArrowReaderOptions::new().with_skip_arrow_metadata(stored);
        let (schema, metadata) = attempt(name, "its footer", || {
            let safe = with_safe_types(ArrowReaderMetadata::load(&open()?, options)?)?;
            Ok((safe.schema().clone(), with_packed_strings(safe)?))
        })?;
        Ok(Self { name: name.into(), open: Box::new(open), schema, metadata })
    }

    fn rows(&self) -> usize {
        self.metadata.metadata().file_metadata().num_rows().max(0) as usize
    }

    fn fields(&self) -> impl Iterator<Item = &Field> {
        self.schema.fields().iter().map(|field| &**field)
    }

    /// Appends to `columns` the cells of those at `places`, which are in order.
    fn decode(&self, places: &[usize], columns: &mut [(&Field, Chunks)]) -> Result<()> {
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), places.iter().copied());
        // A batch across two groups of rows would lose the order of their dictionaries.
        for group in 0..self.metadata.metadata().num_row_groups() {
            let (file, metadata) = ((self.open)()?, self.metadata.clone());
            let batches = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata)
                .with_projection(mask.clone())
                .with_row_groups(vec![group])
                .with_batch_size(BATCH);
            for batch in batches.build()? {
                let batch = batch?;
                for ((field, chunks), chunk) in columns.iter_mut().zip(batch.columns()) {
                    chunks.push(field, chunk);
                }
                // The decoder aborts if it is refused the next batch.
                memory::require::<[u8; 16]>(BATCH * places.len());
            }
        }
        Ok(())
    }
}

/// Asks for other types where the library's own choice loses something: the order of a dictionary
/// that is not of strings, and Spark's old timestamps outside the years 1678 to 2261.
fn with_safe_types(found: ArrowReaderMetadata) -> Result<ArrowReaderMetadata> {
    let stored = found.parquet_schema().root_schema().get_fields();
    retyped(&found, |place, own| match own {
        _ if stored[place].is_primitive() && stored[place].get_physical_type() == Type::INT96 => {
            Some(DataType::Timestamp(TimeUnit::Microsecond, None))
        }
        DataType::Dictionary(_, values) if !values.is_string() => Some((**values).clone()),
        _ => None,
    })
}

/// Asks for a dictionary where strings take so few bytes that the file must hold them as one.
/// Spelling out each row takes longer than all the rest.
fn with_packed_strings(found: ArrowReaderMetadata) -> Result<ArrowReaderMetadata> {
    let mut is_packed = vec![true; found.schema().fields().len()];
    for group in found.metadata().row_groups() {
        for (leaf, chunk) in group.columns().iter().enumerate() {
            is_packed[found.parquet_schema().get_column_root_idx(leaf)] &=
                chunk.dictionary_page_offset().is_some()
                    && chunk.uncompressed_size() / 4 < chunk.num_values();
        }
    }
    let packed = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
    retyped(&found, |place, own| (own.is_string() && is_packed[place]).then(|| packed.clone()))
}

/// The same file, with each column decoded as the `other` type, if one is given for its place.
fn retyped(
    found: &ArrowReaderMetadata,
    other: impl Fn(usize, &DataType) -> Option<DataType>,
) -> Result<ArrowReaderMetadata> {
    let fields = found.schema().fields().iter().enumerate().map(|(place, field)| {
        let retype = |other| Arc::new(Field::clone(field).with_data_type(other));
        other(place, field.data_type()).map_or_else(|| Arc::clone(field), retype)
    });
    let schema = Schema::new(Vec::from_iter(fields));
    if schema.fields() == found.schema().fields() {
        return Ok(found.clone());
    }
    let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
    ArrowReaderMetadata::try_new(Arc::clone(found.metadata()), options)
}

/// The library's decoders assert some things that a damaged page can make false.
fn attempt<T>(file: &str, what: &str, decode: impl FnOnce() -> Result<T>) -> Result<T, DataError> {
    let outcome = catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|cause| {
        match cause.is::<Refused>() {
            true => resume_unwind(cause),
            false => Err(ParquetError::General(format!("{what} is damaged"))),
        }
    });
    outcome.map_err(|cause| {
        DataError::malformed(file, format!("this Parquet file cannot be read: {cause}"))
    })
}

pub(super) fn read(reader: &Reader, source: Source) -> Result<Table, DataError> {
    let columns = match source.place {
        Place::File(path) if !source.gzip => {
            columns(reader, &[Part::new(reader, source.name, || Ok(File::open(path)?))?])?
        }
        _ => {
            let bytes = Bytes::from(source.all()?);
            columns(reader, &[Part::new(reader, source.name, move || Ok(bytes.clone()))?])?
        }
    };
    reader.table(columns, source.name)
}

fn columns<R: ChunkReader + 'static>(
    reader: &Reader,
    parts: &[Part<R>],
) -> Result<Vec<Column>, DataError> {
    let mut fields: Vec<&Field> = parts[0].fields().collect();
    for part in &parts[1..] {
        let differ = |what: String| {
            let problem = format!("{what} from {}, so they are not one table", parts[0].name);
            Err(DataError::malformed(&part.name, problem))
        };
        if !part.fields().map(Field::name).eq(fields.iter().map(|field| field.name())) {
            return differ("its columns differ".into());
        }
        for (usual, own) in fields.iter_mut().zip(part.fields()) {
            match (usual.data_type(), own.data_type()) {
                (a, b) if a.is_null() || (a.is_integer() && b.is_floating()) => *usual = own,
                (DataType::Dictionary(_, a), DataType::Dictionary(_, b)) if a == b => {}
                (a, b) if a == b || b.is_null() || (a.is_numeric() && b.is_numeric()) => {}
                (a, b) if (a.is_string() && b.is_string()) || !reader.wants(own.name()) => {}
                _ => {
                    return differ(format!("its column `{}` differs in type", excerpt(own.name())));
                }
            }
        }
    }
    let rows: usize = parts.iter().map(Part::rows).fold(0, usize::saturating_add);
    let is_needed = |field: &Field| {
        reader.wants(field.name()) && !field.data_type().is_nested() && !is_index(field)
    };
    let needed = Vec::from_iter((0..fields.len()).filter(|&place| is_needed(fields[place])));
    let threads = threads_for((rows as u64).saturating_mul(4 * needed.len() as u64));
    // Each job walks the whole schema, so a wide table has several columns to a job.
    let jobs = needed.chunks(needed.len().div_ceil(32).max(1));
    let decoded = parallel::map(threads, jobs, |places| {
        let start = |&place: &usize| (fields[place], Chunks::new(fields[place], rows));
        let mut columns = Vec::from_iter(places.iter().map(start));
        let near = if places.len() > 1 { " or one after it" } else { "" };
        let what = format!("column `{}`{near}", excerpt(fields[places[0]].name()));
        for part in parts {
            attempt(&part.name, &what, || part.decode(places, &mut columns))?;
        }
        let columns =
            columns.into_iter().map(|(field, chunks)| reader.arrow_column(field, chunks, rows));
        Ok(Vec::from_iter(columns))
    });
    let mut decoded =
        decoded.into_iter().collect::<Result<Vec<_>, DataError>>()?.into_iter().flatten();
    let column = |field: &Field| match is_needed(field) {
        true => decoded.next().expect("each needed column was decoded"),
        false => reader.arrow_column(field, Chunks::default(), rows),
    };
    Ok(fields.into_iter().filter(|field| !is_index(field)).map(column).collect())
}

/// Reads the parts that Spark, Dask or pandas wrote. A folder called `year=2024` gives a column.
pub(super) fn read_folder(reader: &Reader, folder: &Path, name: &str) -> Result<Table, DataError> {
    if folder.join("_delta_log").exists() {
        let problem = "a Delta table's folder holds deleted rows too; save the table as Parquet";
        return Err(DataError::malformed(name, problem));
    }
    let mut paths = Vec::new();
    find_parts(folder, &mut paths).map_err(|cause| DataError::unreadable(name, cause))?;
    if paths.is_empty() {
        return Err(DataError::malformed(name, "this is a folder, and it holds no Parquet files"));
    }
    let parts = paths
        .iter()
        .map(|path| Part::new(reader, &path.display().to_string(), move || Ok(File::open(path)?)));
    let parts = parts.collect::<Result<Vec<_>, _>>()?;
    let mut columns = columns(reader, &parts)?;

    let keys = |path: &Path| -> Vec<(String, String)> {
        let folders =
            path.parent().and_then(|own| own.strip_prefix(folder).ok()).into_iter().flatten();
        let plain = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pairs = folders.filter_map(|folder| folder.to_str()?.split_once('='));
        pairs.map(|(key, value)| (plain(key), plain(value))).collect()
    };
    for (key, _) in keys(&paths[0]) {
        if columns.iter().any(|column| column.name() == key) {
            continue;
        }
        let mut texts = Texts::default();
        for (path, part) in paths.iter().zip(&parts) {
            let found = keys(path).into_iter().find(|(own, _)| *own == key);
            let value = found.map(|it| it.1).filter(|it| it != "__HIVE_DEFAULT_PARTITION__");
            (0..part.rows())
                .for_each(|_| texts.push(Some(value.as_deref().unwrap_or("").as_bytes())));
        }
        columns.push(reader.typed_texts(
            &key,
            vec![texts],
            Convention::Known(Mark::Point),
            name,
        )?);
    }
    reader.table(columns, name)
}

/// Lists the files below `folder`, but for hidden ones and such as `_SUCCESS`.
fn find_parts(folder: &Path, paths: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with(['.', '_']));
    // `part.10` follows `part.9`.
    entries.sort_by_cached_key(|entry| {
        let name = entry.file_name().into_encoded_bytes();
        let runs = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        Vec::from_iter(runs.map(|run| (run[0].is_ascii_digit().then_some(run.len()), run.to_vec())))
    });
    for entry in entries {
        match entry.file_type()?.is_dir() {
            true => find_parts(&entry.path(), paths)?,
            false => paths.push(entry.path()),
        }
    }
    Ok(())
}
