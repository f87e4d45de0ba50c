//! Leave-one-out cross-validation: by importance sampling, and by refitting where that fails.

use std::collections::BTreeMap;

use mixwell_language::Measure;
use mixwell_run::{Error, Fit, Result};
use mixwell_stats::{
    LooRow, Psis, ess_mean, log_mean_exp, log_sum_exp, sd, sum_of_cases, sum_with_error,
};
use mixwell_system::parallel;
use rand::seq::SliceRandom;

use super::blocks::stream;
use super::{Fold, Predictor, Series};

/// A row bounds the posterior if a draw brings it this near the end of its support, in standard
/// deviations of that distance.
const NEAR_THE_END: f64 = 0.1;

/// When to refit a model without some of its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Refit<'a> {
    /// Rely on importance sampling alone.
    Never,
    /// Leave out, one at a time, the rows that importance sampling cannot score.
    #[default]
    Unreliable,
    /// Split every row into this many folds.
    All(usize),
    /// Leave out each level of this column in turn, with all its rows.
    Groups(&'a str),
}

/// How well a run predicts each of its rows when that row is left out. A row with a weight stands for
/// that many cases, of which one is left out, and its figures are those of one case.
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
    /// The share of each row's cases that refits have scored.
    pub refitted_shares: Vec<f64>,
    /// The number of folds in which a refit did not pass its checks.
    pub unconverged: usize,
    /// How many cases each row stands for.
    pub weights: Vec<f64>,
    /// Each row's group, if whole groups were left out. Standard errors are then over groups.
    pub groups: Option<Vec<u32>>,
    /// Whether each thing that is observed gets a density or a probability, in the order of their names.
    pub measures: Vec<Measure>,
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

/// Leaves out one case of a row whose log likelihood is that of `weight` cases, and turns that into
/// the log likelihood of what was left out. A row of less than one case is left out whole.
pub(super) fn one_case(psis: &mut Psis, log_likelihood: &mut [f64], weight: f64) -> LooRow {
    if weight > 1.0 {
        log_likelihood.iter_mut().for_each(|it| *it /= weight);
    }
    let found = psis.row(log_likelihood);
    if weight >= 1.0 || weight == 0.0 {
        return found;
    }
    let mut terms: Vec<f64> = log_likelihood.iter().map(|it| it / weight).collect();
    let lpd = log_mean_exp(&terms);
    terms.iter_mut().zip(psis.weights()).for_each(|(term, share)| *term += share.ln());
    LooRow { elpd: log_sum_exp(&terms), lpd, ..found }
}

impl Loo {
    /// Pareto-smoothed importance sampling for every row of `fit`, with no refits.
    pub fn new(fit: &Fit) -> Result<Self> {
        let predictor = Predictor::new(fit, None);
        let mut targets = predictor.targets()?;
        targets.sort_by_key(|target| target.name());
        if fit.specification().prior_only {
            return Err(Error::invalid("the run is of the prior, so it has no rows to leave out"));
        }
        let (psis, weights, model) = (psis_for(&predictor), predictor.frequencies()?, fit.model()?);
        let series = [Series::LogLikelihood(None), Series::Clearance];
        let series = &series[..1 + usize::from(model.has_moving_support())];
        let rows = predictor.each_block(series.len(), |block, scratch| {
            let (mut values, mut psis) = (block.evaluate(series, scratch), psis.clone());
            let score = |row| {
                let weight = weights[block.rows.start + row];
                let is_bounding = series.len() > 1 && weight > 0.0 && weight <= 1.0 && {
                    let clearance = values.get(1, row);
                    let near = NEAR_THE_END * sd(clearance);
                    clearance.iter().any(|&it| it < near)
                };
                let found = one_case(&mut psis, values.get(0, row), weight);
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
            refitted_shares: vec![0.0; weights.len()],
            unconverged: 0,
            weights,
            groups: None,
            measures: targets.iter().map(|target| model.measure(target.line)).collect(),
        };
        loo.unreliable().into_iter().for_each(|row| loo.mcse[row as usize] = f64::NAN);
        Ok(loo)
    }

    /// The Monte Carlo standard error of `elpd_loo`, taking the rows' errors as independent.
    pub fn total_mcse(&self) -> f64 {
        self.mcse
            .iter()
            .zip(&self.weights)
            .map(|(error, weight)| (error * weight).powi(2))
            .sum::<f64>()
            .sqrt()
    }

    /// `elpd_loo` and its standard error.
    pub fn total(&self) -> (f64, f64) {
        self.sum(&self.elpd)
    }

    /// The sum over cases of a figure of each row, and its standard error.
    pub(super) fn sum(&self, figures: &[f64]) -> (f64, f64) {
        let Some(groups) = &self.groups else { return sum_of_cases(figures, &self.weights) };
        let mut totals = vec![0.0; groups.iter().max().map_or(0, |&last| last as usize + 1)];
        for ((&group, figure), weight) in groups.iter().zip(figures).zip(&self.weights) {
            totals[group as usize] += figure * weight;
        }
        sum_with_error(&totals)
    }

    /// The effective number of parameters.
    pub fn p_loo(&self) -> f64 {
        self.sum(&self.lpd).0 - self.total().0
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

    /// Prepares to leave out whole groups, given each row's, as [`groups_of`](super::groups_of) finds them.
    pub fn by_groups(self, groups: Option<Vec<u32>>) -> Self {
        Self { groups, ..self }
    }

    /// The folds that `refit` calls for.
    pub fn folds(&self, refit: Refit) -> Vec<Fold> {
        let fold = |rows| Fold { rows, ..Fold::default() };
        let count = match refit {
            Refit::Never => return Vec::new(),
            Refit::Unreliable => {
                return self.unreliable().into_iter().map(|row| fold(vec![row])).collect();
            }
            Refit::Groups(_) => {
                let mut rows: Vec<(u32, u32)> =
                    self.groups.iter().flatten().copied().zip(0..).collect();
                rows.sort_unstable();
                let whole = |rows: &[(u32, u32)]| Fold {
                    shares: vec![1.0; rows.len()],
                    ..fold(rows.iter().map(|it| it.1).collect())
                };
                return rows.chunk_by(|a, b| a.0 == b.0).map(whole).collect();
            }
            Refit::All(count) => count.max(2),
        };
        // The folds are the same for every run, so that differences are paired.
        let mut rows: Vec<u32> = (0..self.elpd.len() as u32).collect();
        rows.shuffle(&mut stream(0, b"folds   ", 0));
        // The cases are dealt out in turn, so a heavy row has some in every fold.
        let (mut hands, mut next) = (BTreeMap::<usize, Vec<(u32, f64)>>::new(), 0);
        for row in rows {
            let cases = self.weights[row as usize].ceil().max(1.0) as usize;
            for turn in 0..cases.min(count) {
                let share = (cases - turn).div_ceil(count) as f64 / cases as f64;
                hands.entry((next + turn) % count).or_default().push((row, share));
            }
            next = (next + cases % count) % count;
        }
        let dealt = |mut hand: Vec<(u32, f64)>| {
            hand.sort_unstable_by_key(|it| it.0);
            let (rows, shares) = hand.into_iter().unzip();
            Fold { shares, ..fold(rows) }
        };
        hands.into_values().map(dealt).collect()
    }

    /// Takes the figures of a scored fold in place of importance sampling's. A row whose cases are in
    /// several folds gets their mean.
    pub fn absorb(&mut self, fold: &Fold) {
        for (((row, kept), &elpd), &mcse) in fold.kept().zip(&fold.elpd).zip(&fold.mcse) {
            let (row, share) = (row as usize, 1.0 - kept);
            let before = self.refitted_shares[row];
            (self.elpd[row], self.mcse[row]) = if before == 0.0 {
                self.refitted += 1;
                (elpd, mcse)
            } else {
                let [old, new] = [before, share].map(|it| it / (before + share));
                (old * self.elpd[row] + new * elpd, (old * self.mcse[row]).hypot(new * mcse))
            };
            self.refitted_shares[row] += share;
        }
        self.unconverged += usize::from(!fold.converged);
    }
}
