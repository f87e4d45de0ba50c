//! `mixwell estimate RUN EXPRESSION...`

use std::path::PathBuf;

use mixwell::{Frame, Result, Style};

use crate::Exit;
use crate::terminal::{self, FormatArg, IntervalArg};

#[derive(clap::Args)]
#[command(after_help = "\
A comparison is 1 or 0, so its mean is a probability. Any name that `summary` prints can be used.

Example:
  mixwell estimate schools.run \"mu > 0\" \"theta[A] - mu\"")]
pub struct Args {
    /// The run file
    run: PathBuf,
    /// Functions of the parameters, in the model's language; put -- before one that starts with -
    #[arg(value_name = "EXPRESSION", required = true)]
    expressions: Vec<String>,
    #[command(flatten)]
    interval: IntervalArg,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let fit = terminal::open(&self.run)?;
        let mut table = Frame::new();
        for expression in &self.expressions {
            let rows = fit.estimate_in(
                expression,
                Style { interval: self.interval.get(), ..Style::default() },
            )?;
            rows.warnings().iter().for_each(terminal::warn);
            table.append(rows);
        }
        self.format.print(&table)?;
        Ok(Exit::Success)
    }
}
