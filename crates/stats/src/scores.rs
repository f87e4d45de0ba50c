//! How well predictions meet what was observed. A score with nothing to measure is NaN.

use crate::moments::mean;

/// Counts of rows by observed and predicted class. A class that never occurs keeps its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    classes: usize,
    counts: Vec<u64>,
}

impl Confusion {
    /// Counts `(observed, predicted)` pairs of class codes.
    ///
    /// # Panics
    /// If a code is not below `classes`.
    pub fn new(classes: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = vec![0; classes * classes];
        for (observed, predicted) in pairs {
            counts[observed * classes..][..classes][predicted] += 1;
        }
        Self { classes, counts }
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The rows of one class that were predicted to be of another.
    pub fn count(&self, observed: usize, predicted: usize) -> u64 {
        self.counts[observed * self.classes + predicted]
    }

    /// The number of rows.
    pub fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    /// The share of rows that were predicted rightly.
    pub fn accuracy(&self) -> f64 {
        let right: u64 = (0..self.classes).map(|class| self.count(class, class)).sum();
        right as f64 / self.total() as f64
    }

    /// The share of the rows of `class` that were predicted to be of it.
    pub fn sensitivity(&self, class: usize) -> f64 {
        self.count(class, class) as f64 / self.observed(class) as f64
    }

    /// The share of the other rows that were not predicted to be of `class`.
    pub fn specificity(&self, class: usize) -> f64 {
        let others = self.total() - self.observed(class);
        let claimed: u64 = (0..self.classes).map(|observed| self.count(observed, class)).sum();
        (others - (claimed - self.count(class, class))) as f64 / others as f64
    }

    fn observed(&self, class: usize) -> u64 {
        (0..self.classes).map(|predicted| self.count(class, predicted)).sum()
    }
}

/// The root of the mean squared error.
pub fn rmse(observed: &[f64], predicted: &[f64]) -> f64 {
    (squared_error(observed, predicted) / observed.len() as f64).sqrt()
}

/// One minus the squared error as a share of that of the observed mean; negative if it is worse.
pub fn r_squared(observed: &[f64], predicted: &[f64]) -> f64 {
    let centre = mean(observed);
    let spread: f64 = observed.iter().map(|value| (value - centre).powi(2)).sum();
    if spread > 0.0 { 1.0 - squared_error(observed, predicted) / spread } else { f64::NAN }
}

/// The share of observations that lie in their intervals, ends included.
pub fn coverage(observed: &[f64], lower: &[f64], upper: &[f64]) -> f64 {
    let intervals = lower.iter().zip(upper);
    let inside = observed.iter().zip(intervals).filter(|(y, (low, high))| low <= y && y <= high);
    inside.count() as f64 / observed.len() as f64
}

fn squared_error(observed: &[f64], predicted: &[f64]) -> f64 {
    observed.iter().zip(predicted).map(|(y, guess)| (y - guess).powi(2)).sum()
}
