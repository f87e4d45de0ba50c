//! `series`.

use std::io::{self, Write};

use mixwell_stats::Realisations;
use mixwell_text::printf::{E, F};

use super::{input_number, read_input};
use crate::{Arguments, Failure, Out, Outcome, Program};

pub const SERIES: Program = Program {
    name: "series",
    purpose: "The mean, variance and autocorrelations of a time series",
    usage: "options [ max-lag [ presumed-mean ] ] <data",
    details: "\
Reads the first number of each line. Blank lines divide realisations. The options are letters:
  m  mean, with its standard error if there is a max-lag or several realisations of one length
  s  standard deviation       v  variance
  a  autocorrelations         c  one plus twice their running sum
  b  no headings              e  only repeat the data",
    run,
};

fn run(args: &mut Arguments, out: &mut Out) -> Outcome {
    let options = args.word("the list of options")?;
    let max_lag = args.optional("a greatest lag, from 0 up", |_: usize| true)?;
    let presumed = args.optional("a presumed mean", f64::is_finite)?;
    args.finish()?;
    let has = |letters: &str| options.contains(|option| letters.contains(option));
    if !options.chars().all(|option| "msvacbe".contains(option))
        || (has("b") && (has("msv") || !has("ac")))
    {
        return Err(Failure::usage(
            "the options are letters from msvace; b may go with a and c alone",
        ));
    }
    let series = read_series()?;
    if has("e") {
        for (place, values) in series.iter().enumerate() {
            write!(out, "{}", if place > 0 { "\n" } else { "" })?;
            values.iter().try_for_each(|&value| writeln!(out, "{:20.8}", E(value)))?;
        }
        return Ok(());
    }
    let found = Realisations::new(
        &series,
        presumed,
        max_lag.unwrap_or(if has("ac") { usize::MAX } else { 0 }),
    );
    let variance = found.autocovariances[0];
    if !has("b") {
        let points: usize = series.iter().map(Vec::len).sum();
        writeln!(out, "\nNumber of realizations: {}  Total points: {points}", series.len())?;
        presumed.map_or(Ok(()), |mean| writeln!(out, "\nPresumed mean: {}", F(mean)))?;
    }
    if has("m") {
        let correlated = max_lag.map(|_| found.error_from_correlations());
        let mean = Some(found.sample_mean);
        print_figures(
            &[
                ("Sample mean", mean),
                ("S.E. from submeans", found.error_from_submeans()),
                ("S.E. from correlations", correlated),
            ],
            out,
        )?;
    }
    if has("sv") {
        print_figures(
            &[
                ("Variance", has("v").then_some(variance)),
                ("Standard deviation", has("s").then(|| variance.sqrt())),
            ],
            out,
        )?;
    }
    if has("ac") && variance > 0.0 {
        print_correlations(&found.autocovariances, options, out)?;
    }
    Ok(())
}

fn read_series() -> Outcome<Vec<Vec<f64>>> {
    let (mut series, mut current) = (Vec::new(), Vec::new());
    for (line, text) in (1..).zip(read_input()?.lines().chain([""])) {
        match text.split_ascii_whitespace().next() {
            Some(field) => current.push(input_number(field, line)?),
            None if current.is_empty() => {}
            None => series.push(std::mem::take(&mut current)),
        }
    }
    if series.is_empty() {
        Err(Failure::refusal("standard input holds no numbers"))
    } else {
        Ok(series)
    }
}

fn print_figures(figures: &[(&str, Option<f64>)], out: &mut Out) -> io::Result<()> {
    let given: Vec<_> = figures
        .iter()
        .filter_map(|&(name, value)| Some(format!("{name}: {}", F(value?))))
        .collect();
    writeln!(out, "\n{}", given.join("  "))
}

fn print_correlations(autocovariances: &[f64], options: &str, out: &mut Out) -> io::Result<()> {
    let [plain, cumulative] = ['a', 'c'].map(|option| options.contains(option));
    if !options.contains('b') {
        let headings =
            [if plain { "  Autocorr." } else { "" }, if cumulative { "  Cum. Corr." } else { "" }];
        writeln!(out, "\n  Lag{}\n", headings.concat())?;
    }
    let mut sum = 1.0;
    for (lag, covariance) in autocovariances.iter().enumerate().skip(1) {
        let correlation = covariance / autocovariances[0];
        sum += 2.0 * correlation;
        write!(out, "{lag:5} ")?;
        if plain {
            write!(out, " {:9.6}", F(correlation))?;
        }
        if cumulative {
            write!(out, " {:11.6}", F(sum))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
