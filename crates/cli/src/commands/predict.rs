//! `mixwell predict RUN [NEW]`

use mixwell::Result;

use crate::Exit;
use crate::estimand::EstimandArgs;
use crate::rows::RowsArgs;
use crate::terminal::{self, FormatArg, IntervalArg};

#[derive(clap::Args)]
#[command(mut_arg("format", |format| format.default_value("csv")), after_help = "\
Prints a line for each row, in order. mean, q5, q95 and median are of the expected value, and pred_q5 \
and pred_q95 of a new observation. For classes there are predicted, and each p[LEVEL] with its \
q5[LEVEL] and q95[LEVEL].

Example:
  mixwell predict iris.run flowers.csv > predictions.csv")]
pub struct Args {
    #[command(flatten)]
    rows: RowsArgs,
    #[command(flatten)]
    estimand: EstimandArgs,
    #[command(flatten)]
    interval: IntervalArg,
    /// Print a line for each row and draw
    #[arg(long)]
    per_draw: bool,
    /// Use at most this many draws, evenly spaced [default: all]
    #[arg(long, value_name = "N")]
    draws: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let draws = self.draws.map(usize::from);
        let table = self.rows.with(|rows| {
            let rows =
                rows.estimand(self.estimand.get()).interval(self.interval.get()).draws(draws);
            if self.per_draw { rows.predict_draws() } else { rows.predict() }
        })?;
        table.warnings().iter().for_each(terminal::warn);
        self.format.print(&table)?;
        Ok(Exit::Success)
    }
}
