//! The run file's lowest layer: tagged, checksummed records, only ever appended.
//!
//! A record's frame has a checksum of its own, so a damaged length is told from a file that was
//! cut short: the first is an error, and the second ends the file. `docs/run-file.md` has the layout.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crate::claim::{claim, lock};
use crate::output::{Output, Staged};
use crate::{Error, Result};

/// Four ASCII characters that say what a record holds.
pub type Tag = [u8; 4];

const MAGIC: &[u8; 12] = b"\x89mixwell\r\n\x1a\n";
const VERSION: u32 = 2;
const PREAMBLE_LEN: u64 = 16;
const FRAME_LEN: usize = 20;
const BUFFER_LEN: usize = 1 << 16;

/// Where a record is, and what kind it is.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// What it holds.
    pub tag: Tag,
    /// The size of its payload in bytes, which is known to lie within the file.
    pub len: usize,
    offset: u64,
    checksum: u32,
}

/// Writes the bytes that every run file starts with.
pub(crate) fn write_preamble(out: &mut dyn Write) -> io::Result<()> {
    out.write_all(MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())
}

/// Writes one record, whose payload is `parts` end to end.
pub(crate) fn write_record(out: &mut dyn Write, tag: Tag, parts: &[&[u8]]) -> io::Result<()> {
    let mut checksum = crc32fast::Hasher::new();
    parts.iter().for_each(|part| checksum.update(part));
    let len: usize = parts.iter().map(|part| part.len()).sum();
    let mut frame = [0; FRAME_LEN];
    frame[..4].copy_from_slice(&tag);
    frame[4..12].copy_from_slice(&(len as u64).to_le_bytes());
    frame[12..16].copy_from_slice(&checksum.finalize().to_le_bytes());
    let own = crc32fast::hash(&frame[..16]);
    frame[16..].copy_from_slice(&own.to_le_bytes());
    out.write_all(&frame)?;
    parts.iter().try_for_each(|part| out.write_all(part))
}

/// The only writer of a run file. Records are buffered until [`flush`](Self::flush).
#[derive(Debug)]
pub struct Writer {
    file: BufWriter<File>,
    path: PathBuf,
    staged: Option<Staged>,
}

impl Writer {
    /// Starts a new file. It takes its name, and replaces any other, at the first flush.
    pub fn create(output: Output) -> Result<Self> {
        let (file, staged) = output.stage()?;
        let path = staged.path().to_owned();
        lock(&file, &path)?;
        let file = BufWriter::with_capacity(BUFFER_LEN, file);
        let mut writer = Self { file, path, staged: Some(staged) };
        writer.write_with(write_preamble)?;
        Ok(writer)
    }

    /// Opens a file to add to it, and gives a reader of what it holds. A torn tail is cut off.
    pub fn open(path: &Path) -> Result<(Self, Reader<'static>)> {
        let failed = Error::io("write", path);
        let mut file = claim(path, "add to")?;
        let reader = Reader::open(path)?;
        if reader.is_torn() {
            file.set_len(reader.end).map_err(&failed)?;
        }
        file.seek(SeekFrom::Start(reader.end)).map_err(failed)?;
        let file = BufWriter::with_capacity(BUFFER_LEN, file);
        Ok((Self { file, path: path.to_owned(), staged: None }, reader))
    }

    /// The file's name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds a record whose payload is `parts` end to end.
    pub fn append(&mut self, tag: Tag, parts: &[&[u8]]) -> Result<()> {
        self.write_with(|out| write_record(out, tag, parts))
    }

    #[doc(hidden)]
    pub fn write_with(
        &mut self,
        records: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        records(&mut self.file).map_err(Error::io("write", &self.path))
    }

    /// Hands the records to the system, so that they outlive this process.
    pub fn flush(&mut self) -> Result<()> {
        self.write_with(|out| out.flush())?;
        if let Some(staged) = self.staged.take() {
            self.path = staged.publish()?;
        }
        Ok(())
    }

    /// Waits until the records are on the disk, so that they outlive a power cut.
    pub fn sync(&mut self) -> Result<()> {
        self.flush()?;
        match self.file.get_ref().sync_data() {
            Err(error) if cannot_sync(&error) => Ok(()),
            result => result.map_err(Error::io("write", &self.path)),
        }
    }
}

/// Whether the file offers no way to wait for the disk, as a pipe or a network share may not.
fn cannot_sync(error: &io::Error) -> bool {
    // Rust has no kind for these: `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED` on Windows, and
    // `ENOTTY` and `ENOTSUP` on macOS.
    let codes: &[i32] = match std::env::consts::OS {
        "windows" => &[1, 50],
        "macos" => &[25, 45],
        _ => &[],
    };
    matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported)
        || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

/// The whole records that a file held when it was opened. It may be growing meanwhile.
pub struct Reader<'a> {
    source: BufReader<Box<dyn Source + 'a>>,
    position: u64,
    path: PathBuf,
    records: Vec<Record>,
    end: u64,
    len: u64,
}

impl<'a> Reader<'a> {
    /// Finds the records of a file. Their payloads are read, and checked, on request.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = Error::io("read", path);
        let file = File::open(path).map_err(&failed)?;
        let len = file.metadata().map_err(failed)?.len();
        Self::scan(Box::new(file), len, path)
    }

    /// Finds the records of a file that is in memory.
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self> {
        Self::scan(Box::new(Cursor::new(bytes)), bytes.len() as u64, Path::new("the data"))
    }

    fn scan(source: Box<dyn Source + 'a>, len: u64, path: &Path) -> Result<Self> {
        let (source, path) = (BufReader::new(source), path.to_owned());
        let mut reader =
            Self { source, position: 0, path, records: Vec::new(), end: PREAMBLE_LEN, len };
        reader.check_preamble()?;
        while len - reader.end >= FRAME_LEN as u64 {
            let (offset, mut frame) = (reader.end, [0; FRAME_LEN]);
            reader.read_at(offset, &mut frame)?;
            let word = |at: usize| [frame[at], frame[at + 1], frame[at + 2], frame[at + 3]];
            let number = |at: usize| u32::from_le_bytes(word(at));
            if crc32fast::hash(&frame[..16]) != number(16) {
                // After a power cut a file can end in blocks that were never written.
                if frame == [0; FRAME_LEN] && reader.rest_is_zero()? {
                    break;
                }
                return Err(reader.damaged_at(offset, "a record's frame fails its checksum"));
            }
            let size = u64::from(number(4)) | u64::from(number(8)) << 32;
            if size > len - offset - FRAME_LEN as u64 {
                break;
            }
            let (tag, checksum) = (word(0), number(12));
            reader.records.push(Record { tag, len: size as usize, offset, checksum });
            reader.end += FRAME_LEN as u64 + size;
        }
        Ok(reader)
    }

    fn check_preamble(&mut self) -> Result<()> {
        let (mut magic, mut version) = ([0; MAGIC.len()], [0; 4]);
        if self.len >= PREAMBLE_LEN {
            self.read_at(0, &mut magic)?;
            self.read_at(MAGIC.len() as u64, &mut version)?;
        }
        let (path, version) = (self.path.display(), u32::from_le_bytes(version));
        if magic != *MAGIC {
            return Err(Error::invalid(format!("{path} is not a mixwell run file")));
        }
        if !(1..=VERSION).contains(&version) {
            return Err(Error::invalid(format!(
                "{path} is in format {version}, and this mixwell reads formats 1 to {VERSION}; \
                 it is damaged, or needs a later mixwell"
            )));
        }
        Ok(())
    }

    fn rest_is_zero(&mut self) -> Result<bool> {
        let other = self.source.by_ref().bytes().find(|byte| !matches!(byte, Ok(0)));
        let zero = other.transpose().map_err(Error::io("read", &self.path))?.is_none();
        self.position =
            self.source.seek(SeekFrom::Start(0)).map_err(Error::io("read", &self.path))?;
        Ok(zero)
    }

    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        self.source
            .seek_relative(offset as i64 - self.position as i64)
            .and_then(|()| self.source.read_exact(bytes))
            .map_err(Error::io("read", &self.path))?;
        self.position = offset + bytes.len() as u64;
        Ok(())
    }

    /// The file's name.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole records, in the order of writing.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Whether the file ends in part of a record, which is left out.
    pub fn is_torn(&self) -> bool {
        self.end < self.len
    }

    /// A record's payload, once it has passed its checksum.
    pub fn read(&mut self, record: Record) -> Result<Vec<u8>> {
        let mut payload = crate::memory::zeros(record.len)?;
        self.read_into(record, &mut payload)?;
        Ok(payload)
    }

    /// Like [`read`](Self::read), into a buffer of `record.len` bytes.
    pub fn read_into(&mut self, record: Record, payload: &mut [u8]) -> Result<()> {
        self.peek(record, payload)?;
        if crc32fast::hash(payload) != record.checksum {
            return Err(self.damaged(record, "a record fails its checksum"));
        }
        Ok(())
    }

    /// The start of a record's payload, unchecked.
    pub fn peek(&mut self, record: Record, start: &mut [u8]) -> Result<()> {
        if start.len() > record.len {
            return Err(self.damaged(record, "a record is too short"));
        }
        self.read_at(record.offset + FRAME_LEN as u64, start)
    }

    /// The error for a record that makes no sense.
    pub fn damaged(&self, record: Record, fault: impl ToString) -> Error {
        self.damaged_at(record.offset, fault)
    }

    fn damaged_at(&self, offset: u64, fault: impl ToString) -> Error {
        Error::Damaged { path: self.path.clone(), offset, fault: fault.to_string() }
    }
}
