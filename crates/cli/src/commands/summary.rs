//! `mixwell summary RUN... [VARIABLE...]`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mixwell::text::command;
use mixwell::{Fit, Frame, Result, Style};

use crate::terminal::{self, FormatArg, IntervalArg};
use crate::{Exit, runs};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mixwell summary schools.run mu tau --format csv
  mixwell summary crude.run adjusted.run b --exponentiate --interval 0.95 --format latex")]
pub struct Args {
    /// The run file
    run: PathBuf,
    /// Show only these, such as sigma, "b[age]" or "b[*,virginica]"; the verdict is still on all.
    /// Further runs are set side by side
    #[arg(value_name = "VARIABLE")]
    variables: Vec<OsString>,
    /// Summarise exp of the coefficients, for odds, rate and hazard ratios
    #[arg(long, visible_alias = "exp")]
    exponentiate: bool,
    /// Give only the main variables' medians and intervals, as for several runs
    #[arg(long)]
    brief: bool,
    /// A column's heading, once for each run [default: the file's name]
    #[arg(long = "label", value_name = "NAME")]
    labels: Vec<String>,
    #[command(flatten)]
    interval: IntervalArg,
    /// Show every class's coefficients, centred to sum to zero, in place of contrasts with the first
    #[arg(long, alias = "centered")]
    centred: bool,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let fit = mixwell::open(&self.run)?;
        fit.require_draws()?;
        let style = Style { interval: self.interval.get(), exponentiate: self.exponentiate };
        // A variable is a variable, even if a file has its name.
        let is_own = |word: &OsString| fit.select(&[word.to_string_lossy()]).is_ok();
        let (mut paths, mut variables) = (vec![self.run.as_path()], Vec::new());
        for word in self.variables.chunks(1) {
            match runs::split(word).0[..] {
                [run] if !is_own(&word[0]) => paths.push(run),
                _ => variables.push(word[0].to_string_lossy().into_owned()),
            }
        }
        if paths.len() > 1 || self.brief {
            return self.abreast(&paths, &variables, style);
        }
        // The verdict says so if the run is partial.
        fit.shortfall().filter(|_| !fit.is_partial()).inspect(|torn| terminal::warn(torn));
        let centred = self.centred.then(|| fit.centred_by_class()).transpose()?;
        let shown = centred.as_ref().unwrap_or(&fit);
        show(&fit, &shown.summary_in(&shown.select(&variables)?, style), None, self.format)?;
        Ok(Exit::Success)
    }

    fn abreast(&self, paths: &[&Path], variables: &[String], style: Style) -> Result<Exit> {
        let centred = |fit: Fit| if self.centred { fit.centred_by_class() } else { Ok(fit) };
        let fits = paths.iter().map(|path| terminal::open_judged(path).and_then(centred));
        let fits = fits.collect::<Result<Vec<_>>>()?;
        let names = runs::labelled(&self.labels, runs::names(paths))?;
        let runs: Vec<_> = names.iter().map(String::as_str).zip(&fits).collect();
        if self.format.get().is_exact() {
            self.format.print(&mixwell::stacked(&runs, variables, style)?)?;
        } else {
            self.format.print(&mixwell::side_by_side(&runs, variables, style)?)?;
            self.format.remark(format_args!("Medians, with {} intervals.", style.interval))?;
        }
        Ok(Exit::Success)
    }
}

/// Prints a summary table, then its footnote, the operators' acceptance rates, the verdict and any note
/// on the priors.
pub fn show(fit: &Fit, table: &Frame, footnote: Option<String>, format: FormatArg) -> Result<()> {
    let operators = fit.operators().map(|operators| operators.to_string().trim_end().to_owned());
    let mut verdict = fit.verdict().to_string();
    if let Some(note) = fit.prior_note() {
        let more = fit.path().map(|path| format!(" See `{}`.", command("sensitivity", path)));
        verdict += &format!("\n{note}{}", more.unwrap_or_default());
    }
    let remarks: Vec<_> = footnote.into_iter().chain(operators).chain([verdict]).collect();
    format.print(table)?;
    format.remark(remarks.join("\n\n"))
}
