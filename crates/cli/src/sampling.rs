//! What `sample`, `fit` and `resume` share: their options, and a run from start to verdict.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use mixwell::text::{command, counted};
use mixwell::{Error, Fit, Model, ModelOptions, Options, Output, Result, Sampler, Style, Warning};

use crate::Exit;
use crate::commands::summary;
use crate::terminal::{self, FormatArg, IntervalArg};
use crate::watch::Watch;

/// Rows of the summary that end a run, more or less.
const SUMMARY_ROWS: usize = 60;

#[derive(clap::Args)]
pub struct SamplingArgs {
    /// Where to save the run [default: a new name in this folder]
    #[arg(short, long, value_name = "RUN")]
    pub out: Option<PathBuf>,
    /// Replace the file named by --out if it exists
    #[arg(long)]
    pub force: bool,
    /// Leave out rows that have a missing cell in a column that the model uses
    #[arg(long)]
    drop_missing: bool,
    /// Sample the prior, ignoring the observations
    #[arg(long)]
    prior_only: bool,
    #[command(flatten)]
    pub session: SessionArgs,
    #[command(flatten)]
    chains: ChainArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Sampling")]
pub struct ChainArgs {
    /// The seed of the random numbers [default: drawn, printed and stored]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The number of chains
    #[arg(long, value_name = "N", default_value = "4")]
    chains: usize,
    /// Draws to keep from each chain [default: 1000, and more until the checks pass]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,
    /// Iterations to discard first [default: until the tuning has settled]
    #[arg(long, value_name = "N")]
    warmup: Option<usize>,
    /// Keep one iteration in N
    #[arg(long, value_name = "N", default_value = "1")]
    thin: usize,
    /// Starting values, such as "sigma = 1, theta[A] = 0" [default: random]
    #[arg(long, value_name = "VALUES")]
    init: Option<String>,
    /// Operators in place of the default sampler, such as "metropolis auto"
    #[arg(long, value_name = "OPERATORS")]
    sampler: Option<String>,
    /// The acceptance rate that step sizes are tuned towards
    #[arg(long, value_name = "RATE")]
    target_accept: Option<f64>,
    /// The number of the first chain, for a job whose run will be merged with others
    #[arg(long, value_name = "K", default_value = "1")]
    first_chain: usize,
}

// The options that change neither the draws nor the file.
#[derive(Clone, Copy, clap::Args)]
pub struct SessionArgs {
    /// The most threads to use; the draws do not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    #[command(flatten)]
    pub format: FormatArg,
    #[command(flatten)]
    pub interval: IntervalArg,
}

impl ChainArgs {
    /// How to sample.
    pub fn options(&self) -> Result<Options> {
        let &Self { seed, chains, draws, warmup, thin, target_accept, first_chain, .. } = self;
        let (sampler, init) = (self.sampler.clone(), self.init.clone());
        let options = Options {
            chains,
            first_chain,
            draws,
            warmup,
            thin,
            seed,
            sampler,
            target_accept,
            init,
        };
        options.check()?;
        options.schedule()?;
        Ok(options)
    }
}

impl SamplingArgs {
    /// How to read the model.
    pub fn model_options(&self) -> ModelOptions {
        let &Self { prior_only, drop_missing, .. } = self;
        ModelOptions { prior_only, drop_missing, ..ModelOptions::default() }
    }

    /// How to sample it.
    pub fn options(&self) -> Result<Options> {
        self.chains.options()
    }

    /// Where to save the run. Without `--out` it is named after the first of `inputs`.
    pub fn output(&self, inputs: &[&Path]) -> Result<Output> {
        if let Some(path) = &self.out {
            if path == "-" || path.is_dir() {
                let what = if path == "-" { "standard output" } else { "a folder" };
                let path = path.display();
                return Err(Error::invalid(format!(
                    "--out needs a file's name, and {path} is {what}"
                )));
            }
            return Output::new(path, self.force, inputs);
        }
        let stem = inputs.first().and_then(|input| input.file_stem()).filter(|stem| *stem != "-");
        let mut name = stem.unwrap_or("mixwell".as_ref()).to_owned();
        name.push(".run");
        Ok(Output::unused(name))
    }

    /// Says what `model` observes and samples, samples it into `output`, and prints the result.
    pub fn sample(&self, model: Model, notes: &[(&str, &str)], output: Output) -> Result<Exit> {
        Warning::of_table(model.table()).iter().for_each(terminal::warn);
        let description = model.description();
        let mut sampler = Sampler::new(model, self.options()?).save_to(output);
        for &(name, text) in notes {
            sampler = sampler.note(name, text);
        }
        let seed = sampler.fit().options().seed.unwrap_or_default();
        terminal::note(format_args!("{}\nseed: {seed}", description.trim_end()));
        self.session.run(sampler, None)
    }
}

impl SessionArgs {
    /// Runs `sampler` to its end or to Ctrl-C, and prints the result.
    pub fn run(self, mut sampler: Sampler<'static>, draws: Option<usize>) -> Result<Exit> {
        let start = Instant::now();
        if let Some(threads) = self.threads {
            sampler = sampler.threads(threads.get());
        }
        let mut watch = Watch::new();
        let fit = sampler.watch(move |progress| watch.update(progress)).run_to(draws)?;
        if let Some(shortfall) = fit.shortfall() {
            terminal::note(format_args!("Interrupted. {shortfall}"));
            return Ok(Exit::Interrupted);
        }
        let path = fit.path().unwrap_or(Path::new(""));
        let (chains, draws) = (fit.chains().len(), fit.draws_per_chain());
        let seconds = mixwell::Digits::Significant(2).show(start.elapsed().as_secs_f64(), 0);
        terminal::note(format_args!(
            "saved: {} ({} of {draws} draws, {seconds} s)\n",
            path.display(),
            counted(chains, "chain")
        ));
        self.print_summary(&fit, path)?;
        Ok(fit.gave_up().map_or(Exit::Success, |how_far| {
            terminal::note(format_args!("error: {how_far}"));
            Exit::Unconverged
        }))
    }

    /// Prints the summary, which for people is cut down to a screen or so.
    fn print_summary(self, fit: &Fit, path: &Path) -> Result<()> {
        let style = Style { interval: self.interval.get(), ..Style::default() };
        if self.format.get().is_exact() {
            let all = Vec::from_iter(0..fit.names().len());
            return summary::show(fit, &fit.summary_in(&all, style), None, self.format);
        }
        let (shown, choice) = match fit.headline().filter(|own| own.len() <= 4 * SUMMARY_ROWS) {
            Some(headline) => (headline, ""),
            None => (
                fit.highlights(SUMMARY_ROWS),
                "Of a long variable these are the first elements and the one that mixes worst.\n",
            ),
        };
        let all = fit.names().len();
        let footnote = (shown.len() < all)
            .then(|| format!("{choice}`{}` prints all {all} rows.", command("summary", path)));
        summary::show(fit, &fit.summary_in(&shown, style), footnote, self.format)
    }
}
