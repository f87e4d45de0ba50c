//! Running out of memory ends a command with an error, where Rust would abort.
//!
//! Stable Rust has no hook for a failed allocation, so the system's allocator is wrapped.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{panic, thread};

use crate::Exit;

/// Memory that is set aside for removing unfinished files.
const RESERVE_SIZE: usize = 1 << 18;

/// Whether a command is running. Python links this crate too, and there a refusal is an exception.
static IS_FATAL: AtomicBool = AtomicBool::new(false);
static RESERVE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

thread_local! {
    static IS_ENDING: Cell<bool> = const { Cell::new(false) };
}

/// From now on, a refusal of memory ends the process with an error.
pub fn watch() {
    IS_FATAL.store(true, Relaxed);
    let reserve = Vec::with_capacity(RESERVE_SIZE);
    RESERVE.lock().into_iter().zip([reserve]).for_each(|(mut kept, reserve)| *kept = reserve);
    // Some memory does not come from the allocator, such as what a new thread maps for itself.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match io::Error::last_os_error().kind() {
        io::ErrorKind::OutOfMemory => give_up(0),
        _ => report(panic),
    }));
}

/// Ends the process for want of `size` bytes.
#[cold]
fn give_up(size: usize) -> ! {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    // Tidying up may itself be refused memory.
    if !IS_ENDING.replace(true) {
        while IS_TAKEN.swap(true, Relaxed) {
            thread::sleep(std::time::Duration::MAX);
        }
        RESERVE.try_lock().into_iter().for_each(|mut reserve| *reserve = Vec::new());
        let _ = match size / 1_000_000 {
            0 => writeln!(io::stderr(), "error: there is not enough memory"),
            more => {
                writeln!(io::stderr(), "error: there is not enough memory for another {more} MB")
            }
        };
        mixwell::temporary::remove_all();
    }
    signal_hook::low_level::exit(Exit::Failure as i32)
}

#[inline]
fn granted(memory: *mut u8, size: usize) -> *mut u8 {
    if memory.is_null() && IS_FATAL.load(Relaxed) { give_up(size) } else { memory }
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

// SAFETY: every call goes to `System` unchanged, and returns its answer or does not return.
#[allow(unsafe_code, unsafe_op_in_unsafe_fn)]
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(System.alloc(layout), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(System.alloc_zeroed(layout), layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(System.realloc(memory, layout, size), size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        System.dealloc(memory, layout);
    }
}
