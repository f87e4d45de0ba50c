//! R-hat and effective sample size of split chains.
//!
//! Both follow Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), "Rank-normalization,
//! folding, and localization", and end the sum of autocorrelations where ArviZ does.

use crate::autocovariance::Transform;
use crate::lanes::{self, BLOCK};
use crate::moments::sd;

/// The fewest draws in half a chain that give a diagnostic.
pub(crate) const SHORTEST_HALF: usize = 2;

/// Lags below this are dot products. A chain that needs more has all its lags transformed at once.
const DIRECT_LAGS: usize = 160;

/// The effective sample size for the mean, from split chains.
pub fn ess_mean(chains: &[&[f64]]) -> f64 {
    let mut values = Vec::new();
    let split = Split::lay_out(chains, &mut values);
    match lanes::finite_range(&values) {
        Some((low, high)) if low < high && split.len >= SHORTEST_HALF => {
            let (mut series, scale) = (Series::default(), (high - low).recip());
            series.load(&values, split, |value| (value - low) * scale);
            series.ess()
        }
        _ => f64::NAN,
    }
}

/// The Monte Carlo standard error of the mean, allowing for autocorrelation; 0 for constant draws.
pub fn mcse_mean(chains: &[&[f64]]) -> f64 {
    let spread = sd(&chains.concat());
    if spread == 0.0 { 0.0 } else { spread / ess_mean(chains).sqrt() }
}

/// The shape of chains cut in two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Split {
    /// The number of halves.
    pub(crate) count: usize,
    /// The draws in each half.
    pub(crate) len: usize,
}

impl Split {
    /// Fills `values` with the halves end to end, and then the draws that are left over: the middle
    /// of an odd chain, and the start of one that is longer than the shortest.
    pub(crate) fn lay_out(chains: &[&[f64]], values: &mut Vec<f64>) -> Self {
        let chains = chains.iter().filter(|chain| !chain.is_empty());
        let shortest = chains.clone().map(|chain| chain.len()).min().unwrap_or(0);
        let len = shortest / 2;
        values.clear();
        for chain in chains.clone() {
            values.extend_from_slice(&chain[chain.len() - shortest..][..len]);
            values.extend_from_slice(&chain[chain.len() - len..]);
        }
        for chain in chains.clone() {
            let start = chain.len() - shortest;
            values.extend_from_slice(&chain[..start]);
            values.extend_from_slice(&chain[start + len..chain.len() - len]);
        }
        Self { count: 2 * chains.count(), len }
    }

    pub(crate) fn size(self) -> usize {
        self.count * self.len
    }
}

/// Split chains, each centred on its own mean, in scratch space that is used again.
#[derive(Default)]
pub(crate) struct Series {
    split: Split,
    /// The halves, `stride` apart, with zeros between so that a lagged product needs no remainder.
    centred: Vec<f64>,
    stride: usize,
    /// The variance of the halves' means.
    between: f64,
    /// The mean of the halves' variances.
    within: f64,
    means: Vec<f64>,
    all_lags: Vec<f64>,
    transform: Transform,
}

impl Series {
    /// Takes `map` of the halves at the start of `values`.
    #[inline(always)]
    pub(crate) fn load(&mut self, values: &[f64], split: Split, map: impl Fn(f64) -> f64) {
        let Split { count, len } = split;
        if (count, len) != (self.split.count, self.split.len) {
            self.split = split;
            self.stride = len.next_multiple_of(BLOCK) + BLOCK;
            self.centred = vec![0.0; count * self.stride];
        }
        self.means.clear();
        for (half, row) in values.chunks_exact(len).zip(self.centred.chunks_exact_mut(self.stride))
        {
            let row = &mut row[..len];
            lanes::widened(
                #[inline(always)]
                || row.iter_mut().zip(half).for_each(|(to, &from)| *to = map(from)),
            );
            let mean = lanes::sum(row) / len as f64;
            lanes::widened(
                #[inline(always)]
                || row.iter_mut().for_each(|value| *value -= mean),
            );
            self.means.push(mean);
        }
        self.between = sd(&self.means).powi(2);
        self.within = self.direct(0) / (count * (len - 1)) as f64;
        self.all_lags.clear();
    }

    /// The sum of lagged products in all halves.
    fn direct(&self, lag: usize) -> f64 {
        let span = (self.split.len - lag).next_multiple_of(BLOCK);
        self.centred
            .chunks_exact(self.stride)
            .map(|row| lanes::dot(&row[..span], &row[lag..]))
            .sum()
    }

    fn pooled_variance(&self) -> f64 {
        self.within * (self.split.len - 1) as f64 / self.split.len as f64 + self.between
    }

    /// The correlation at one lag, in which halves that disagree count as correlated.
    fn correlation(&mut self, lag: usize) -> f64 {
        let len = self.split.len;
        if lag >= DIRECT_LAGS && self.all_lags.is_empty() {
            let halves = self.centred.chunks_exact(self.stride).map(|row| &row[..len]);
            self.all_lags = self.transform.lagged_products(halves, len);
        }
        let products = self.all_lags.get(lag).copied().unwrap_or_else(|| self.direct(lag));
        1.0 - (self.within - products / self.split.size() as f64) / self.pooled_variance()
    }

    /// Infinite for halves that are each constant but differ; NaN if all is constant.
    pub(crate) fn rhat(&self) -> f64 {
        (self.pooled_variance() / self.within).sqrt()
    }

    /// Geyer's initial monotone sequence estimate, capped at `S log10 S` for `S` draws.
    pub(crate) fn ess(&mut self) -> f64 {
        let size = self.split.size() as f64;
        if self.pooled_variance() == 0.0 {
            return size;
        }
        let (mut even, mut odd) = (1.0, self.correlation(1));
        let (mut total, mut least, mut lag) = (0.0, f64::INFINITY, 1);
        while lag + 3 < self.split.len && even + odd > 0.0 {
            least = least.min(even + odd);
            total += least;
            (even, odd) = (self.correlation(lag + 1), self.correlation(lag + 2));
            lag += 2;
        }
        // The last even lag lessens the estimate's variance for antithetic chains.
        let last = if even > 0.0 || even + odd >= 0.0 { even } else { 0.0 };
        size / (2.0 * total - 1.0 + last).max(size.log10().recip())
    }
}
