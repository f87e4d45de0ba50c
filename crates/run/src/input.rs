//! Reading no more of a table than a model or a run needs.

use std::collections::HashSet;

use mixwell_data::{Reader, Rules};

use crate::Fit;

/// A reader of the columns that `texts` may use: a formula and its priors, or a model.
///
/// It goes by their words alone, so it may read a column too many, but never one too few.
pub fn reader_for(texts: impl IntoIterator<Item = impl AsRef<str>>, rules: Rules) -> Reader {
    let text = texts.into_iter().fold(String::new(), |all, text| all + " " + text.as_ref()) + " ";
    let used: HashSet<String> = words(&text).map(String::from).collect();
    let is_dot = |around: &[u8]| {
        around[1] == b'.'
            && !around[0].is_ascii_alphanumeric()
            && !around[2].is_ascii_alphanumeric()
    };
    // `.` and `columns(a:z)` take columns without naming them, and an escape can hide a name.
    if text.as_bytes().windows(3).any(is_dot) || used.contains("columns") || text.contains('\\') {
        return Reader::new(rules);
    }
    Reader::new(rules).only(move |name| !name.is_ascii() || words(name).all(|it| used.contains(it)))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

impl Fit {
    /// A reader of new rows, which reads them as the run's own were read, and only in its columns.
    pub fn reader(&self) -> Reader {
        let names = self.table().into_iter().flat_map(|table| table.names());
        let names: HashSet<String> = names.map(String::from).collect();
        self.reader_of_all_columns().only(move |name| names.contains(name))
    }

    /// The same for every column, since a simulated table repeats them all.
    pub fn reader_of_all_columns(&self) -> Reader {
        self.table().map(Reader::like).unwrap_or_default()
    }
}
