//! Evaluating a plan at several points in one pass over the data.

use mixwell_graph::{Evaluator, Plan};

/// Points share a pass only if each needs fewer numbers than this to itself.
const MOST_MEMORY: usize = 10_000;

pub(super) struct Batch {
    plan: Plan,
    points: usize,
    pub threads: usize,
    /// Made if it is ever wanted.
    evaluator: Option<Evaluator>,
}

impl Batch {
    pub fn new(plan: &Plan, points: usize) -> Option<Self> {
        (plan.memory() < MOST_MEMORY).then(|| Self {
            plan: plan.clone(),
            points,
            threads: 1,
            evaluator: None,
        })
    }

    /// `inputs` are those of each point in turn.
    pub fn run(&mut self, knobs: &[f64], inputs: &[f64]) -> &Evaluator {
        let evaluator = self.evaluator.get_or_insert_with(|| {
            let mut evaluator = self.plan.evaluator_of(self.points);
            evaluator.use_threads(self.threads);
            evaluator
        });
        evaluator.set_knobs(knobs);
        evaluator.run(inputs);
        evaluator
    }
}
