//! Moving the elements of a [separated](Separated) log density, a column of its matrix at a time.

use mixwell_graph::{Evaluator, Separated};
use mixwell_mcmc::{Candidates, Elements};

/// The outputs of the plan of the context.
const OWN: usize = 0;
const EFFECT: usize = 1;
const PRODUCT: usize = 2;
const REST_KNOBS: usize = 3;
const SLOT_KNOBS: usize = 4;
const VECTORS: usize = 5;

const _: () = assert!(Candidates::MOST == Separated::SLOTS);

/// What each move costs beyond its plan, in the same units.
const OVERHEAD: usize = 2000;

/// No move is made to or from a term this large, whose rounding could pass for a gain. A predictor
/// that separates the classes leaves the likelihood flat out to any size.
const LARGEST: f64 = 1e10;

pub(super) struct Columns {
    plans: Separated,
    pub context: Evaluator,
    slots: Evaluator,
    rest: Evaluator,
    /// At the present point.
    own: Vec<f64>,
    effect: Vec<f64>,
    product: Vec<f64>,
    rest_value: f64,
}

impl Columns {
    pub fn new(plans: &Separated) -> Self {
        Self {
            plans: plans.clone(),
            context: plans.context.evaluator(),
            slots: plans.slots.evaluator(),
            rest: plans.rest.evaluator(),
            own: Vec::new(),
            effect: Vec::new(),
            product: Vec::new(),
            rest_value: 0.0,
        }
    }
}

impl Elements for Columns {
    fn offsets(&self) -> &[usize] {
        &self.plans.offsets
    }

    fn cost(&self) -> usize {
        OVERHEAD + self.plans.rest.cost() + 4 * self.plans.matrix.rows()
    }

    fn start(&mut self, x: &[f64]) -> Vec<f64> {
        self.context.run(x);
        [self.own, self.effect, self.product] =
            [OWN, EFFECT, PRODUCT].map(|output| self.context.output(output).to_vec());
        self.slots.set_knobs(self.context.output(SLOT_KNOBS));
        self.rest.set_knobs(self.context.output(REST_KNOBS));
        self.rest.run(&self.product);
        self.rest_value = self.rest.output(0)[0];
        self.effect
            .iter()
            .zip(&*self.plans.norms)
            .map(|(effect, norm)| effect.abs() * norm)
            .collect()
    }

    fn offer(&mut self, candidates: &Candidates, accepts: &mut dyn FnMut(usize, f64) -> bool) {
        let mut inputs = candidates.coordinates.concat();
        for vector in self.context.outputs().skip(VECTORS) {
            inputs.extend(
                candidates.elements.iter().cycle().take(Separated::SLOTS).map(|&j| vector[j]),
            );
        }
        self.slots.run(&inputs);
        let (owns, effects) = (self.slots.output(OWN), self.slots.output(EFFECT));
        let mut moved = self.product.clone();
        for (slot, &j) in candidates.elements.iter().enumerate() {
            let step = effects[slot] - self.effect[j];
            let rows = self.product.iter().zip(self.plans.matrix.column(j));
            moved.iter_mut().zip(rows).for_each(|(new, (old, x))| *new = old + step * x);
            self.rest.run(&moved);
            let rest = self.rest.output(0)[0];
            let gain = (owns[slot] - self.own[j]) + (rest - self.rest_value);
            let reach = [effects[slot], self.effect[j]].map(|effect| effect * self.plans.norms[j]);
            let terms = [owns[slot], self.own[j], rest, self.rest_value, reach[0], reach[1]];
            if terms.iter().all(|term| term.abs() < LARGEST) && accepts(slot, gain) {
                (self.own[j], self.effect[j], self.rest_value) = (owns[slot], effects[slot], rest);
                std::mem::swap(&mut self.product, &mut moved);
            }
        }
    }
}
