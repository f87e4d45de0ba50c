//! The options for reading a table, which `fit`, `sample` and `calibrate` share.

use std::path::Path;

use mixwell::data::Rules;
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
        Ok(mixwell::reader_for(texts, Rules { missing, encoding, ..Rules::default() })
            .read(path)?)
    }
}
