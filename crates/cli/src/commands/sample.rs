//! `mixwell sample MODEL [DATA]`

use std::path::PathBuf;

use mixwell::{Error, Model, Result};

use crate::Exit;
use crate::reading::ReadingArgs;
use crate::sampling::SamplingArgs;

const TABLES: [&str; 5] = ["csv", "gz", "parquet", "tsv", "xlsx"];

#[derive(clap::Args)]
#[command(after_help = "\
With no --draws, the run goes on until R-hat is at most 1.01, ESS is at least 400 and at most 0.1% of \
iterations diverge. If that takes over 16000 draws a chain or 3 retunings, it is saved and exits 3.

Example:
  mixwell sample schools.mw schools.csv --seed 1 --out schools.run")]
pub struct Args {
    /// The model's file
    model: PathBuf,
    /// The table: CSV or the like, xlsx or Parquet, or - for standard input
    data: Option<PathBuf>,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    sampling: SamplingArgs,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let inputs = self.reading.inputs([&self.model].into_iter().chain(&self.data));
        self.sampling.options()?;
        let output = self.sampling.output(&inputs)?;
        let text = self.model_text()?;
        let table = self.data.as_ref().map(|path| self.reading.read(path, [&text])).transpose()?;
        let model = Model::new(&text, table.as_ref(), &self.sampling.model_options())?;
        drop(table);
        self.sampling.sample(model, &[], output)
    }

    /// The model's text, unless the argument is something else by mistake.
    fn model_text(&self) -> Result<String> {
        let name = self.model.to_string_lossy();
        if name.contains(" ~") && !self.model.exists() {
            return Err(Error::invalid(format!(
                "`sample` takes the name of a model's file; for a regression formula, use \
                 `mixwell fit {} DATA`",
                mixwell::text::shell_word(&name)
            )));
        }
        if self.model.extension().is_some_and(|own| TABLES.iter().any(|table| own == *table)) {
            return Err(Error::invalid(format!(
                "{name} looks like a table, but the model comes first: `mixwell sample MODEL DATA`"
            )));
        }
        mixwell::read_model(&self.model)
    }
}
