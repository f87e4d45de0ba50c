//! One data set: simulated, fitted, and its true values ranked.

use std::collections::HashMap;

use mixwell_graph::{Graph, Plan};
use mixwell_inference::Sampler;
use mixwell_language::{Model, Response};
use mixwell_mcmc::ChainRng;
use mixwell_run::{Error, Options, Result};
use rand::{Rng, RngExt, SeedableRng};

use super::ranks::DRAWS;
use super::source::Source;
use crate::prediction::Simulator;

/// What came of one data set.
pub struct Trial {
    /// The rank of each quantity's true value.
    pub ranks: Vec<u8>,
    /// What was wrong with the run by its own verdict, if anything.
    pub complaint: Option<String>,
}

/// What all trials share.
pub struct Trials<'a> {
    model: &'a Model,
    options: &'a Options,
    simulator: Option<Simulator<'a>>,
    /// The true values of each of the model's columns, if the source has one of that name.
    truths: Vec<Option<&'a [f64]>>,
    /// The columns to rank: those with a true value that varies.
    ranked: Vec<usize>,
    ranks_likelihood: bool,
}

impl<'a> Trials<'a> {
    pub fn new(model: &'a Model, source: &'a Source, options: &'a Options) -> Result<Self> {
        let columns: HashMap<_, _> = source.names().iter().zip(0..).collect();
        let truths: Vec<_> =
            model.names().iter().map(|name| Some(source.values(*columns.get(name)?))).collect();
        let varies =
            |values: &[f64]| values.iter().any(|x| (x - values[0]).abs() > 1e-12 * x.abs());
        let ranked: Vec<_> = (0..truths.len()).filter(|&i| truths[i].is_some_and(varies)).collect();
        if ranked.is_empty() {
            return Err(Error::invalid(
                "the two models have no variable in common; give them the same names",
            ));
        }
        let simulator = source.simulator()?;
        let ranks_likelihood =
            !model.observed().is_empty() && !truths[..model.parameter_len()].contains(&None);
        Ok(Self { model, options, simulator, truths, ranked, ranks_likelihood })
    }

    /// The quantities that are ranked.
    pub fn names(&self) -> Vec<String> {
        let names = self.model.names();
        let variables = self.ranked.iter().map(|&column| names[column].clone());
        variables.chain(self.ranks_likelihood.then(|| "log likelihood".into())).collect()
    }

    /// There is no trial if the data set lacks a class. Choosing by the data alone biases no rank.
    pub fn run(&self, index: usize) -> Result<Option<Trial>> {
        let seed = self.options.seed.unwrap_or_default();
        let mut rng = ChainRng::seed_from_u64(seed.rotate_left(32) ^ !(index as u64));
        let Some(model) = self.model_of(index)? else { return Ok(None) };
        let options = Options { seed: Some(rng.next_u64()), ..self.options.clone() };
        let fit = Sampler::new(model.clone(), options).threads(1).run()?;

        // The truth, and then draws evenly spaced through all the chains.
        let truth =
            self.truths.iter().map(|values| values.map_or(f64::NAN, |values| values[index]));
        let mut points = vec![truth.collect::<Vec<f64>>(); 1 + DRAWS];
        let (chains, length) = (fit.chains(), fit.draws_per_chain());
        for (i, point) in points[1..].iter_mut().enumerate() {
            let place = (2 * i + 1) * chains.len() * length / (2 * DRAWS);
            chains[place / length].read_draw(place % length, point);
        }
        let column = |&column: &usize| points.iter().map(|point| point[column]).collect();
        let likelihood =
            self.ranks_likelihood.then(|| log_likelihoods(&model, &points)).transpose()?;
        let ranks = self
            .ranked
            .iter()
            .map(column)
            .chain(likelihood)
            .map(|values: Vec<f64>| rank(&values, &mut rng));
        let verdict = fit.verdict();
        Ok(Some(Trial {
            ranks: ranks.collect(),
            complaint: (!verdict.converged()).then(|| verdict.finding().into()),
        }))
    }

    /// The model on the `index`th simulated data set, unless that lacks a class which it needs.
    fn model_of(&self, index: usize) -> Result<Option<Model>> {
        let (Some(simulator), Some(given)) = (&self.simulator, self.model.table()) else {
            return Ok(Some(self.model.clone()));
        };
        let mut table = given.clone();
        for column in simulator.table(index)?.columns() {
            if table.get(column.name()).is_some() {
                table = table.with_column(column.clone())?;
            }
        }
        let lacks_class = self.model.observed().iter().any(|line| {
            let column = line.column.as_ref().and_then(|name| table.get(name));
            matches!((&line.response, column), (Response::Classes(all), Some(column))
                if column.levels().labels().len() < all.len())
        });
        let is_same = |model: &Model| {
            let mut lines = model.observed().iter().zip(self.model.observed());
            model.names() == self.model.names() && lines.all(|(a, b)| a.response == b.response)
        };
        match Model::new(self.model.text(), Some(&table), self.model.options()) {
            Ok(model) if is_same(&model) => Ok(Some(model)),
            _ if lacks_class => Ok(None),
            Ok(_) => Err(Error::invalid("the simulated data give the model other dimensions")),
            Err(error) => Err(error.into()),
        }
    }
}

/// The log likelihood of the observed lines at each point.
fn log_likelihoods(model: &Model, points: &[Vec<f64>]) -> Result<Vec<f64>> {
    let (cases, graph) = (model.cases(None)?, Graph::new());
    let lines = cases.lower(&graph, 0..cases.rows());
    let total = lines.iter().fold(graph.scalar(0.0), |sum, line| sum + line.log_likelihood.sum());
    let mut evaluator = Plan::new(&graph, &[total]).evaluator();
    let value = |point: &Vec<f64>| {
        evaluator.run(&point[..model.parameter_len()]);
        evaluator.output(0)[0]
    };
    Ok(points.iter().map(value).collect())
}

/// How many of the other values are below the first. Ties are broken at random.
fn rank(values: &[f64], rng: &mut ChainRng) -> u8 {
    let count = |test: fn(&f64, &f64) -> bool| {
        values[1..].iter().filter(|x| test(x, &values[0])).count() as u8
    };
    count(f64::lt) + rng.random_range(0..=count(f64::eq))
}
