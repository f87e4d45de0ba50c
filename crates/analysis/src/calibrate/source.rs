//! The true values: exact draws from a model's prior, held as a run so that data can be simulated
//! from them as from any other.

use mixwell_graph::Graph;
use mixwell_inference::Sampler;
use mixwell_language::Model;
use mixwell_mcmc::ChainRng;
use mixwell_run::{Chain, Error, Fit, Options, Result, STATISTICS};
use rand::SeedableRng;

use crate::prediction::{Predictor, Simulator};

/// A draw from the prior for each data set.
pub struct Source(Fit);

impl Source {
    pub fn new(model: &Model, count: usize, seed: u64) -> Result<Self> {
        check_generative(model)?;
        let options = Options { chains: 1, seed: Some(seed), ..Options::default() };
        let specification = Sampler::new(model.clone(), options).fit().specification().clone();
        let mut chain = Chain::new(1, specification.width());
        chain.reserve(count)?;
        let (prior, mut rng) = (model.prior()?, ChainRng::seed_from_u64(seed));
        (0..count).for_each(|_| chain.push(&prior.draw(&mut rng), &[0.0; STATISTICS.len()]));
        Ok(Self(Fit::from_draws(specification, model.source_table().cloned(), vec![chain])))
    }

    pub fn names(&self) -> &[String] {
        self.0.names()
    }

    /// The true values of one variable's element, for each data set.
    pub fn values(&self, column: usize) -> &[f64] {
        self.0.draws(column)[0]
    }

    /// What makes the data sets, unless the model observes nothing.
    pub fn simulator(&self) -> Result<Option<Simulator<'_>>> {
        let observes = !self.0.model()?.observed().is_empty();
        observes.then(|| Predictor::new(&self.0, None).simulator()).transpose()
    }
}

/// Refuses a model that does not say how its data arise.
fn check_generative(model: &Model) -> Result<()> {
    let refuse = |cause: String| {
        Err(Error::invalid(format!(
            "{cause}, so the model does not say how to simulate its data.\n\
             Write the same model without that, and give it as --simulate-from."
        )))
    };
    if let Some(name) = model.improper() {
        let message = format!(
            "`{name}` has a flat prior, which has no true values to draw; give it a proper one"
        );
        return Err(Error::invalid(message));
    }
    if model.has_target() {
        return refuse("there is a `target +=` line".into());
    }
    if model.observed().is_empty() {
        return Ok(());
    }
    let (cases, graph) = (model.cases(None)?, Graph::new());
    let lines = model.observed().iter().zip(cases.lower(&graph, 0..cases.rows()));
    for (place, (observed, line)) in lines.enumerate() {
        let is_column = |name: &String| model.table().is_some_and(|it| it.get(name).is_some());
        let are_columns = model.elements(place).is_some_and(|all| all.iter().all(is_column));
        let cause = match (observed.column.is_some() || are_columns, line.censored, line.weight) {
            (false, ..) => "observes an expression, not a column",
            (_, Some(_), _) => "is censored",
            (_, _, Some(_)) => "is weighted",
            _ => continue,
        };
        return refuse(format!("line {} {cause}", observed.line));
    }
    Ok(())
}
