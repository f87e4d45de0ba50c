//! The files and folders that this process is making out of sight.
//!
//! Their owners remove them when dropped. A program that must end without unwinding, as on a signal,
//! calls [`remove_all`] first.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, mem, thread};

/// How long [`remove_all`] waits for another thread's step, which may never end.
const PATIENCE: Duration = Duration::from_millis(200);
/// How often a folder is removed, if other threads keep adding to it.
const ATTEMPTS: usize = 20;

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a path on the list until it is dropped.
#[derive(Debug)]
pub struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

/// Makes something under a new hidden name, and lists it in the same step.
pub fn create<T: AsRef<Path>>(
    make: impl FnOnce(&tempfile::Builder) -> io::Result<T>,
) -> io::Result<(T, Listed)> {
    let mut paths = paths();
    let made = make(tempfile::Builder::new().prefix(".mixwell-"))?;
    paths.push(made.as_ref().to_owned());
    let listed = Listed(made.as_ref().to_owned());
    Ok((made, listed))
}

/// Takes quick steps that [`remove_all`] must not come between.
pub fn undivided<T>(steps: impl FnOnce() -> T) -> T {
    let _paths = paths();
    steps()
}

/// Removes every unfinished output. The process must then end: a thread that tries to make another
/// waits for ever.
pub fn remove_all() {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        let Ok(paths) = PATHS.try_lock() else {
            thread::yield_now();
            continue;
        };
        for path in paths.iter() {
            let is_gone = |_| {
                fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok()
                    || !path.exists()
            };
            (0..ATTEMPTS).any(is_gone);
        }
        return mem::forget(paths);
    }
}
