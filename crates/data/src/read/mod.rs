//! Reading a table from a file, whose format is told from its first bytes and not from its name.

mod arrow;
mod interpret;
mod numbers;
mod parquet;
mod source;
mod text;
mod xlsx;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use mixwell_system::parallel;

use crate::column::{Column, Origin};
use crate::error::DataError;
use crate::remark::Oddity;
use crate::rules::{Edition, Rules};
use crate::table::Table;
use source::Source;

type Filter = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Reads tables by some [`Rules`], and perhaps only some of their columns.
///
/// ```
/// use mixwell_data::{Reader, Rules};
///
/// let rules = Rules { missing: Some(vec!["-99".into()]), ..Rules::default() };
/// let table = Reader::new(rules).parse(b"region,y\nNA,-99\nEU,2\n", "sales.csv")?;
/// assert_eq!(table.column("region")?.levels().labels(), ["EU", "NA"]);
/// assert_eq!(table.column("y")?.first_missing(), Some(0));
/// # Ok::<(), mixwell_data::DataError>(())
/// ```
#[derive(Clone, Default)]
pub struct Reader {
    rules: Arc<Rules>,
    wanted: Option<Filter>,
    fitted: Option<Table>,
    /// Whether the table may be a matrix, whose labels may be numbers or have no heading.
    is_companion: bool,
}

impl Reader {
    /// A reader of every column.
    pub fn new(rules: Rules) -> Self {
        Self { rules: Arc::new(rules), ..Self::default() }
    }

    /// A reader of new rows for a model of `fitted`. It follows that table's rules, its spellings
    /// of labels and its order of day and month, which a few new rows cannot show.
    pub fn like(fitted: &Table) -> Self {
        let reader = Self::new(fitted.rules().clone());
        Self { fitted: (reader.rules.edition != Edition::First).then(|| fitted.clone()), ..reader }
    }

    /// A reader of [further tables](Table::with_companion), by this one's rules. It keeps a first
    /// column that has no name, as `rownames`.
    pub fn of_companions(&self) -> Self {
        Self { is_companion: true, rules: self.rules.clone(), ..Self::default() }
    }

    /// A reader that changes no label.
    fn verbatim() -> Self {
        Self::new(Rules { edition: Edition::First, ..Rules::default() })
    }

    /// Reads only the columns whose names are `wanted`. The others keep their names and places.
    pub fn only(self, wanted: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        Self { wanted: Some(Arc::new(wanted)), ..self }
    }

    /// Whether the column of this name is read.
    pub fn wants(&self, name: &str) -> bool {
        self.wanted.as_ref().is_none_or(|wanted| wanted(name))
    }

    /// Reads delimited text, Parquet or xlsx, plain or under gzip, or a folder of Parquet files.
    /// The path `-` is standard input.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table, DataError> {
        let path = path.as_ref();
        let piped = path == Path::new("-");
        let name = if piped { "standard input".into() } else { path.display().to_string() };
        let unreadable = |cause| DataError::unreadable(&name, cause);
        let mut bytes = Vec::new();
        if piped {
            std::io::stdin().lock().read_to_end(&mut bytes).map_err(unreadable)?;
        } else {
            let metadata = path.metadata().map_err(unreadable)?;
            if metadata.is_dir() {
                return parquet::read_folder(self, path, &name);
            } else if metadata.is_file() && metadata.len() > source::SMALL {
                return self.read_source(Source::file(path, metadata.len(), &name));
            }
            bytes = std::fs::read(path).map_err(unreadable)?;
        }
        self.parse(&bytes, &name)
    }

    /// Reads the contents of a file, which messages will call `name`.
    pub fn parse(&self, bytes: &[u8], name: &str) -> Result<Table, DataError> {
        self.read_source(Source::memory(bytes, name))
    }

    fn read_source(&self, source: Source) -> Result<Table, DataError> {
        let refuse = |problem| Err(DataError::malformed(source.name, problem));
        match source.start(8)?[..] {
            [0x1f, 0x8b, ..] if !source.gzip => self.read_source(Source { gzip: true, ..source }),
            [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::read(self, source),
            [b'P', b'K', 3, 4, ..] => xlsx::read(self, source),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => refuse(
                "this is an old or password-protected Excel file; save it as plain xlsx or CSV",
            ),
            _ => text::read(self, source),
        }
    }

    /// The table of these columns, which messages will call `name`, with any stated marks missing.
    pub fn table(&self, mut columns: Vec<Column>, name: &str) -> Result<Table, DataError> {
        self.rules.stated_encoding().map_err(|problem| DataError::malformed(name, problem))?;
        let rows = columns.first().map_or(0, Column::len);
        // A column that was asked for by name stays, to say what is wrong if it is used.
        let unusable = columns.extract_if(.., |it| self.wanted.is_none() && it.absence.is_some());
        let notes = unusable.map(|column| Oddity::UnusableColumn(column.name)).collect();
        if self.rules.missing.is_some() {
            columns.iter_mut().for_each(|column| column.blank_stated_marks(&self.rules));
        }
        let table = Table::checked(columns, rows, Origin::new(name))?;
        Ok(table.with_notes(notes).with_rules((*self.rules).clone()))
    }
}

impl Table {
    /// Reads a file by the usual rules: see [`Reader::read`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        Reader::default().read(path)
    }

    /// Reads the contents of a file, which messages will call `name`.
    pub fn parse(bytes: &[u8], name: &str) -> Result<Self, DataError> {
        Reader::default().parse(bytes, name)
    }
}

/// As many threads as this many bytes can keep busy.
fn threads_for(bytes: u64) -> usize {
    const BYTES_A_THREAD: u64 = 1 << 17;
    // More would only wait their turn to read and to join.
    const MOST_THREADS: u64 = 8;
    parallel::threads_for((bytes / BYTES_A_THREAD).min(MOST_THREADS) as usize)
}
