//! The commands, a file each: `Args` for clap, and `Args::run`.

mod calibrate;
mod classic;
mod compare;
mod completions;
mod effects;
mod estimate;
mod evaluate;
mod evidence;
mod export;
mod fit;
mod merge;
mod plot;
mod predict;
mod report;
mod resume;
mod sample;
mod sensitivity;
mod simulate;
pub mod summary;

use std::path::Path;

use mixwell::Result;

use crate::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Fit a regression formula, such as "y ~ x + (1 | g)"
    Fit(fit::Args),
    /// Sample a model's posterior, save the run, and print its summary
    Sample(sample::Args),
    /// Finish a run that was stopped, or make it longer
    Resume(resume::Args),
    /// Print a run's estimates and diagnostics, and the verdict
    Summary(summary::Args),
    /// Summarise any function of the parameters, such as "w0 > w1"
    Estimate(estimate::Args),
    /// Average predictions as columns are varied, with contrasts and slopes
    Effects(effects::Args),
    /// Measure how much each estimate depends on the priors, by power-scaling
    Sensitivity(sensitivity::Args),
    /// Predict each row of the fitted table or of a new one
    Predict(predict::Args),
    /// Score a run's predictions: in sample and by leave-one-out, or on new rows
    Evaluate(evaluate::Args),
    /// Rank runs by leave-one-out cross-validation
    Compare(compare::Args),
    /// Estimate the log marginal likelihood, by annealing
    Evidence(evidence::Args),
    /// Draw data sets from a run's posterior, or from its prior
    Simulate(simulate::Args),
    /// Draw a picture of runs, in the terminal or as SVG, PNG or PDF
    Plot(plot::Args),
    /// Write one HTML page about a run, with its verdict and pictures
    Report(report::Args),
    /// Check the sampler on a model, by fitting data simulated from its prior
    Calibrate(calibrate::Args),
    /// Write a run's draws as CSV, Parquet, or Zarr for ArviZ
    Export(export::Args),
    /// Join chains that ran on different machines
    Merge(merge::Args),
    /// Run one of FBM's formula commands, or install them as programs
    #[command(disable_help_flag = true)]
    Classic(classic::Args),
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    /// `called` is the name that the program was run by.
    pub fn run(self, called: &Path) -> Result<Exit> {
        match self {
            Self::Classic(args) => args.run(called),
            Self::Calibrate(args) => args.run(),
            Self::Compare(args) => args.run(),
            Self::Completions(args) => args.run(),
            Self::Effects(args) => args.run(),
            Self::Estimate(args) => args.run(),
            Self::Evaluate(args) => args.run(),
            Self::Evidence(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Fit(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Plot(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Resume(args) => args.run(),
            Self::Sample(args) => args.run(),
            Self::Sensitivity(args) => args.run(),
            Self::Simulate(args) => args.run(),
            Self::Summary(args) => args.run(),
        }
    }
}
