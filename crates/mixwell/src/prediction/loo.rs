//! Leave-one-out cross-validation: by importance sampling, and by refitting where that fails.

use mixwell_model::{Model, ModelOptions};
use mixwell_stats::{Psis, ess_mean, log_mean_exp, sum_with_error};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::blocks::stream;
use super::{Predictor, Series};
use crate::{Error, Fit, Result, Sampler, parallel};

/// When to refit a model without some of its rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refit {
    /// Rely on importance sampling alone.
    Never,
    /// Split the rows whose Pareto k is too high into at most this many folds.
    Unreliable(usize),
    /// Split every row into this many folds.
    All(usize),
}

impl Default for Refit {
    fn default() -> Self {
        Self::Unreliable(10)
    }
}

/// How well a run predicts each of its rows when that row is left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Loo {
    /// The log predictive density of each row without itself: from a refit, if it had one.
    pub elpd: Vec<f64>,
    /// The same from importance sampling alone.
    pub elpd_psis: Vec<f64>,
    /// The log predictive density of each row in sample.
    pub lpd: Vec<f64>,
    /// Each row's Pareto k. A row whose likelihood is the same in every draw has none.
    pub pareto_k: Vec<Option<f64>>,
    /// The Pareto k above which importance sampling is unreliable, given the number of draws.
    pub k_limit: f64,
    /// The number of rows whose `elpd` comes from a refit.
    pub refitted: usize,
    /// The number of refits that did not pass their checks.
    pub unconverged: usize,
    seed: u64,
}

/// Rows that one refit leaves out, and how well it predicts them. A fold needs nothing but the
/// run, so folds can be [scored](Fold::score) in separate processes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    /// Rows of the fitted table, in order.
    pub rows: Vec<u32>,
    /// The log predictive density of each; empty until the fold is scored.
    pub elpd: Vec<f64>,
    /// Whether the refit passed its checks.
    pub converged: bool,
}

/// Importance sampling for the draws of `predictor`. As in ArviZ, their efficiency is the mean over
/// the variables, or here over an even sample if there are hundreds.
pub(super) fn psis_for(predictor: &Predictor) -> Psis {
    const MOST_COLUMNS: usize = 256;
    let (fit, columns) = (predictor.fit, predictor.fit.names().len());
    let all = (fit.chains().len() * fit.draws_per_chain()) as f64;
    let chosen = (0..columns).step_by(columns.div_ceil(MOST_COLUMNS).max(1));
    let sizes = parallel::map(fit.threads_for(chosen.len() / 16), chosen, |column| {
        ess_mean(&fit.draws(column))
    });
    let sizes: Vec<f64> = sizes.into_iter().filter(|size| size.is_finite()).collect();
    Psis::new(predictor.draw_count(), mixwell_stats::mean(&sizes) / all)
}

impl Loo {
    /// Pareto-smoothed importance sampling for every row of `fit`, with no refits.
    pub fn new(fit: &Fit) -> Result<Self> {
        let predictor = Predictor::new(fit, None);
        predictor.targets()?;
        if fit.specification().prior_only {
            return Err(Error::invalid("the run is of the prior, so it has no rows to leave out"));
        }
        let psis = psis_for(&predictor);
        let rows = predictor.each_block(1, |block, scratch| {
            let (mut values, mut psis) =
                (block.evaluate(&[Series::LogLikelihood(None)], scratch), psis.clone());
            Ok((0..block.len()).map(|row| psis.row(values.get(0, row))).collect())
        })?;
        let elpd: Vec<f64> = rows.iter().map(|row| row.elpd).collect();
        Ok(Self {
            elpd_psis: elpd.clone(),
            elpd,
            lpd: rows.iter().map(|row| row.lpd).collect(),
            pareto_k: rows.iter().map(|row| row.pareto_k).collect(),
            k_limit: psis.k_limit(),
            refitted: 0,
            unconverged: 0,
            seed: predictor.seed,
        })
    }

    /// `elpd_loo` and its standard error.
    pub fn total(&self) -> (f64, f64) {
        sum_with_error(&self.elpd)
    }

    /// The effective number of parameters.
    pub fn p_loo(&self) -> f64 {
        self.lpd.iter().zip(&self.elpd).map(|(lpd, elpd)| lpd - elpd).sum()
    }

    /// The rows whose Pareto k is too high.
    pub fn unreliable(&self) -> Vec<u32> {
        let is_high = |k: &Option<f64>| k.is_some_and(|k| k > self.k_limit || k.is_nan());
        self.pareto_k.iter().zip(0..).filter(|(k, _)| is_high(k)).map(|(_, row)| row).collect()
    }

    /// The refits that `refit` calls for. With no more rows than folds, each is left out alone.
    pub fn folds(&self, refit: Refit) -> Vec<Fold> {
        // Whole-table folds are the same for every run, so that differences are paired.
        let (mut rows, count, seed) = match refit {
            Refit::Never => return Vec::new(),
            Refit::Unreliable(count) => (self.unreliable(), count, self.seed),
            Refit::All(count) => ((0..self.elpd.len() as u32).collect(), count, 0),
        };
        rows.shuffle(&mut stream(seed, b"folds   ", 0));
        let count = count.max(2).min(rows.len());
        let fold = |first| {
            let mut rows: Vec<u32> = rows.iter().copied().skip(first).step_by(count).collect();
            rows.sort_unstable();
            Fold { rows, elpd: Vec::new(), converged: false }
        };
        (0..count).map(fold).collect()
    }

    /// Takes the figures of a scored fold in place of importance sampling's.
    pub fn absorb(&mut self, fold: &Fold) {
        fold.rows.iter().zip(&fold.elpd).for_each(|(&row, &elpd)| self.elpd[row as usize] = elpd);
        self.refitted += fold.elpd.len();
        self.unconverged += usize::from(!fold.converged);
    }
}

impl Fold {
    /// Samples the model of `fit` without these rows, and scores them. Levels, bases and priors stay
    /// as they were, so a group that loses all its rows has its effect drawn from the others' spread.
    pub fn score(self, fit: &Fit) -> Result<Self> {
        let model = fit.model()?;
        let held_out = ModelOptions { held_out: self.rows.clone(), ..model.options().clone() };
        let model = Model::new(model.text(), model.source_table(), &held_out)?;
        let refit = Sampler::new(model, fit.options().clone())
            .threads(fit.threads_for(usize::MAX))
            .run()?;
        let elpd = Predictor::new(&refit, None).each_block(1, |block, scratch| {
            let before = |row: usize| self.rows.partition_point(|&own| (own as usize) < row);
            let own = &self.rows[before(block.rows.start)..before(block.rows.end)];
            if own.is_empty() {
                return Ok(Vec::new());
            }
            let mut values = block.evaluate(&[Series::LogLikelihood(None)], scratch);
            Ok(own
                .iter()
                .map(|&row| log_mean_exp(values.get(0, row as usize - block.rows.start)))
                .collect())
        })?;
        Ok(Self { elpd, converged: refit.verdict().converged(), ..self })
    }
}
