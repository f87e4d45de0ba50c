//! A classic model and its data as a density that the operators can explore.

use mixwell_graph::{Evaluator, Graph, Plan};
use mixwell_mcmc::{LogDensity, Tempering};
use mixwell_run::Result;

use crate::language::{Cases, ClassicModel, Products};

/// Minus the energy of a classic model.
///
/// There is a plan for each way that it can be asked: with or without the gradient, tempered or not,
/// and with fast or exact products. Each is made when it is first needed, so a chain pays only for
/// what it uses. Exact products are the second resort, for points where the fast ones give NaN.
pub struct Density {
    model: ClassicModel,
    cases: Cases,
    beta: f64,
    evaluators: [Option<Evaluator>; 8],
    by_case: Option<Evaluator>,
}

impl Density {
    /// Fails if the model uses an input or target that the cases lack.
    pub fn new(model: ClassicModel, cases: Cases) -> Result<Self> {
        if cases.rows > 0 {
            model.check_columns(cases.inputs.len(), cases.targets.len())?;
        }
        Ok(Self { model, cases, beta: 1.0, evaluators: Default::default(), by_case: None })
    }

    /// The model.
    pub fn model(&self) -> &ClassicModel {
        &self.model
    }

    /// The observations.
    pub fn cases(&self) -> &Cases {
        &self.cases
    }

    /// The energy at the current inverse temperature, which may be infinite or NaN.
    #[inline]
    pub fn energy(&mut self, x: &[f64]) -> f64 {
        match self.run(x, false, Products::Fast).output(0)[0] {
            energy if energy.is_nan() => self.run(x, false, Products::Exact).output(0)[0],
            energy => energy,
        }
    }

    /// The energy at inverse temperature zero, which for a Bayesian model is the prior's.
    pub fn hottest_energy(&mut self, x: &[f64]) -> f64 {
        let beta = std::mem::replace(&mut self.beta, 0.0);
        let energy = self.energy(x);
        self.beta = beta;
        energy
    }

    /// The energy, with minus its gradient written to `force`.
    #[inline]
    pub fn energy_and_force(&mut self, x: &[f64], force: &mut [f64]) -> f64 {
        let mut evaluator = self.run(x, true, Products::Fast);
        if evaluator.output(0)[0].is_nan() {
            evaluator = self.run(x, true, Products::Exact);
        }
        force.iter_mut().zip(evaluator.output(1)).for_each(|(force, slope)| *force = -slope);
        evaluator.output(0)[0]
    }

    /// Minus the log likelihood of each case.
    pub fn energy_by_case(&mut self, x: &[f64]) -> &[f64] {
        let evaluator = self.by_case.get_or_insert_with(|| {
            let graph = Graph::new();
            let terms = self.model.lower(&graph, &self.cases, Products::Exact).terms;
            Plan::new(&graph, &[terms.broadcast(self.cases.rows.max(1))]).evaluator()
        });
        evaluator.run(x);
        &evaluator.output(0)[..self.cases.rows]
    }

    #[inline(always)]
    fn run(&mut self, x: &[f64], gradient: bool, products: Products) -> &Evaluator {
        let tempered = self.beta != 1.0;
        let exact = products == Products::Exact;
        let slot = usize::from(gradient) + 2 * usize::from(tempered) + 4 * usize::from(exact);
        let evaluator = self.evaluators[slot]
            .get_or_insert_with(|| plan(&self.model, &self.cases, gradient, tempered, products));
        if tempered {
            evaluator.set_knobs(&[self.beta]);
        }
        evaluator.run(x);
        evaluator
    }
}

#[cold]
fn plan(
    model: &ClassicModel,
    cases: &Cases,
    gradient: bool,
    tempered: bool,
    products: Products,
) -> Evaluator {
    let graph = Graph::new();
    let energy = model.lower(&graph, cases, products);
    let energy = if tempered { energy.tempered(graph.knob(1)) } else { energy.total() };
    let mut outputs =
        if products == Products::Fast { graph.reduce(&[energy]) } else { vec![energy] };
    if gradient {
        outputs.push(graph.gradient(outputs[0]));
    }
    Plan::new(&graph, &outputs).evaluator()
}

/// NaN and an energy of minus infinity both reject a point.
#[inline]
fn log_density(energy: f64) -> f64 {
    if energy.is_finite() { -energy } else { f64::NEG_INFINITY }
}

impl LogDensity for Density {
    fn dim(&self) -> usize {
        self.model.state().len()
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        log_density(self.energy_and_force(x, gradient))
    }

    fn value(&mut self, x: &[f64]) -> f64 {
        log_density(self.energy(x))
    }

    fn tempering(&mut self) -> Option<&mut dyn Tempering> {
        Some(self)
    }
}

impl Tempering for Density {
    fn set_beta(&mut self, beta: f64) {
        self.beta = beta;
    }
}
