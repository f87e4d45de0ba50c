//! `mc-spec`.

use std::io::Write;

use mixwell_mcmc::Schedule;

use super::{listing, present};
use crate::arguments::{is_index, number, starts_with_digit};
use crate::{Appender, Arguments, Failure, Log, Out, Outcome, Program, Setting};

pub const MC_SPEC: Program = Program {
    name: "mc-spec",
    purpose: "Say what one iteration does, or show that",
    usage: "\
log-file { operation } [ / trajectory ]
log-file [ index | all ]",
    details: "\
  metropolis [-b] STEP          met-1 [-b] [-r] STEP RANGE      rgrid-met, rgrid-met-1 likewise
  gaussian-gibbs [-r] RANGE     binary-gibbs [-r] RANGE
  heatbath [decay]              radial-heatbath    mix-momentum factor    negate
  hybrid [-a] steps[:window[:jump]] STEP RANGE     hybrid max-steps/max-ok[:jump] STEP RANGE
  tempered-hybrid factor steps[:window[:jump]] STEP RANGE       nuts STEP
  spiral factor steps STEP      double-spiral likewise          dynamic [-D] [-r] [-a] steps STEP
  slice-1 [-r] [-s factor] STEP [max-steps RANGE]  slice [-g|-G] STEP     slice-gaussian [-e] STEP
  slice-over [-r] [refinements [refresh STEP [max-steps RANGE]]]
  slice-inside steps STEP       slice-outside steps[/in-steps] STEP       slevel [move [random]]
  sim-temp   rand-dir   neg-dir   AIS   temp-trans ... end      repeat times ... end      plot
  multiply-stepsizes factor RANGE   set-adaptive-factor   set-temp   set-value   set-momentum
  multiply-momentum

STEP is [size[:spread]], by default 1; a size of `auto` is tuned over the next 200 iterations.
RANGE is [first[:last]], counted from 0. Instead, `on x,y` after an operation names its variables.
A trajectory is leapfrog [halfp|halfq], or opt2, gen2 or opt4 with [rev|sym] [firstp|firstq].",
    run,
};

fn run(args: &mut Arguments, out: &mut Out) -> Outcome {
    let path = args.path()?;
    let only = args.len() == 1;
    let which = args.take_if(|word| only && (word == "all" || starts_with_digit(word)));
    if args.is_empty() {
        return show(&Log::open(path)?, which, out);
    }
    let operations = args.until_slash().join(" ");
    let trajectory = args.rest().join(" ");
    if Schedule::parse(&format!("{operations} {trajectory}"))?.ladder.is_some() {
        return Err(Failure::refusal("a log's temperatures are given by mc-temp-sched"));
    }
    let (mut appender, log) = Appender::open(path)?;
    if !operations.is_empty() {
        appender.set(present(&log), &Setting::Operations(operations))?;
    }
    if !trajectory.is_empty() || log.latest(i64::MAX, Setting::trajectory).is_some() {
        appender.set(present(&log), &Setting::Trajectory(trajectory))?;
    }
    Ok(appender.flush()?)
}

fn show(log: &Log, which: Option<&str>, out: &mut Out) -> Outcome {
    let is_specification =
        |setting: &Setting| setting.operations().or(setting.trajectory()).is_some();
    let mut indexes: Vec<i64> =
        log.settings().filter(|(_, s)| is_specification(s)).map(|(index, _)| index).collect();
    indexes.dedup();
    match which {
        None => drop(indexes.drain(..indexes.len().saturating_sub(1))),
        Some("all") => {}
        Some(word) => {
            let wanted = number(word, "an index", is_index)?;
            indexes.retain(|&index| index == wanted);
        }
    }
    if indexes.is_empty() {
        writeln!(out, "\nNo Monte Carlo specification found\n")?;
    }
    for index in indexes {
        match which {
            None => writeln!(out, "\nLAST SPECIFICATIONS IN LOG FILE:")?,
            Some(_) => writeln!(out, "\nSPECIFICATIONS AT INDEX {index} IN LOG FILE:")?,
        }
        listing::print(&schedule_at(log, index)?, out)?;
    }
    Ok(())
}

/// The schedule that is in force after `index`.
pub(super) fn schedule_at(log: &Log, index: i64) -> Outcome<Schedule> {
    let [operations, trajectory] = [Setting::operations, Setting::trajectory]
        .map(|pick| log.latest(index, pick).map_or("", |(_, text)| text));
    Ok(Schedule {
        ladder: log.ladder().cloned(),
        ..Schedule::parse(&format!("{operations} {trajectory}"))?
    })
}
