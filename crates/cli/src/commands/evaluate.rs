//! `mixwell evaluate RUN [NEW]`

use mixwell::prediction::Evaluation;
use mixwell::{Format, Result};

use crate::Exit;
use crate::rows::RowsArgs;
use crate::terminal::{self, FormatArg, IntervalArg};

#[derive(clap::Args)]
#[command(after_help = "\
For classes: accuracy, sensitivity, specificity, AUC and the confusion matrix. For numbers: RMSE, R², \
Bayesian R² and the coverage of 90% intervals. Without NEW, each is given in sample and by leave-one-out (loo).

Example:
  mixwell evaluate iris.run")]
pub struct Args {
    #[command(flatten)]
    rows: RowsArgs,
    /// What to score, if the model observes several things [default: all]
    #[arg(long, value_name = "NAME")]
    response: Option<String>,
    #[command(flatten)]
    interval: IntervalArg,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let all = self.rows.with(|rows| {
            rows.response(self.response.as_deref()).interval(self.interval.get()).evaluate_each()
        })?;
        let for_people = self.format.get() == Format::Table;
        let table = Evaluation::joined(&all, !for_people);
        self.format.print(&table)?;
        for own in all.iter().filter(|it| for_people && !it.classes.is_empty()) {
            let of = if all.len() > 1 { format!(" of {}", own.response) } else { String::new() };
            for scores in &own.scores {
                let (name, matrix) = (scores.name, own.confusion_table(scores).to_string());
                let matrix = matrix.trim_end();
                self.format.remark(format_args!("Confusion matrix{of} ({name})\n{matrix}"))?;
            }
        }
        table.warnings().iter().for_each(terminal::warn);
        Ok(Exit::Success)
    }
}
