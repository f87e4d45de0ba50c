//! The threads that share a search. Results depend on the jobs alone.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use mixwell_system::parallel;
use rand::{Rng, SeedableRng};

use crate::auto::kernels::Memory;
use crate::auto::policy::{self, search};
use crate::{ChainRng, LogDensity};

type Watch<'a> = Box<dyn FnMut(u64) -> ControlFlow<()> + 'a>;

/// Copies of one target, one for each thread that a search may use.
pub struct Workers<'a> {
    own: &'a mut dyn LogDensity,
    others: Vec<&'a mut (dyn LogDensity + Send)>,
    watch: Watch<'a>,
    /// The iterations of warm-up that they have made, which `watch` is told.
    pub(super) iterations: u64,
}

/// What a job works with.
pub struct Worker<'a> {
    pub target: &'a mut dyn LogDensity,
    pub memory: &'a mut Memory,
    pub rng: ChainRng,
    /// A long job asks this between its steps, and gives up if it is told to.
    pub is_stopped: &'a mut dyn FnMut() -> bool,
}

impl Worker<'_> {
    /// Does a job on a [ration](crate::Meter::ration).
    pub fn within<T>(&mut self, steps: Option<usize>, job: impl FnOnce(&mut Self) -> T) -> T {
        self.target.meter().into_iter().for_each(|meter| meter.ration(steps));
        let done = job(self);
        self.target.meter().into_iter().for_each(|meter| meter.ration(None));
        done
    }
}

impl<'a> Workers<'a> {
    /// The caller's thread uses `own`, and calls `watch` often. If that breaks, the search stops.
    pub fn new(
        own: &'a mut dyn LogDensity,
        others: Vec<&'a mut (dyn LogDensity + Send)>,
        watch: impl FnMut(u64) -> ControlFlow<()> + 'a,
    ) -> Self {
        Self { own, others, watch: Box::new(watch), iterations: 0 }
    }

    /// The caller's thread alone, with nothing to stop it.
    pub fn alone(target: &'a mut dyn LogDensity) -> Self {
        Self::new(target, Vec::new(), |_| ControlFlow::Continue(()))
    }

    pub(crate) fn target(&mut self) -> &mut dyn LogDensity {
        self.own
    }

    /// Does a job of about so many `steps` for each item, or gives `None` if it was stopped.
    pub(crate) fn map<I: Send, T: Send>(
        &mut self,
        items: Vec<I>,
        steps: usize,
        rng: &mut ChainRng,
        job: impl Fn(&mut Worker, I) -> T + Sync,
    ) -> Option<Vec<T>> {
        let is_shared = search::is_worth_threads(steps * items.len(), policy::step_cost(self.own));
        let helpers =
            if is_shared { self.others.len().min(items.len().saturating_sub(1)) } else { 0 };
        let seeded: Vec<_> = items.into_iter().map(|item| (rng.next_u64(), item)).collect();
        let (queue, results) = (Mutex::new(seeded.into_iter().enumerate()), Mutex::new(Vec::new()));
        let work = |target: &mut dyn LogDensity, is_stopped: &mut dyn FnMut() -> bool| {
            let memory = &mut Memory::new(target.dim());
            while let Some((place, (seed, item))) = lock(&queue, Iterator::next) {
                if is_stopped() {
                    return;
                }
                let rng = ChainRng::seed_from_u64(seed);
                let result = job(&mut Worker { target, memory, rng, is_stopped }, item);
                lock(&results, |results| results.push((place, result)));
            }
        };

        let (stop, busy, caller) =
            (AtomicBool::new(false), AtomicUsize::new(0), std::thread::current());
        let spare = Mutex::new(self.others.iter_mut());
        let help = || {
            let Some(target) = lock(&spare, Iterator::next) else { return };
            let _busy = Busy::new(&busy, &caller);
            work(&mut **target, &mut || stop.load(Relaxed));
        };
        parallel::alongside(helpers, help, || {
            let mut is_stopped = || {
                stop.fetch_or((self.watch)(self.iterations).is_break(), Relaxed);
                stop.load(Relaxed)
            };
            work(self.own, &mut is_stopped);
            while busy.load(Relaxed) > 0 && !is_stopped() {
                std::thread::park_timeout(Duration::from_millis(10));
            }
        });
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|(place, _)| *place);
        (!stop.into_inner()).then(|| results.into_iter().map(|(_, result)| result).collect())
    }
}

fn lock<T, R>(mutex: &Mutex<T>, action: impl FnOnce(&mut T) -> R) -> R {
    action(&mut mutex.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Counts a helper as busy until it ends, even by a panic, which the caller would otherwise wait out.
struct Busy<'a>(&'a AtomicUsize, &'a std::thread::Thread);

impl<'a> Busy<'a> {
    fn new(count: &'a AtomicUsize, caller: &'a std::thread::Thread) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count, caller)
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
        self.1.unpark();
    }
}
