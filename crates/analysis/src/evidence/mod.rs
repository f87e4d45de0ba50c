//! The marginal likelihood of a run's model, by annealed importance sampling (Neal 2001).
//!
//! Annealing from the prior takes ever more temperatures as the prior widens. So the default sampler
//! finds each mode and tunes coordinates to it, and a path starts from a distribution of that shape
//! (`bridge`). Trial runs choose the temperatures (`anneal`). Only fresh runs enter the estimate, so
//! their mean weight is unbiased. The modes' estimates are summed.

mod anneal;
mod bridge;

use std::ops::ControlFlow;

use mixwell_inference::search::{search_rng, with_workers};
use mixwell_inference::target::Posterior;
use mixwell_language::{Coordinates, Model};
use mixwell_mcmc::auto::{ModeDensity, Modes, Settings, Workers};
use mixwell_mcmc::{LogDensity, chain_rng};
use mixwell_run::{Error, Fit, Result};
use mixwell_stats::{Weights, log_sum_exp};

use self::anneal::Annealer;
use self::bridge::Bridge;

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
    /// The length of the schedule that was chosen: the longest, if there are several modes.
    pub temperatures: usize,
    /// The number of equally weighted runs that would be as precise.
    pub effective_runs: f64,
}

/// The log marginal likelihood of the model, from `runs` annealing runs. Every prior must be
/// proper. The seed is by default the run's own; the number of threads changes nothing.
///
/// It repeats the run's search for modes, and counts every one that it finds.
pub fn of_run(fit: &Fit, runs: usize, seed: Option<u64>) -> Result<Evidence> {
    let (seed, threads) = settle(fit, runs, seed)?;
    let model = fit.model()?;
    check_suits_evidence(fit, model)?;
    let posterior = Posterior::new(model, Coordinates::Adaptive);
    let start = posterior.sampled(&mixwell_inference::initial_point(model, fit.options())?);
    let modes = find_modes(|| posterior.target(), &start, fit.chains[0].identity.seed, threads)?;
    estimate(|| posterior.target(), &modes, runs, seed, threads)
}

/// The same for a run that has no model: the log of the integral of the density that `density`
/// makes copies of. The search for modes includes `start`.
pub fn of_density<D: LogDensity + Send>(
    fit: &Fit,
    density: impl Fn() -> D + Sync,
    start: &[Option<f64>],
    runs: usize,
    seed: Option<u64>,
) -> Result<Evidence> {
    let (seed, threads) = settle(fit, runs, seed)?;
    let modes = find_modes(&density, start, seed, threads)?;
    estimate(density, &modes, runs, seed, threads)
}

/// Checks the request, and gives its seed and the number of threads.
fn settle(fit: &Fit, runs: usize, seed: Option<u64>) -> Result<(u64, usize)> {
    fit.require_draws()?;
    if !RUNS.contains(&runs) {
        let (least, most) = RUNS.into_inner();
        return Err(Error::invalid(format!(
            "the annealing runs must number from {least} to {most}"
        )));
    }
    Ok((seed.or(fit.options().seed).unwrap_or(1), fit.threads_for(usize::MAX)))
}

fn check_suits_evidence(fit: &Fit, model: &Model) -> Result<()> {
    if let Some(name) = model.improper() {
        return Err(Error::invalid(format!(
            "the prior of `{name}` is improper, so the model has no marginal likelihood; give \
             it a proper prior, whose width the evidence will depend on"
        )));
    }
    // Known modes account for chains that disagree, and annealing needs no jumps to weigh them.
    if fit.has_modes() {
        return Ok(());
    }
    let mut parameters = fit.names().iter().zip(fit.diagnostics()).take(model.parameter_len());
    match parameters.find(|(_, summary)| summary.rhat > MAX_RHAT) {
        None => Ok(()),
        Some((name, summary)) => Err(Error::invalid(format!(
            "the chains disagree about `{name}` (R-hat {:.2}), so annealing could miss part of \
             the posterior; get a run that converges first",
            summary.rhat
        ))),
    }
}

fn find_modes<D: LogDensity + Send>(
    density: impl Fn() -> D,
    start: &[Option<f64>],
    seed: u64,
    threads: usize,
) -> Result<Modes> {
    let find = |workers: &mut Workers| {
        let rng = &mut search_rng(seed);
        let found = Modes::find(workers, Settings::default(), start, rng);
        let found = found.map_err(|fault| Error::invalid(fault.to_string()))?;
        found.and_then(|modes| modes.weighed(workers, rng)).ok_or(Error::Interrupted)
    };
    let modes =
        with_workers(&mut density(), &density, threads, |_| ControlFlow::Continue(()), find)?;
    if !modes.is_complete() {
        return Err(Error::invalid(
            "the posterior has more modes than could be found, so any estimate would be too low; \
             rule some out, with a bound, an order or a tighter prior",
        ));
    }
    Ok(modes)
}

fn estimate<D: LogDensity>(
    density: impl Fn() -> D + Sync,
    modes: &Modes,
    runs: usize,
    seed: u64,
    threads: usize,
) -> Result<Evidence> {
    let (mut masses, mut variances, mut temperatures) = (Vec::new(), Vec::new(), 0);
    for label in 0..modes.all().len() {
        let bridge = || Bridge::new(ModeDensity::new(density(), modes, label));
        let mut annealer = Annealer::new(&bridge, chain_rng(seed, 1 + label), threads)?;
        let betas = annealer.choose_schedule()?;
        let weights = Weights::from_logs(&annealer.log_weights(&betas, runs)?);
        masses.push(weights.log_mean());
        variances.push(weights.variance(1));
        temperatures = temperatures.max(betas.len());
    }
    let log_evidence = log_sum_exp(&masses);
    let terms = masses.iter().zip(variances).filter(|(mass, _)| **mass > f64::NEG_INFINITY);
    let variance: f64 = terms.map(|(mass, own)| (2.0 * (mass - log_evidence)).exp() * own).sum();
    let evidence = Evidence {
        log_evidence,
        error: (variance / runs as f64).sqrt(),
        temperatures,
        effective_runs: if log_evidence.is_finite() { runs as f64 / (1.0 + variance) } else { 0.0 },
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
