//! The `mixwell` program.

use std::process::ExitCode;

fn main() -> ExitCode {
    mixwell_cli::run(std::env::args_os()).into()
}
