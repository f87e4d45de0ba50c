//! Running chains: starting, watching, saving, judging and resuming them.

mod init;
mod journal;
mod kernel;
mod progress;
mod round;
pub mod search;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::OnceLock;

use mixwell_data::Table;
use mixwell_language::{Model, ModelOptions};
use mixwell_run::options::MAX_VALUES;
use mixwell_run::records::Writer;
use mixwell_run::{
    Chain, DEFAULT_DRAWS, Error, Fit, Goal, Identity, Options, Output, Result, STATISTICS,
    Specification, Variable, memory,
};

use self::journal::Journal;
use self::kernel::Recipe;
use self::progress::Watcher;

pub use init::initial_point;
pub use progress::Progress;

/// Samples the model in `text`, in memory and on all cores. [`Sampler`] offers the rest.
pub fn sample(text: &str, table: Option<&Table>, options: Options) -> Result<Fit> {
    Sampler::new(Model::new(text, table, &ModelOptions::default())?, options).run()
}

/// A run that is ready to start, or to go on.
///
/// Threads, files, interruptions and resumptions make no difference to the draws.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use mixwell::{Fit, Model, ModelOptions, Options, Output, Sampler};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("x.run");
/// let model = Model::new("x ~ gamma(2, 1)", None, &ModelOptions::default())?;
/// let options = Options { sampler: Some("metropolis auto".into()), ..Options::default() };
/// let stopped = Sampler::new(model, options)
///     .save_to(Output::new(&path, false, &[])?)
///     .watch(|progress| {
///         eprintln!("{} of {} draws", progress.draws, progress.total);
///         ControlFlow::Break(())
///     })
///     .run()?;
/// assert!(stopped.is_partial());
///
/// Sampler::resume_file(&path)?.run_to(Some(2_000))?;
/// assert_eq!(Fit::open(&path)?.draws_per_chain(), 2_000);
/// # Ok::<(), mixwell::Error>(())
/// ```
pub struct Sampler<'a> {
    fit: Fit,
    file: Option<File>,
    watcher: Watcher<'a>,
    judged: bool,
}

enum File {
    New(Output),
    Open(Writer),
}

impl<'a> Sampler<'a> {
    /// A new run of `model`.
    pub fn new(model: Model, options: Options) -> Self {
        let options = options.seeded();
        let seed = options.seed.unwrap_or_default();
        let goal = Goal {
            draws: options.draws.unwrap_or(DEFAULT_DRAWS),
            retunes: 0,
            automatic: options.draws.is_none(),
            finished: false,
            passed: false,
        };
        // Options past the limits get no chains here, and their error from `run`.
        let count = if options.check().is_ok() { options.chains } else { 0 };
        let numbers = (options.first_chain..).take(count);
        let specification = Specification {
            model: model.text().into(),
            prior_only: model.options().prior_only,
            drop_missing: model.options().drop_missing,
            options,
            notes: BTreeMap::new(),
            variables: model.variables().iter().map(Variable::from).collect(),
            statistics: STATISTICS.map(String::from).into(),
        };
        let width = specification.width();
        let chain = |number| Chain::identified(Identity { number, seed, stream: number }, width);
        let table = model.source_table().cloned();
        let mut fit = Fit::from_draws(specification, table, numbers.map(chain).collect());
        (fit.goal, fit.model) = (goal, OnceLock::from(model));
        Self::resume(fit)
    }

    /// Goes on with a run in memory. Its file, if it has one, is left as it is.
    pub fn resume(mut fit: Fit) -> Self {
        (fit.path, fit.torn) = (None, false);
        Self { fit, file: None, watcher: Watcher::default(), judged: true }
    }

    /// Goes on with the run in a file, adding to that file.
    pub fn resume_file(path: impl AsRef<Path>) -> Result<Self> {
        let (writer, reader) = Writer::open(path.as_ref())?;
        Ok(Self { file: Some(File::Open(writer)), ..Self::resume(Fit::read(reader)?) })
    }

    /// The run as it stands.
    pub fn fit(&self) -> &Fit {
        &self.fit
    }

    /// Stores free text with a new run, for [`Fit::note`].
    pub fn note(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.fit.specification.notes.insert(name.into(), text.into());
        self
    }

    /// Uses at most this many threads, the caller's among them. The default is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.fit.threads = Some(threads.max(1));
        self
    }

    /// Saves the run as it goes, about twice a second.
    pub fn save_to(mut self, output: Output) -> Self {
        self.file = Some(File::New(output));
        self
    }

    /// Calls `watcher` on the caller's thread some twenty times a second. If it breaks, the run
    /// stops and comes back [partial](Fit::is_partial), with its draws so far.
    pub fn watch(mut self, watcher: impl FnMut(&Progress) -> ControlFlow<()> + 'a) -> Self {
        self.watcher = Watcher::new(watcher);
        self
    }

    /// Makes this one part of a run that will be [merged](mixwell_run::merge()): it keeps its first draws,
    /// and leaves it to the resumption of the whole to judge them. That gives the draws that one
    /// process would have made.
    pub fn part(mut self) -> Self {
        self.judged = false;
        self
    }

    /// Samples until the run is finished or interrupted.
    pub fn run(self) -> Result<Fit> {
        self.run_to(None)
    }

    /// Like [`run`](Self::run), but if `draws` is given, each chain ends with that many in all.
    pub fn run_to(self, draws: Option<usize>) -> Result<Fit> {
        let Self { mut fit, file, mut watcher, judged } = self;
        let model = fit.model()?.clone();
        let before = fit.goal;
        if let Some(draws) = draws {
            fit.goal = Goal { draws, automatic: false, finished: false, passed: false, ..before };
        }
        check_goal(&fit)?;
        let mut recipe = Recipe::new(&model, fit.options())?;
        let mut journal = match file {
            None => Journal::default(),
            Some(File::New(output)) => Journal::create(output, &fit)?,
            Some(File::Open(writer)) => Journal::open(writer),
        };
        if fit.goal != before {
            journal.goal(fit.goal)?;
        }
        while !fit.goal.finished {
            fit.diagnostics.take();
            let reached = search(&fit, &mut recipe, &mut watcher)?.is_continue()
                && round::run(&mut fit, &recipe, &journal, &mut watcher)?.is_continue();
            if !reached || (fit.goal.automatic && !judged) {
                break;
            }
            let (goal, news) = mixwell_run::next_goal(&fit);
            journal.goal(goal)?;
            if goal.retunes != fit.goal.retunes {
                fit.chains.iter_mut().for_each(Chain::discard_draws);
            }
            fit.goal = goal;
            watcher.announce(news);
        }
        fit.path = journal.close()?;
        Ok(fit)
    }
}

/// Finds the modes for the chains that have draws to make.
fn search(fit: &Fit, recipe: &mut Recipe, watcher: &mut Watcher) -> Result<ControlFlow<()>> {
    let total = fit.goal.draws * fit.chains.len();
    let progress = || Progress { draws: fit.total_draws(), total, ..Progress::default() };
    let saved = |chain: &Chain| chain.checkpoint.as_ref().map_or(0, |checkpoint| checkpoint.draws);
    let unfinished =
        fit.chains.iter().filter(|chain| saved(chain).min(chain.len()) < fit.goal.draws);
    recipe.search(unfinished, fit.threads_for(usize::MAX), |warmup| {
        watcher.pooled_warmup = warmup;
        watcher.report(progress)
    })
}

/// Refuses a goal that is past a limit, or short of the draws that there are.
fn check_goal(fit: &Fit) -> Result<()> {
    let (chains, draws, width) = (fit.chains.len(), fit.goal.draws, fit.specification.width());
    Options { draws: Some(draws), ..fit.options().clone() }.check()?;
    if chains.saturating_mul(draws).saturating_mul(width) > MAX_VALUES {
        return Err(Error::invalid(format!(
            "{chains} chains of {draws} draws of {width} columns are more than the {MAX_VALUES} \
             numbers that a run can keep; ask for fewer --draws, with --thin to run as long"
        )));
    }
    let shortest = fit.chains.iter().map(Chain::len).min().unwrap_or(0);
    if draws < shortest {
        return Err(Error::invalid(format!(
            "the run already has {shortest} draws a chain; --draws is the number to have in all, \
             so it cannot be {draws}"
        )));
    }
    // A chain takes its room at its first draw, and a user should not wait that long to be refused.
    memory::zeros::<f64>(chains * (draws - shortest) * width).map(drop)
}
