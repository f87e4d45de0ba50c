//! Ctrl-C and SIGTERM: whatever a command is doing, it tidies up and ends by that signal.
//!
//! A shell stops a loop only if the command in it died of the signal, and not if it merely exited.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use mixwell::{Error, Fit, Result, Sampler};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

/// The last signal, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Whether a sampler has draws to save, and is watching for [`received`].
static SAMPLING: AtomicBool = AtomicBool::new(false);

/// From now on a signal is heard. If that cannot be arranged, it ends the process at once.
#[cfg(unix)]
pub fn listen() {
    use std::thread;
    use std::time::{Duration, Instant};

    use signal_hook::consts::SIGABRT;

    use crate::Exit;

    /// How long a sampler has to end its iterations and save them.
    const GRACE: Duration = Duration::from_millis(700);

    // Long arrays that are refused memory give an error. For any other, Rust says what it could not
    // allocate and aborts, and stable Rust has no hook but the signal.
    let _ = flag::register_conditional_shutdown(
        SIGABRT,
        Exit::Failure as i32,
        Arc::new(AtomicBool::new(true)),
    );
    let Ok(mut signals) = signal_hook::iterator::Signals::new(SIGNALS) else { return };
    let wait = move || {
        let Some(signal) = signals.forever().next() else { return };
        let start = Instant::now();
        while SAMPLING.load(SeqCst) && start.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(10));
        }
        end_by(signal);
    };
    let is_heard = thread::Builder::new().stack_size(1 << 17).spawn(wait).is_ok();
    for signal in SIGNALS {
        let _ = flag::register_usize(signal, RECEIVED.clone(), signal as usize);
        let _ = flag::register_conditional_default(signal, Arc::new(AtomicBool::new(!is_heard)));
    }
    // Passing the limit on a file's size is then an error that can be explained.
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// With no thread to wait for signals, only a sampler hears them. Elsewhere they end the process.
#[cfg(not(unix))]
pub fn listen() {}

/// Asks for a moment after a signal, in which to save draws and say so.
pub fn allow_time_to_save() {
    SAMPLING.store(true, SeqCst);
    #[cfg(not(unix))]
    for signal in SIGNALS {
        let _ = flag::register_usize(signal, RECEIVED.clone(), signal as usize);
    }
}

/// The signal that has asked for a stop, if one has.
pub fn received() -> Option<i32> {
    Some(RECEIVED.load(SeqCst) as i32).filter(|&signal| signal != 0)
}

/// Fails if a signal has asked for a stop.
pub fn check() -> Result<()> {
    received().map_or(Ok(()), |_| Err(Error::Interrupted))
}

/// Runs one of many samplers. A signal stops it with its draws saved, or keeps it from starting.
pub fn run_saving(sampler: Sampler) -> Result<Fit> {
    allow_time_to_save();
    check()?;
    let go_on = || check().map_or(ControlFlow::Break(()), ControlFlow::Continue);
    let fit = sampler.watch(|_| go_on()).run()?;
    check().map(|()| fit)
}

/// Removes unfinished files, and does what the signal would have done had nobody listened.
pub fn end_by(signal: i32) -> ! {
    mixwell::temporary::remove_all();
    let _ = low_level::emulate_default_handler(signal);
    low_level::exit(128 + signal)
}
