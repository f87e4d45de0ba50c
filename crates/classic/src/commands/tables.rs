//! Quantities from logs as text: `dist-tbl`, `dist-plt` and `dist-hist`.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use mixwell_text::printf::{E, F};

use crate::quantities::{Quantities, help};
use crate::{Arguments, Failure, Indexes, Log, Out, Outcome, Program};

pub const DIST_TBL: Program = Program {
    name: "dist-tbl",
    purpose: "Print quantities from logs, an iteration a line",
    usage: "[ -h ] [ -f ] quantities { log-file [ range ] }",
    details: help!("-h prints a line of names first. -f goes on printing as the last log grows."),
    run: table,
};

pub const DIST_PLT: Program = Program {
    name: "dist-plt",
    purpose: "Print pairs of quantities from logs, for plotting",
    usage: "x-axis y-axis { log-file [ range ] }",
    details: help!(
        "Each pair gives a trace for each log, with blank lines between. One axis may have a single \
         value.\nFor a picture, pipe the output to `plot` or `plot-points`."
    ),
    run: pairs,
};

pub const DIST_HIST: Program = Program {
    name: "dist-hist",
    purpose: "Print a histogram of quantities from logs",
    usage: "quantities low high [-]bins { log-file [ range ] }",
    details: help!(
        "Prints the centre of each bin and its count or, with -, its share of all the values."
    ),
    run: histogram,
};

const MAX_BINS: u64 = 10_000_000;

/// Shows `see` each index of a log in `indexes` that has a state, and the quantities' values there.
fn for_each_row(
    log: &mut Log,
    indexes: Indexes,
    quantities: &mut Quantities,
    mut see: impl FnMut(i64, &[f64]) -> Outcome,
) -> Outcome {
    log.entries(indexes, quantities.dim(), quantities.detail(), |entry| {
        see(entry.index, quantities.evaluate(entry)?)
    })
}

fn table(args: &mut Arguments, out: &mut Out) -> Outcome {
    let flags: Vec<_> =
        std::iter::from_fn(|| args.take_if(|word| word == "-h" || word == "-f")).collect();
    let (text, logs) = (args.word("the list of quantities")?, args.logs()?);
    let mut width = None;
    for (place, &(path, mut indexes)) in logs.iter().enumerate() {
        let mut log = Log::open(path)?;
        let mut quantities = Quantities::new(text, &log)?;
        if *width.get_or_insert(quantities.len()) != quantities.len() {
            return Err(Failure::refusal(format!(
                "{} has another number of these quantities than the first log",
                path.display()
            )));
        }
        if place == 0 && flags.contains(&"-h") {
            quantities.labels().try_for_each(|label| write!(out, "{label:>11}     "))?;
            writeln!(out)?;
        }
        loop {
            for_each_row(&mut log, indexes, &mut quantities, |index, values| {
                indexes.low = index + 1;
                values.iter().try_for_each(|&value| write!(out, "{:15.8} ", E(value)))?;
                Ok(out.write_all(b"\n")?)
            })?;
            if !flags.contains(&"-f")
                || place + 1 < logs.len()
                || log.last_entry_index() >= Some(indexes.high)
            {
                break;
            }
            log = await_more(path, out)?;
        }
    }
    Ok(())
}

fn await_more(path: &Path, out: &mut Out) -> Outcome<Log<'static>> {
    out.flush()?;
    std::thread::sleep(Duration::from_millis(500));
    Ok(Log::open(path)?)
}

fn pairs(args: &mut Arguments, out: &mut Out) -> Outcome {
    let (x_axis, y_axis) = (args.word("the x-axis")?, args.word("the y-axis")?);
    let mut gap = "";
    for (path, indexes) in args.logs()? {
        let mut log = Log::open(path)?;
        let mut quantities = Quantities::new(x_axis, &log)?;
        let across = quantities.len();
        quantities.add(y_axis, &log)?;
        let up = quantities.len() - across;
        if across != up && across != 1 && up != 1 {
            return Err(Failure::refusal(format!(
                "{across} values on the x-axis cannot be paired with {up} on the y-axis"
            )));
        }
        let mut rows = Vec::new();
        for_each_row(&mut log, indexes, &mut quantities, |_, values| {
            rows.extend_from_slice(values);
            Ok(())
        })?;
        for trace in (0..across.max(up)).filter(|_| !rows.is_empty()) {
            write!(out, "{}", std::mem::replace(&mut gap, "\n"))?;
            let (x, y) = (trace % across, across + trace % up);
            rows.chunks(across + up)
                .try_for_each(|row| writeln!(out, "{:20.8} {:20.8}", E(row[x]), E(row[y])))?;
        }
    }
    Ok(())
}

fn histogram(args: &mut Arguments, out: &mut Out) -> Outcome {
    let text = args.word("the list of quantities")?;
    let low = args.number("the low end", f64::is_finite)?;
    let high =
        args.number("a high end above the low end", |high: f64| high.is_finite() && high > low)?;
    let bins = args.number("a number of bins, at most ten million", |n: i64| {
        (1..=MAX_BINS).contains(&n.unsigned_abs())
    })?;
    let (mut counts, mut total) = (vec![0_u64; bins.unsigned_abs() as usize], 0);
    let last = counts.len() - 1;
    for (path, indexes) in args.logs()? {
        let mut log = Log::open(path)?;
        let mut quantities = Quantities::new(text, &log)?;
        for_each_row(&mut log, indexes, &mut quantities, |_, values| {
            for value in values.iter().filter(|value| (low..high).contains(value)) {
                counts[(((value - low) / (high - low) * (last + 1) as f64) as usize).min(last)] +=
                    1;
            }
            total += values.len();
            Ok(())
        })?;
    }
    for (bin, &count) in counts.iter().enumerate() {
        let centre = E(low + (high - low) / counts.len() as f64 * (bin as f64 + 0.5));
        if bins < 0 {
            writeln!(out, "{centre:+} {}", F(count as f64 / total as f64))?;
        } else {
            writeln!(out, "{centre:+} {count:6}")?;
        }
    }
    Ok(())
}
