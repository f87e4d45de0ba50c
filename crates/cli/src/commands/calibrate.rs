//! `mixwell calibrate MODEL [DATA]`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mixwell::calibrate::{Calibrator, DEFAULT_SIMULATIONS};
use mixwell::{Model, ModelOptions, Result, Warning};

use crate::reading::ReadingArgs;
use crate::sampling::ChainArgs;
use crate::terminal::FormatArg;
use crate::{Exit, terminal, watch};

#[derive(clap::Args)]
#[command(after_help = "\
Each data set is simulated from a draw of the prior, and fitted as `mixwell sample` would fit it. If \
the posteriors are right, 50% and 90% intervals cover the true values that often (cover50, cover90), \
and bias_z and width_z are standard normal. They are positive if the posterior is too high or too wide.

Example:
  mixwell calibrate schools.mw schools.csv --seed 1")]
pub struct Args {
    /// The model's file. Its priors must be proper
    model: PathBuf,
    /// The table, for its predictors and groups. What the model observes is simulated afresh
    data: Option<PathBuf>,
    /// The number of data sets to simulate and fit
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SIMULATIONS)]
    simulations: usize,
    /// Simulate from this model, to check that MODEL is the same one written another way
    #[arg(long, value_name = "MODEL")]
    simulate_from: Option<PathBuf>,
    /// Leave out rows that have a missing cell in a column that the model uses
    #[arg(long)]
    drop_missing: bool,
    #[command(flatten)]
    reading: ReadingArgs,
    /// The most threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    chains: ChainArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let options = self.chains.options()?;
        let text = mixwell::read_model(&self.model)?;
        let other = self.simulate_from.as_deref().map(mixwell::read_model).transpose()?;
        let texts = [&text].into_iter().chain(&other);
        let table = self.data.as_ref().map(|path| self.reading.read(path, texts)).transpose()?;
        let reading = ModelOptions { drop_missing: self.drop_missing, ..ModelOptions::default() };
        let build = |text: &str| Model::new(text, table.as_ref(), &reading);
        let (model, generator) = (build(&text)?, other.as_deref().map(build).transpose()?);
        Warning::of_table(model.table()).iter().for_each(terminal::warn);
        let mut calibrator = Calibrator::new(&model, options)
            .simulate_from(generator.as_ref().unwrap_or(&model))
            .simulations(self.simulations);
        if let Some(threads) = self.threads {
            calibrator = calibrator.threads(threads.get());
        }
        terminal::note(format_args!(
            "{}\nseed: {}",
            model.description().trim_end(),
            calibrator.seed()
        ));
        let bar = watch::counter(self.simulations, "data sets");
        let calibration = calibrator.run(|| bar.inc(1))?;
        drop(bar);
        self.format.print(&calibration.table())?;
        self.format.remark(calibration)?;
        Ok(Exit::Success)
    }
}
