//! `mixwell effects RUN [COLUMN...]`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mixwell::effects::{Contrast, Effects};
use mixwell::prediction::Predictor;
use mixwell::{Format, Result};

use crate::Exit;
use crate::estimand::{EstimandArgs, SettingArgs};
use crate::terminal::{self, FormatArg, IntervalArg};

#[derive(clap::Args)]
#[command(after_help = "\
Sets the columns to each level, or along a grid, in every row, and averages the expected response \
over the rows. Successes in trials are given as probabilities.

Examples:
  mixwell effects trial.run arm --contrast baseline --interval 0.95
  mixwell effects trial.run age --slope --by sex
  mixwell effects poll.run --over census.csv --weights people --by region --groups fitted")]
pub struct Args {
    /// The run file, from `fit` or `sample`
    run: PathBuf,
    /// The columns to set [default: none, which gives the average prediction]
    #[arg(value_name = "COLUMN")]
    columns: Vec<String>,
    /// Differences between levels, each the later less the earlier
    #[arg(long, value_parser = PossibleValuesParser::new(["pairwise", "baseline", "sequential"]).try_map(|name| name.parse::<Contrast>()))]
    contrast: Option<Contrast>,
    /// Ratios in place of differences
    #[arg(long)]
    ratio: bool,
    /// The average derivative along each column that is a number
    #[arg(long)]
    slope: bool,
    /// Average within each level's own rows
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    #[command(flatten)]
    at: SettingArgs,
    /// The number of points in a grid [default: 11, or the column's values if it has few]
    #[arg(long, value_name = "N")]
    points: Option<usize>,
    /// Average over the rows of this table [default: the fitted rows]
    #[arg(long, value_name = "TABLE")]
    over: Option<PathBuf>,
    /// The column that weighs the rows [default: the weights of the fit, for its own rows]
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
    #[command(flatten)]
    estimand: EstimandArgs,
    /// The chance of surviving past each of these times, in place of the mean
    #[arg(long, value_name = "TIMES", value_delimiter = ',', allow_hyphen_values = true)]
    survival: Vec<f64>,
    /// Print a line for each effect and draw
    #[arg(long)]
    per_draw: bool,
    /// Use at most this many draws, evenly spaced [default: all]
    #[arg(long, value_name = "N")]
    draws: Option<NonZeroUsize>,
    /// The seed for the effects of new groups [default: the run's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    interval: IntervalArg,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let fit = mixwell::open(&self.run)?;
        fit.require_draws()?;
        let read = |path: &PathBuf| fit.reader_of_all_columns().read(path);
        let over = self.over.as_ref().map(read).transpose()?;
        Predictor::new(&fit, over.as_ref()).warnings()?.iter().for_each(terminal::warn);
        let effects = Effects {
            columns: self.columns,
            by: self.by,
            at: self.at.get()?,
            points: self.points,
            contrast: self.contrast,
            ratio: self.ratio,
            slope: self.slope,
            over: over.as_ref(),
            weights: self.weights.as_deref(),
            estimand: self.estimand.get(),
            times: self.survival,
            draws: self.draws.map(usize::from),
            seed: self.seed,
            work: None,
        };
        let found = effects.compute(&fit)?;
        let table =
            if self.per_draw { found.draws_table() } else { found.table(self.interval.get()) };
        table.warnings().iter().for_each(terminal::warn);
        self.format.print(&table)?;
        if self.format.get() == Format::Table && found.groups.is_some() {
            self.format.remark(found.about_groups())?;
        }
        Ok(Exit::Success)
    }
}
