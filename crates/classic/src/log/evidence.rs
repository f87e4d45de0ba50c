//! The marginal likelihood of a classic model.

use mixwell_analysis::evidence::{Evidence, of_density};
use mixwell_mcmc::LogDensity;
use mixwell_run::{Fit, Result};

use super::{Density, Log};

/// The log marginal likelihood of the model in `log`, whose iterations are `fit`.
pub fn evidence(log: &Log, fit: &Fit, runs: usize, seed: Option<u64>) -> Result<Evidence> {
    fit.require_draws()?;
    let density = proper_density(log)?;
    let last = |column| fit.draws(column)[0].last().copied();
    let start: Vec<_> = (0..density.dim()).map(last).collect();
    let (model, cases) = (density.model(), density.cases());
    let copy = || Density::new(model.clone(), cases.clone()).expect("it was made once");
    of_density(fit, copy, &start, runs, seed)
}

/// Only a prior that is made of named densities is known to integrate to one.
fn proper_density(log: &Log) -> Result<Density> {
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
