//! `plot` and `plot-points`.

use std::io::Write;

use mixwell_present::plot::{self, Join, Terminal};
use mixwell_run::Output;

use super::read_input;
use crate::{Arguments, Failure, Out, Outcome, Program};

const USAGE: &str =
    "[ --out file [ --force ] ] [ --title text ] [ --x name ] [ --y name ] { --label name }";
const DETAILS: &str = "\
Reads a pair of numbers from each line of standard input, as dist-plt writes them; an empty line
starts a new series. It draws in the terminal, or to an .svg or .png file with --out, which replaces
an existing file only under --force. --x and --y name the axes, and each --label the next series:
  dist-plt t w0w1 log | plot --x iteration --y value --label w0 --label w1";

pub const PLOT: Program = Program {
    name: "plot",
    purpose: "Draw what dist-plt writes, as lines",
    usage: USAGE,
    details: DETAILS,
    run: |args, out| run(args, out, Join::Lines),
};

pub const PLOT_POINTS: Program = Program {
    name: "plot-points",
    purpose: "Draw what dist-plt writes, as points",
    usage: USAGE,
    details: DETAILS,
    run: |args, out| run(args, out, Join::Points),
};

fn run(args: &mut Arguments, out: &mut Out, join: Join) -> Outcome {
    let (mut file, mut force, mut title, mut axes, mut names) =
        (None, false, "", ("x", "y"), Vec::new());
    while let Some(option) = args.take_if(|word| word.starts_with('-')) {
        match option {
            "--out" | "-o" => file = Some(args.word("the file to write")?),
            "--force" => force = true,
            "--title" => title = args.word("the title")?,
            "--x" => axes.0 = args.word("the name of the x axis")?,
            "--y" => axes.1 = args.word("the name of the y axis")?,
            "--label" => names.push(args.word("the name of a series")?.to_owned()),
            _ => return Err(Failure::usage(format!("there is no option `{option}`"))),
        }
    }
    args.finish()?;
    let output = file.map(|file| Output::new(file, force, &[])).transpose()?;
    let figure = plot::pipe(&read_input()?, join, &names, axes)?.with_title(title);
    match output {
        Some(output) => plot::save(&figure, output).map(drop)?,
        None => out.write_all(figure.text(Terminal::of_standard_output()).as_bytes())?,
    }
    Ok(())
}
