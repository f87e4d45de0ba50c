//! `mixwell evidence RUN...`

use std::path::PathBuf;

use mixwell::evidence::DEFAULT_RUNS;
use mixwell::prelude::*;
use mixwell::{Digits, Frame, Result};

use crate::Exit;
use crate::terminal::{self, FormatArg};

#[derive(clap::Args)]
#[command(after_help = "\
Every prior must be proper, and the result depends on how wide each is. For two models of the same
data, the difference in log_evidence is the log of the Bayes factor.

Example:
  mixwell evidence pooled.run schools.run")]
pub struct Args {
    /// Run files, or classic logs
    #[arg(value_name = "RUN", required = true)]
    paths: Vec<PathBuf>,
    /// Annealing runs for each; four times as many halve the standard error
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RUNS)]
    runs: usize,
    /// Seed of the random numbers [default: the run's]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let estimate = |path: &PathBuf| terminal::open(path)?.evidence(self.runs, self.seed);
        let found = self.paths.iter().map(estimate).collect::<Result<Vec<_>>>()?;
        let table = Frame::new()
            .text("run", self.paths.iter().map(|path| path.display().to_string()))
            .numbers(
                "log_evidence",
                found.iter().map(|each| each.log_evidence),
                Digits::Decimals(3),
            )
            .numbers("se", found.iter().map(|each| each.error), Digits::Significant(2))
            .integers("temperatures", found.iter().map(|each| each.temperatures as i64))
            .numbers(
                "effective_runs",
                found.iter().map(|each| each.effective_runs),
                Digits::Decimals(0),
            );
        self.format.print(&table)?;
        Ok(Exit::Success)
    }
}
