//! Arguments that may be runs or variables, and the names that runs go by.

use std::ffi::OsString;
use std::path::Path;

use mixwell::{Error, Result};

/// The arguments that are meant as runs, and the others.
pub fn split(arguments: &[OsString]) -> (Vec<&Path>, Vec<String>) {
    let is_run = |path: &&Path| path.is_file() || path.extension().is_some_and(|it| it == "run");
    let (runs, words): (Vec<_>, Vec<_>) = arguments.iter().map(Path::new).partition(is_run);
    (runs, words.iter().map(|word| word.to_string_lossy().into()).collect())
}

/// The files' names without `.run`, and without their folders if that leaves them distinct.
pub fn names(paths: &[&Path]) -> Vec<String> {
    let name = |path: &Path| path.display().to_string().trim_end_matches(".run").to_owned();
    let short: Vec<String> =
        paths.iter().map(|path| name(path.file_name().map_or(path, Path::new))).collect();
    let repeats = (1..short.len()).any(|index| short[..index].contains(&short[index]));
    if repeats { paths.iter().map(|path| name(path)).collect() } else { short }
}

/// The `labels` that were given, or else `names`.
pub fn labelled(labels: &[String], names: Vec<String>) -> Result<Vec<String>> {
    match (labels.len(), names.len()) {
        (0, _) => Ok(names),
        (given, wanted) if given == wanted => Ok(labels.to_vec()),
        (given, wanted) => Err(Error::invalid(format!(
            "give --label once for each of the {wanted} to be shown, not {given} times"
        ))),
    }
}
