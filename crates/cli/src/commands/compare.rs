//! `mixwell compare RUN...`

use std::path::PathBuf;

use mixwell::prediction::{Refit, compare_aloud};
use mixwell::{Fit, Result};

use crate::Exit;
use crate::terminal::{self, FormatArg};

#[derive(clap::Args)]
#[command(after_help = "\
Ranks runs by elpd_loo, the log density of each row given the others. It is found by importance \
sampling; rows where that is unreliable (a high Pareto k) are each left out and refitted. \
mcse is the Monte Carlo error of elpd_loo, and weight a run's share in the mixture of them that \
predicts best (stacking).

Example:
  mixwell compare normal.run laplace.run")]
pub struct Args {
    /// Runs that observe the same rows
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The number of folds for --kfold
    #[arg(long, value_name = "K", default_value = "10", value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// Refit every row, whatever its Pareto k: plain K-fold cross-validation
    #[arg(long)]
    kfold: bool,
    /// Refit without each level of this column in turn, to score predictions for new groups
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["kfold", "folds", "no_refit"])]
    leave_out: Option<String>,
    /// Never refit
    #[arg(long, conflicts_with_all = ["kfold", "folds"])]
    no_refit: bool,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let fits: Vec<Fit> =
            self.runs.iter().map(|it| terminal::open_judged(it)).collect::<Result<_>>()?;
        let names: Vec<String> = self.runs.iter().map(|path| path.display().to_string()).collect();
        let runs: Vec<(&str, &Fit)> = names.iter().map(String::as_str).zip(&fits).collect();
        let refit = match (self.no_refit, self.kfold) {
            (true, _) => Refit::Never,
            (_, true) => Refit::All(self.folds as usize),
            _ => self.leave_out.as_deref().map_or(Refit::Unreliable, Refit::Groups),
        };
        let comparison = compare_aloud(&runs, refit, |name, folds| {
            terminal::note(format_args!("refitting {name} (folds: {folds})"));
        })?;
        self.format.print(&comparison.table())?;
        comparison.conclusion().into_iter().try_for_each(|words| self.format.remark(words))?;
        comparison.warnings().iter().for_each(terminal::warn);
        Ok(Exit::Success)
    }
}
