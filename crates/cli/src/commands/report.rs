//! `mixwell report RUN`

use std::path::PathBuf;

use mixwell::{Output, Result};

use crate::{Exit, terminal};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  mixwell report schools.run --out schools.html")]
pub struct Args {
    /// The run file
    run: PathBuf,
    /// The page to write [default: a new name beside the run]
    #[arg(short, long, value_name = "FILE.html")]
    out: Option<PathBuf>,
    /// Replace the file named by --out if it exists
    #[arg(long)]
    force: bool,
    /// The page's heading [default: the formula, or the run's name]
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    interval: terminal::IntervalArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let output = match self.out {
            Some(path) => Output::new(path, self.force, &[&self.run])?,
            None => Output::unused(self.run.with_extension("html")),
        };
        let page = mixwell::report_within(
            &terminal::open(&self.run)?,
            self.title.as_deref(),
            self.interval.get(),
        )?;
        let path = output.write(|out| out.write_all(page.as_bytes()))?;
        terminal::note(format_args!("saved: {}", path.display()));
        Ok(Exit::Success)
    }
}
