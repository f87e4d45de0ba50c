//! Reporting only the panics that nobody catches.
//!
//! Rust prints a panic as it starts, even one that becomes an ordinary error, as a decoder's does
//! over a damaged file.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once, PoisonError};

/// Does `work`, and prints a panic only if it comes out of it.
///
/// The first call sets the panic hook for good, so this is for a front end and not for a library.
/// The Python and R packages have their own copy of that hook, which their host does not share.
pub fn reported<T>(work: impl FnOnce() -> T) -> T {
    static HOOK: Once = Once::new();
    static REPORT: Mutex<String> = Mutex::new(String::new());
    let report = || REPORT.lock().unwrap_or_else(PoisonError::into_inner);
    HOOK.call_once(|| {
        panic::set_hook(Box::new(move |panic| {
            let trace =
                Some(Backtrace::capture()).filter(|it| it.status() == BacktraceStatus::Captured);
            let trace = trace.map(|trace| trace.to_string()).unwrap_or_default();
            *report() = format!("mixwell has a bug: it {panic}\n{trace}");
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        // Nobody is left to tell if this fails.
        let _ = io::stderr().write_all(report().as_bytes());
        panic::resume_unwind(cause)
    })
}
