//! `mixwell resume RUN [--draws N]`

use std::path::PathBuf;

use mixwell::{Result, Sampler};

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
        self.session.run(Sampler::resume_file(&self.run)?, self.draws)
    }
}
