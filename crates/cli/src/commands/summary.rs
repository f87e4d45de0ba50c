//! `mixwell summary RUN [VARIABLE...]`

use std::path::PathBuf;

use mixwell::text::command;
use mixwell::{Fit, Frame, Result};

use crate::Exit;
use crate::terminal::{self, FormatArg};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  mixwell summary schools.run mu tau --format csv")]
pub struct Args {
    /// The run file
    run: PathBuf,
    /// Show only these, such as sigma, "b[age]" or "b[*,virginica]"; the verdict is still on all
    #[arg(value_name = "VARIABLE")]
    variables: Vec<String>,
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
        // The verdict says so if the run is partial.
        fit.shortfall().filter(|_| !fit.is_partial()).inspect(|torn| terminal::warn(torn));
        let centred = self.centred.then(|| fit.centred_by_class()).transpose()?;
        let shown = centred.as_ref().unwrap_or(&fit);
        show(&fit, &shown.summary_of(&shown.select(&self.variables)?), None, self.format)?;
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
