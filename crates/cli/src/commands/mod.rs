//! The commands, a file each: `Args` for clap, and `Args::run`.

mod completions;

use mixwell::Result;

use crate::Exit;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Completions(args) => args.run(),
        }
    }
}
