//! A model's text, from a file as any editor saves it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::{Error, Result};

/// Far more than any model, and little enough that a table given in its place is soon refused.
const MAX_BYTES: u64 = 1 << 24;

/// Reads the text of a model, in UTF-8 or another common encoding.
pub fn read_model(path: impl AsRef<Path>) -> Result<String> {
    let (path, mut bytes) = (path.as_ref(), Vec::with_capacity(1 << 12));
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(Error::io("read the model", path))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::invalid(format!("{} is too large to be a model", path.display())));
    }
    Ok(mixwell_data::decode(&bytes).into_owned())
}
