//! Reading a table, with the options that `fit`, `sample` and `calibrate` share.

use std::path::{Path, PathBuf};

use mixwell::data::Rules;
use mixwell::{Result, Table};

#[derive(clap::Args)]
pub struct ReadingArgs {
    /// A further table or square matrix, which the model calls NAME; repeatable
    #[arg(long = "data", value_name = "NAME=FILE", value_parser = named_file, requires = "data")]
    companions: Vec<(String, PathBuf)>,
    /// The marks of a missing cell, in place of NA and the like: "-99,NA", or "" to keep NA as a label
    #[arg(long, value_name = "MARKS", value_delimiter = ',', allow_hyphen_values = true)]
    missing: Option<Vec<String>>,
    /// The encoding of text that is not Unicode, such as windows-1250 [default: guessed]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

pub fn named_file(argument: &str) -> Result<(String, PathBuf), &'static str> {
    match argument.split_once('=') {
        Some((name, file)) if !name.is_empty() && !file.is_empty() => {
            Ok((name.into(), file.into()))
        }
        _ => Err("write NAME=FILE, as in A=neighbours.csv; the main table needs no option"),
    }
}

impl ReadingArgs {
    /// `main`, and then the further tables: the files that no output may replace.
    pub fn inputs<'a>(&'a self, main: impl IntoIterator<Item = &'a PathBuf>) -> Vec<&'a Path> {
        let all = main.into_iter().chain(self.companions.iter().map(|(_, path)| path));
        all.map(PathBuf::as_path).collect()
    }

    /// Reads the columns that `texts` may use, and the further tables.
    pub fn read<'a>(
        &self,
        path: &Path,
        texts: impl IntoIterator<Item = &'a String>,
    ) -> Result<Table> {
        let (missing, encoding) = (self.missing.clone(), self.encoding.clone());
        let rules = Rules { missing, encoding, ..Rules::default() };
        let reader = mixwell::reader_for(texts, rules);
        let mut table = reader.read(path)?;
        for (name, path) in &self.companions {
            table = table.with_companion(name, reader.of_companions().read(path)?)?;
        }
        Ok(table)
    }
}
