//! What the solver of differential equations has spent, and how often it has given up.

use mixwell_mcmc::Meter;

#[derive(Default)]
pub(super) struct SolverMeter {
    steps: usize,
    /// The steps after which every point is rejected unseen.
    limit: Option<usize>,
    /// The points that were rejected because a solution failed.
    pub failures: u64,
}

impl SolverMeter {
    pub fn is_spent(&self) -> bool {
        self.limit.is_some_and(|limit| self.steps >= limit)
    }

    /// Takes in an evaluation's log density and [counts](mixwell_graph::Expr::solver_counts).
    pub fn record(&mut self, log_density: f64, counts: &[f64]) {
        self.steps += counts[0] as usize;
        self.failures += u64::from(counts[1] > 0.0 && !log_density.is_finite());
    }
}

impl Meter for SolverMeter {
    fn steps(&self) -> usize {
        self.steps
    }

    fn ration(&mut self, steps: Option<usize>) {
        self.limit = steps.map(|steps| self.steps + steps);
    }
}
