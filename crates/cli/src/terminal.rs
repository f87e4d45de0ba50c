//! Standard output for results and standard error for the rest. Neither panics on a closed pipe,
//! as `println!` would.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mixwell::text::printable_lines;
use mixwell::{Error, Fit, Format, Frame, Interval, Result};

/// Writes to standard output: exactly to a file or a pipe, but with no control characters to a screen.
pub fn print(contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let is_screen = io::stdout().is_terminal();
    print_raw(|out| if is_screen { contents(&mut Printable(out)) } else { contents(out) })
}

/// Spells out control characters. Each write must hold whole characters.
struct Printable<'a>(&'a mut dyn Write);

impl Write for Printable<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.write_all(printable_lines(&String::from_utf8_lossy(text)).as_bytes())?;
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Writes a line for people to standard output.
pub fn say(words: impl Display) -> Result<()> {
    print_raw(|out| writeln!(Printable(out), "{words}"))
}

/// Writes to standard output. A reader that has seen enough, as `head` does, is no error.
pub fn print_raw(contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match contents(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(Error::io("write to", Path::new("standard output"))),
    }
}

/// Writes a line to standard error.
pub fn note(message: impl Display) {
    // Nobody is left to tell if this fails.
    let _ = io::stderr().write_all(printable_lines(&format!("{message}\n")).as_bytes());
}

/// Writes a warning to standard error.
pub fn warn(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// Opens a run that has draws, with a warning if it is partial.
pub fn open(path: &Path) -> Result<Fit> {
    let fit = mixwell::open(path)?;
    fit.require_draws()?;
    fit.shortfall().inspect(|shortfall| warn(shortfall));
    Ok(fit)
}

/// The same, with a warning too if it has not converged.
pub fn open_judged(path: &Path) -> Result<Fit> {
    let fit = mixwell::open(path)?;
    fit.require_draws()?;
    fit.warnings(None).iter().for_each(warn);
    Ok(fit)
}

// The `--interval` option.
#[derive(Clone, Copy, clap::Args)]
pub struct IntervalArg {
    /// The probability inside each interval
    #[arg(long, value_name = "P", default_value = "0.9")]
    interval: Interval,
}

impl IntervalArg {
    /// The interval that was chosen.
    pub fn get(self) -> Interval {
        self.interval
    }
}

// The `--format` option. A doc comment here would become the help of every command that has it.
#[derive(Clone, Copy, clap::Args)]
pub struct FormatArg {
    /// How to print the table; csv and json carry every digit and nothing else
    #[arg(long, default_value = "table", value_parser = PossibleValuesParser::new(FORMATS).try_map(|name| name.parse::<Format>()))]
    format: Format,
}

const FORMATS: [&str; 6] = ["table", "csv", "json", "markdown", "latex", "html"];

impl FormatArg {
    /// The format that was chosen.
    pub fn get(self) -> Format {
        self.format
    }

    /// Prints a table to standard output.
    pub fn print(self, frame: &Frame) -> Result<()> {
        print(|out| frame.write(out, self.get()))
    }

    /// Prints words that go with a table: below it for people, and to standard error otherwise.
    pub fn remark(self, words: impl Display) -> Result<()> {
        match self.get() {
            Format::Table => say(format_args!("\n{words}")),
            _ => {
                note(words);
                Ok(())
            }
        }
    }
}
