//! The commands that set or show where a chain is: its variables, step sizes and seed.

use std::io::{self, Write};
use std::path::Path;

use mixwell_mcmc::chain_rng;
use mixwell_text::printf::G;

use super::{derivatives, open_before_iterations, present, record};
use crate::arguments::{is_positive, number};
use crate::{Appender, Arguments, Entry, Failure, Log, Name, Out, Outcome, Program, Setting};

pub const DIST_INITIAL: Program = Program {
    name: "dist-initial",
    purpose: "Set the state that the chain starts from",
    usage: "log-file { var=value }",
    details: "The state is stored at index 0. Variables that are not named start at zero.",
    run: initial,
};

pub const DIST_DISPLAY: Program = Program {
    name: "dist-display",
    purpose: "Print the state variables at one index",
    usage: "log-file [ index ]",
    details: "The index is by default the last.",
    run: display,
};

pub const DIST_STEPSIZES: Program = Program {
    name: "dist-stepsizes",
    purpose: "Set, show or check each variable's own step size",
    usage: "\
log-file { var=value }
log-file [ index ]
[ -b ] log-file index delta",
    details: "\
An operation's step size multiplies these. Variables that are not named get one.
The last form compares them with those that the energy's second derivatives suggest at the state
with that index, taking differences over delta; -b prints only the numbers, in full.",
    run: step_sizes,
};

pub const RAND_SEED: Program = Program {
    name: "rand-seed",
    purpose: "Set the random number seed, or show it",
    usage: "log-file [ seed ]",
    details: "Without this command the seed is 1. It may be given again between runs of dist-mc.",
    run: seed,
};

fn initial(args: &mut Arguments, _: &mut Out) -> Outcome {
    let (mut appender, log) = open_before_iterations(args.path()?, "the starting point")?;
    let position = assign(&args.rest(), &log, 0.0, "a number", f64::is_finite)?;
    appender.push(&Entry { position, ..Entry::default() })?;
    Ok(appender.flush()?)
}

fn display(args: &mut Arguments, out: &mut Out) -> Outcome {
    let (path, index) = (args.path()?, args.index()?);
    args.finish()?;
    let mut log = Log::open(path)?;
    let model = log.model()?;
    let entry = state_at(&mut log, index, model.state().len())?;
    writeln!(out, "\nSTATE VARIABLES IN FILE \"{}\" WITH INDEX {}\n", path.display(), entry.index)?;
    Ok(print_variables(model.state(), &entry.position, out)?)
}

/// The state at `index`, or the last one.
pub(super) fn state_at(log: &mut Log, index: Option<i64>, dim: usize) -> Outcome<Entry> {
    let index = index.or(log.last_entry_index()).ok_or_else(|| log.lacks("state yet"))?;
    Ok(log.entry(index, dim)?.ok_or_else(|| log.lacks(format_args!("state at index {index}")))?)
}

fn step_sizes(args: &mut Arguments, out: &mut Out) -> Outcome {
    let (bare, path) = (args.eat("-b"), args.path()?);
    if let Some(first) = args.take_if(|word| word.contains('=')) {
        let (mut appender, log) = Appender::open(path)?;
        let words = [vec![first], args.rest()].concat();
        let sizes = assign(&words, &log, 1.0, "a positive step size", is_positive)?;
        return record(&mut appender, present(&log), Setting::StepSizes(sizes));
    }
    let (index, delta) = (args.index()?, args.optional("a positive delta", is_positive)?);
    args.finish()?;
    match index.zip(delta) {
        Some((index, delta)) => derivatives::check_step_sizes(path, index, delta, bare, out),
        None => show_step_sizes(path, index, out),
    }
}

fn show_step_sizes(path: &Path, index: Option<i64>, out: &mut Out) -> Outcome {
    let log = Log::open(path)?;
    let found = log.latest(index.unwrap_or(i64::MAX), Setting::step_sizes);
    let Some((_, sizes)) = found.filter(|&(at, _)| index.is_none_or(|index| index == at)) else {
        return Ok(writeln!(out, "\nNo stepsize specification found\n")?);
    };
    match index {
        Some(index) => writeln!(out, "\nSTEPSIZE SPECIFICATIONS AT INDEX {index} IN LOG FILE:\n")?,
        None => writeln!(out, "\nLAST STEPSIZE SPECIFICATIONS IN LOG FILE:\n")?,
    }
    Ok(print_variables(log.model()?.state(), sizes, out)?)
}

fn seed(args: &mut Arguments, out: &mut Out) -> Outcome {
    let (path, seed) =
        (args.path()?, args.optional("a seed, which is a whole number from 0 up", |_: u64| true)?);
    args.finish()?;
    if let Some(seed) = seed {
        let (mut appender, log) = Appender::open(path)?;
        let index = log.last_index().ok_or_else(|| log.lacks("records"))?;
        return record(&mut appender, index, Setting::Random(chain_rng(seed, 0), Some(seed)));
    }
    Ok(match Log::open(path)?.latest(0, Setting::seed) {
        Some((_, seed)) => writeln!(out, "\nRandom number seed: {seed}\n"),
        None => writeln!(out, "\nNo random number seed stored in log file with index -1\n"),
    }?)
}

/// A value for each state variable, from words of the form `var=value`.
fn assign(
    words: &[&str],
    log: &Log,
    default: f64,
    what: &str,
    allowed: fn(f64) -> bool,
) -> Outcome<Vec<f64>> {
    let model = log.model()?;
    let mut values = vec![default; model.state().len()];
    for word in words {
        let (name, value) = word
            .split_once('=')
            .ok_or_else(|| Failure::usage(format!("expected var=value, not `{word}`")))?;
        let place =
            Name::parse(name.trim()).and_then(|name| model.state().binary_search(&name).ok());
        let place = place.ok_or_else(|| log.lacks(format_args!("state variable `{name}`")))?;
        values[place] = number(value.trim(), what, allowed)?;
    }
    Ok(values)
}

/// A column for each letter.
fn print_variables(names: &[Name], values: &[f64], out: &mut Out) -> io::Result<()> {
    let variables: Vec<_> = names.iter().zip(values).collect();
    let columns: Vec<_> = variables.chunk_by(|a, b| a.0.letter() == b.0.letter()).collect();
    for row in 0..columns.iter().map(|column| column.len()).max().unwrap_or(0) {
        for column in &columns {
            match column.get(row) {
                Some(&(name, &value)) => write!(out, "{name:>5} = {:<10}", G(value))?,
                None => write!(out, "{:18}", "")?,
            }
        }
        writeln!(out)?;
    }
    writeln!(out)
}
