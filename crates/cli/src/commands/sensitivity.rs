//! `mixwell sensitivity RUN [VARIABLE...]`

use std::path::PathBuf;

use mixwell::Result;

use crate::Exit;
use crate::terminal::{self, FormatArg};

#[derive(clap::Args)]
#[command(after_help = "\
Each figure is how fast a variable's posterior moves as the prior, or the likelihood, is raised to a
power. From 0.05 it is sensitive.

Example:
  mixwell sensitivity schools.run mu tau")]
pub struct Args {
    /// The run file
    run: PathBuf,
    /// Show only these, such as sigma or "b[age]" [default: a formula's main estimates, or all]
    #[arg(value_name = "VARIABLE")]
    variables: Vec<String>,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let table = mixwell::sensitivity::of_run(&mixwell::open(&self.run)?, &self.variables)?;
        table.warnings().iter().for_each(terminal::warn);
        self.format.print(&table)?;
        Ok(Exit::Success)
    }
}
