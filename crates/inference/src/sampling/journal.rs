//! The file of a run in progress, shared by its threads. A run in memory has an empty journal.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mixwell_run::records::Writer;
use mixwell_run::run_file::{Base, write_checkpoint, write_draws, write_goal, write_run};
use mixwell_run::{Chain, Error, Fit, Goal, Output, Result};

/// How often a long run waits for the disk. A run that is shorter than this never does: it is
/// safe from the end of its process, and quicker to repeat than to guard against a power cut.
const SYNC_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Journal(Mutex<Option<Open>>);

/// What the journal holds of one chain.
pub(super) struct Saved {
    draws: usize,
    base: Base,
}

impl Saved {
    /// For a chain that has not moved since it was opened or saved.
    pub fn all_of(chain: &Chain) -> Self {
        Self { draws: chain.len(), base: Base::default() }
    }
}

struct Open {
    writer: Writer,
    /// Whether the file has its name yet.
    published: bool,
    started: Instant,
    synced: Instant,
}

impl Journal {
    /// Starts a file with what `fit` has so far. It stays out of sight until [`Self::publish`].
    pub fn create(output: Output, fit: &Fit) -> Result<Self> {
        let mut writer = Writer::create(output)?;
        writer.write_with(|out| write_run(out, fit))?;
        Ok(Self::new(writer, false))
    }

    pub fn open(writer: Writer) -> Self {
        Self::new(writer, true)
    }

    fn new(writer: Writer, published: bool) -> Self {
        let now = Instant::now();
        Self(Mutex::new(Some(Open { writer, published, started: now, synced: now })))
    }

    /// Gives the file its name. Doing so only once a chain has got going means that a run which
    /// cannot start leaves nothing behind and replaces nothing.
    pub fn publish(&self) -> Result<()> {
        self.with(|open| if open.published { Ok(()) } else { open.flush() })
    }

    pub fn has_file(&self) -> bool {
        self.lock().is_some()
    }

    /// Saves a chain's new draws, and then its state. Returns how many bytes that state took.
    pub fn chain(&self, place: usize, chain: &Chain, saved: &mut Saved) -> Result<usize> {
        let from = std::mem::replace(&mut saved.draws, chain.len());
        let Some(checkpoint) = chain.checkpoint.as_ref().filter(|_| self.has_file()) else {
            return Ok(0);
        };
        // A state in warm-up changes too fast to be worth keeping as a base.
        let patch = (!chain.is_empty()).then(|| saved.base.patch(&checkpoint.state)).flatten();
        self.append(|out| {
            write_draws(out, place, chain, from)?;
            write_checkpoint(out, place, chain, patch.as_deref())
        })?;
        Ok(patch.as_ref().unwrap_or(&checkpoint.state).len())
    }

    pub fn goal(&mut self, goal: Goal) -> Result<()> {
        self.append(|out| write_goal(out, goal))
    }

    /// Returns the file's name.
    pub fn close(self) -> Result<Option<PathBuf>> {
        let Some(mut open) = self.0.into_inner().unwrap_or_else(PoisonError::into_inner) else {
            return Ok(None);
        };
        if open.synced > open.started {
            open.writer.sync()?
        } else {
            open.writer.flush()?
        }
        Ok(Some(open.writer.path().to_owned()))
    }

    fn append(&self, records: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.with(|open| {
            open.writer.write_with(records)?;
            open.flush()
        })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Open>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with(&self, action: impl FnOnce(&mut Open) -> Result<()>) -> Result<()> {
        let mut slot = self.lock();
        let Some(open) = slot.as_mut() else { return Ok(()) };
        action(open).map_err(|error| {
            // Nothing may follow half a record, so that the file ends in a torn tail at worst.
            match slot.take() {
                Some(open) if open.published && open.writer.path().is_file() => {
                    Error::Unsaved { cause: Box::new(error), path: open.writer.path().to_owned() }
                }
                _ => error,
            }
        })
    }
}

impl Open {
    fn flush(&mut self) -> Result<()> {
        self.writer.flush()?;
        self.published = true;
        if self.synced.elapsed() >= SYNC_INTERVAL {
            self.writer.sync()?;
            self.synced = Instant::now();
        }
        Ok(())
    }
}
