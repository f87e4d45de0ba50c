//! Gaussian kernel density estimates, binned so that the cost is linear in the sample.

use crate::panel::Point;

const BINS: usize = 512;
const CURVE_POINTS: usize = 160;
/// The kernel is cut off this many bandwidths from its centre.
const REACH: f64 = 4.0;

/// A smooth density estimated from a sample.
///
/// The kernel is reflected at the sample's least and greatest values, so that a scale that piles
/// up against zero is not shown falling away there, and no mass is drawn where none can be.
#[derive(Clone, Debug)]
pub struct Kde {
    values: Vec<f64>,
    extremes: (f64, f64),
    bulk: (f64, f64),
    bandwidth: f64,
}

impl Kde {
    /// Estimates from the finite values of `sample`, with Silverman's bandwidth.
    pub fn new(sample: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = sample.into_iter().filter(|value| value.is_finite()).collect();
        let Some(last) = values.len().checked_sub(1) else {
            let nowhere = (f64::NAN, f64::NAN);
            return Self { values, extremes: nowhere, bulk: nowhere, bandwidth: 0.0 };
        };
        let [least, low, lower, upper, high, greatest] =
            [0.0, 0.001, 0.25, 0.75, 0.999, 1.0].map(|share| {
                let rank = (share * last as f64).round() as usize;
                *values.select_nth_unstable_by(rank, f64::total_cmp).1
            });
        let count = values.len() as f64;
        let mean = least + values.iter().map(|value| value - least).sum::<f64>() / count;
        let sd = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        let spread = if upper > lower { sd.min((upper - lower) / 1.34) } else { sd };
        let bulk = (low.max(lower - 8.0 * spread), high.min(upper + 8.0 * spread));
        Self {
            values,
            extremes: (least, greatest),
            bulk,
            bandwidth: 0.9 * spread * count.powf(-0.2),
        }
    }

    /// The range worth drawing: nearly all of the sample, but not the far reaches of a heavy tail.
    pub fn bulk(&self) -> (f64, f64) {
        self.bulk
    }

    /// The least and greatest values.
    pub fn extremes(&self) -> (f64, f64) {
        self.extremes
    }

    /// The value of a sample that never varies, and so has no density.
    pub fn constant(&self) -> Option<f64> {
        (self.extremes.0 == self.extremes.1).then_some(self.extremes.0)
    }

    /// The density over that part of `window` which the sample covers.
    pub fn curve(&self, window: (f64, f64)) -> Vec<Point> {
        let (least, greatest) = self.extremes;
        let (from, to) = (window.0.max(least), window.1.min(greatest));
        if !(self.bandwidth > 0.0 && from < to) {
            return Vec::new();
        }
        let reach = REACH * self.bandwidth;
        let (start, end) = ((from - reach).max(least), (to + reach).min(greatest));
        let step = (end - start) / (BINS - 1) as f64;
        let mut bins = [0.0; BINS];
        for value in self.values.iter().filter(|value| (start..=end).contains(*value)) {
            let place = (value - start) / step;
            let bin = (place as usize).min(BINS - 2);
            bins[bin] += 1.0 - (place - bin as f64);
            bins[bin + 1] += place - bin as f64;
        }
        // An end bin is its own mirror image. Mirroring at an end of the grid that is not an
        // extreme is harmless: it lies beyond the kernel's reach of the window.
        bins[0] *= 2.0;
        bins[BINS - 1] *= 2.0;
        let shown =
            ((from - start) / step).round() as usize..=((to - start) / step).round() as usize;
        let stride = (shown.end() - shown.start()).div_ceil(CURVE_POINTS).max(1);
        // A peak narrower than the curve's own spacing would fall between its points.
        let width = (self.bandwidth / step).max(0.7 * stride as f64);
        let radius = ((REACH * width).ceil() as usize).min(BINS - 1);
        let kernel: Vec<f64> =
            (0..=radius).map(|lag| (-0.5 * (lag as f64 / width).powi(2)).exp()).collect();
        let total = (2.0 * kernel.iter().sum::<f64>() - 1.0) * step * self.values.len() as f64;
        let last = (*shown.end()).min(BINS - 1);
        let density = |bin: usize| {
            let mirrored = |lag: usize| (BINS - 1) - (bin + lag).abs_diff(BINS - 1);
            let sides: f64 = (1..=radius)
                .map(|lag| kernel[lag] * (bins[bin.abs_diff(lag)] + bins[mirrored(lag)]))
                .sum();
            (start + bin as f64 * step, (bins[bin] + sides) / total)
        };
        (*shown.start()..last).step_by(stride).chain([last]).map(density).collect()
    }
}
