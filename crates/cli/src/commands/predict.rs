//! `mixwell predict RUN [NEW]`

use mixwell::Result;

use crate::Exit;
use crate::rows::RowsArgs;
use crate::terminal::{self, FormatArg};

#[derive(clap::Args)]
#[command(mut_arg("format", |format| format.default_value("csv")), after_help = "\
Prints a line for each row, in order. mean, q5 and q95 are of the expected value, and pred_q5 and \
pred_q95 of a new observation. For classes there are predicted and each p[LEVEL].

Example:
  mixwell predict iris.run flowers.csv > predictions.csv")]
pub struct Args {
    #[command(flatten)]
    rows: RowsArgs,
    /// What to predict, if the model observes several things
    #[arg(long, value_name = "NAME")]
    response: Option<String>,
    /// Use at most this many draws, evenly spaced [default: all]
    #[arg(long, value_name = "N")]
    draws: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let draws = self.draws.map(usize::from);
        let table = self
            .rows
            .with(|rows| rows.response(self.response.as_deref()).draws(draws).predict())?;
        table.warnings().iter().for_each(terminal::warn);
        self.format.print(&table)?;
        Ok(Exit::Success)
    }
}
