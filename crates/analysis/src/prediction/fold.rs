//! Scoring rows by sampling a model again without them.

use mixwell_inference::Sampler;
use mixwell_language::{Model, ModelOptions, TemperedRow};
use mixwell_run::{DEFAULT_DRAWS, Fit, Options, Result};
use mixwell_stats::{Psis, log_mean_exp, mcse_mean};
use mixwell_system::parallel;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::blocks::stream;
use super::ladder::{Rung, Score, climb, with, without};
use super::{Predictor, Series};

/// The largest Monte Carlo error at which a plain average over a refit's draws is taken.
const MOST_PLAIN_ERROR: f64 = 0.06;
/// Above this Pareto k the terms of that average have no variance, so its error cannot be told.
const MOST_PLAIN_K: f64 = 0.5;

/// Rows that are left out together, and how well the rest predict each. A fold needs nothing but the
/// run, so folds can be [scored](Fold::score) in separate processes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    /// Rows of the fitted table, in order.
    pub rows: Vec<u32>,
    /// The share of each row's cases that is left out. With none, a lone row loses one case, and several
    /// rows lose all of theirs.
    pub shares: Vec<f64>,
    /// The log predictive density of a case of each; empty until the fold is scored.
    pub elpd: Vec<f64>,
    /// The Monte Carlo standard error of each.
    pub mcse: Vec<f64>,
    /// Whether every refit passed its checks.
    pub converged: bool,
}

impl Fold {
    /// Samples the model of `fit` without these rows, and scores them. Levels, bases and priors stay
    /// as they were, so a group that loses all its rows has its effect drawn from the others' spread.
    pub fn score(self, fit: &Fit) -> Result<Self> {
        self.score_on(fit, fit.threads_for(usize::MAX))
    }

    pub(super) fn score_on(self, fit: &Fit, threads: usize) -> Result<Self> {
        let weights = Predictor::new(fit, None).frequencies()?;
        let scored = match self.rows[..] {
            [] => Vec::new(),
            [row]
                if weights[row as usize] == 1.0
                    || (weights[row as usize] > 1.0 && self.shares.is_empty()) =>
            {
                // With its last case back, the fold's posterior is the run's own.
                let power = 1.0 - weights[row as usize].recip();
                let ends = [(with_some(row, power), None), (with(row, 1.0), Some(fit))];
                vec![Refits::new(fit, &Self::default(), row, threads).bridge(ends)?]
            }
            _ => self.together(fit, &weights, threads)?,
        };
        let (elpd, mcse) = scored.iter().map(|(score, _)| (score.elpd, score.error)).unzip();
        Ok(Self { elpd, mcse, converged: scored.iter().all(|(_, converged)| *converged), ..self })
    }

    /// Each row, with the share of its cases that stays in.
    pub(super) fn kept(&self) -> impl ExactSizeIterator<Item = (u32, f64)> {
        let kept = |at: usize| self.shares.get(at).map_or(0.0, |share| 1.0 - share);
        self.rows.iter().enumerate().map(move |(at, &row)| (row, kept(at)))
    }

    /// One refit serves all the rows that it expects well enough, and each other gets a bridge.
    fn together(&self, fit: &Fit, weights: &[f64], threads: usize) -> Result<Vec<(Score, bool)>> {
        let mut refits = Refits::new(fit, self, self.rows[0], threads);
        let base = refits.run(None)?;
        let predictor = Predictor::new(&base, None);
        let psis = Psis::new(predictor.draw_count(), 1.0);
        let plain = predictor.each_block(1, |block, scratch| {
            let before = |row: usize| self.rows.partition_point(|&own| (own as usize) < row);
            let own = &self.rows[before(block.rows.start)..before(block.rows.end)];
            if own.is_empty() {
                return Ok(Vec::new());
            }
            let (mut values, mut psis) =
                (block.evaluate(&[Series::LogLikelihood(None)], scratch), psis.clone());
            let score = |&row: &u32| {
                let (own, weight) =
                    (values.get(0, row as usize - block.rows.start), weights[row as usize]);
                if weight == 0.0 {
                    return Some(Score { elpd: 0.0, error: 0.0 });
                }
                own.iter_mut().for_each(|it| *it /= weight);
                average(own, base.draws_per_chain(), &mut psis)
            };
            Ok(own.iter().map(score).collect())
        })?;
        let at_once = threads.min(plain.iter().filter(|it| it.is_none()).count()).max(1);
        let score = |((row, kept), plain): ((u32, f64), Option<Score>)| {
            let own = Refits {
                made: 1,
                converged: refits.converged,
                ..Refits::new(fit, self, row, threads / at_once)
            };
            plain.map_or_else(
                || {
                    let more = kept + weights[row as usize].recip();
                    own.bridge([(with_some(row, kept), Some(&base)), (with(row, more), None)])
                },
                |score| Ok((score, refits.converged)),
            )
        };
        parallel::map(at_once, self.kept().zip(plain), score).into_iter().collect()
    }
}

/// A row of which this share counts, which may be none.
fn with_some(row: u32, power: f64) -> TemperedRow {
    if power > 0.0 { with(row, power) } else { without(row) }
}

/// The log of a row's mean likelihood over the draws, if its error is demonstrably small.
fn average(log_likelihood: &mut [f64], draws_per_chain: usize, psis: &mut Psis) -> Option<Score> {
    let elpd = log_mean_exp(log_likelihood);
    let terms: Vec<f64> = log_likelihood.iter().map(|it| (it - elpd).exp()).collect();
    let error = mcse_mean(&terms.chunks(draws_per_chain).collect::<Vec<_>>());
    // `Psis` looks at the tail of the reciprocals. Terms of nothing are no part of that tail.
    log_likelihood.iter_mut().for_each(|it| *it = (elpd - *it).min(100.0));
    let mut has_variance = || psis.row(log_likelihood).pareto_k.is_none_or(|k| k <= MOST_PLAIN_K);
    (error <= MOST_PLAIN_ERROR && has_variance()).then_some(Score { elpd, error })
}

/// The runs that score one row.
struct Refits<'a> {
    fit: &'a Fit,
    fold: &'a Fold,
    row: u32,
    threads: usize,
    made: usize,
    converged: bool,
}

impl<'a> Refits<'a> {
    fn new(fit: &'a Fit, fold: &'a Fold, row: u32, threads: usize) -> Self {
        Self { fit, fold, row, threads, made: 0, converged: true }
    }

    fn run(&mut self, tempered: Option<TemperedRow>) -> Result<Fit> {
        let (model, options) = (self.fit.model()?, self.fit.options());
        let (thinned, whole): (Vec<_>, Vec<_>) = self.fold.kept().partition(|it| it.1 > 0.0);
        let held_out = whole.into_iter().map(|it| it.0).collect();
        let reading = ModelOptions { held_out, thinned, tempered, ..model.options().clone() };
        let model = Model::new(model.text(), model.source_table(), &reading)?;
        // Errors add as squares only if no two refits share their random numbers.
        let seed =
            stream(options.seed.unwrap_or(0), b"refits  ", self.row as usize).random::<u64>();
        let seed = Some(stream(seed, b"rungs   ", self.made).random());
        let draws = options.draws.filter(|&draws| draws > DEFAULT_DRAWS);
        let refit = Sampler::new(model, Options { seed, draws, ..options.clone() })
            .threads(self.threads)
            .run()?;
        self.made += 1;
        self.converged &= refit.verdict().converged();
        Ok(refit)
    }

    fn rung(&mut self, at: TemperedRow) -> Result<(Rung, bool)> {
        let refit = self.run(Some(at))?;
        Ok((Rung::new(at, &refit)?, refit.verdict().converged()))
    }

    /// A case's score, and whether its refits converged. The runs without it and with it are made
    /// if they are not given.
    fn bridge(
        mut self,
        [lacking, having]: [(TemperedRow, Option<&Fit>); 2],
    ) -> Result<(Score, bool)> {
        let mut end = |(at, given): (TemperedRow, Option<&Fit>)| match given {
            Some(fit) => Rung::new(at, fit),
            None => Ok(self.rung(at)?.0),
        };
        let ends = [end(lacking)?, end(having)?];
        Ok((climb(ends, |at| self.rung(at))?, self.converged))
    }
}
