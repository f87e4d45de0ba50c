//! Where one quantity lies in one mode, by figures that a long tail does not move.

use mixwell_stats::quantiles;
use serde::{Deserialize, Serialize};

use crate::Student;

/// The distance between centres in sums of widths, and the ratio of widths, that separate well.
const APART: f64 = 2.0;
const NARROWER: f64 = 20.0;

/// The centre and width of some draws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marginal {
    /// The median.
    pub centre: f64,
    /// What would be the standard deviation of normal draws with the same middle 68%.
    pub width: f64,
}

impl Marginal {
    /// One for each column of `draws`.
    pub fn of_columns(draws: &[Vec<f64>]) -> Vec<Self> {
        let of = |column: usize| {
            let mut values: Vec<f64> = draws.iter().map(|draw| draw[column]).collect();
            let [low, centre, high] = quantiles(&mut values, [0.16, 0.5, 0.84]);
            Self { centre, width: 0.5 * (high - low) }
        };
        (0..draws.first().map_or(0, Vec::len)).map(of).collect()
    }

    /// How well this quantity tells two modes apart, by place or by width. Above 1 it does so well.
    pub fn separation(self, other: Self) -> f64 {
        let apart = (self.centre - other.centre).abs() / (self.width + other.width) / APART;
        let narrower = (self.width / other.width).ln().abs() / NARROWER.ln();
        Some(apart.max(narrower)).filter(|_| self.width * other.width > 0.0).unwrap_or(0.0)
    }

    /// The log density of a Student distribution with this centre and width.
    pub fn log_density(self) -> impl Fn(f64) -> f64 {
        let (student, log_width) = (Student::near_normal(1), self.width.ln());
        move |x| student.log_density(((x - self.centre) / self.width).powi(2)) - log_width
    }
}
