//! A number's shortest exact spelling, and rounding that makes it short.

use std::ops::Range;

/// The shortest exact spelling, which has an exponent unless the size is zero or in `plain`.
pub fn shortest(value: f64, plain: Range<f64>) -> String {
    if value == 0.0 || plain.contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// The label of a number: its shortest exact spelling, without a point if it is whole.
pub fn number_label(value: f64) -> String {
    shortest(value + 0.0, 1e-5..1e21)
}

/// The number that `value` reads as when it is written to this many significant digits.
pub fn round_significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value)
}

/// The same, for this many places after the point.
pub fn round_decimals(value: f64, places: usize) -> f64 {
    format!("{value:.places$}").parse().unwrap_or(value)
}
