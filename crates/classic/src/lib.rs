//! The `dist` family of commands from Radford Neal's Flexible Bayesian Modeling software (FBM).
//!
//! They take FBM's arguments and print its layouts, so that existing scripts go on working. Each is
//! a row of `commands::PROGRAMS`. Their formulas lower to the same graph as model text does, and a
//! [`Log`] reads as a run of one chain.

mod arguments;
mod commands;
mod failure;
mod install;
mod language;
mod log;
mod quantities;

use std::ffi::OsString;
use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::path::Path;

use arguments::Arguments;
use commands::PROGRAMS;
use failure::{Failure, Outcome, note};
pub use language::*;
pub use log::*;

/// Buffered standard output.
type Out = BufWriter<StdoutLock<'static>>;

/// One command.
struct Program {
    name: &'static str,
    /// What it does, in a line.
    purpose: &'static str,
    /// Its forms, one a line, without its name.
    usage: &'static str,
    /// The rest of its help.
    details: &'static str,
    run: fn(&mut Arguments, &mut Out) -> Outcome,
}

impl Program {
    fn named(name: &str) -> Option<&'static Self> {
        PROGRAMS.iter().find(|program| program.name == name)
    }

    fn usage(&self) -> String {
        let forms: Vec<_> =
            self.usage.lines().map(|form| format!("{} {form}", self.name)).collect();
        format!("Usage: {}", forms.join("\n   or: "))
    }

    fn invoke(&self, args: &[OsString]) -> u8 {
        conclude(
            self.name,
            || self.usage(),
            |out| {
                if args.iter().any(|arg| arg == "--help") {
                    return Ok(writeln!(
                        out,
                        "{}\n\n{}\n\n{}",
                        self.purpose,
                        self.usage(),
                        self.details
                    )?);
                }
                (self.run)(&mut Arguments::new(args)?, out)
            },
        )
    }
}

/// If `args` call one of the programs that `install` makes, runs it and gives its exit status.
pub fn run_installed(args: &[OsString]) -> Option<u8> {
    let (called, rest) = args.split_first()?;
    Some(Program::named(Path::new(called).file_stem()?.to_str()?)?.invoke(rest))
}

/// Runs `mixwell classic ARGS`, and gives its exit status. `called` is what mixwell was called as.
pub fn run(called: &Path, args: &[OsString]) -> u8 {
    let name = args.first().map(|name| name.to_string_lossy());
    if let Some(program) = name.as_deref().and_then(Program::named) {
        return program.invoke(&args[1..]);
    }
    conclude("mixwell classic", overview, |out| match name.as_deref() {
        Some("install") if args.iter().all(|arg| arg != "--help") => {
            install::install(called, &mut Arguments::new(&args[1..])?, out)
        }
        Some("install" | "--help" | "-h") => Ok(writeln!(out, "{}", overview())?),
        Some(name) => Err(Failure::usage(format!("no command is called `{name}`"))),
        None => Err(Failure::usage("name a command")),
    })
}

fn overview() -> String {
    let rows: String = PROGRAMS.iter().map(|p| format!("\n  {:16}{}", p.name, p.purpose)).collect();
    format!(
        "Usage: mixwell classic NAME [ARG]...   run a command; each has --help\n   \
         or: mixwell classic install DIR      put programs of these names in DIR\n{rows}"
    )
}

/// Does `work`, reports any failure under `name`, and gives the exit status.
fn conclude(name: &str, usage: impl Fn() -> String, work: impl FnOnce(&mut Out) -> Outcome) -> u8 {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let outcome = work(&mut out);
    let flushed = out.flush();
    let message = match outcome.and(flushed.map_err(Failure::Output)) {
        Ok(()) => return 0,
        // A reader that has seen enough, as `head` does, is no error.
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => return 0,
        Err(Failure::Output(error)) => format!("cannot write to standard output: {error}"),
        Err(Failure::Usage(message)) => format!("{message}\n{}", usage()),
        Err(Failure::Refusal(message)) => message,
    };
    note(format_args!("{name}: {message}"));
    1
}
