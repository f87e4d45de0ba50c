//! `mixwell evaluate RUN [NEW]`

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
    /// What to score, if the model observes several things
    #[arg(long, value_name = "NAME")]
    response: Option<String>,
    #[command(flatten)]
    interval: IntervalArg,
    #[command(flatten)]
    format: FormatArg,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let evaluation = self.rows.with(|rows| {
            rows.response(self.response.as_deref()).interval(self.interval.get()).evaluate()
        })?;
        let for_people = self.format.get() == Format::Table;
        self.format.print(&evaluation.table(!for_people))?;
        for scores in
            evaluation.scores.iter().filter(|_| for_people && !evaluation.classes.is_empty())
        {
            let matrix = evaluation.confusion_table(scores).to_string();
            self.format.remark(format_args!(
                "Confusion matrix ({})\n{}",
                scores.name,
                matrix.trim_end()
            ))?;
        }
        evaluation.warnings.iter().for_each(terminal::warn);
        Ok(Exit::Success)
    }
}
