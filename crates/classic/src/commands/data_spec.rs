//! `data-spec`.

use std::io::{self, Write};

use mixwell_text::printf::{F, G};

use super::{open_before_iterations, record};
use crate::arguments::{number, starts_with_digit};
use crate::{
    Arguments, DataSpec, Failure, Integers, Items, Log, Out, Outcome, Program, Setting, Transform,
    note,
};

pub const DATA_SPEC: Program = Program {
    name: "data-spec",
    purpose: "Say where a model's data is, or show where",
    usage: "\
log-file N-inputs N-targets [ int-target ] [ -n | -e ] \
/ train-inputs train-targets [ test-inputs [ test-targets ] ] \
[ / { input-trans } [ / { target-trans } ] ]
log-file",
    details: "\
A source is [file][@[-]first[:[last]]]{,index}: the lines from first to last (or, with -, all but
those) and the positions of the items in each. `.` means the items that follow the inputs.
Items are divided by spaces, commas or semicolons, and `?` is a missing target.

  int-target  N for targets from 0 to N-1, + for any from 0 up, - for any whole number
  -n          do not read the files now
  -e          print the values read
  trans       [L][+T][xS] takes the log, adds T and multiplies by S; @ for T or S gives mean 0 or
              variance 1; I changes nothing; ... repeats the last for the rest",
    run,
};

const MAX_ITEMS: usize = 10_000;

fn run(args: &mut Arguments, out: &mut Out) -> Outcome {
    let path = args.path()?;
    if args.is_empty() {
        let log = Log::open(path)?;
        return Ok(show(log.data().ok_or_else(|| log.lacks("data specification"))?, out)?);
    }
    let inputs = args.number("a number of inputs, at most 10000", |n| n <= MAX_ITEMS)?;
    let targets = args.number("a number of targets, at most 10000", |n| n <= MAX_ITEMS)?;
    let integers = match args.take_if(|word| starts_with_digit(word) || word == "+" || word == "-")
    {
        None => None,
        Some("+") => Some(Integers::NonNegative),
        Some("-") => Some(Integers::All),
        Some(word) => Some(Integers::Below(number(word, "a number of classes", |n| n > 0)?)),
    };
    let mode = args.take_if(|word| word == "-n" || word == "-e");
    let sources = if args.eat("/") { args.until_slash() } else { Vec::new() };
    if !(2..=4).contains(&sources.len()) {
        return Err(Failure::usage("expected `/`, and then the sources of the inputs and targets"));
    }
    let sources = sources.into_iter().map(String::from).collect();
    let mut data = DataSpec {
        inputs: transforms(args, inputs)?,
        targets: transforms(args, targets)?,
        integers,
        sources,
    };
    args.finish()?;
    data.check_sources()?;
    let is_fitted =
        |transforms: &[Transform]| transforms.iter().any(|t| t.centres || t.standardises);
    if (is_fitted(&data.inputs) && mode == Some("-n"))
        || (is_fitted(&data.targets) && (mode == Some("-n") || integers.is_some()))
    {
        return Err(Failure::refusal(
            "`@` can be used neither with -n nor for whole-number targets",
        ));
    }
    let (mut appender, log) = open_before_iterations(path, "the data")?;
    log.model()?.check_columns(inputs, targets)?;
    if mode != Some("-n") {
        check_files(&mut data, mode == Some("-e"), out)?;
    }
    record(&mut appender, -1, Setting::Data(data))
}

fn check_files(data: &mut DataSpec, echo: bool, out: &mut Out) -> Outcome {
    for (set, name) in
        ["Training", "Test"].into_iter().enumerate().take(data.sources.len().div_ceil(2))
    {
        let raw = data.read_set(set)?;
        if set == 0 {
            data.fit(&raw);
        }
        if echo {
            write!(out, "{}{name} inputs:\n\n", if set == 0 { "" } else { "\n\n" })?;
            print_items(&raw.0, out)?;
            if let Some(targets) = &raw.1 {
                write!(out, "\n\n{name} targets:\n\n")?;
                print_items(targets, out)?;
            }
        }
        note(format_args!("Number of {} cases: {}", name.to_lowercase(), data.cases(&raw)?.rows));
    }
    Ok(())
}

fn print_items(items: &Items, out: &mut Out) -> io::Result<()> {
    for row in 0..items.lines.len() {
        write!(out, "{:5}:", row + 1)?;
        items.columns.iter().try_for_each(|column| write!(out, " {:11.3}", G(column[row])))?;
        writeln!(out)?;
    }
    Ok(())
}

/// `[ / { trans } [ ... ] ]`, filled out to `count` of them.
fn transforms(args: &mut Arguments, count: usize) -> Outcome<Vec<Transform>> {
    let mut words = if args.eat("/") { args.until_slash() } else { Vec::new() };
    let repeats = words.len() > 1 && words.pop_if(|word| *word == "...").is_some();
    if words.len() > count {
        return Err(Failure::refusal(format!(
            "there are {} transformations for {count} variables",
            words.len()
        )));
    }
    let read = |word: &str| {
        transform(word).ok_or_else(|| {
            Failure::refusal(format!("`{word}` is not a transformation of the form [L][+T][xS]"))
        })
    };
    let mut transforms = words.into_iter().map(read).collect::<Outcome<Vec<_>>>()?;
    transforms.resize(
        count,
        transforms.last().copied().filter(|_| repeats).unwrap_or(Transform::IDENTITY),
    );
    Ok(transforms)
}

fn transform(word: &str) -> Option<Transform> {
    let rest = if word == "I" { "" } else { word.strip_prefix('L').unwrap_or(word) };
    let (shift, scale) = rest.split_once('x').unwrap_or((rest, "1"));
    let (centres, standardises) = (shift == "+@" || shift == "-@", scale == "@");
    let amount = |text: &str| text.parse().ok().filter(|x: &f64| x.is_finite());
    let shift = if centres || shift.is_empty() {
        0.0
    } else {
        amount(shift).filter(|_| shift.starts_with(['+', '-']))?
    };
    let scale = if standardises { 1.0 } else { amount(scale)? };
    Some(Transform { log: word.starts_with('L'), shift, scale, centres, standardises })
}

fn spell(transform: &Transform) -> String {
    let mark = |fitted| if fitted { "@" } else { "" };
    let mut text = String::from(if transform.log { "L" } else { "" });
    if transform.centres || transform.shift != 0.0 {
        text += &format!("{:+}{}", F(transform.shift), mark(transform.centres));
    }
    if transform.standardises || transform.scale != 1.0 {
        text += &format!("x{}{}", F(transform.scale), mark(transform.standardises));
    }
    if text.is_empty() { "I".into() } else { text }
}

fn show(data: &DataSpec, out: &mut Out) -> io::Result<()> {
    writeln!(out, "\nData specifications:\n")?;
    writeln!(
        out,
        "  Number of inputs:  {}\n  Number of targets: {}\n",
        data.inputs.len(),
        data.targets.len()
    )?;
    match data.integers {
        Some(Integers::Below(n)) => writeln!(out, "  Targets are integers in the range [0,{n})\n")?,
        Some(Integers::NonNegative) => writeln!(out, "  Targets are non-negative integers\n")?,
        Some(Integers::All) => {
            writeln!(out, "  Targets are integers (positive, zero, or negative)\n")?
        }
        None => {}
    }
    for (kind, transforms) in [("input", &data.inputs), ("target", &data.targets)] {
        if transforms.iter().any(|&transform| transform != Transform::IDENTITY) {
            writeln!(out, "  Transformations for {kind} variables:\n")?;
            (1..)
                .zip(transforms)
                .try_for_each(|(n, transform)| writeln!(out, "    {n:2}: {}", spell(transform)))?;
            writeln!(out)?;
        }
    }
    let titles = [["Training inputs: ", "Training targets:"], ["Test inputs: ", "Test targets:"]];
    for (titles, sources) in titles.iter().zip(data.sources.chunks(2)) {
        titles
            .iter()
            .zip(sources)
            .try_for_each(|(title, source)| writeln!(out, "  {title} {source}"))?;
        writeln!(out)?;
    }
    Ok(())
}
