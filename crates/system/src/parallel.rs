//! Jobs on several threads, with results in order.
//!
//! Threads last for one call and the caller is one of them, so nothing is paid at start-up and a
//! single job starts none.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, OnceLock, PoisonError, mpsc};
use std::thread;

use crate::memory;

/// The number of cores that this process may use.
pub fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
}

/// The threads to use for work that would keep `worthwhile` of them busy.
pub fn threads_for(worthwhile: usize) -> usize {
    if worthwhile > 1 { worthwhile.min(cores()) } else { 1 }
}

/// Applies `job` to each item, on at most `threads` threads.
pub fn map<I, T: Send>(
    threads: usize,
    items: impl IntoIterator<Item = I, IntoIter: Send>,
    job: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    map_with(threads, items, || (), |(), item| job(item))
}

/// Like [`map`], but each thread has a scratch value, made by `scratch`.
pub fn map_with<I, S, T: Send>(
    threads: usize,
    items: impl IntoIterator<Item = I, IntoIter: Send>,
    scratch: impl Fn() -> S + Sync,
    job: impl Fn(&mut S, I) -> T + Sync,
) -> Vec<T> {
    let items = items.into_iter();
    let helpers = threads.min(items.size_hint().1.unwrap_or(threads)).saturating_sub(1);
    let queue = Mutex::new(items.enumerate().fuse());
    let results = Mutex::new(Vec::new());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        let mut own = None;
        let done = std::iter::from_fn(next)
            .map(|(index, item)| (index, job(own.get_or_insert_with(&scratch), item)));
        let done = memory::collect(done);
        memory::extend(&mut results.lock().unwrap_or_else(PoisonError::into_inner), done);
    };
    alongside(helpers, work, work);
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `own` on this thread and `helper` on up to `helpers` others: fewer if the system has none
/// to give. It waits for their work, but not for the threads to be torn down.
pub fn alongside(helpers: usize, helper: impl Fn() + Sync, own: impl FnOnce()) {
    if helpers == 0 {
        return own();
    }
    // The scope would put a panic of its own in place of a helper's, which may be a refusal of memory.
    let failure = Mutex::new(None);
    let helper = &|| {
        if let Err(cause) = catch_unwind(AssertUnwindSafe(&helper)) {
            failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(cause);
        }
    };
    thread::scope(|scope| {
        let (starting, all_started) = mpsc::channel::<()>();
        for starting in std::iter::repeat_n(starting, helpers) {
            let help = move || {
                drop(starting);
                helper();
            };
            if thread::Builder::new().spawn_scoped(scope, help).is_err() {
                break;
            }
        }
        // Linux may queue a new thread behind its parent for longer than a small fit takes. Waiting
        // lets the helper start, and this thread then wakes on an idle core.
        let _ = all_started.recv();
        own();
    });
    if let Some(cause) = failure.into_inner().unwrap_or_else(PoisonError::into_inner) {
        resume_unwind(cause);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_their_order_on_any_number_of_threads() {
        let squares: Vec<usize> = (0..100).map(|i| i * i).collect();
        for threads in [0, 1, 2, 8] {
            assert_eq!(super::map(threads, 0..100, |i: usize| i * i), squares);
        }
    }

    #[test]
    fn a_refusal_of_memory_on_a_helper_reaches_the_caller() {
        let refuse = || drop(crate::memory::zeros::<f64>(1 << 59));
        let cause = std::panic::catch_unwind(|| super::alongside(1, refuse, || ())).unwrap_err();
        assert!(matches!(
            cause.downcast_ref(),
            Some(crate::memory::Refused(0x4000_0000_0000_0000))
        ));
    }
}
