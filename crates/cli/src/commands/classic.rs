//! `mixwell classic`. Its commands have grammars of their own, so their arguments pass through whole.

use std::ffi::OsString;
use std::path::Path;

use mixwell::Result;

use crate::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// A command and its arguments, or `install DIR`; `mixwell classic --help` lists the commands
    #[arg(value_name = "NAME", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

impl Args {
    pub fn run(self, called: &Path) -> Result<Exit> {
        Ok(if mixwell::classic::run(called, &self.words) == 0 {
            Exit::Success
        } else {
            Exit::Failure
        })
    }
}
