//! `dist-spec`.

use std::io::{self, Write};

use super::record;
use crate::{
    Appender, Arguments, ClassicModel, Definition, Failure, Log, Out, Outcome, Program, Setting,
};

pub const DIST_SPEC: Program = Program {
    name: "dist-spec",
    purpose: "Start a log with a distribution, or show a log's distribution",
    usage: "\
log-file { var=formula } energy [ -zero-temper ]
log-file { var=formula } prior likelihood [ -read-prior ]
log-file",
    details: "\
Each formula is minus a log density; see `calc --help`. State variables start with u to z. The
likelihood is that of one case, with inputs i0 to i9 and targets t0 to t9.

  -zero-temper  temper by scaling the energy, and not towards a standard normal
  -read-prior   take draws from the prior from standard input

A log of the same name is replaced; if it held iterations it is kept as log-file~.
A file that is not a log is never replaced.",
    run,
};

fn run(args: &mut Arguments, out: &mut Out) -> Outcome {
    let path = args.path()?;
    if args.is_empty() {
        return Ok(show(Log::open(path)?.model()?.definition(), out)?);
    }
    let mut definition = Definition::default();
    while let Some(flag) = args.take_last_if(|word| ["-zero-temper", "-read-prior"].contains(&word))
    {
        *(if flag == "-read-prior" {
            &mut definition.read_prior
        } else {
            &mut definition.zero_temper
        }) = true;
    }
    while let Some(constant) = args.take_if(|word| word.contains('=')) {
        definition.constants.push(constant.into());
    }
    (definition.prior, definition.energy) = match args.rest()[..] {
        [energy] => (None, energy.into()),
        [prior, likelihood] => (Some(prior.into()), likelihood.into()),
        _ => return Err(Failure::usage("expected one formula or two, each in quotes")),
    };
    if ClassicModel::new(definition.clone())?.state().is_empty() {
        return Err(Failure::refusal(
            "there is nothing to sample: state variables start with u to z",
        ));
    }
    record(&mut Appender::create(path, &[])?, -1, Setting::Model(definition))
}

fn show(definition: &Definition, out: &mut Out) -> io::Result<()> {
    let mut section = |title: &str, formulas: &[String]| {
        writeln!(out, "\n{title}:\n")?;
        // A run of spaces is where a line was continued.
        let lines =
            formulas.iter().flat_map(|formula| formula.lines()).flat_map(|line| line.split("  "));
        lines
            .filter(|line| !line.trim().is_empty())
            .try_for_each(|line| writeln!(out, "  {}", line.trim()))
    };
    if !definition.constants.is_empty() {
        section("Constant definitions", &definition.constants)?;
    }
    let energy = std::slice::from_ref(&definition.energy);
    if definition.prior.is_some() {
        section("Minus log of prior density", definition.prior.as_slice())?;
        section("Minus log likelihood", energy)?;
    } else {
        section("Energy function", energy)?;
    }
    if definition.read_prior {
        writeln!(out, "\nPoints needed from the prior will be read from standard input")?;
    }
    if definition.zero_temper {
        writeln!(out, "\nTempering is with reference to zero energy")?;
    }
    writeln!(out)
}
