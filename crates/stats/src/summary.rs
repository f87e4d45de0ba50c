//! Everything that a summary table says of one variable.

use crate::lanes;
use crate::moments::quantile_of_sorted;
use crate::ranks::{NormalScores, Sorted};
use crate::series::{SHORTEST_HALF, Series, Split};

/// Estimates and diagnostics for one variable. A figure that cannot be given is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The mean of all draws.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// Their 5% quantile.
    pub q5: f64,
    /// Their median.
    pub median: f64,
    /// Their 95% quantile.
    pub q95: f64,
    /// The Monte Carlo standard error of the mean.
    pub mcse_mean: f64,
    /// The effective sample size of the normal scores of the ranks.
    pub ess_bulk: f64,
    /// The lesser of the effective sample sizes of the 5% and 95% quantiles.
    pub ess_tail: f64,
    /// The greater of the split R-hats of the ranks and of the folded ranks.
    pub rhat: f64,
    /// Whether every draw is the same finite number, so that there is nothing to diagnose.
    pub constant: bool,
    /// The index of the first chain that never moves, though the variable is not constant.
    pub stuck_chain: Option<usize>,
}

impl Summary {
    const UNKNOWN: Self = Self {
        mean: f64::NAN,
        sd: f64::NAN,
        q5: f64::NAN,
        median: f64::NAN,
        q95: f64::NAN,
        mcse_mean: f64::NAN,
        ess_bulk: f64::NAN,
        ess_tail: f64::NAN,
        rhat: f64::NAN,
        constant: false,
        stuck_chain: None,
    };
}

/// Summarises one variable after another, keeping its scratch space and its table of normal scores.
#[derive(Default)]
pub struct Summariser {
    values: Vec<f64>,
    work: Vec<f64>,
    sorted: Sorted,
    folded: Sorted,
    scores: NormalScores,
    series: Series,
}

impl Summariser {
    /// Allocates nothing until it is used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Summarises a variable's draws, given by chain.
    ///
    /// Estimates use every draw. Diagnostics need four draws a chain, and of chains that differ in
    /// length they use the last draws, as many as the shortest has. A chain with none is ignored.
    pub fn summarise(&mut self, chains: &[&[f64]]) -> Summary {
        let split = Split::lay_out(chains, &mut self.values);
        let Some((low, high)) = lanes::finite_range(&self.values) else { return Summary::UNKNOWN };
        if low == high {
            let constant = self.values.len() > 1;
            let sd = if constant { 0.0 } else { f64::NAN };
            let (mean, q5, median, q95) = (low, low, low, low);
            return Summary {
                mean,
                sd,
                q5,
                median,
                q95,
                mcse_mean: sd,
                constant,
                ..Summary::UNKNOWN
            };
        }

        self.sorted.sort(&self.values, low, high);
        let [q5, median, q95] =
            [0.05, 0.5, 0.95].map(|p| quantile_of_sorted(&self.sorted.values, p));
        // Sums are taken about the median, in units that are a power of two near the range, so that
        // no location or scale costs digits.
        let unit = (high / 2.0 - low / 2.0).max(f64::MIN_POSITIVE).log2().floor().exp2();
        let scale = unit.recip();
        let standard = |value: f64| (value - median) * scale;
        let (offset, spread) = self.moments(standard);
        let (mean, sd) = (median + offset * unit, spread * unit);
        let estimates = Summary { mean, sd, q5, median, q95, ..Summary::UNKNOWN };
        if split.len < SHORTEST_HALF {
            return estimates;
        }

        let Self { values, work, sorted, folded, scores, series } = self;
        series.load(values, split, standard);
        let mcse_mean = sd / series.ess().sqrt();
        let [lower, upper] = [q5, q95].map(|quantile| {
            series.load(values, split, |value| if value <= quantile { 1.0 } else { 0.0 });
            series.ess()
        });

        sorted.keep_first(split.size());
        scores.assign(sorted, work);
        series.load(work, split, |score| score);
        let (ess_bulk, rhat_bulk) = (series.ess(), series.rhat());
        sorted.fold_into(folded);
        scores.assign(folded, work);
        series.load(work, split, |score| score);
        // Two values, half and half, fold to a constant. Its NaN must not hide the other R-hat.
        let rhat = if series.rhat() > rhat_bulk { series.rhat() } else { rhat_bulk };

        let stuck =
            |chain: &&[f64]| !chain.is_empty() && chain.iter().all(|&draw| draw == chain[0]);
        let stuck_chain = chains.iter().position(stuck);
        Summary { mcse_mean, ess_bulk, ess_tail: lower.min(upper), rhat, stuck_chain, ..estimates }
    }

    /// The mean and standard deviation of `map` of the draws, which must bring their mean near zero.
    fn moments(&mut self, map: impl Fn(f64) -> f64) -> (f64, f64) {
        let Self { values, work, .. } = self;
        work.resize(values.len(), 0.0);
        lanes::widened(
            #[inline(always)]
            || work.iter_mut().zip(values.iter()).for_each(|(to, &from)| *to = map(from)),
        );
        let count = work.len() as f64;
        let mean = lanes::sum(work) / count;
        (mean, ((lanes::dot(work, work) - count * mean * mean) / (count - 1.0)).sqrt())
    }
}
