//! A model's posterior as a log density that samplers can run on.

mod recentre;

use std::sync::Arc;

use mixwell_graph::{Evaluator, Graph, Plan};
use mixwell_mcmc::LogDensity;
use mixwell_model::{Coordinates, Model};

use self::recentre::Hierarchy;

/// The first outputs of the plan with the gradient. Each hierarchy's follow.
const LOG_DENSITY: usize = 0;
const GRADIENT: usize = 1;

/// A posterior, planned once for all its chains.
#[derive(Clone)]
pub struct Posterior {
    dim: usize,
    knobs: usize,
    with_gradient: Plan,
    /// Only samplers in plain coordinates ever go without gradients for long.
    value_only: Option<Plan>,
    saved: Plan,
    hierarchies: Arc<[Hierarchy]>,
}

impl Posterior {
    /// Plans the log density of `model` in the given coordinates.
    pub fn new(model: &Model, coordinates: Coordinates) -> Self {
        let graph = Graph::new();
        let lowered = model.lower(&graph, coordinates);
        let mut wanted = vec![lowered.log_prior + lowered.log_likelihood];
        wanted.extend(lowered.sites.iter().map(|site| graph.expr(site.value)));
        let reduced = graph.reduce(&wanted);
        let (log_density, values) = (reduced[0], &reduced[1..]);

        let mut outputs = vec![log_density, graph.gradient(log_density)];
        let hierarchies = Hierarchy::all(&graph, &lowered.sites, values, log_density, &mut outputs);
        let is_plain = matches!(coordinates, Coordinates::Plain);
        Self {
            dim: graph.input_len(),
            knobs: graph.knob_len(),
            with_gradient: Plan::new(&graph, &outputs),
            value_only: is_plain.then(|| Plan::new(&graph, &[log_density])),
            saved: Plan::new(&graph, &[lowered.saved]),
            hierarchies: hierarchies.into(),
        }
    }

    /// The log density for one chain.
    pub fn target(&self) -> Target {
        Target {
            dim: self.dim,
            knobs: vec![0.0; self.knobs],
            with_gradient: self.with_gradient.evaluator(),
            value_only: self.value_only.as_ref().map(Plan::evaluator),
            saved: self.saved.evaluator(),
            hierarchies: Arc::clone(&self.hierarchies),
        }
    }
}

/// A [`Posterior`] with the memory to evaluate it, and one chain's choice of centring.
pub struct Target {
    dim: usize,
    knobs: Vec<f64>,
    with_gradient: Evaluator,
    value_only: Option<Evaluator>,
    saved: Evaluator,
    hierarchies: Arc<[Hierarchy]>,
}

impl Target {
    /// Every variable of the model at a point, in the user's own terms.
    pub fn saved(&mut self, x: &[f64]) -> &[f64] {
        self.saved.run(x);
        self.saved.output(0)
    }

    /// Lets large data be split across up to `threads` threads. No draw changes.
    pub fn use_threads(&mut self, threads: usize) {
        self.with_gradient.use_threads(threads);
        self.value_only.iter_mut().for_each(|evaluator| evaluator.use_threads(threads));
    }
}

/// An infinite density is as much a fault as NaN: a chain would never leave it.
fn finite_or_rejected(log_density: f64) -> f64 {
    if log_density.is_finite() { log_density } else { f64::NEG_INFINITY }
}

impl LogDensity for Target {
    fn dim(&self) -> usize {
        self.dim
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self.with_gradient.run(x);
        gradient.copy_from_slice(self.with_gradient.output(GRADIENT));
        finite_or_rejected(self.with_gradient.output(LOG_DENSITY)[0])
    }

    fn value(&mut self, x: &[f64]) -> f64 {
        let evaluator = self.value_only.as_mut().unwrap_or(&mut self.with_gradient);
        evaluator.run(x);
        finite_or_rejected(evaluator.output(LOG_DENSITY)[0])
    }

    fn impose(&mut self, given: &[Option<f64>], x: &mut [f64]) {
        x.iter_mut().zip(given).for_each(|(x, given)| *x = given.unwrap_or(*x));
        for hierarchy in self.hierarchies.iter() {
            hierarchy.impose(&mut self.with_gradient, &self.knobs, given, x);
        }
    }

    fn recentre(&mut self, points: &mut [Vec<f64>]) -> bool {
        let knobs =
            recentre::recentre(&self.hierarchies, &mut self.with_gradient, &self.knobs, points);
        knobs.map(|knobs| self.set_centring(&knobs)).is_some()
    }

    fn centring(&self) -> Vec<f64> {
        self.knobs.clone()
    }

    fn set_centring(&mut self, centring: &[f64]) {
        if self.knobs != centring {
            self.knobs.copy_from_slice(centring);
            self.with_gradient.set_knobs(centring);
            self.saved.set_knobs(centring);
        }
    }
}
