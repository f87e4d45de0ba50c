//! The commands, and the table of them.

mod calc;
mod data_spec;
mod derivatives;
mod dist_mc;
mod dist_spec;
mod estimates;
mod generate;
mod listing;
mod logs;
mod mc_spec;
mod mean;
mod plot;
mod series;
mod state;
mod tables;
mod tempering;

use std::io::{self, Read};
use std::path::Path;

use crate::{Appender, Failure, Log, Outcome, Program, Setting};

/// In the order of a typical session.
pub const PROGRAMS: &[Program] = &[
    dist_spec::DIST_SPEC,
    data_spec::DATA_SPEC,
    state::DIST_INITIAL,
    state::DIST_STEPSIZES,
    state::RAND_SEED,
    tempering::MC_TEMP_SCHED,
    mc_spec::MC_SPEC,
    dist_mc::DIST_MC,
    state::DIST_DISPLAY,
    tables::DIST_TBL,
    tables::DIST_PLT,
    plot::PLOT,
    plot::PLOT_POINTS,
    tables::DIST_HIST,
    estimates::DIST_EST,
    estimates::MC_AIS,
    generate::DIST_GEN,
    generate::DIST_DGEN,
    derivatives::DIST_GRAD_TEST,
    series::SERIES,
    mean::MEAN,
    calc::CALC,
    logs::LOG_LAST,
    logs::LOG_COPY,
    logs::LOG_APPEND,
    tempering::MC_TEMP_FILTER,
];

/// Opens a log to add something that every iteration must share.
fn open_before_iterations(path: &Path, what: &str) -> Outcome<(Appender, Log<'static>)> {
    let (appender, log) = Appender::open(path)?;
    if log.has_iterations() {
        let path = path.display();
        return Err(Failure::refusal(format!(
            "{path} already holds iterations, and {what} must come before them"
        )));
    }
    Ok((appender, log))
}

fn record(appender: &mut Appender, index: i64, setting: Setting) -> Outcome {
    appender.set(index, &setting)?;
    Ok(appender.flush()?)
}

/// The index at which a new setting for the iterations to come belongs.
fn present(log: &Log) -> i64 {
    log.last_index().unwrap_or(0).max(0)
}

/// All of standard input.
fn read_input() -> Outcome<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .map_err(mixwell_run::Error::io("read", Path::new("standard input")))?;
    Ok(mixwell_data::decode(&bytes).into_owned())
}

/// One field of standard input as a number.
fn input_number(field: &str, line: usize) -> Outcome<f64> {
    field.parse().map_err(|_| {
        let shown = mixwell_text::excerpt(field);
        Failure::refusal(format!("line {line} of standard input: `{shown}` is not a number"))
    })
}
