//! Taking every chain to the goal, on a few threads.
//!
//! Chains take short turns, so that they all advance together: the threads finish together, and a
//! run that is stopped has about as many draws in each chain.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use mixwell_run::{Chain, Error, Fit, Goal, Result};
use mixwell_system::parallel;

use super::journal::{Journal, Saved};
use super::kernel::{Kernel, Recipe};
use super::progress::{Progress, Watcher};

/// How long a chain runs before it lets another have its thread.
const TURN: Duration = Duration::from_millis(2);
/// How old a chain's unsaved work may be at the end of its turn.
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// Warm-up of a large model has a large state, which is saved at no more than so many bytes a second.
const SAVE_RATE: f64 = 500e3;
/// The most iterations between looks at the clock, which cost as much as a small model's gradient.
const MAX_STRIDE: u32 = 16;

/// Runs the chains until each has the goal's draws, or the watcher breaks.
pub(super) fn run(
    fit: &mut Fit,
    recipe: &Recipe,
    journal: &Journal,
    watcher: &mut Watcher,
) -> Result<ControlFlow<()>> {
    let (goal, chains) = (fit.goal, fit.chains.len());
    let mut progress = Progress { total: goal.draws * chains, ..Progress::default() };
    let mut waiting = VecDeque::new();
    for (place, chain) in fit.chains.iter_mut().enumerate() {
        // Draws that were saved without their state are made again.
        chain.truncate(chain.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.draws));
        progress.draws += chain.len().min(goal.draws);
        if chain.len() < goal.draws {
            let saved = Saved::all_of(chain);
            waiting.push_back(Runner {
                place,
                chain,
                kernel: None,
                saved,
                unsaved_since: None,
                save_interval: SAVE_INTERVAL,
            });
        }
    }
    let threads = fit.threads.unwrap_or_else(parallel::cores);
    let helpers = threads.min(waiting.len()).saturating_sub(1);
    let round = Round {
        goal,
        threads_each: threads / (helpers + 1),
        recipe,
        journal,
        stop: AtomicBool::new(false),
        caller: thread::current(),
        shared: Mutex::new(Shared { waiting, running: 0, progress, failure: None }),
    };
    let mut report = || {
        if watcher.report(|| round.shared().progress.clone()).is_break() {
            round.stop.store(true, Relaxed);
        }
    };
    report();
    let lead = || {
        round.work(&mut report);
        while round.shared().running > 0 {
            thread::park_timeout(TURN);
            report();
        }
    };
    parallel::alongside(helpers, || round.work(|| ()), lead);

    let Shared { mut waiting, failure, .. } =
        round.shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, error)) = failure {
        return Err(error);
    }
    waiting.iter_mut().try_for_each(|runner| runner.save(journal).map(drop))?;
    Ok(if waiting.is_empty() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
}

struct Round<'a> {
    goal: Goal,
    /// Threads over which one chain may split large data.
    threads_each: usize,
    recipe: &'a Recipe,
    journal: &'a Journal,
    stop: AtomicBool,
    caller: Thread,
    shared: Mutex<Shared<'a>>,
}

struct Shared<'a> {
    waiting: VecDeque<Runner<'a>>,
    running: usize,
    progress: Progress,
    /// The error of the first chain, by place, that had one.
    failure: Option<(usize, Error)>,
}

/// Counts a turn as over even if it ends in a panic, which the caller would otherwise wait out.
struct Turn<'r, 'a>(&'r Round<'a>);

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        self.0.shared().running -= 1;
        self.0.stop.fetch_or(thread::panicking(), Relaxed);
        self.0.caller.unpark();
    }
}

impl<'a> Round<'a> {
    fn shared(&self) -> MutexGuard<'_, Shared<'a>> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives turns until no chain is waiting, when every unfinished one has a thread to itself.
    fn work(&self, mut between_turns: impl FnMut()) {
        while let Some((mut runner, turn)) = self.next() {
            let before = runner.chain.len();
            let outcome = runner.take_turn(self);
            let mut shared = self.shared();
            shared.progress.draws += runner.chain.len() - before;
            match outcome {
                Ok(warmup) => {
                    shared.progress.warmup += warmup;
                    if runner.chain.len() < self.goal.draws {
                        shared.waiting.push_back(runner);
                    }
                }
                Err(error) => {
                    self.stop.store(true, Relaxed);
                    if shared.failure.as_ref().is_none_or(|(place, _)| runner.place < *place) {
                        shared.failure = Some((runner.place, error));
                    }
                }
            }
            drop(shared);
            drop(turn);
            between_turns();
        }
    }

    fn next(&self) -> Option<(Runner<'a>, Turn<'_, 'a>)> {
        let mut shared = self.shared();
        let runner = if self.stop.load(Relaxed) { None } else { shared.waiting.pop_front() }?;
        shared.running += 1;
        Some((runner, Turn(self)))
    }
}

/// A chain on its way to the goal.
struct Runner<'a> {
    place: usize,
    chain: &'a mut Chain,
    /// Made in the chain's first turn, so that the threads share that work too.
    kernel: Option<Box<Kernel<'a>>>,
    saved: Saved,
    unsaved_since: Option<Instant>,
    save_interval: Duration,
}

impl<'a> Runner<'a> {
    /// Returns the iterations of warm-up that it made.
    fn take_turn(&mut self, round: &Round<'a>) -> Result<u64> {
        let start = Instant::now();
        let unsaved_since = *self.unsaved_since.get_or_insert(start);
        let kernel = match &mut self.kernel {
            Some(kernel) => kernel,
            none => none.insert(Box::new(round.recipe.kernel(
                self.chain,
                round.goal,
                round.threads_each,
            )?)),
        };
        let warmup_before = kernel.warmup();
        let (mut stride, mut last) = (1, start);
        'turn: while last - start < TURN && !round.stop.load(Relaxed) {
            for _ in 0..stride {
                kernel.step(self.chain)?;
                if self.chain.len() == round.goal.draws {
                    break 'turn;
                }
            }
            let now = Instant::now();
            stride = if now - last < TURN / 40 { MAX_STRIDE.min(2 * stride) } else { 1 };
            last = now;
        }
        let warmup = kernel.warmup() - warmup_before;
        if self.chain.len() == round.goal.draws {
            self.save(round.journal)?;
        } else if last - unsaved_since >= self.save_interval && round.journal.has_file() {
            let written = self.save(round.journal)?;
            self.save_interval =
                SAVE_INTERVAL.max(Duration::from_secs_f64(written as f64 / SAVE_RATE));
            // The kernel has all of it, and makes it again when the chain stops.
            self.chain.checkpoint = None;
        } else {
            round.journal.publish()?;
        }
        Ok(warmup)
    }

    /// Saves the chain if it has had a turn, and returns how many bytes its state took.
    fn save(&mut self, journal: &Journal) -> Result<usize> {
        let Some(kernel) = &mut self.kernel else { return Ok(0) };
        kernel.hand_over(self.chain);
        self.unsaved_since = None;
        self.chain.checkpoint = Some(kernel.checkpoint(self.chain.len())?);
        journal.chain(self.place, self.chain, &mut self.saved)
    }
}
