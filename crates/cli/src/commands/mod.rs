//! The commands, a file each: `Args` for clap, and `Args::run`.

mod completions;
mod estimate;
mod export;
mod merge;
mod resume;
mod sample;
pub mod summary;

use mixwell::Result;

use crate::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Sample a model's posterior, save the run, and print its summary
    Sample(sample::Args),
    /// Finish a run that was stopped, or make it longer
    Resume(resume::Args),
    /// Print a run's estimates and diagnostics, and the verdict
    Summary(summary::Args),
    /// Summarise any function of the parameters, such as "w0 > w1"
    Estimate(estimate::Args),
    /// Write a run's draws as CSV, Parquet, or Zarr for ArviZ
    Export(export::Args),
    /// Join chains that ran on different machines
    Merge(merge::Args),
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Completions(args) => args.run(),
            Self::Estimate(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Resume(args) => args.run(),
            Self::Sample(args) => args.run(),
            Self::Summary(args) => args.run(),
        }
    }
}
