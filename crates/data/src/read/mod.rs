//! Reading a table from a file, whose format is told from its first bytes and not from its name.

mod interpret;
mod numbers;
mod parquet;
mod source;
mod spellings;
mod text;
mod xlsx;

use std::io::Read;
use std::path::Path;

use mixwell_system::parallel;

use crate::error::DataError;
use crate::table::Table;
use source::Source;
pub use text::decode;

impl Table {
    /// Reads delimited text, Parquet or xlsx, plain or under gzip. The path `-` is standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let path = path.as_ref();
        let piped = path == Path::new("-");
        let name = if piped { "standard input".into() } else { path.display().to_string() };
        let unreadable = |cause| DataError::unreadable(&name, cause);
        let mut bytes = Vec::new();
        if piped {
            std::io::stdin().lock().read_to_end(&mut bytes).map_err(unreadable)?;
        } else {
            let metadata = path.metadata().map_err(unreadable)?;
            if metadata.is_file() && metadata.len() > source::SMALL {
                return read(Source::file(path, metadata.len(), &name));
            }
            bytes = std::fs::read(path).map_err(unreadable)?;
        }
        Self::parse(&bytes, &name)
    }

    /// Reads the contents of a file, which messages will call `name`.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self, DataError> {
        read(Source::memory(bytes, name))
    }
}

fn read(source: Source) -> Result<Table, DataError> {
    let refuse = |problem| Err(DataError::malformed(source.name, problem));
    match source.start(8)?[..] {
        [0x1f, 0x8b, ..] if !source.gzip => read(Source { gzip: true, ..source }),
        [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::read(source),
        [b'P', b'K', 3, 4, ..] => xlsx::read(source),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            refuse("this is an old or password-protected Excel file; save it as plain xlsx or CSV")
        }
        _ => text::read(source),
    }
}

/// As many threads as this many bytes can keep busy.
fn threads_for(bytes: u64) -> usize {
    const BYTES_A_THREAD: u64 = 1 << 17;
    // More would only wait their turn to read and to join.
    const MOST_THREADS: u64 = 8;
    parallel::threads_for((bytes / BYTES_A_THREAD).min(MOST_THREADS) as usize)
}
