//! The commands, a file each: `Args` for clap, and `Args::run`.

mod completions;
mod export;
mod merge;
mod summary;

use mixwell::Result;

use crate::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a run's estimates and diagnostics, and the verdict
    Summary(summary::Args),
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
            Self::Export(args) => args.run(),
            Self::Merge(args) => args.run(),
            Self::Summary(args) => args.run(),
        }
    }
}
