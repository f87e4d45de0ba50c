//! Reading a table, with the options that `fit`, `sample` and `calibrate` share.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use mixwell::data::{Reader, Rules};
use mixwell::{Result, Table};

#[derive(clap::Args)]
pub struct ReadingArgs {
    /// The marks of a missing cell, in place of NA and the like: "-99,NA", or "" to keep NA as a label
    #[arg(long, value_name = "MARKS", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Option<Vec<String>>,
    /// The encoding of text that is not Unicode, such as windows-1250 [default: guessed]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl ReadingArgs {
    /// Reads the columns that `texts` may use.
    pub fn read<'a>(
        &self,
        path: &Path,
        texts: impl IntoIterator<Item = &'a String>,
    ) -> Result<Table> {
        let (missing, encoding) = (self.missing.clone(), self.encoding.clone());
        let rules = Rules { missing, encoding, ..Rules::default() };
        read(&mixwell::reader_for(texts, rules), path)
    }
}

/// Reads a table. The reader makes an error of a panic over a damaged Parquet page, and that error
/// is all that the command should print.
pub fn read(reader: &Reader, path: &Path) -> Result<Table> {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| reader.read(path)));
    panic::set_hook(usual);
    Ok(outcome.unwrap_or_else(|_| panic!("the reader failed on {}", path.display()))?)
}
