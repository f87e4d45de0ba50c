//! `mean`.

use std::io::{self, Write};

use mixwell_stats::Weights;
use mixwell_text::printf::{E, F, G};

use super::{input_number, read_input};
use crate::{Arguments, Failure, Out, Outcome, Program, note};

pub const MEAN: Program = Program {
    name: "mean",
    purpose: "Means of columns of numbers, with standard errors",
    usage: "[ -W | -w ] [ -b ] [ batch-size ] <data",
    details: "\
The errors take batches of lines to be independent; a batch is by default one line.

  -W  the first number on each line is a weight
  -w  it is the log of a weight
  -b  print only each mean and its error, in full; with nothing but weights, the log of their mean",
    run,
};

fn run(args: &mut Arguments, out: &mut Out) -> Outcome {
    let flags: Vec<_> =
        std::iter::from_fn(|| args.take_if(|word| ["-W", "-w", "-b"].contains(&word))).collect();
    let (bare, weighting) =
        (flags.contains(&"-b"), flags.iter().copied().rfind(|&flag| flag != "-b"));
    let size = args.optional("a batch size, from 1 up", |size: usize| size > 0)?.unwrap_or(1);
    args.finish()?;
    let (mut log_weights, mut columns) = read_columns(weighting)?;
    let (batches, left_over) = (log_weights.len() / size, log_weights.len() % size);
    if left_over > 0 {
        note(format_args!(
            "WARNING: Last batch is incomplete ({left_over} out of {size}) - ignored"
        ));
    }
    if batches == 0 {
        return Err(Failure::refusal("standard input does not hold a whole batch"));
    }
    if size > 1 {
        let within: Vec<_> = log_weights.chunks_exact(size).map(Weights::from_logs).collect();
        for column in &mut columns {
            *column = within
                .iter()
                .zip(column.chunks(size))
                .map(|(weights, values)| weights.mean(values).mean)
                .collect();
        }
        log_weights = within.iter().map(Weights::log_mean).collect();
    }
    let weights = Weights::from_logs(&log_weights);
    let (log_mean, variance) = (weights.log_mean(), weights.variance(1));
    let error = (variance / batches as f64).sqrt();
    let estimates = columns
        .iter()
        .map(|column| weights.mean(column))
        .map(|estimate| (estimate.mean, estimate.error));
    if bare {
        let mut lines = estimates.chain(columns.is_empty().then_some((log_mean, error)));
        return Ok(lines
            .try_for_each(|(mean, error)| writeln!(out, "{:+.13} {:.13}", E(mean), E(error)))?);
    }
    writeln!(out, "\nNumber of batches: {batches}\nNumber of lines per batch: {size}")?;
    if weighting.is_some() {
        if batches > 1 {
            print_adjusted_size(batches, Some(variance), "", out)?;
        }
        writeln!(
            out,
            "\nLog of mean weight: {:+.2} (standard error {:.2})",
            F(log_mean),
            F(error)
        )?;
    }
    if !columns.is_empty() {
        writeln!(out, "\n         Mean        Standard error\n")?;
    }
    for (mean, error) in estimates {
        writeln!(out, "{:16.7}  {:14.7}", F(mean), F(error))?;
    }
    Ok(writeln!(out)?)
}

/// The log weight of each line, and the columns of values.
fn read_columns(weighting: Option<&str>) -> Outcome<(Vec<f64>, Vec<Vec<f64>>)> {
    let (mut log_weights, mut columns, mut row) = (Vec::new(), Vec::new(), Vec::new());
    for (line, text) in (1..).zip(read_input()?.lines()) {
        row.clear();
        text.split_ascii_whitespace()
            .try_for_each(|field| input_number(field, line).map(|x| row.push(x)))?;
        let (log_weight, values) = match (weighting, &row[..]) {
            (_, []) => continue,
            (None, values) => (0.0, values),
            (Some("-w"), [log_weight, values @ ..]) => (*log_weight, values),
            (Some(_), [weight, values @ ..]) => (weight.ln(), values),
        };
        if log_weights.is_empty() {
            columns.resize(values.len(), Vec::new());
        }
        if values.len() != columns.len() || log_weight.is_nan() {
            let fault = if log_weight.is_nan() {
                "has no valid weight"
            } else {
                "is not as long as the first"
            };
            return Err(Failure::refusal(format!("line {line} of standard input {fault}")));
        }
        log_weights.push(log_weight);
        columns.iter_mut().zip(values).for_each(|(column, &value)| column.push(value));
    }
    Ok((log_weights, columns))
}

/// Says what `count` points are worth if their weights have this variance, and warns if that is little.
pub(super) fn print_adjusted_size(
    count: usize,
    variance: Option<f64>,
    indent: &str,
    out: &mut Out,
) -> io::Result<()> {
    let factor = 1.0 / (1.0 + variance.unwrap_or(0.0));
    let size = count as f64 * factor;
    if let Some(variance) = variance {
        writeln!(out, "\n{indent}Variance of normalized weights: {}", G(variance))?;
        writeln!(
            out,
            "{indent}Adjusted sample size: {:.1}  (reduction factor {:.3})",
            F(size),
            F(factor)
        )?;
    }
    if size < 10.0 {
        writeln!(out, "\nWARNING: Adjusted sample size < 10, results below may be unreliable")?;
    }
    Ok(())
}
