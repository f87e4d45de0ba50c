//! How much of a distribution an interval holds.

use std::fmt;
use std::str::FromStr;

use mixwell_data::number_label;

use crate::{Error, Result};

/// A central interval, given by its probability. The default is 90%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval(f64);

impl Default for Interval {
    fn default() -> Self {
        Self(0.9)
    }
}

/// A share as a percentage, without the noise of its binary form.
fn percent(share: f64) -> String {
    number_label((share * 1e10).round() / 1e8)
}

impl Interval {
    /// The interval that holds `probability`, which must be between 0 and 1.
    pub fn new(probability: f64) -> Result<Self> {
        if (1e-6..=1.0 - 1e-6).contains(&probability) {
            return Ok(Self(probability));
        }
        Err(Error::invalid(format!(
            "an interval is a probability between 0 and 1, such as 0.95, not {probability}"
        )))
    }

    /// The share of the distribution inside it.
    pub fn probability(self) -> f64 {
        self.0
    }

    /// The shares of the distribution below its ends.
    pub fn ends(self) -> [f64; 2] {
        [1.0 - self.0, 1.0 + self.0].map(|twice| (twice * 5e11).round() / 1e12)
    }

    /// The names of its ends, such as `q2.5` and `q97.5`.
    pub fn names(self) -> [String; 2] {
        self.ends().map(|end| format!("q{}", percent(end)))
    }

    /// Its probability in hundredths, such as `95`.
    pub fn percent(self) -> String {
        percent(self.0)
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.percent())
    }
}

impl FromStr for Interval {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (digits, whole) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits, 100.0));
        match digits.trim().parse::<f64>() {
            Ok(number) => Self::new(number / whole),
            Err(_) => Err(Error::invalid(format!("`{text}` is not a probability, such as 0.95"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Interval;

    #[test]
    fn ends_are_named_by_their_percentages() {
        assert_eq!(Interval::default().ends(), [0.05, 0.95]);
        assert_eq!("0.95".parse::<Interval>().unwrap().names(), ["q2.5", "q97.5"]);
        assert_eq!("99.9%".parse::<Interval>().unwrap().names(), ["q0.05", "q99.95"]);
        assert!(["95", "1", "0", "NaN", "x"].iter().all(|it| it.parse::<Interval>().is_err()));
    }
}
