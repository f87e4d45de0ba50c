//! The commands that work on whole logs: `log-last`, `log-copy` and `log-append`.

use std::io::Write;
use std::path::Path;

use crate::arguments::{indexes, is_index, number};
use crate::{
    Appender, Arguments, Detail, Failure, Indexes, Item, Log, Out, Outcome, Program, Setting,
};

pub const LOG_LAST: Program = Program {
    name: "log-last",
    purpose: "Print the last index in each log",
    usage: "log-file ...",
    details: "A log that holds only specifications ends at -1.",
    run: last,
};

pub const LOG_COPY: Program = Program {
    name: "log-copy",
    purpose: "Copy part of a log to a new one",
    usage: "[ -types ] log-in range log-out [ low[%mod] ]",
    details: "\
Copies the specifications at index -1, and whatever is in the range [low][:[high]][%mod]. A single
number is that index alone, and - is none. The last argument numbers the copies afresh.
A log-out that held iterations is kept as log-out~.

The types are letters for what to leave out: d distribution, D data, m tempering schedule,
o operations, t trajectory, s step sizes, r random numbers, q states, and of each state p momentum,
b temperature, l slevel, i statistics.",
    run: copy,
};

pub const LOG_APPEND: Program = Program {
    name: "log-append",
    purpose: "Add part of one log to the end of another",
    usage: "[ -types ] log-in [ range ] log-out [ index | - ]",
    details: "\
The range is by default the last index. The copies are numbered from after the last index of log-out,
or from that index itself with -, or from the index given. So a state that is appended to a new log
becomes its starting point. For ranges and types, see `log-copy --help`.",
    run: append,
};

fn last(args: &mut Arguments, out: &mut Out) -> Outcome {
    for name in [vec![args.word("a log's name")?], args.rest()].concat() {
        match Log::open(Path::new(name))?.last_index() {
            Some(index) => writeln!(out, "{name}: Index of last record is {index}")?,
            None => writeln!(out, "{name}: Log file is empty")?,
        }
    }
    Ok(())
}

fn copy(args: &mut Arguments, _: &mut Out) -> Outcome {
    let ignored = ignored_types(args);
    let (source, range, destination) = (args.path()?, args.word("the range")?, args.path()?);
    let range = (range != "-").then(|| exact_indexes(range)).transpose()?;
    let mut numbering = None;
    if let Some(word) = args.take_if(|_| true) {
        let given = indexes(word)?;
        let step = range.filter(|_| !word.contains('%')).unwrap_or(given).modulus;
        numbering = Some(Numbering::new(given.low, step));
    }
    args.finish()?;
    let (mut log, mut appender) = (Log::open(source)?, Appender::create(destination, &[source])?);
    log.visit(Indexes::only(-1), Detail::Full, |item| {
        transfer(item, ignored, None, &mut appender)
    })?;
    if let Some(range) = range {
        log.visit(range, Detail::Full, |item| {
            transfer(item, ignored, numbering.as_mut(), &mut appender)
        })?;
    }
    Ok(appender.flush()?)
}

fn append(args: &mut Arguments, _: &mut Out) -> Outcome {
    let ignored = ignored_types(args);
    let start = args.take_last_if(|word| word == "-" || word.parse::<i64>().is_ok());
    let (source, range, destination) = match args.rest()[..] {
        [source, destination] => (source, None, destination),
        [source, range, destination] => (source, Some(exact_indexes(range)?), destination),
        _ => return Err(Failure::usage("expected two logs, perhaps with a range between them")),
    };
    let mut log = Log::open(Path::new(source))?;
    let end = log
        .last_index()
        .filter(|&end| end >= 0)
        .ok_or_else(|| log.lacks("records past its specifications"))?;
    let (mut appender, target) = Appender::open(Path::new(destination))?;
    if let (Ok(from), Ok(to)) = (log.model(), target.model())
        && from.state().len() != to.state().len()
    {
        return Err(Failure::refusal(format!(
            "{source} and {destination} have different numbers of state variables"
        )));
    }
    let reached = target.last_index().unwrap_or(-1);
    let first = match start {
        None => reached + 1,
        Some("-") => reached.max(0),
        Some(word) => number(word, &format!("an index of {} or more", reached.max(0)), |i| {
            is_index(i) && i >= reached
        })?,
    };
    let mut numbering = Numbering::new(first, 1);
    log.visit(range.unwrap_or(Indexes::only(end)), Detail::Full, |item| {
        transfer(item, ignored, Some(&mut numbering), &mut appender)
    })?;
    Ok(appender.flush()?)
}

fn ignored_types<'a>(args: &mut Arguments<'a>) -> &'a str {
    args.take_if(|word| word.starts_with('-')).unwrap_or("")
}

/// A range in which a single number stands for itself.
fn exact_indexes(word: &str) -> Outcome<Indexes> {
    indexes(word)
        .map(|range| if word.contains([':', '%']) { range } else { Indexes::only(range.low) })
}

/// New indexes, evenly spaced, for a rising sequence of old ones.
pub(super) struct Numbering {
    old: Option<i64>,
    new: i64,
    step: i64,
}

impl Numbering {
    pub fn new(first: i64, step: i64) -> Self {
        Self { old: None, new: first - step, step }
    }

    fn of(&mut self, old: i64) -> Outcome<i64> {
        if self.old.replace(old) != Some(old) {
            self.new += self.step;
        }
        if is_index(self.new) {
            Ok(self.new)
        } else {
            Err(Failure::refusal(format!("an index can be at most {}", Log::MAX_INDEX)))
        }
    }
}

/// Appends `item`, without the parts whose letters are `ignored`.
pub(super) fn transfer(
    item: Item,
    ignored: &str,
    numbering: Option<&mut Numbering>,
    appender: &mut Appender,
) -> Outcome {
    let renumber = |index| numbering.map_or(Ok(index), |numbering| numbering.of(index));
    let keeps = |letter| !ignored.contains(letter);
    match item {
        Item::Setting(index, setting) if letter_of(setting).is_some_and(keeps) => {
            appender.set(renumber(index)?, setting)?
        }
        Item::Entry(entry) if keeps('q') => {
            entry.index = renumber(entry.index)?;
            entry.momentum.retain(|_| keeps('p'));
            entry.rng.take_if(|_| !keeps('r'));
            entry.temperature.take_if(|_| !keeps('b'));
            entry.level.take_if(|_| !keeps('l'));
            if !keeps('i') {
                (entry.iteration, entry.log_weight) = (None, 0.0);
            }
            appender.push(entry)?;
        }
        _ => {}
    }
    Ok(())
}

/// Acceptance counts have none, and are never copied: they are of the whole run, not of a part.
fn letter_of(setting: &Setting) -> Option<char> {
    Some(match setting {
        Setting::Model(_) => 'd',
        Setting::Data(_) => 'D',
        Setting::Ladder(_) => 'm',
        Setting::Random(..) => 'r',
        Setting::Operations(_) => 'o',
        Setting::Trajectory(_) => 't',
        Setting::StepSizes(_) => 's',
        Setting::Acceptance(_) => return None,
    })
}
