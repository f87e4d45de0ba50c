//! Estimates from independent points with importance weights, as in Neal (2001), "Annealed
//! importance sampling", section 3.

use crate::moments::log_mean_exp;

/// Importance weights, scaled to a mean of one.
#[derive(Clone, Debug)]
pub struct Weights {
    normalised: Vec<f64>,
    log_mean: f64,
}

/// A weighted estimate of an expectation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightedMean {
    /// The estimate.
    pub mean: f64,
    /// Its standard error, if the points are independent.
    pub error: f64,
    /// The standard deviation of the values.
    pub sd: f64,
}

impl Weights {
    /// From the logarithms of the weights, which may be of any size.
    pub fn from_logs(log_weights: &[f64]) -> Self {
        let log_mean = log_mean_exp(log_weights);
        Self { normalised: log_weights.iter().map(|w| (w - log_mean).exp()).collect(), log_mean }
    }

    /// The log of the mean weight.
    pub fn log_mean(&self) -> f64 {
        self.log_mean
    }

    /// The variance of the scaled weights, dividing by their number less `lost`; 0 if that is none.
    pub fn variance(&self, lost: usize) -> f64 {
        let squares: f64 = self.normalised.iter().map(|w| (w - 1.0).powi(2)).sum();
        squares / self.normalised.len().saturating_sub(lost).max(1) as f64
    }

    /// The estimate from `values`, one for each weight.
    pub fn mean(&self, values: &[f64]) -> WeightedMean {
        let n = self.normalised.len() as f64;
        let mean = self.pairs(values).map(|(w, value)| w * value).sum::<f64>() / n;
        let spread = |power| {
            self.pairs(values).map(|(w, value)| w.powi(power) * (value - mean).powi(2)).sum::<f64>()
        };
        WeightedMean { mean, error: spread(2).sqrt() / n, sd: (spread(1) / n).sqrt() }
    }

    /// The same, with the jackknife's correction for bias and its standard error.
    pub fn jackknife(&self, values: &[f64]) -> WeightedMean {
        let (n, plain) = (self.normalised.len() as f64, self.mean(values));
        // How far the estimate moves when each point is left out.
        let shifts = || self.pairs(values).map(|(w, value)| w * (plain.mean - value) / (n - w));
        let bias = shifts().sum::<f64>() / n;
        let squares = shifts().map(|shift| shift * shift).sum::<f64>() - n * bias * bias;
        let error = (squares.abs() * (n - 1.0) / n).sqrt();
        WeightedMean { mean: plain.mean - (n - 1.0) * bias, error, sd: plain.sd }
    }

    /// A point of no weight says nothing, whatever its value.
    fn pairs(&self, values: &[f64]) -> impl Iterator<Item = (f64, f64)> {
        self.normalised.iter().copied().zip(values.iter().copied()).filter(|&(w, _)| w != 0.0)
    }
}
