//! A run's draws in other tools' formats: CSV and Parquet tables, and Zarr for ArviZ.

mod builder;
mod flat;
mod groups;
mod portable;
mod rows;
mod turn;
mod zarr;

use std::io::{self, Write};
use std::path::Path;

use mixwell_run::{Error, Fit, Frame, Output, Result};

pub use groups::{Array, Cells, Extras, Group, groups};

/// The methods of a [`Fit`] that hand its draws to other tools.
pub trait Export {
    /// Writes the draws to `path`, in the format that its extension names: `.csv`, `.parquet` or
    /// `.zarr`. What is there already is replaced only under `force`, and never if it is this run.
    fn export(&self, path: &Path, extras: Extras, force: bool) -> Result<()>;

    /// Every draw, by chain and then iteration: `.chain`, `.iteration`, `.draw`, the variables, and
    /// the sampler's statistics.
    fn draws_frame(&self) -> Frame;

    /// Writes the table of [`draws_frame`](Self::draws_frame) as CSV that reloads bit for bit.
    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()>;
}

impl Export for Fit {
    fn export(&self, path: &Path, extras: Extras, force: bool) -> Result<()> {
        self.require_draws()?;
        let inputs = Vec::from_iter(self.path());
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let output = || extras.refuse_in_table().and_then(|()| Output::new(path, force, &inputs));
        match extension.to_str() {
            Some("csv") => output()?.write(|out| self.write_csv(out)).map(drop),
            Some("parquet") => {
                let (file, staged) = output()?.stage()?;
                flat::write_parquet(self, file)
                    .map_err(flat::cause)
                    .map_err(Error::io("write", path))?;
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

    fn draws_frame(&self) -> Frame {
        flat::draws_frame(self)
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        flat::write_csv(self, out)
    }
}
