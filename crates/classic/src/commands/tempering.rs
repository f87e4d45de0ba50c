//! `mc-temp-sched` and `mc-temp-filter`.

use std::io::{self, Write};

use mixwell_mcmc::Ladder;
use mixwell_text::printf::F;

use super::logs::{Numbering, transfer};
use super::{open_before_iterations, record};
use crate::{
    Appender, Arguments, Detail, Failure, Indexes, Item, Log, Out, Outcome, Program, Setting, note,
};

pub const MC_TEMP_SCHED: Program = Program {
    name: "mc-temp-sched",
    purpose: "Give the temperatures for tempering and annealing, or show them",
    usage: "\
log-file { inv-temp[@bias][:[+]n] }
log-file -
log-file",
    details: "\
Inverse temperatures are from 0 up to 1, which is added at the end; - gives that one alone.
/t stands for 1/t. :n makes n of them, spaced geometrically up to the next, or evenly with +.
Simulated tempering adds the bias to the energy at that temperature.",
    run: schedule,
};

pub const MC_TEMP_FILTER: Program = Program {
    name: "mc-temp-filter",
    purpose: "Copy the iterations at one temperature to a new log",
    usage: "[ [-]temp-index ] log-in log-out",
    details: "\
The temperature is by default one. With -, the iterations at the hottest are copied too. The copies
are numbered from 1. The number of trips to the hottest and back is written to standard error.",
    run: filter,
};

fn schedule(args: &mut Arguments, out: &mut Out) -> Outcome {
    let path = args.path()?;
    if args.is_empty() {
        return Ok(show(Log::open(path)?.ladder(), out)?);
    }
    let ladder = Ladder::parse(&args.rest().join(" "))?;
    record(
        &mut open_before_iterations(path, "the tempering schedule")?.0,
        -1,
        Setting::Ladder(ladder),
    )
}

fn show(ladder: Option<&Ladder>, out: &mut Out) -> io::Result<()> {
    let Some(ladder) = ladder else { return writeln!(out, "\nNo tempering schedule found\n") };
    writeln!(out, "\nTEMPERING SCHEDULE IN LOG FILE:\n\nIndex  Inv-temp     Bias  Temp\n")?;
    for (index, rung) in (0..=ladder.top()).map(|index| (index, ladder.rung(index))) {
        writeln!(
            out,
            "{index:4}   {}  @{:+6.1}  /{:.1}",
            F(rung.beta),
            F(rung.bias),
            F(rung.beta.recip())
        )?;
    }
    writeln!(out)
}

fn filter(args: &mut Arguments, _: &mut Out) -> Outcome {
    let asked = if args.len() == 3 {
        args.optional("an index in the tempering schedule", |_: i64| true)?
    } else {
        None
    };
    let (source, destination) = (args.path()?, args.path()?);
    args.finish()?;
    let mut log = Log::open(source)?;
    let top = log.ladder().ok_or_else(|| log.lacks("tempering schedule"))?.top();
    let wanted = asked.map_or(top, |index| index.unsigned_abs() as usize);
    if wanted > top {
        return Err(Failure::refusal(format!("the temperatures are numbered from 0 to {top}")));
    }
    let mut appender = Appender::create(destination, &[source])?;
    log.visit(Indexes::only(-1), Detail::Full, |item| transfer(item, "", None, &mut appender))?;
    let (mut numbering, mut tours, mut has_been_hottest) = (Numbering::new(1, 1), 0, false);
    log.visit(Indexes::ITERATIONS, Detail::Full, |item| {
        let Item::Entry(entry) = &item else { return Ok(()) };
        let Some(rung) = entry.temperature.map(|at| at.index) else { return Ok(()) };
        tours += u64::from(rung == top && std::mem::take(&mut has_been_hottest));
        has_been_hottest |= rung == 0;
        let is_kept = rung == wanted || (rung == 0 && asked.is_some_and(i64::is_negative));
        if is_kept { transfer(item, "", Some(&mut numbering), &mut appender) } else { Ok(()) }
    })?;
    appender.flush()?;
    note(format_args!("Number of tours to highest temperature and back: {tours}"));
    Ok(())
}
