//! How well predictions meet what was observed. Each row counts as many times as its weight, and a
//! score with nothing to measure is NaN.

/// Counts of cases by observed and predicted class. A class that never occurs keeps its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    classes: usize,
    counts: Vec<f64>,
}

impl Confusion {
    /// Counts rows of `(observed, predicted, weight)`, with classes as codes.
    ///
    /// # Panics
    /// If a code is not below `classes`.
    pub fn new(classes: usize, rows: impl IntoIterator<Item = (usize, usize, f64)>) -> Self {
        let mut counts = vec![0.0; classes * classes];
        for (observed, predicted, weight) in rows {
            counts[observed * classes..][..classes][predicted] += weight;
        }
        Self { classes, counts }
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The cases of one class that were predicted to be of another.
    pub fn count(&self, observed: usize, predicted: usize) -> f64 {
        self.counts[observed * self.classes + predicted]
    }

    /// The number of cases.
    pub fn total(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// The share of cases that were predicted rightly.
    pub fn accuracy(&self) -> f64 {
        (0..self.classes).map(|class| self.count(class, class)).sum::<f64>() / self.total()
    }

    /// The share of the cases of `class` that were predicted to be of it.
    pub fn sensitivity(&self, class: usize) -> f64 {
        self.count(class, class) / self.observed(class)
    }

    /// The share of the other cases that were not predicted to be of `class`.
    pub fn specificity(&self, class: usize) -> f64 {
        let others = || (0..self.classes).filter(|&other| other != class);
        let all: f64 = others().map(|other| self.observed(other)).sum();
        1.0 - others().map(|other| self.count(other, class)).sum::<f64>() / all
    }

    fn observed(&self, class: usize) -> f64 {
        (0..self.classes).map(|predicted| self.count(class, predicted)).sum()
    }
}

/// The mean over cases. A row of no weight says nothing, whatever its value.
pub fn mean_of_cases(values: impl IntoIterator<Item = f64>, weights: &[f64]) -> f64 {
    let rows = values.into_iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
    let (sum, cases) =
        rows.fold((0.0, 0.0), |(sum, cases), (it, weight)| (sum + it * weight, cases + weight));
    sum / cases
}

/// The sum over cases of independent terms, such as `elpd_loo`, and its standard error.
pub fn sum_of_cases(terms: &[f64], weights: &[f64]) -> (f64, f64) {
    let (cases, centre) =
        (weights.iter().sum::<f64>(), mean_of_cases(terms.iter().copied(), weights));
    let variance = mean_of_cases(terms.iter().map(|term| (term - centre).powi(2)), weights);
    (centre * cases, if cases > 1.0 { cases * (variance / (cases - 1.0)).sqrt() } else { f64::NAN })
}

/// The root of the mean squared error.
pub fn rmse(observed: &[f64], predicted: &[f64], weights: &[f64]) -> f64 {
    mean_of_cases(observed.iter().zip(predicted).map(|(y, guess)| (y - guess).powi(2)), weights)
        .sqrt()
}

/// One minus the squared error as a share of that of the observed mean; negative if it is worse.
pub fn r_squared(observed: &[f64], predicted: &[f64], weights: &[f64]) -> f64 {
    let first = observed.first().copied().unwrap_or(0.0);
    let centre = first + mean_of_cases(observed.iter().map(|y| y - first), weights);
    let spread = mean_of_cases(observed.iter().map(|y| (y - centre).powi(2)), weights);
    if spread > 0.0 { 1.0 - rmse(observed, predicted, weights).powi(2) / spread } else { f64::NAN }
}

/// The share of observations that lie in their intervals, ends included.
pub fn coverage(observed: &[f64], lower: &[f64], upper: &[f64]) -> f64 {
    let intervals = lower.iter().zip(upper);
    let inside = observed.iter().zip(intervals).filter(|(y, (low, high))| low <= y && y <= high);
    inside.count() as f64 / observed.len() as f64
}
