//! The library's warnings on their way out.

use mixwell::{Frame, Warning};

use crate::frame::{Columns, columns};

/// For each, whether it is about the data, and its words.
pub type Warnings = Vec<(bool, String)>;

pub fn worded(warnings: &[Warning]) -> Warnings {
    warnings.iter().map(|warning| (warning.is_about_data(), warning.to_string())).collect()
}

/// A frame's columns, and its warnings.
pub fn with_warnings(frame: Frame) -> (Columns, Warnings) {
    let warnings = worded(frame.warnings());
    (columns(frame), warnings)
}
