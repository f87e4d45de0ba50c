//! From expressions to a plan: choose kernels, put them in order, and give each value a place.
//!
//! Work on long vectors is gathered into loops over blocks of rows. A loop runs the density and its
//! derivatives on one block while that block is in the first-level cache.

mod layout;
mod schedule;
mod select;

use std::sync::Arc;

use mixwell_numerics::Isa;

pub(crate) use layout::{Layout, Loop, Place, Stage, Step};
pub(crate) use select::{Fused, Kernel};

use crate::exec::Evaluator;
use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::Op;

const LEAST_THINNING: usize = 4;

/// A recipe for evaluating some expressions. It outlives their graph, and threads can share it.
#[derive(Clone)]
pub struct Plan(Arc<Layout>);

impl Plan {
    /// Plans the evaluation of `outputs`.
    pub fn new<'g>(graph: &'g Graph, outputs: &[Expr<'g>]) -> Self {
        Self::of_first_inputs(graph, outputs, graph.input_len())
    }

    /// The same for outputs that use only the first so many inputs, which are then all that it takes.
    pub fn of_first_inputs<'g>(graph: &'g Graph, outputs: &[Expr<'g>], inputs: usize) -> Self {
        let is_within =
            |x: &Expr| !matches!(x.node().op, Op::Input { offset } if offset + x.len() > inputs);
        assert!(
            graph.reach(outputs, |_| true).iter().all(is_within),
            "an output uses a later input"
        );
        let (tasks, outputs) = select::tasks(graph, outputs);
        let order = schedule::order(&tasks);
        Self(Arc::new(Layout::new(&tasks, &order, &outputs, inputs, graph.knob_len())))
    }

    /// An evaluator on the best instruction set, with every knob at zero.
    pub fn evaluator(&self) -> Evaluator {
        self.evaluator_on(Isa::chosen())
    }

    /// An evaluator on the given instruction set.
    pub fn evaluator_on(&self, isa: Isa) -> Evaluator {
        Evaluator::new(Arc::clone(&self.0), isa, 1, 1)
    }

    /// An evaluator of so many points at once, which reads each block of data once for them all.
    pub fn evaluator_of(&self, points: usize) -> Evaluator {
        Evaluator::new(Arc::clone(&self.0), Isa::chosen(), points, 1)
    }

    /// An evaluator that estimates the sums over a large table from about `rows` of its rows, in
    /// evenly spaced blocks. There is none unless that saves most of the work.
    pub fn sketch(&self, rows: usize) -> Option<Evaluator> {
        let thinning = self.0.summed_rows()? / rows;
        (thinning >= LEAST_THINNING)
            .then(|| Evaluator::new(Arc::clone(&self.0), Isa::chosen(), 1, thinning))
    }

    /// How many numbers an evaluator keeps for each point.
    pub fn memory(&self) -> usize {
        self.0.memory
    }

    /// The work in one evaluation, roughly in multiplications of a matrix product.
    pub fn cost(&self) -> usize {
        self.0.cost
    }
}
