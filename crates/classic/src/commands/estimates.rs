//! Expectations and normalising constants from logs: `dist-est` and `mc-ais`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use mixwell_stats::{self as stats, WeightedMean, Weights};
use mixwell_text::printf::{E, F, G};

use super::mean::print_adjusted_size;
use crate::arguments::{number, starts_with_digit};
use crate::{Arguments, Detail, Failure, Formula, Log, Out, Outcome, Program};

pub const DIST_EST: Program = Program {
    name: "dist-est",
    purpose: "Estimate the expectation of a function of the state",
    usage: "formula [ temp-index ] { log-file [ range ] }",
    details: "\
Uses the iterations at inverse temperature one, or at the given index of the tempering schedule.
The standard error allows for autocorrelation. After AIS the importance weights are used, and their
mean, which estimates the normalising constant, is printed too.",
    run: estimate,
};

pub const MC_AIS: Program = Program {
    name: "mc-ais",
    purpose: "Describe the weights of annealed importance sampling at each temperature",
    usage: "values { log-file [ range ] }",
    details: "\
Prints a line for each temperature, with the values whose letters are given:
  I  its index       i  inverse temperature    T  temperature
  m  mean weight     M  its log                F  minus its log
  v  variance of the weights, scaled to mean one        W  log(1+v)
  V  variance of the log weights                        a  adjusted sample size, n/(1+v)
A good schedule makes W rise evenly, to about one.",
    run: monitor,
};

fn estimate(args: &mut Arguments, out: &mut Out) -> Outcome {
    let text = args.word("the formula")?;
    let has_log_after = args.len() > 1;
    let rung = args
        .take_if(|word| has_log_after && starts_with_digit(word) && word.parse::<f64>().is_ok());
    let rung = rung
        .map(|word| number(word, "an index in the tempering schedule", |_: usize| true))
        .transpose()?;
    let (logs, formula) = (args.logs()?, Formula::parse(text)?);
    let (mut values, mut log_weights) = (Vec::new(), Vec::new());
    for (path, indexes) in logs {
        let mut log = Log::open(path)?;
        let (model, top) = (log.model()?, log.ladder().map_or(0, |ladder| ladder.top()));
        let mut states = vec![Vec::new(); model.state().len()];
        log.entries(indexes, states.len(), Detail::Brief, |entry| -> Outcome {
            if entry.temperature.map_or(top, |at| at.index) == rung.unwrap_or(top) {
                states.iter_mut().zip(&entry.position).for_each(|(column, &x)| column.push(x));
                log_weights.push(entry.log_weight);
            }
            Ok(())
        })?;
        values.extend(model.evaluate(&formula, &states, log_weights.len() - values.len())?);
    }
    if values.is_empty() {
        return Err(Failure::refusal(
            "no iteration in that range is at that temperature, or the range is empty",
        ));
    }
    writeln!(out, "\nNumber of sample points: {}", values.len())?;
    let weights = Weights::from_logs(&log_weights);
    let remark = if log_weights.iter().any(|&weight| weight != 0.0) {
        print_weighted(text, &values, &weights, out)?;
        "The standard errors treat annealing runs as independent, which leaves no autocorrelation"
    } else {
        print_adjusted_size(values.len(), None, "", out)?;
        let (plain, error) = (weights.mean(&values), stats::mcse_mean(&[&values]));
        let estimate =
            WeightedMean { error: if error.is_nan() { plain.error } else { error }, ..plain };
        print_mean(&format!("Estimates for {text}"), estimate, out)?;
        writeln!(out, "  Std.dev: {}", G(estimate.sd))?;
        match error.is_nan() {
            true => {
                "Autocorrelation cannot be judged from these points; the standard error ignores it"
            }
            false => "The standard error allows for autocorrelation",
        }
    };
    Ok(writeln!(out, "\nNOTE: {remark}\n")?)
}

fn print_mean(title: &str, estimate: WeightedMean, out: &mut Out) -> io::Result<()> {
    writeln!(
        out,
        "\n{title}:\n\n  Mean:    {}  (standard error {})",
        G(estimate.mean),
        G(estimate.error)
    )
}

fn print_weighted(text: &str, values: &[f64], weights: &Weights, out: &mut Out) -> io::Result<()> {
    let (n, variance, log_mean) = (values.len() as f64, weights.variance(0), weights.log_mean());
    print_adjusted_size(values.len(), Some(variance), "  ", out)?;
    let (mean, relative_error) = (log_mean.exp(), (variance / n).sqrt());
    writeln!(out, "\nEstimates for importance weights:\n")?;
    writeln!(out, "  Mean of weights: {}  (standard error {})", G(mean), G(mean * relative_error))?;
    writeln!(out, "  Log of mean:    {:+}  (standard error {})", G(log_mean), G(relative_error))?;
    let print_size = |estimate: WeightedMean, out: &mut Out| {
        let size = (estimate.sd / estimate.error).powi(2);
        writeln!(
            out,
            "\n  Effective sample size: {:.1}  (reduction factor {:.3})",
            F(size),
            F(size / n)
        )
    };
    let standard = weights.mean(values);
    print_mean(
        &format!("{} for {text}", if n > 1.0 { "Standard estimates" } else { "Estimates" }),
        standard,
        out,
    )?;
    writeln!(out, "  Std.dev: {}", G(standard.sd))?;
    print_size(standard, out)?;
    if n > 1.0 {
        let jackknife = weights.jackknife(values);
        // Spelt as scripts expect to find it.
        print_mean(&format!("Jacknife estimates for {text}"), jackknife, out)?;
        print_size(jackknife, out)?;
    }
    Ok(())
}

fn monitor(args: &mut Arguments, out: &mut Out) -> Outcome {
    let (letters, logs) = (args.word("the list of values")?, args.logs()?);
    if let Some(unknown) = letters.chars().find(|&letter| !"IiTmMFvVWa".contains(letter)) {
        return Err(Failure::usage(format!(
            "`{unknown}` is not one of the values I i T m M F v V W a"
        )));
    }
    let (mut shared, mut by_rung) = (None, BTreeMap::<usize, (f64, Vec<f64>)>::new());
    for (path, indexes) in logs {
        let mut log = Log::open(path)?;
        let ladder = log.ladder().ok_or_else(|| log.lacks("tempering schedule"))?.clone();
        if *shared.get_or_insert_with(|| ladder.clone()) != ladder {
            return Err(Failure::refusal(format!(
                "{} has another tempering schedule than the first log",
                path.display()
            )));
        }
        log.entries(indexes, log.model()?.state().len(), Detail::Brief, |entry| -> Outcome {
            let untempered = || {
                Failure::refusal(format!(
                    "index {} of {} is not from annealing",
                    entry.index,
                    path.display()
                ))
            };
            if entry.index > 0 {
                let index = entry.temperature.ok_or_else(untempered)?.index;
                by_rung
                    .entry(index)
                    .or_insert((ladder.rung(index).beta, Vec::new()))
                    .1
                    .push(entry.log_weight);
            }
            Ok(())
        })?;
    }
    for (index, (beta, log_weights)) in by_rung {
        let (weights, several) = (Weights::from_logs(&log_weights), log_weights.len() > 1);
        let (log_mean, variance) = (weights.log_mean(), weights.variance(1));
        for letter in letters.chars() {
            match letter {
                'I' => write!(out, " {index:4}"),
                'i' => write!(out, " {}", F(beta)),
                'T' => write!(out, " {:9.4}", F(beta.recip())),
                'm' => write!(out, " {}", E(log_mean.exp())),
                'M' => write!(out, " {}", E(log_mean)),
                'F' => write!(out, " {}", E(-log_mean)),
                'v' => write!(out, " {:8.3}", F(variance)),
                'V' => write!(
                    out,
                    " {:8.3}",
                    F(if several { stats::sd(&log_weights).powi(2) } else { 0.0 })
                ),
                'W' => write!(out, " {:9.3}", F(variance.ln_1p())),
                _ => write!(
                    out,
                    " {:9.3}",
                    F(if several { log_weights.len() as f64 / (1.0 + variance) } else { 0.0 })
                ),
            }?;
        }
        writeln!(out)?;
    }
    Ok(())
}
