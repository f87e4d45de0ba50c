//! `mixwell simulate RUN [NEW]`

use std::num::NonZeroUsize;

use mixwell::{Fit, Result};

use crate::rows::RowsArgs;
use crate::{Exit, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Prints CSV: the table, with all that the model observes drawn afresh, once for each data set. The \
column .draw numbers them. A run made with --prior-only gives data sets from the prior.

Example:
  mixwell simulate schools.run --draws 10 > simulated.csv")]
pub struct Args {
    #[command(flatten)]
    rows: RowsArgs,
    /// The number of data sets, each from its own draw; at most the run's draws
    #[arg(long, value_name = "N", default_value = "1")]
    draws: NonZeroUsize,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        self.rows.read_by(Fit::reader_of_all_columns, |rows| {
            let simulator = rows.draws(Some(self.draws.get())).simulator()?;
            simulator.warnings().iter().for_each(terminal::warn);
            terminal::print(|out| simulator.write_csv(out))
        })?;
        Ok(Exit::Success)
    }
}
