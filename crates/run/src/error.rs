//! What can go wrong, in words for the person who ran it.

use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure. Its message is complete: it names the cause and the place.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A run file is not what was written.
    #[error("{} is damaged at byte {offset}: {fault}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// Where the faulty record starts.
        offset: u64,
        /// What is wrong with it.
        fault: String,
    },
    /// A table cannot be read, or a cell cannot be used.
    #[error(transparent)]
    Data(#[from] mixwell_data::DataError),
    /// The caller asked for a stop before there was anything to return.
    #[error("interrupted")]
    Interrupted,
    /// The request cannot be met as it stands.
    #[error("{0}")]
    Invalid(String),
    /// The operating system refused something.
    #[error("cannot {verb} {}: {cause}", path.display())]
    Io {
        /// What was tried, such as `read`.
        verb: &'static str,
        /// What it was tried on.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// The system refused this many bytes.
    #[error("there is not enough memory for another {} MB", .0.div_ceil(1_000_000))]
    Memory(usize),
    /// The model's text is at fault, or does not suit the data.
    #[error(transparent)]
    Model(#[from] mixwell_language::ModelError),
    /// The text of an explicit sampler is at fault.
    #[error(transparent)]
    Schedule(#[from] mixwell_mcmc::ScheduleError),
    /// A run stopped because its file could not be added to.
    #[error(
        "{cause}\nThe draws saved before that are kept, and `{}` goes on from them.",
        crate::text::command("resume", path)
    )]
    Unsaved {
        /// Why not.
        cause: Box<Error>,
        /// The file.
        path: PathBuf,
    },
}

impl Error {
    /// A request that cannot be met, and why.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    /// Gives an I/O error its context: `fs::read(path).map_err(Error::io("read", path))`.
    pub fn io(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { verb, path: path.to_owned(), cause }
    }
}
