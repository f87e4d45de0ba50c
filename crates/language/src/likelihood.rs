//! The likelihood of some of the fitted rows, for a quick fit that sets no store by the priors.

use mixwell_graph::{Evaluator, Graph, Plan};
use mixwell_system::Shared;

use crate::Model;
use crate::lower::{Coordinates, Lowerer};
use crate::program::Op;

/// A log likelihood that is ready to be evaluated.
pub struct Likelihood {
    /// The [plain](Coordinates::Plain) coordinates at which to evaluate it. They start at zero.
    pub point: Vec<f64>,
    evaluator: Evaluator,
}

impl Model {
    /// The likelihood of these fitted rows, or of all if a row cannot be taken alone.
    pub fn likelihood_of(&self, rows: &[usize]) -> Likelihood {
        let (mut program, graph) = (self.program().clone(), Graph::new());
        // Each coordinate must stand for one parameter alone.
        program.keeps_walls = true;
        let is_tied =
            program.terms.iter().any(|it| it.changes_rows() || matches!(it.op, Op::Spread(_)));
        if !is_tied && rows.len() < program.rows.len {
            for column in program.rows.fields.iter_mut().flatten() {
                *column = rows.iter().map(|&row| column[row]).collect::<Shared<f64>>();
            }
            program.rows.len = rows.len();
        }
        let lowered = Lowerer::posterior(&graph, &program, Coordinates::Plain, self.options()).1;
        let value = graph.reduce(&[lowered.log_likelihood])[0];
        let parameters = lowered.saved.slice(0, self.parameter_len());
        let plan = Plan::new(&graph, &[value, graph.gradient(value), parameters]);
        Likelihood { point: vec![0.0; self.dim()], evaluator: plan.evaluator() }
    }
}

impl Likelihood {
    /// Evaluates it at its point.
    pub fn run(&mut self) {
        self.evaluator.run(&self.point);
    }

    /// The log likelihood.
    pub fn value(&self) -> f64 {
        self.evaluator.output(0)[0]
    }

    /// Its gradient in the coordinates.
    pub fn gradient(&self) -> &[f64] {
        self.evaluator.output(1)
    }

    /// The parameters, as they stand in a draw.
    pub fn draw(&self) -> &[f64] {
        self.evaluator.output(2)
    }
}
