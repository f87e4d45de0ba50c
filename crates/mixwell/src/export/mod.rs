//! A run's draws in other tools' formats: CSV and Parquet tables, and Zarr for ArviZ.

mod builder;
mod flat;
mod groups;
mod rows;
mod turn;
mod zarr;

use std::path::Path;

pub use groups::{Array, Cells, Extras, Group, groups};

use crate::{Error, Fit, Output, Result};

impl Fit {
    /// Writes the draws to `path`, in the format that its extension names: `.csv`, `.parquet` or
    /// `.zarr`. What is there already is replaced only under `force`, and never if it is this run.
    pub fn export(&self, path: &Path, extras: Extras, force: bool) -> Result<()> {
        self.require_draws()?;
        let inputs = Vec::from_iter(self.path());
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let output = || extras.refuse_in_table().and_then(|()| Output::new(path, force, &inputs));
        match extension.to_str() {
            Some("csv") => output()?.write(|out| self.write_csv(out)).map(drop),
            Some("parquet") => {
                let (file, staged) = output()?.stage()?;
                self.write_parquet(file).map_err(flat::cause).map_err(Error::io("write", path))?;
                staged.publish().map(drop)
            }
            Some("zarr") => {
                let threads = self.threads_for(self.chains().len());
                zarr::write(&groups::arranged(self, extras)?, threads, path, force, &inputs)
            }
            _ => Err(Error::invalid(format!(
                "cannot tell a format from the name {}; end it in .csv, .parquet or .zarr",
                path.display()
            ))),
        }
    }
}
