//! Running a sampler without the GIL, while Python still hears of its progress and of Ctrl-C.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use mixwell::{Options, Output, Progress, Sampler};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::error::detached;
use crate::run::Run;

/// Ctrl-C in a run younger than this is passed on, or a loop of quick fits could not be stopped.
const WORTH_KEEPING: Duration = Duration::from_millis(100);

/// The attributes of `Settings` that decide the draws.
#[derive(FromPyObject)]
pub struct Settings {
    chains: usize,
    first_chain: usize,
    draws: Option<usize>,
    warmup: Option<usize>,
    thin: usize,
    seed: Option<u64>,
    sampler: Option<String>,
    target_accept: Option<f64>,
    init: Option<String>,
}

impl From<Settings> for Options {
    fn from(settings: Settings) -> Self {
        let Settings {
            chains,
            first_chain,
            draws,
            warmup,
            thin,
            seed,
            sampler,
            target_accept,
            init,
        } = settings;
        Self { chains, first_chain, draws, warmup, thin, seed, sampler, target_accept, init }
    }
}

/// Checks the settings, and gives their seed or else a fresh one.
#[pyfunction]
pub fn draw_seed(py: Python, settings: Settings) -> PyResult<u64> {
    let options = Options::from(settings);
    detached(py, || options.check().map(|()| options.seeded().seed.unwrap_or_default()))
}

/// Where a file is to go, and what it must not replace.
#[derive(FromPyObject)]
pub struct Destination(pub PathBuf, pub bool, Vec<PathBuf>);

impl Destination {
    pub fn output(&self) -> mixwell::Result<Output> {
        let Self(path, force, inputs) = self;
        Output::new(path, *force, &Vec::from_iter(inputs.iter().map(PathBuf::as_path)))
    }
}

/// Fails now, and not after the jobs have run, if the file may not be written.
#[pyfunction]
pub fn check_destination(py: Python, to: Destination) -> PyResult<()> {
    detached(py, || to.output().map(drop))
}

/// The attributes of `Session`, none of which changes the draws.
#[derive(FromPyObject)]
pub struct Session {
    threads: Option<usize>,
    out: Option<Destination>,
    /// Whether this is one of several jobs, to be judged after they are merged.
    part: bool,
    /// Called with the draws made, the draws wanted, the warm-up iterations and any news. A true
    /// result stops the run.
    watch: Option<Py<PyAny>>,
}

impl Session {
    /// Runs the sampler that `start` makes. Ctrl-C gives a partial run, unless it had barely begun.
    /// Any other exception that Python raises meanwhile stops the run too, and is passed on.
    pub fn run(
        self,
        py: Python,
        draws: Option<usize>,
        start: impl FnOnce() -> mixwell::Result<Sampler<'static>> + Send,
    ) -> PyResult<Run> {
        let (began, raised) = (Instant::now(), Arc::new(OnceLock::new()));
        let (slot, watch) = (raised.clone(), self.watch);
        let report = move |progress: &Progress| {
            let stop = Python::attach(|py| {
                py.check_signals()?;
                let state =
                    (progress.draws, progress.total, progress.warmup, progress.news.as_deref());
                watch.as_ref().map_or(Ok(false), |watch| watch.call1(py, state)?.is_truthy(py))
            });
            match stop {
                Ok(false) => ControlFlow::Continue(()),
                Ok(true) => ControlFlow::Break(()),
                Err(error) => {
                    slot.get_or_init(|| error);
                    ControlFlow::Break(())
                }
            }
        };
        let run = detached(py, || {
            let mut sampler = start()?.watch(report);
            if let Some(threads) = self.threads {
                sampler = sampler.threads(threads);
            }
            if let Some(out) = &self.out {
                sampler = sampler.save_to(out.output()?);
            }
            if self.part { sampler.part() } else { sampler }.run_to(draws).map(Run::from)
        });
        let keeps_draws = |error: &PyErr| {
            run.is_ok()
                && error.is_instance_of::<PyKeyboardInterrupt>(py)
                && began.elapsed() > WORTH_KEEPING
        };
        match raised.get() {
            Some(error) if !keeps_draws(error) => Err(error.clone_ref(py)),
            _ => run,
        }
    }
}
