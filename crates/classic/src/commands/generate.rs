//! `dist-gen` and `dist-dgen`, and the source of draws from the prior that `dist-mc` shares.

use std::io::{self, BufRead, Write};
use std::path::Path;

use mixwell_mcmc::{ChainRng, Fault};
use mixwell_run::Output;
use mixwell_text::printf::E;

use super::state::state_at;
use super::{present, record};
use crate::{
    Appender, Arguments, ClassicModel, Entry, Failure, Generator, Log, Out, Outcome, Program,
    Setting,
};

pub const DIST_GEN: Program = Program {
    name: "dist-gen",
    purpose: "Fill a log with draws from the prior",
    usage: "log-file [ max-index ]",
    details: "\
Draws are stored at each index after the last, up to max-index, which is by default 0.
The prior must be a sum of terms such as x~Normal(0,1), each of which uses only those before it,
unless dist-spec was given -read-prior.",
    run: generate_states,
};

pub const DIST_DGEN: Program = Program {
    name: "dist-dgen",
    purpose: "Draw targets from the likelihood, given a state",
    usage: "log-file [ index ] / [ inputs ] targets-file",
    details: "\
A line of targets is written for each case of the inputs, which are by default the training inputs.
The likelihood must be a sum of terms such as t~Normal(x i,1). The index is by default the last, and
then the log goes on from the random numbers that were left.",
    run: generate_targets,
};

/// Draws from the distribution at inverse temperature zero.
pub(super) enum Hottest {
    Generated(Generator),
    /// Standard input, with what is left of its current line.
    Read(Vec<String>),
}

impl Hottest {
    pub fn new(model: &ClassicModel) -> Outcome<Self> {
        Ok(if model.definition().read_prior {
            Self::Read(Vec::new())
        } else {
            Self::Generated(model.hottest_generator()?)
        })
    }

    pub fn draw(&mut self, x: &mut [f64], rng: &mut ChainRng) -> Result<(), Fault> {
        match self {
            Self::Generated(generator) => {
                generator.draw(x, rng).map_err(|error| Fault(error.to_string()))
            }
            Self::Read(pending) => x.iter_mut().try_for_each(|x| {
                let fault = |why| {
                    Fault(format!("cannot read a draw from the prior on standard input: {why}"))
                };
                *x = next_number(pending).map_err(fault)?;
                Ok(())
            }),
        }
    }
}

fn next_number(pending: &mut Vec<String>) -> Result<f64, String> {
    loop {
        if let Some(word) = pending.pop() {
            return word
                .parse()
                .ok()
                .filter(|x: &f64| x.is_finite())
                .ok_or(format!("`{word}` is not a number"));
        }
        let line = io::stdin()
            .lock()
            .lines()
            .next()
            .ok_or("it has ended")?
            .map_err(|error| error.to_string())?;
        pending.extend(line.split_whitespace().rev().map(String::from));
    }
}

fn bayesian_model(log: &Log) -> Outcome<ClassicModel> {
    Some(log.model()?)
        .filter(ClassicModel::is_bayesian)
        .ok_or_else(|| log.lacks("prior and likelihood, only an energy").into())
}

fn generate_states(args: &mut Arguments, _: &mut Out) -> Outcome {
    let (path, last) = (args.path()?, args.index()?.unwrap_or(0));
    args.finish()?;
    let (mut appender, mut log) = Appender::open(path)?;
    let model = bayesian_model(&log)?;
    let first = if log.last_entry_index().is_some() { present(&log) + 1 } else { present(&log) };
    if first > last {
        return Err(Failure::refusal(format!(
            "{} already goes up to index {}",
            path.display(),
            present(&log)
        )));
    }
    let (mut prior, mut rng) = (Hottest::new(&model)?, log.rng_at(i64::MAX)?);
    let mut entry = Entry { position: vec![0.0; model.state().len()], ..Entry::default() };
    let outcome = (first..=last).try_for_each(|index| -> Outcome {
        prior.draw(&mut entry.position, &mut rng)?;
        (entry.index, entry.rng) = (index, Some(rng.clone()));
        Ok(appender.push(&entry)?)
    });
    appender.flush()?;
    outcome
}

fn generate_targets(args: &mut Arguments, _: &mut Out) -> Outcome {
    let (path, index) = (args.path()?, args.index()?);
    let (inputs, file) = match (args.eat("/"), &args.rest()[..]) {
        (true, &[file]) => (None, file),
        (true, &[inputs, file]) => (Some(inputs), file),
        _ => return Err(Failure::usage("expected `/`, and then the file for the targets")),
    };
    let (appender, mut log) = match index {
        Some(_) => (None, Log::open(path)?),
        None => Appender::open(path).map(|(appender, log)| (Some(appender), log))?,
    };
    let model = bayesian_model(&log)?;
    let (mut generator, dim) = (model.target_generator()?, model.state().len());
    let mut values = state_at(&mut log, index, dim)?.position;
    let mut rng = log.rng_at(index.unwrap_or(i64::MAX))?;
    let data = log.data().ok_or_else(|| {
        log.lacks("data specification, to say how many inputs and targets there are")
    })?;
    let raw =
        data.read(inputs.or(data.sources.first().map(String::as_str)).unwrap_or("."), None)?;
    let (cases, output) =
        (data.cases(&raw)?, Output::new(file, true, &[path, Path::new(&raw.0.file)])?);

    let first_target = dim + Generator::COLUMNS;
    values.resize(first_target + data.targets.len().max(Generator::COLUMNS), 0.0);
    let mut text = Vec::new();
    for row in 0..cases.rows {
        values[dim..first_target]
            .iter_mut()
            .zip(&cases.inputs)
            .for_each(|(value, column)| *value = column[row]);
        generator.draw(&mut values[..first_target + Generator::COLUMNS], &mut rng)?;
        values[first_target..][..data.targets.len()]
            .iter()
            .try_for_each(|&target| write!(text, " {:16.10}", E(target)))?;
        text.push(b'\n');
    }
    output.write(|file| file.write_all(&text))?;
    appender.map_or(Ok(()), |mut appender| {
        record(&mut appender, present(&log), Setting::Random(rng, None))
    })
}
