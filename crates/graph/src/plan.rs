//! A first plan, on the plain evaluator.

use crate::op::Op;
use crate::{Expr, Graph};
use std::sync::Arc;

type Steps = Vec<(Op, Vec<usize>, usize)>;

/// A recipe for evaluating some expressions, which outlives their graph.
#[derive(Clone)]
pub struct Plan(Arc<(Steps, Vec<usize>, usize)>);

/// A plan with the memory to run it.
pub struct Evaluator {
    plan: Plan,
    knobs: Vec<f64>,
    values: Vec<Vec<f64>>,
}

impl Plan {
    /// Plans the evaluation of `outputs`.
    pub fn new<'g>(graph: &'g Graph, outputs: &[Expr<'g>]) -> Self {
        let order: Vec<_> = graph.reach(outputs, |_| true).iter().map(|x| x.id()).collect();
        let at = |id: &_| order.binary_search(id).unwrap_or_default();
        let steps = order.iter().map(|&id| graph.node(id));
        let steps = steps.map(|n| (n.op.clone(), n.args.iter().map(at).collect(), n.len)).collect();
        Self(Arc::new((steps, outputs.iter().map(|x| at(&x.id())).collect(), graph.knob_len())))
    }

    /// An evaluator, with every knob at zero.
    pub fn evaluator(&self) -> Evaluator {
        Evaluator { plan: self.clone(), knobs: vec![0.0; self.0.2], values: Vec::new() }
    }
}

impl Evaluator {
    /// Sets all the knobs.
    pub fn set_knobs(&mut self, knobs: &[f64]) {
        self.knobs.copy_from_slice(knobs);
    }

    /// Evaluates the outputs.
    pub fn run(&mut self, inputs: &[f64]) {
        self.values.clear();
        for (op, args, len) in &self.plan.0.0 {
            let args: Vec<_> = args.iter().map(|&i| &self.values[i][..]).collect();
            self.values.push(match op {
                Op::Constant(constant) => constant.0.to_vec(),
                Op::Input { offset } => inputs[*offset..][..*len].to_vec(),
                Op::Knob { offset } => self.knobs[*offset..][..*len].to_vec(),
                op => crate::plain::compute(op, &args, *len),
            });
        }
    }

    /// The values of an output in the last run.
    pub fn output(&self, position: usize) -> &[f64] {
        &self.values[self.plan.0.1[position]]
    }
}
