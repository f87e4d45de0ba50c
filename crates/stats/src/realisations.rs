//! The textbook statistics of a stationary series, from one or more realisations of it.

use crate::autocovariance::Transform;
use crate::lanes;
use crate::moments::mean;

/// Up to this lag, dot products are quicker than a Fourier transform.
const DIRECT_LAGS: usize = 200;

/// Statistics of several realisations together.
#[derive(Clone, Debug)]
pub struct Realisations {
    /// The mean of all the points.
    pub sample_mean: f64,
    /// From lag 0, which is the variance. Each divides by its own number of products.
    pub autocovariances: Vec<f64>,
    /// The length of each realisation, and how far its mean is from the centre.
    parts: Vec<(usize, f64)>,
}

impl Realisations {
    /// Measures deviations from `presumed_mean` if one is given, and from the sample mean if not.
    pub fn new(series: &[Vec<f64>], presumed_mean: Option<f64>, max_lag: usize) -> Self {
        let sample_mean = mean(&series.concat());
        let centre = presumed_mean.unwrap_or(sample_mean);
        let lags = series.iter().map(Vec::len).max().unwrap_or(0).min(max_lag.saturating_add(1));
        let (mut sums, mut parts) = (vec![(0.0, 0); lags], Vec::new());
        let mut transform = Transform::default();
        for values in series {
            let centred: Vec<f64> = values.iter().map(|value| value - centre).collect();
            let len = centred.len();
            let products = if lags.min(len) <= DIRECT_LAGS {
                (0..lags.min(len))
                    .map(|lag| lanes::dot(&centred[..len - lag], &centred[lag..]))
                    .collect()
            } else {
                transform.lagged_products([&centred[..]], len)
            };
            for (lag, ((sum, count), product)) in sums.iter_mut().zip(products).enumerate() {
                (*sum, *count) = (*sum + product, *count + len - lag);
            }
            parts.push((len, mean(&centred)));
        }
        let autocovariances = sums.into_iter().map(|(sum, count)| sum / count as f64).collect();
        Self { sample_mean, autocovariances, parts }
    }

    /// The standard error of the mean from the spread of the realisations' own means, if there are
    /// several and they are of one length.
    pub fn error_from_submeans(&self) -> Option<f64> {
        let count = self.parts.len() as f64;
        let squares: f64 = self.parts.iter().map(|(_, offset)| offset * offset).sum();
        let comparable = count > 1.0 && self.parts.iter().all(|part| part.0 == self.parts[0].0);
        comparable.then(|| (squares / (count * (count - 1.0))).sqrt())
    }

    /// The standard error of the mean, if the autocovariances past those found are zero.
    pub fn error_from_correlations(&self) -> f64 {
        let variance_of_sum = |len: usize| {
            let lagged = self.autocovariances.iter().take(len).enumerate();
            lagged
                .map(|(lag, c)| c * (if lag == 0 { len } else { 2 * (len - lag) }) as f64)
                .sum::<f64>()
        };
        let points: usize = self.parts.iter().map(|part| part.0).sum();
        self.parts.iter().map(|part| variance_of_sum(part.0)).sum::<f64>().sqrt() / points as f64
    }
}
