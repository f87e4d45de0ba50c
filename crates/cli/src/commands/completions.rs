//! `mixwell completions SHELL`

use clap::CommandFactory;
use clap_complete::Shell;
use mixwell::Result;

use crate::{Cli, Exit, terminal};

#[derive(clap::Args)]
#[command(after_help = "Example, for ~/.bashrc:\n  source <(mixwell completions bash)")]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        // The generator panics on a failed write, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mixwell", &mut script);
        terminal::print(|out| out.write_all(&script))?;
        Ok(Exit::Success)
    }
}
