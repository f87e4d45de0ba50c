//! The 5% and 95% points of many sets of draws, found without ordering their middles.

use mixwell_stats::quantiles;

/// The share of draws beyond each end of an interval.
pub(super) const TAIL: f64 = 0.05;

/// Finds central intervals, in scratch space that is used again.
#[derive(Default)]
pub(super) struct Intervals {
    low: Vec<f64>,
    high: Vec<f64>,
}

impl Intervals {
    /// The quantiles at [`TAIL`] and its complement. May reorder `values`.
    pub fn of(&mut self, values: &mut [f64]) -> [f64; 2] {
        self.sifted(values).unwrap_or_else(|| quantiles(values, [TAIL, 1.0 - TAIL]))
    }

    /// A thinned sample gives two bars that nearly always have the tails beyond them. Only the
    /// draws beyond the bars then need looking at.
    fn sifted(&mut self, values: &[f64]) -> Option<[f64; 2]> {
        const SAMPLE: usize = 160;
        let Self { low, high } = self;
        if values.len() < 4 * SAMPLE {
            return None;
        }
        low.clear();
        low.extend(values.iter().step_by((values.len() / SAMPLE) | 1));
        let [below, above] = quantiles(low, [2.0 * TAIL, 1.0 - 2.0 * TAIL]);
        low.resize(values.len(), 0.0);
        high.resize(values.len(), 0.0);
        let (mut lows, mut highs, mut undefined) = (0, 0, false);
        for &value in values {
            (low[lows], high[highs]) = (value, value);
            lows += usize::from(value <= below);
            highs += usize::from(value >= above);
            undefined |= value.is_nan();
        }
        let rank = TAIL * (values.len() - 1) as f64;
        if undefined || lows.min(highs) < rank as usize + 2 {
            return None;
        }
        let [lower] = quantiles(&mut low[..lows], [rank / (lows - 1) as f64]);
        let [upper] = quantiles(&mut high[..highs], [1.0 - rank / (highs - 1) as f64]);
        Some([lower, upper])
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn sifting_gives_the_plain_quantiles() {
        let mut rng = mixwell_mcmc::chain_rng(1, 0);
        let mut intervals = Intervals::default();
        for case in 0..200 {
            let shape: fn(f64) -> f64 = [f64::ln, |u: f64| (4.0 * u).floor(), f64::recip][case % 3];
            let mut values: Vec<f64> = (0..600 + 17 * case).map(|_| shape(rng.random())).collect();
            let expected = quantiles(&mut values.clone(), [TAIL, 1.0 - TAIL]);
            for (found, expected) in intervals.of(&mut values).into_iter().zip(expected) {
                assert!((found - expected).abs() < 1e-10, "case {case}: {found} for {expected}");
            }
        }
    }
}
