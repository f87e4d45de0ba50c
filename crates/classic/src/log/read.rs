//! Reading a classic log. Settings are read at once, and entries only when they are asked for.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use mixwell_mcmc::{ChainRng, Ladder, chain_rng};
use mixwell_run::records::{Reader, Record};
use mixwell_run::{Error, Result};

use super::entry::Encoded;
use super::record::{BatchHead, ENTRIES, SETTING, batch_head};
use super::{DataSpec, Detail, Entry, Setting};
use crate::language::{Cases, ClassicModel};

/// The indexes from `low` to `high` that are multiples of `modulus`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Indexes {
    /// The least.
    pub low: i64,
    /// The greatest.
    pub high: i64,
    /// At least one.
    pub modulus: i64,
}

impl Indexes {
    /// Every iteration, but not the starting point.
    pub const ITERATIONS: Self = Self { low: 1, high: i64::MAX, modulus: 1 };

    /// One index.
    pub fn only(index: i64) -> Self {
        Self { low: index, high: index, modulus: 1 }
    }

    fn contains(self, index: i64) -> bool {
        (self.low..=self.high).contains(&index) && (self.modulus == 1 || index % self.modulus == 0)
    }
}

/// One thing in a log.
pub enum Item<'a> {
    /// A setting, and its index.
    Setting(i64, &'a Setting),
    /// A state of the chain, in space that is used again for the next.
    Entry(&'a mut Entry),
}

/// A record, with the first and last index that it covers.
struct Part {
    first: i64,
    last: i64,
    record: Record,
    setting: Option<Setting>,
}

/// A classic log, as it stood when it was opened.
pub struct Log<'a> {
    pub(super) reader: Reader<'a>,
    /// In order of index, and then of writing.
    parts: Vec<Part>,
}

impl<'a> Log<'a> {
    /// Opens a log for reading.
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(Reader::open(path).map_err(Self::explain(path))?)
    }

    /// Gives a better error for failing to open `path`, if FBM itself wrote that file.
    pub fn explain(path: &Path) -> impl Fn(Error) -> Error {
        const FBM_MAGIC: [u8; 2] = [0x1a, 0xf4];
        move |error| {
            let mut start = [0; FBM_MAGIC.len()];
            // Opening a named pipe again would wait for ever.
            let is_read = path.is_file()
                && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
            if !is_read || start != FBM_MAGIC {
                return error;
            }
            Error::invalid(format!(
                "{} is a binary log written by FBM itself, which mixwell cannot read; run its \
                 commands again under another name",
                path.display()
            ))
        }
    }

    /// Whether a run file is a classic log.
    pub fn is_in(reader: &Reader) -> bool {
        reader.records().first().is_some_and(|first| [SETTING, ENTRIES].contains(&first.tag))
    }

    /// Reads the settings of a log that is already open.
    pub fn read(mut reader: Reader<'a>) -> Result<Self> {
        if !reader.records().is_empty() && !Self::is_in(&reader) {
            let path = reader.path().display();
            return Err(Error::invalid(format!(
                "{path} is a run of `mixwell sample` or `fit`, not a log that dist-spec started"
            )));
        }
        let mut parts = Vec::new();
        for record in reader.records().to_vec() {
            let (first, last, setting) = match record.tag {
                SETTING => {
                    let decoded = postcard::from_bytes(&reader.read(record)?);
                    let (index, setting) =
                        decoded.map_err(|fault| reader.damaged(record, fault))?;
                    (index, index, Some(setting))
                }
                ENTRIES => {
                    let mut head = BatchHead::default();
                    reader.peek(record, bytemuck::bytes_of_mut(&mut head))?;
                    if head != batch_head(head[0], head[1]) {
                        return Err(reader.damaged(record, "a batch's indexes fail their checksum"));
                    }
                    (head[0], head[1], None)
                }
                _ => return Err(reader.damaged(record, "a record is of no kind that a log has")),
            };
            if first < -1 || last < first || last > Self::MAX_INDEX {
                return Err(reader.damaged(record, "a record's indexes are past the limits"));
            }
            parts.push(Part { first, last, record, setting });
        }
        parts.sort_by_key(|part| part.first);
        Ok(Self { reader, parts })
    }

    /// No index is greater than this.
    pub const MAX_INDEX: i64 = 1_000_000_000_000_000;

    /// The file's name.
    pub fn path(&self) -> &Path {
        self.reader.path()
    }

    /// The greatest index of anything in the log.
    pub fn last_index(&self) -> Option<i64> {
        self.parts.iter().map(|part| part.last).max()
    }

    /// The greatest index at which there is a state.
    pub fn last_entry_index(&self) -> Option<i64> {
        self.parts.iter().filter(|part| part.setting.is_none()).map(|part| part.last).max()
    }

    /// Whether it holds any state past the starting point.
    pub fn has_iterations(&self) -> bool {
        self.last_entry_index().is_some_and(|index| index > 0)
    }

    /// Each setting with its index, earliest first.
    pub fn settings(&self) -> impl DoubleEndedIterator<Item = (i64, &Setting)> {
        self.parts.iter().filter_map(|part| Some((part.first, part.setting.as_ref()?)))
    }

    /// The last setting that `pick` takes, with its index, among those up to index `at`.
    pub fn latest<'s, T>(
        &'s self,
        at: i64,
        pick: impl Fn(&'s Setting) -> Option<T>,
    ) -> Option<(i64, T)> {
        let earlier = self.settings().rev().filter(|&(index, _)| index <= at);
        earlier.filter_map(|(index, setting)| Some((index, pick(setting)?))).next()
    }

    /// The distribution that the log is of.
    pub fn model(&self) -> Result<ClassicModel> {
        let found = self.latest(-1, Setting::model);
        let (_, definition) = found.ok_or_else(|| self.lacks("distribution; run dist-spec"))?;
        Ok(ClassicModel::new(definition.clone())?)
    }

    /// The data specification, if there is one.
    pub fn data(&self) -> Option<&DataSpec> {
        Some(self.latest(-1, Setting::data)?.1)
    }

    /// The tempering schedule, if there is one.
    pub fn ladder(&self) -> Option<&Ladder> {
        Some(self.latest(-1, Setting::ladder)?.1)
    }

    /// The observations of `model`, read afresh from their files; none if it uses none.
    pub fn cases(&self, model: &ClassicModel) -> Result<Cases> {
        match self.data() {
            Some(data) if model.uses_data() => data.training_cases(),
            _ => Ok(Cases::default()),
        }
    }

    /// The error for a log that has no `what`.
    pub fn lacks(&self, what: impl std::fmt::Display) -> Error {
        Error::invalid(format!("{} holds no {what}", self.path().display()))
    }

    /// Shows `see` everything at `indexes`, in order. Entries are not checked against the model.
    pub fn visit<E: From<Error>>(
        &mut self,
        indexes: Indexes,
        detail: Detail,
        mut see: impl FnMut(Item) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut payload, mut entry) = (Vec::new(), Entry::default());
        for part in
            self.parts.iter().filter(|part| part.last >= indexes.low && part.first <= indexes.high)
        {
            if let Some(setting) = &part.setting {
                if indexes.contains(part.first) {
                    see(Item::Setting(part.first, setting))?;
                }
                continue;
            }
            payload.resize(part.record.len, 0);
            self.reader.read_into(part.record, &mut payload)?;
            let mut rest = &payload[size_of::<BatchHead>()..];
            while !rest.is_empty() {
                let encoded = Encoded::take(&mut rest)
                    .filter(|encoded| (part.first..=part.last).contains(&encoded.index()))
                    .ok_or_else(|| {
                        self.reader.damaged(part.record, "an entry does not fit its batch")
                    })?;
                if indexes.contains(encoded.index()) {
                    encoded
                        .decode(detail, &mut entry)
                        .map_err(|fault| self.reader.damaged(part.record, fault))?;
                    see(Item::Entry(&mut entry))?;
                }
            }
        }
        Ok(())
    }

    /// Shows `see` the state at each of `indexes` that has one, which must have `dim` variables.
    /// Of several at one index, only the last counts.
    pub fn entries<E: From<Error>>(
        &mut self,
        indexes: Indexes,
        dim: usize,
        detail: Detail,
        mut see: impl FnMut(&Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        let path = self.path().to_owned();
        let (mut held, mut is_held) = (Entry::default(), false);
        self.visit(indexes, detail, |item| -> Result<(), E> {
            let Item::Entry(entry) = item else { return Ok(()) };
            if entry.position.len() != dim || ![0, dim].contains(&entry.momentum.len()) {
                let (path, index) = (path.display(), entry.index);
                let fault =
                    format!("the state at index {index} of {path} does not have {dim} variables");
                return Err(Error::invalid(fault).into());
            }
            if is_held && held.index != entry.index {
                see(&held)?;
            }
            std::mem::swap(&mut held, entry);
            is_held = true;
            Ok(())
        })?;
        if is_held { see(&held) } else { Ok(()) }
    }

    /// The state at `index`, if there is one.
    pub fn entry(&mut self, index: i64, dim: usize) -> Result<Option<Entry>> {
        let mut found = None;
        self.entries(Indexes::only(index), dim, Detail::Full, |entry| {
            found = Some(entry.clone());
            Ok::<_, Error>(())
        })?;
        Ok(found)
    }

    /// The generator as it was left at `index`: seed 1's if nothing has set or used one.
    pub fn rng_at(&mut self, index: i64) -> Result<ChainRng> {
        let mut starts: Vec<i64> =
            self.parts.iter().map(|part| part.first).filter(|&i| i <= index).collect();
        starts.dedup();
        let mut found = None;
        while let (None, Some(low)) = (&found, starts.pop()) {
            self.visit(Indexes { low, high: index, modulus: 1 }, Detail::Full, |item| {
                match item {
                    Item::Setting(_, Setting::Random(rng, _)) => found = Some(rng.clone()),
                    Item::Entry(Entry { rng: Some(rng), .. }) => found = Some(rng.clone()),
                    _ => {}
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(found.unwrap_or_else(|| chain_rng(1, 0)))
    }
}
