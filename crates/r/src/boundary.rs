//! The functions that `r/src/init.c` calls.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use mixwell::Progress;
use mixwell::panics::reported;

use crate::serial;
use crate::value::Value;

/// Given its context and the draws made, the draws wanted and the warm-up iterations, says whether to
/// stop. It always returns.
type Watcher = extern "C" fn(*mut c_void, f64, f64, f64) -> bool;

/// Answers a request. The reply, whose size is put in `size`, must go to [`mixwell_take`].
///
/// # Safety
/// `request` points to `length` bytes that do not change meanwhile.
#[unsafe(no_mangle)]
unsafe extern "C" fn mixwell_ask(
    request: *const u8,
    length: usize,
    watcher: Watcher,
    context: *mut c_void,
    size: &mut usize,
) -> *mut Vec<u8> {
    // SAFETY: the caller promises it.
    let request = unsafe { std::slice::from_raw_parts(request, length) };
    let watch =
        |now: &Progress| watcher(context, now.draws as f64, now.total as f64, now.warmup as f64);
    let reply = catch_unwind(AssertUnwindSafe(|| reported(|| crate::answer(request, &watch))))
        .unwrap_or_else(|_| Value::named([("error", "mixwell has a bug, shown above".into())]));
    let bytes = serial::write(&reply);
    *size = bytes.len();
    Box::into_raw(Box::new(bytes))
}

/// Copies a reply to `to`, and frees it.
///
/// # Safety
/// `reply` came from [`mixwell_ask`] and is not used again, and `to` has room for its size.
#[unsafe(no_mangle)]
unsafe extern "C" fn mixwell_take(reply: *mut Vec<u8>, to: *mut u8) {
    // SAFETY: the caller promises it.
    unsafe {
        let reply = Box::from_raw(reply);
        to.copy_from_nonoverlapping(reply.as_ptr(), reply.len());
    }
}
