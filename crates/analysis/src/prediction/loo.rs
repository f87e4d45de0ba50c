//! Leave-one-out cross-validation: by importance sampling, and by refitting where that fails.

use mixwell_run::{Error, Fit, Result};
use mixwell_stats::{Psis, ess_mean, sd, sum_with_error};
use mixwell_system::parallel;
use rand::seq::SliceRandom;

use super::blocks::stream;
use super::{Fold, Predictor, Series};

/// A row bounds the posterior if a draw brings it this near the end of its support, in standard
/// deviations of that distance.
const NEAR_THE_END: f64 = 0.1;

/// When to refit a model without some of its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Refit {
    /// Rely on importance sampling alone.
    Never,
    /// Leave out, one at a time, the rows that importance sampling cannot score.
    #[default]
    Unreliable,
    /// Split every row into this many folds.
    All(usize),
}

/// How well a run predicts each of its rows when that row is left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Loo {
    /// The log predictive density of each row without itself: from a refit, if it had one.
    pub elpd: Vec<f64>,
    /// The Monte Carlo standard error of each. It is NaN in an unreliable row that had no refit.
    pub mcse: Vec<f64>,
    /// `elpd` from importance sampling alone.
    pub elpd_psis: Vec<f64>,
    /// The log predictive density of each row in sample.
    pub lpd: Vec<f64>,
    /// Each row's Pareto k. A row whose likelihood is the same in every draw has none.
    pub pareto_k: Vec<Option<f64>>,
    /// The Pareto k above which importance sampling is unreliable, given the number of draws.
    pub k_limit: f64,
    /// The rows that are unreliable whatever their Pareto k: their weights are as skewed as those of a
    /// high k, or they bound a parameter, so that without them the posterior goes where no draw is.
    pub doubtful: Vec<u32>,
    /// The number of rows whose `elpd` comes from a refit.
    pub refitted: usize,
    /// The number of folds in which a refit did not pass its checks.
    pub unconverged: usize,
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
        let series = [Series::LogLikelihood(None), Series::Clearance];
        let series = &series[..1 + usize::from(fit.model()?.has_moving_support())];
        let rows = predictor.each_block(series.len(), |block, scratch| {
            let (mut values, mut psis) = (block.evaluate(series, scratch), psis.clone());
            let score = |row| {
                let is_bounding = series.len() > 1 && {
                    let clearance = values.get(1, row);
                    let near = NEAR_THE_END * sd(clearance);
                    clearance.iter().any(|&it| it < near)
                };
                let found = psis.row(values.get(0, row));
                (
                    found,
                    psis.error(),
                    is_bounding || psis.has_hidden_tail(&found, values.get(0, row)),
                )
            };
            Ok((0..block.len()).map(score).collect())
        })?;
        let elpd: Vec<f64> = rows.iter().map(|row| row.0.elpd).collect();
        let mut loo = Self {
            elpd_psis: elpd.clone(),
            elpd,
            mcse: rows.iter().map(|row| row.1).collect(),
            lpd: rows.iter().map(|row| row.0.lpd).collect(),
            pareto_k: rows.iter().map(|row| row.0.pareto_k).collect(),
            k_limit: psis.k_limit(),
            doubtful: (0..).zip(&rows).filter(|(_, row)| row.2).map(|(at, _)| at).collect(),
            refitted: 0,
            unconverged: 0,
        };
        loo.unreliable().into_iter().for_each(|row| loo.mcse[row as usize] = f64::NAN);
        Ok(loo)
    }

    /// The Monte Carlo standard error of `elpd_loo`, taking the rows' errors as independent.
    pub fn total_mcse(&self) -> f64 {
        self.mcse.iter().map(|error| error * error).sum::<f64>().sqrt()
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
    pub fn high_k(&self) -> Vec<u32> {
        let is_high = |k: &Option<f64>| k.is_some_and(|k| k > self.k_limit || k.is_nan());
        self.pareto_k.iter().zip(0..).filter(|(k, _)| is_high(k)).map(|(_, row)| row).collect()
    }

    /// The rows that importance sampling cannot score: those of high k, and the doubtful.
    pub fn unreliable(&self) -> Vec<u32> {
        let mut rows = [self.high_k(), self.doubtful.clone()].concat();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    /// The folds that `refit` calls for.
    pub fn folds(&self, refit: Refit) -> Vec<Fold> {
        let fold = |rows| Fold { rows, ..Fold::default() };
        let count = match refit {
            Refit::Never => return Vec::new(),
            Refit::Unreliable => {
                return self.unreliable().into_iter().map(|row| fold(vec![row])).collect();
            }
            Refit::All(count) => count.max(2).min(self.elpd.len()),
        };
        // The folds are the same for every run, so that differences are paired.
        let mut rows: Vec<u32> = (0..self.elpd.len() as u32).collect();
        rows.shuffle(&mut stream(0, b"folds   ", 0));
        let share = |first| {
            let mut rows: Vec<u32> = rows.iter().copied().skip(first).step_by(count).collect();
            rows.sort_unstable();
            fold(rows)
        };
        (0..count).map(share).collect()
    }

    /// Takes the figures of a scored fold in place of importance sampling's.
    pub fn absorb(&mut self, fold: &Fold) {
        for ((&row, &elpd), &mcse) in fold.rows.iter().zip(&fold.elpd).zip(&fold.mcse) {
            (self.elpd[row as usize], self.mcse[row as usize]) = (elpd, mcse);
        }
        self.refitted += fold.elpd.len();
        self.unconverged += usize::from(!fold.converged);
    }
}
