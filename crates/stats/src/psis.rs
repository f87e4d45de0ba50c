//! Leave-one-out cross-validation by Pareto-smoothed importance sampling, a row at a time.
//!
//! See Vehtari, Simpson, Gelman, Yao and Gabry (2024), "Pareto smoothed importance sampling".

use crate::lanes;
use crate::moments::{log_mean_exp, mean};
use crate::pareto::Pareto;

/// The fewest tail draws that a distribution is fitted to.
const SHORTEST_TAIL: usize = 5;

/// One row's part in a leave-one-out estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LooRow {
    /// The log predictive density of the row, had it been left out.
    pub elpd: f64,
    /// Its log predictive density in sample. The excess over `elpd` is its part in `p_loo`.
    pub lpd: f64,
    /// The shape of the weights' tail: `elpd` is unreliable above [`Psis::k_limit`]. `None` if the
    /// weights have no tail, as when the log likelihood is the same in every draw, and infinite if
    /// they have one that cannot be fitted.
    pub pareto_k: Option<f64>,
}

/// Smooths the importance weights of one row after another, in scratch space that is used again.
#[derive(Clone, Debug)]
pub struct Psis {
    /// Minus the log of the upper tail probability at which each tail draw is placed.
    surprises: Vec<f64>,
    efficiency: f64,
    weights: Vec<f64>,
    total: f64,
    /// Tail weights as bits, which order as the weights do, with their draws.
    tail: Vec<(u64, u32)>,
    excesses: Vec<f64>,
    grid: Vec<(f64, f64)>,
}

impl Psis {
    /// For rows of `draws` draws in all, whose effective size is `efficiency` times as many.
    /// ArviZ takes the mean over the variables of [`ess_mean`](crate::ess_mean) / `draws`; 1 will do.
    pub fn new(draws: usize, efficiency: f64) -> Self {
        let efficiency = if efficiency > 0.0 { efficiency } else { 1.0 };
        let long = draws as f64 * efficiency > 225.0;
        let len =
            if long { (3.0 * (draws as f64 / efficiency).sqrt()) as usize } else { draws / 5 };
        let surprise = |rank| -(-(rank as f64 + 0.5) / len as f64).ln_1p();
        Self {
            surprises: (0..len).map(surprise).collect(),
            efficiency,
            weights: vec![0.0; draws],
            total: 0.0,
            tail: Vec::new(),
            excesses: Vec::new(),
            grid: Vec::new(),
        }
    }

    /// The Pareto k above which this many draws give an unreliable estimate.
    pub fn k_limit(&self) -> f64 {
        (1.0 - (self.weights.len() as f64).log10().recip()).min(0.7)
    }

    /// Leaves out the row whose log likelihood in each draw is given.
    ///
    /// # Panics
    /// Unless there are as many draws as [`new`](Self::new) was told.
    pub fn row(&mut self, log_likelihood: &[f64]) -> LooRow {
        assert_eq!(log_likelihood.len(), self.weights.len(), "one log likelihood for each draw");
        let draws = log_likelihood.len() as f64;
        let Some((low, high)) = lanes::finite_range(log_likelihood) else {
            self.weights.fill(1.0);
            self.total = draws;
            let lpd = log_mean_exp(log_likelihood);
            let elpd = if lpd.is_nan() { lpd } else { f64::NEG_INFINITY };
            return LooRow { elpd, lpd, pareto_k: Some(f64::INFINITY) };
        };

        // Raw weights are the reciprocals of the likelihoods, scaled so that the largest is 1.
        lanes::exp_from(low, log_likelihood, &mut self.weights);
        let lpd = if high - low < 600.0 {
            low + (lanes::sum_of_reciprocals(&self.weights) / draws).ln()
        } else {
            log_mean_exp(log_likelihood)
        };
        let (pareto_k, gain) = self.smooth();
        self.total = lanes::sum(&self.weights);
        // A raw weight times its likelihood is `exp(low)` in every draw.
        LooRow { elpd: low + ((draws + gain) / self.total).ln(), lpd, pareto_k }
    }

    /// The Monte Carlo standard error of the last row's `elpd`, if its Pareto k is within the limit.
    pub fn error(&self) -> f64 {
        let squares = lanes::dot(&self.weights, &self.weights) / self.total.powi(2);
        ((squares - (self.weights.len() as f64).recip()).max(0.0) / self.efficiency).sqrt()
    }

    /// Whether a row's weights may have a tail beyond the limit that its Pareto k has missed.
    ///
    /// Where k is truly 1, one estimate in thirty is below 0.7. For a normal posterior and likelihood,
    /// k is also about the ratio of the third cumulant of the log weights to twice their variance,
    /// which rests on all the draws; and that variance is at least `k² / 2`.
    pub fn has_hidden_tail(&self, row: &LooRow, log_likelihood: &[f64]) -> bool {
        let limit = self.k_limit();
        row.pareto_k.is_some_and(|k| k > limit / 2.0) && {
            let (centre, draws) = (mean(log_likelihood), log_likelihood.len() as f64);
            let [second, third] = [2, 3].map(|power| {
                log_likelihood.iter().map(|it| (centre - it).powi(power)).sum::<f64>() / draws
            });
            second > limit * limit / 2.0 && third > 2.0 * limit * second
        }
    }

    /// The last row's smoothed weights, which sum to 1: the posterior without that row.
    pub fn weights(&mut self) -> &[f64] {
        let scale = std::mem::replace(&mut self.total, 1.0).recip();
        self.weights.iter_mut().for_each(|weight| *weight *= scale);
        &self.weights
    }

    /// The mean of `values`, one for each draw, in the posterior without the last row.
    pub fn expectation(&self, values: &[f64]) -> f64 {
        lanes::dot(&self.weights, values) / self.total
    }

    /// Replaces the largest weights by quantiles of the distribution fitted to them. Gives its
    /// shape, and the sum of the weights' relative changes.
    fn smooth(&mut self) -> (Option<f64>, f64) {
        let len = self.surprises.len();
        if len < SHORTEST_TAIL {
            let even = self.weights.iter().all(|&weight| weight == 1.0);
            return ((!even).then_some(f64::INFINITY), 0.0);
        }
        self.find_largest(len + 1);
        let cutoff = f64::from_bits(self.tail[0].0);
        self.excesses.clear();
        self.excesses
            .extend(self.tail[1..=len].iter().map(|&(bits, _)| f64::from_bits(bits) - cutoff));
        // Weights that differ only by rounding have no tail, whatever shape their noise has.
        if 1.0 - f64::from_bits(self.tail[1].0) < 1e-12 {
            return (None, 0.0);
        }
        let Some(pareto) = Pareto::fit(&self.excesses, &mut self.grid) else {
            return (Some(f64::INFINITY), 0.0);
        };
        let mut gain = 0.0;
        for (&(raw, draw), &surprise) in self.tail[1..].iter().zip(&self.surprises) {
            let smoothed = (cutoff + pareto.quantile(surprise)).min(1.0);
            gain += smoothed / f64::from_bits(raw).max(f64::MIN_POSITIVE) - 1.0;
            self.weights[draw as usize] = smoothed;
        }
        (Some(pareto.shape), gain)
    }

    /// Leaves the `count` largest weights in `tail`, in increasing order.
    fn find_largest(&mut self, count: usize) {
        // A thinned sample gives a bar that about half as many again will clear.
        const THINNING: usize = 13;
        let Self { weights, tail, excesses: sample, .. } = self;
        sample.clear();
        sample.extend(weights.iter().step_by(THINNING));
        let rank = (3 * count / (2 * THINNING) + 2).min(sample.len() - 1);
        let likely = *sample.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1;

        tail.resize(weights.len() + 1, (0, 0));
        let mut found = 0;
        for bar in [likely, 0.0] {
            found = 0;
            for (&weight, draw) in weights.iter().zip(0..) {
                tail[found] = (weight.to_bits(), draw);
                found += usize::from(weight >= bar);
            }
            if found >= count {
                break;
            }
        }
        tail[..found].select_nth_unstable_by_key(found - count, |entry| entry.0);
        tail.copy_within(found - count..found, 0);
        tail[..count].sort_unstable_by_key(|entry| entry.0);
    }
}
