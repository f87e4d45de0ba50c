//! `mixwell resume RUN [--draws N]`

use std::path::PathBuf;

use mixwell::{Fit, Result, Sampler};

use crate::Exit;
use crate::sampling::SessionArgs;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  mixwell resume schools.run --draws 4000")]
pub struct Args {
    /// The run file, which is added to
    run: PathBuf,
    /// Draws that each chain should have in all [default: what the run set out to make]
    #[arg(long, value_name = "N")]
    draws: Option<usize>,
    #[command(flatten)]
    session: SessionArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        // A classic log's own refusal names the command that continues it.
        let of_log = || mixwell::open(&self.run).ok().filter(Fit::is_classic)?.model().err();
        let sampler = Sampler::resume_file(&self.run).map_err(|error| of_log().unwrap_or(error))?;
        self.session.run(sampler, self.draws)
    }
}
