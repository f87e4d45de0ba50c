//! Parquet files, a column at a time.

mod coded;
mod column;
mod guard;

use std::fs::File;
use std::sync::Arc;

use bytes::Bytes;
use mixwell_system::{keep_freed_memory, parallel};
use parquet::column::page::PageReader;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, SerializedPageReader};
use parquet::schema::types::SchemaDescPtr;

use super::source::{Place, Source};
use super::threads_for;
use crate::column::{Column, Origin};
use crate::error::{DataError, excerpt};
use crate::table::Table;
use column::Stored;
use guard::guarded;

pub(super) fn read(source: Source) -> Result<Table, DataError> {
    let refuse = |cause: ParquetError| {
        DataError::malformed(source.name, format!("this Parquet file cannot be read: {cause}"))
    };
    let (schema, found) = match source.place {
        // Each thread opens the file for itself, since handles to one file share their position.
        Place::File(path) if !source.gzip => decode(|| Ok(File::open(path)?)),
        _ => {
            let bytes = Bytes::from(source.all()?);
            decode(|| Ok(bytes.clone()))
        }
    }
    .map_err(refuse)?;

    let (mut columns, mut notes) = (Vec::new(), Vec::new());
    for (field, column) in schema.columns().iter().zip(found) {
        let name = excerpt(&field.path().parts()[0]);
        let damaged = || Err(ParquetError::General(format!("column `{name}` is damaged")));
        match column.unwrap_or_else(damaged).map_err(refuse)? {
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

/// A column, or none if it holds neither numbers nor labels. The outer `None` is for a damaged one.
type Decoded = Option<Result<Option<Column>>>;

fn decode<R: ChunkReader + 'static>(
    open: impl Fn() -> Result<R> + Sync,
) -> Result<(SchemaDescPtr, Vec<Decoded>)> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&open()?)?;
    let schema = metadata.file_metadata().schema_descr_ptr();
    let rows = metadata.file_metadata().num_rows().unsigned_abs();
    let threads = threads_for(rows.saturating_mul(4 * schema.num_columns() as u64));
    keep_freed_memory();
    let own = || open().ok().map(Arc::new);
    let found = parallel::map_with(threads, 0..schema.num_columns(), own, |file, index| {
        let file = file.as_ref()?;
        let pages = |group: &RowGroupMetaData| -> Result<Box<dyn PageReader>> {
            let (chunk, rows) = (group.column(index), group.num_rows().try_into()?);
            Ok(Box::new(SerializedPageReader::new(Arc::clone(file), chunk, rows, None)?))
        };
        let stored = Stored { metadata: &metadata, field: &schema.columns()[index], pages: &pages };
        guarded(|| stored.column())
    });
    Ok((schema, found))
}
