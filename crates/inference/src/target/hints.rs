//! What a model's text and data suggest about where its modes are.

use std::sync::{Arc, OnceLock};

use mixwell_graph::Plan;
use mixwell_language::{Model, Prior, Variable};
use mixwell_mcmc::{ChainRng, Hints, Outlook};
use mixwell_system::Shared;
use rand::RngExt;

#[derive(Clone)]
pub(super) struct ModelHints(Arc<Facts>);

struct Facts {
    model: Model,
    /// The plain coordinates that are sampled.
    sampled: Vec<usize>,
    /// The single numbers in the density, and its columns.
    numbers: Vec<f64>,
    columns: Vec<Shared<f64>>,
    /// The prior if it is proper, and the plan of a draw's coordinates. A regular model needs neither.
    plans: OnceLock<(Option<Prior>, Plan)>,
    outlook: OnceLock<Outlook>,
}

impl ModelHints {
    pub fn new(model: &Model, sampled: Vec<usize>, constants: Vec<Shared<f64>>) -> Self {
        let (single, mut columns): (Vec<_>, Vec<_>) =
            constants.into_iter().partition(|it| it.len() == 1);
        columns.retain(|column| !column.is_empty());
        let numbers = single.iter().map(|number| number[0]).collect();
        let (model, plans, outlook) = (model.clone(), OnceLock::new(), OnceLock::new());
        Self(Arc::new(Facts { model, sampled, numbers, columns, plans, outlook }))
    }

    pub fn sampled(&self, plain: &[Option<f64>]) -> Vec<Option<f64>> {
        self.0.sampled.iter().map_while(|&at| plain.get(at).copied()).collect()
    }

    pub fn completed(&self, sampled: &[f64]) -> Vec<f64> {
        let mut plain = vec![0.0; self.0.model.dim()];
        self.0.sampled.iter().zip(sampled).for_each(|(&at, &x)| plain[at] = x);
        plain
    }

    /// A random column, or now and then the single numbers.
    fn source(&self, rng: &mut ChainRng) -> &[f64] {
        let Facts { numbers, columns, .. } = &*self.0;
        match columns.is_empty() || rng.random_bool(0.2) {
            true if numbers.is_empty() => &[0.0],
            true => numbers,
            false => &columns[rng.random_range(0..columns.len())],
        }
    }
}

/// Fills `values` from `source`, in order. The first few are likelier the further they are from those before, so
/// that each cluster gets one (Arthur and Vassilvitskii 2007, "k-means++").
fn spread_over(values: &mut [f64], source: &[f64], rng: &mut ChainRng) {
    const MOST_SPREAD: usize = 20;
    const CANDIDATES: usize = 200;
    let mut pick = |_| source[rng.random_range(0..source.len())];
    values.iter_mut().for_each(|value| *value = pick(0));
    let candidates = Vec::from_iter((0..CANDIDATES).map(pick));
    for at in 1..values.len().min(MOST_SPREAD) {
        let gap = |x: &f64| values[..at].iter().map(|it| (x - it).powi(2)).fold(f64::MAX, f64::min);
        let mut mark = rng.random::<f64>() * candidates.iter().map(gap).sum::<f64>();
        let is_reached = |x: &&f64| {
            mark -= gap(x);
            mark < 0.0
        };
        values[at] = candidates.iter().find(is_reached).map_or(values[at], |it| *it);
    }
    values.sort_by(f64::total_cmp);
}

impl Hints for ModelHints {
    fn outlook(&self) -> Outlook {
        *self.0.outlook.get_or_init(|| match &self.0.model {
            model if model.has_rival_explanations() => Outlook::Multimodal,
            model if model.is_generalised_linear() => Outlook::Regular,
            _ => Outlook::Unknown,
        })
    }

    /// The elements of short variables come first.
    fn ranking(&self) -> Vec<usize> {
        let variables = self.0.model.variables().iter();
        let mut ranges: Vec<_> = variables.filter_map(|it| it.coordinates.clone()).collect();
        ranges.sort_by_key(|range| range.len());
        ranges
            .into_iter()
            .flatten()
            .filter_map(|at| self.0.sampled.binary_search(&at).ok())
            .collect()
    }

    /// A draw from the prior. In half or more, some parameters take values from the data instead,
    /// as the centres of clusters should.
    fn guess(&mut self, rng: &mut ChainRng) -> Vec<Option<f64>> {
        let is_multimodal = self.outlook() == Outlook::Multimodal;
        let model = &self.0.model;
        let (prior, coordinates) =
            self.0.plans.get_or_init(|| (model.prior().ok(), model.plain_coordinates()));
        let mut draw = prior.as_ref().map_or_else(Vec::new, |prior| prior.draw(rng));
        draw.resize(model.parameter_len(), f64::NAN);
        let mut evaluator = coordinates.evaluator();
        let mut locate = |draw: &[f64]| -> Vec<Option<f64>> {
            evaluator.run(draw);
            let sampled = self.0.sampled.iter().map(|&at| evaluator.output(0)[at]);
            sampled.map(|x| x.is_finite().then_some(x)).collect()
        };
        let from_prior = locate(&draw);
        if prior.is_some() && rng.random_bool(if is_multimodal { 0.25 } else { 0.5 }) {
            return from_prior;
        }
        let source = self.source(rng);
        let parameters = model.variables().iter().filter(|it| it.is_parameter());
        let ranges = Vec::from_iter(parameters.map(Variable::range));
        let only = rng.random::<bool>().then(|| rng.random_range(0..ranges.len()));
        for (place, range) in ranges.into_iter().enumerate() {
            if only.map_or_else(|| rng.random(), |only| only == place) {
                spread_over(&mut draw[range], source, rng);
            }
        }
        locate(&draw).into_iter().zip(from_prior).map(|(own, prior)| own.or(prior)).collect()
    }

    fn scales(&self, factor: f64) -> Vec<Option<f64>> {
        self.sampled(&self.0.model.scale_coordinates(factor))
    }

    fn shared(&self) -> Vec<usize> {
        let all = self.0.model.shared_coordinates();
        all.iter().filter_map(|at| self.0.sampled.binary_search(at).ok()).collect()
    }

    fn datum(&mut self, rng: &mut ChainRng) -> f64 {
        let source = self.source(rng);
        source[rng.random_range(0..source.len())]
    }
}
