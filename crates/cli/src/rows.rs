//! What `predict`, `evaluate` and `simulate` share: a run, and the rows to ask it about.

use std::path::PathBuf;

use mixwell::data::Reader;
use mixwell::prediction::{Predictor, enlarged};
use mixwell::{Fit, Result};

use crate::reading::named_file;
use crate::terminal;

#[derive(clap::Args)]
pub struct RowsArgs {
    /// The run file, from `fit` or `sample`
    run: PathBuf,
    /// A table of new rows [default: the rows that were fitted]
    new: Option<PathBuf>,
    /// A matrix that has new levels as well as those of the run's NAME; repeatable
    #[arg(long = "data", value_name = "NAME=FILE", value_parser = named_file, requires = "new")]
    larger: Vec<(String, PathBuf)>,
    /// The seed for new observations and for the effects of new groups [default: the run's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl RowsArgs {
    /// Opens the files and does `job` with them.
    pub fn with<T>(&self, job: impl FnOnce(Predictor) -> Result<T>) -> Result<T> {
        self.read_by(Fit::reader, job)
    }

    /// The same, with another of the run's readers for the new rows.
    pub fn read_by<T>(
        &self,
        reader: fn(&Fit) -> Reader,
        job: impl FnOnce(Predictor) -> Result<T>,
    ) -> Result<T> {
        let mut fit = mixwell::open(&self.run)?;
        fit.require_draws()?;
        if !self.larger.is_empty() {
            let reader = fit.reader().of_companions();
            let read = |(name, path): &(String, _)| Ok((name.clone(), reader.read(path)?));
            fit = enlarged(&fit, &self.larger.iter().map(read).collect::<Result<Vec<_>>>()?)?;
        }
        let new = self.new.as_ref().map(|path| reader(&fit).read(path)).transpose()?;
        let predictor = Predictor::new(&fit, new.as_ref()).seed(self.seed);
        predictor.warnings()?.iter().for_each(terminal::warn);
        job(predictor)
    }
}
