//! `mixwell export RUN FILE`

use std::path::PathBuf;

use mixwell::Result;
use mixwell::export::Extras;
use mixwell::prelude::*;

use crate::{Exit, terminal};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  mixwell export schools.run draws.csv")]
pub struct Args {
    /// The run file
    run: PathBuf,
    /// Where to write: a name ending in .csv, .parquet or .zarr, or - for CSV on standard output
    file: PathBuf,
    /// Add each row's log likelihood in each draw (.zarr only)
    #[arg(long)]
    log_likelihood: bool,
    /// Add a new observation of each row in each draw (.zarr only)
    #[arg(long)]
    predictions: bool,
    /// Replace FILE if it exists
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let fit = terminal::open(&self.run)?;
        let extras = Extras { log_likelihood: self.log_likelihood, predictions: self.predictions };
        if self.file.as_os_str() == "-" {
            extras.refuse_in_table()?;
            terminal::print(|out| fit.write_csv(out))?;
        } else {
            fit.export(&self.file, extras, self.force)?;
        }
        Ok(Exit::Success)
    }
}
