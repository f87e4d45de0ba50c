//! The `mixwell` command: arguments in, text out. The statistics are the library's.

mod commands;
mod estimand;
mod reading;
mod rows;
mod runs;
mod sampling;
mod signals;
mod terminal;
mod watch;

use std::ffi::OsString;

use clap::Parser;

use commands::Command;

/// Bayesian inference from a formula and a table
#[derive(Parser)]
#[command(name = "mixwell", bin_name = "mixwell", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  mixwell fit \"Species ~ .\" iris.csv
  mixwell sample schools.mw schools.csv --out schools.run
  mixwell estimate schools.run \"mu > 0\"";

/// How a command ended, as its exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Success = 0,
    Failure = 1,
    Usage = 2,
    /// A run that judges itself reached its cap without passing.
    Unconverged = 3,
    /// Stopped by a signal, with the draws so far saved. The process then ends by that signal.
    Interrupted = 130,
}

/// Runs the command that `args` give, the first being the program's name, and returns its exit status.
///
/// It takes over the process, which it ends on a signal or for want of memory.
pub fn run(args: impl IntoIterator<Item: Into<OsString> + Clone>) -> u8 {
    signals::listen();
    let args = Vec::from_iter(args.into_iter().map(Into::into));
    let status = mixwell::panics::reported(|| dispatch(&args));
    signals::received().map_or(status, |signal| signals::end_by(signal))
}

fn dispatch(args: &[OsString]) -> u8 {
    if let Some(status) = mixwell::classic::run_installed(args) {
        return status;
    }
    let exit = match Cli::try_parse_from(args) {
        Ok(cli) => {
            mixwell::within_memory(|| cli.command.run(args[0].as_ref())).unwrap_or_else(|error| {
                terminal::note(format_args!("error: {error}"));
                match error {
                    mixwell::Error::Interrupted => Exit::Interrupted,
                    _ => Exit::Failure,
                }
            })
        }
        Err(message) => {
            // Nobody is left to tell if this fails.
            let _ = message.print();
            if message.use_stderr() { Exit::Usage } else { Exit::Success }
        }
    };
    exit as u8
}
