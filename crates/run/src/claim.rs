//! Keeping a second writer from a file, while anyone may read it.
//!
//! Unix does this with a lock that readers ignore. A lock on Windows would stop readers too, so there
//! the file is opened without sharing the right to write.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;

use crate::{Error, Result};

/// Windows' `ERROR_SHARING_VIOLATION`.
const SHARING_VIOLATION: i32 = 32;

/// Options for a file that is then given to [`lock`]. They are not for appending, since Windows
/// cannot shorten a file that is open for that.
pub(crate) fn sole_writer() -> OpenOptions {
    let mut options = File::options();
    options.write(true);
    #[cfg(windows)]
    {
        const SHARE_READ: u32 = 1;
        const SHARE_DELETE: u32 = 4;
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, SHARE_READ | SHARE_DELETE);
    }
    options
}

/// Keeps `file` for this writer until it is closed.
pub(crate) fn lock(file: &File, path: &Path) -> Result<()> {
    // Some network file systems have no locks, and must still be usable.
    match !cfg!(windows) && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        true => Err(busy(path)),
        false => Ok(()),
    }
}

/// Opens a file that exists, as its only writer. `verb` says what for, in an error.
pub(crate) fn claim(path: &Path, verb: &'static str) -> Result<File> {
    let file = sole_writer().open(path).map_err(|cause| match cause.raw_os_error() {
        Some(SHARING_VIOLATION) if cfg!(windows) => busy(path),
        _ => Error::io(verb, path)(cause),
    })?;
    lock(&file, path).map(|()| file)
}

fn busy(path: &Path) -> Error {
    Error::invalid(format!(
        "another process is writing to {}; wait for it to finish, or stop it",
        path.display()
    ))
}
