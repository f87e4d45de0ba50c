//! The marginal likelihood of a run's model, by annealed importance sampling (Neal 2001).
//!
//! Annealing from the prior takes ever more temperatures as the prior widens. So a pilot chain
//! finds the posterior's mean and covariance, in the coordinates that the default sampler chooses,
//! and the path starts from a distribution of that shape (`bridge`). Trial runs choose the
//! temperatures (`anneal`). Only fresh runs enter the estimate, so their mean weight is unbiased.

mod anneal;
mod bridge;

use mixwell_mcmc::auto::{AutoChain, Settings, Step};
use mixwell_mcmc::{LogDensity, chain_rng};
use mixwell_model::{Coordinates, Model};
use mixwell_stats::Weights;

use self::anneal::Annealer;
use self::bridge::{Bridge, Whitening};
use crate::classic::{Density, Log};
use crate::target::Posterior;
use crate::{Error, Fit, Result};

/// The number of annealing runs that suits most purposes.
pub const DEFAULT_RUNS: usize = 1_000;
/// The fewest and the most that may be asked for.
pub const RUNS: std::ops::RangeInclusive<usize> = 100..=10_000_000;

/// With fewer effective runs than this, the standard error cannot be believed.
const MIN_EFFECTIVE_RUNS: f64 = 25.0;
/// Chains that disagree by more than this may be in different modes.
const MAX_RHAT: f64 = 1.1;

/// An estimate of the log marginal likelihood.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Evidence {
    /// The log of the probability (or density) of the data, averaged over the prior.
    pub log_evidence: f64,
    /// Its Monte Carlo standard error.
    pub error: f64,
    /// The length of the schedule that was chosen.
    pub temperatures: usize,
    /// The number of equally weighted runs that would be as precise.
    pub effective_runs: f64,
}

impl Fit {
    /// The log marginal likelihood of the model, from `runs` annealing runs. Every prior must be
    /// proper. The seed is by default the run's own; the number of threads changes nothing.
    ///
    /// Like the run itself, it cannot see a mode that no chain comes near.
    pub fn evidence(&self, runs: usize, seed: Option<u64>) -> Result<Evidence> {
        self.require_draws()?;
        if !RUNS.contains(&runs) {
            let (least, most) = RUNS.into_inner();
            return Err(Error::invalid(format!(
                "the annealing runs must number from {least} to {most}"
            )));
        }
        let seed = seed.or(self.options().seed).unwrap_or(1);
        let threads = self.threads_for(usize::MAX);
        let last: Vec<f64> = (0..self.names().len())
            .map(|column| self.draws(column)[0][self.draws_per_chain() - 1])
            .collect();
        if let Some(path) = self.path().filter(|_| self.is_classic()) {
            let density = classic_density(&Log::open(path)?)?;
            let start = last.into_iter().take(density.dim()).map(Some).collect();
            let (model, cases) = (density.model(), density.cases());
            let copy = || Density::new(model.clone(), cases.clone()).expect("it was made once");
            return estimate(copy, start, runs, seed, threads);
        }
        let model = self.model()?;
        self.check_suits_evidence(model)?;
        let named = self.names().iter().cloned().zip(last).take(model.parameter_len());
        // A draw on the very edge of its support cannot be a start, and then any start will do.
        let start = model.initial_point(&named.collect::<Vec<_>>()).unwrap_or_default();
        let posterior = Posterior::new(model, Coordinates::Adaptive);
        estimate(|| posterior.target(), start, runs, seed, threads)
    }

    fn check_suits_evidence(&self, model: &Model) -> Result<()> {
        if let Some(name) = model.improper() {
            return Err(Error::invalid(format!(
                "the prior of `{name}` is improper, so the model has no marginal likelihood; give \
                 it a proper prior, whose width the evidence will depend on"
            )));
        }
        let mut parameters =
            self.names().iter().zip(self.diagnostics()).take(model.parameter_len());
        match parameters.find(|(_, summary)| summary.rhat > MAX_RHAT) {
            None => Ok(()),
            Some((name, summary)) => Err(Error::invalid(format!(
                "the chains disagree about `{name}` (R-hat {:.2}), so annealing could miss part of \
                 the posterior; get a run that converges first",
                summary.rhat
            ))),
        }
    }
}

/// Only a prior that is made of named densities is known to integrate to one.
fn classic_density(log: &Log) -> Result<Density> {
    let model = log.model()?;
    if !model.is_bayesian() || !model.hottest_generator().is_ok_and(|prior| prior.is_continuous()) {
        return Err(log.lacks(
            "prior that is known to be proper; it must be a sum of terms such as x~Normal(0,1), \
             each of which uses only those before it",
        ));
    }
    let cases = log.cases(&model)?;
    Density::new(model, cases)
}

fn estimate<D: LogDensity>(
    density: impl Fn() -> D + Sync,
    start: Vec<Option<f64>>,
    runs: usize,
    seed: u64,
    threads: usize,
) -> Result<Evidence> {
    let mut target = density();
    let mut pilot = AutoChain::new(Settings::default(), chain_rng(seed, 0), start);
    let mut draws = Vec::new();
    while draws.len() < Whitening::draws_for(target.dim()) {
        let step = pilot.step(&mut target).map_err(|fault| Error::invalid(fault.to_string()))?;
        if let Step::Draw(_) = step {
            draws.push(pilot.position().to_vec());
        }
    }
    let (whitening, centring) = (Whitening::fit(&draws), target.centring());
    let bridge = || {
        let mut target = density();
        target.set_centring(&centring);
        Bridge::new(target, &whitening)
    };
    let mut annealer = Annealer::new(&bridge, chain_rng(seed, 1), threads)?;
    let betas = annealer.choose_schedule()?;
    let weights = Weights::from_logs(&annealer.log_weights(&betas, runs)?);
    let variance = weights.variance(1);
    let evidence = Evidence {
        log_evidence: weights.log_mean(),
        error: (variance / runs as f64).sqrt(),
        temperatures: betas.len(),
        effective_runs: runs as f64 / (1.0 + variance),
    };
    if evidence.effective_runs >= MIN_EFFECTIVE_RUNS {
        return Ok(evidence);
    }
    Err(Error::invalid(format!(
        "even with {} temperatures a few annealing runs carry nearly all the weight ({:.0} of \
         {runs} in effect), so no estimate can be trusted; more runs may help",
        evidence.temperatures, evidence.effective_runs
    )))
}
