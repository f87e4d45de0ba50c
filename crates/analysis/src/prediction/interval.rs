//! The intervals and medians of many sets of draws, found without ordering them.

use mixwell_numerics::sum_of;
use mixwell_run::{Interval, Warning};
use mixwell_stats::{mean, quantiles};

/// The draws in the thinned sample from which bars are set.
const SAMPLE: usize = 160;

/// Finds central intervals and medians, in scratch space that is used again.
pub(crate) struct Intervals {
    ends: [f64; 2],
    low: Vec<f64>,
    high: Vec<f64>,
}

/// What is said of one quantity's draws.
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    pub mean: f64,
    pub sd: f64,
    pub lower: f64,
    pub median: f64,
    pub upper: f64,
    /// Whether a few extreme draws decide the mean.
    pub is_noisy: bool,
}

impl Figures {
    pub const MISSING: Self = Self {
        mean: f64::NAN,
        sd: f64::NAN,
        lower: f64::NAN,
        median: f64::NAN,
        upper: f64::NAN,
        is_noisy: false,
    };

    /// How finely it is worth printing.
    pub fn precision(&self) -> f64 {
        if self.is_noisy { (self.upper - self.lower) / 3.3 } else { self.sd }
    }
}

impl Intervals {
    pub fn new(interval: Interval) -> Self {
        Self { ends: interval.ends(), low: Vec::new(), high: Vec::new() }
    }

    /// The ends of the interval. May reorder `values`.
    pub fn of(&mut self, values: &mut [f64]) -> [f64; 2] {
        self.sifted(values).unwrap_or_else(|| quantiles(values, self.ends))
    }

    /// May reorder `values`.
    pub fn figures(&mut self, values: &mut [f64]) -> Figures {
        let (centre, count) = (mean(values), values.len() as f64);
        let sd =
            (sum_of(values, |value| (value - centre) * (value - centre)) / (count - 1.0)).sqrt();
        let [lower, upper] = self.of(values);
        let median = self.sifted_median(values).unwrap_or_else(|| quantiles(values, [0.5])[0]);
        // Only a heavy tail can make the mean's error a tenth of the spread of the bulk.
        let is_noisy = if sd.is_finite() {
            let [low, high] = self.bulk(values, [lower, upper]);
            high > low && sd > (high - low) / 3.3 * (0.1 * count.sqrt()).clamp(3.0, 10.0)
        } else {
            median.is_finite() && count > 1.0
        };
        Figures { mean: centre, sd, lower, median, upper, is_noisy }
    }

    /// The central 90%, given the interval.
    fn bulk(&self, values: &mut [f64], interval: [f64; 2]) -> [f64; 2] {
        let usual = Interval::default().ends();
        if self.ends == usual { interval } else { quantiles(values, usual) }
    }

    /// Two quantiles of a thinned sample, if the draws are many enough to repay that.
    fn bars(&mut self, values: &[f64], at: [f64; 2]) -> Option<[f64; 2]> {
        if values.len() < 4 * SAMPLE {
            return None;
        }
        self.low.clear();
        self.low.extend(values.iter().step_by((values.len() / SAMPLE) | 1));
        let bars = quantiles(&mut self.low, at);
        self.low.resize(values.len(), 0.0);
        Some(bars)
    }

    /// The bars nearly always have the tails beyond them. Only the draws there need looking at.
    fn sifted(&mut self, values: &[f64]) -> Option<[f64; 2]> {
        let tail = self.ends[0];
        let [below, above] = self.bars(values, [tail + 0.05, 0.95 - tail])?;
        let Self { low, high, .. } = self;
        high.resize(values.len(), 0.0);
        let (mut lows, mut highs, mut undefined) = (0, 0, false);
        for &value in values {
            (low[lows], high[highs]) = (value, value);
            lows += usize::from(value <= below);
            highs += usize::from(value >= above);
            undefined |= value.is_nan();
        }
        let rank = tail * (values.len() - 1) as f64;
        if undefined || lows.min(highs) < rank as usize + 2 {
            return None;
        }
        let [lower] = quantiles(&mut low[..lows], [rank / (lows - 1) as f64]);
        let [upper] = quantiles(&mut high[..highs], [1.0 - rank / (highs - 1) as f64]);
        Some([lower, upper])
    }

    /// Here the bars nearly always have the median between them.
    fn sifted_median(&mut self, values: &[f64]) -> Option<f64> {
        let [below, above] = self.bars(values, [0.42, 0.58])?;
        let (mut lows, mut inside, mut undefined) = (0, 0, false);
        for &value in values {
            self.low[inside] = value;
            lows += usize::from(value < below);
            inside += usize::from((value >= below) & (value <= above));
            undefined |= value.is_nan();
        }
        let share = ((values.len() - 1) as f64 / 2.0 - lows as f64) / (inside as f64 - 1.0);
        let is_between = !undefined && inside > 1 && (0.0..=1.0).contains(&share);
        is_between.then(|| quantiles(&mut self.low[..inside], [share])[0])
    }
}

/// Says which lines of a result have a mean that is mostly noise.
pub(crate) fn noise(lines: impl Iterator<Item = bool>) -> Option<Warning> {
    let mut noisy = (1..).zip(lines).filter(|(_, is_noisy)| *is_noisy);
    noisy.next().map(|(first, _)| Warning::NoisyMean { rows: 1 + noisy.count(), first })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn sifting_gives_the_plain_quantiles() {
        let mut rng = mixwell_mcmc::chain_rng(1, 0);
        let mut intervals = Intervals::new(Interval::default());
        for case in 0..200 {
            let shape: fn(f64) -> f64 = [f64::ln, |u: f64| (4.0 * u).floor(), f64::recip][case % 3];
            let mut values: Vec<f64> = (0..600 + 17 * case).map(|_| shape(rng.random())).collect();
            let expected = quantiles(&mut values.clone(), [0.05, 0.5, 0.95]);
            let Figures { lower, median, upper, .. } = intervals.figures(&mut values);
            for (found, expected) in [lower, median, upper].into_iter().zip(expected) {
                assert!((found - expected).abs() < 1e-10, "case {case}: {found} for {expected}");
            }
        }
    }
}
