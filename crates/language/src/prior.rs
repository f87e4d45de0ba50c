//! Draws from the prior: of every parameter, or of the elements that new data adds to some.

use mixwell_graph::{Graph, Plan};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::Model;
use crate::error::Result;
use crate::lower::{Extension, Frame, Law, Lowerer};
use crate::program::Program;
use mixwell_distributions::Sampler;

/// Draws from a model's prior, one line after another.
pub struct Prior {
    filler: Filler,
    variables: Plan,
}

impl Model {
    /// The prior, to draw from. It must be proper. A `target +=` is no part of it.
    pub fn prior(&self) -> Result<Prior> {
        let (program, graph) = (self.program(), Graph::new());
        program.require_proper().map_err(|error| error.shown_in(self.text()))?;
        let variables = Lowerer::of_draws(&graph, program, None).variables();
        let filler = Filler::new(program, None, &vec![false; self.parameter_len()]);
        Ok(Prior { filler, variables: Plan::new(&graph, &[variables]) })
    }
}

impl Prior {
    /// A whole draw: the parameters, then the saved values.
    pub fn draw(&self, rng: &mut impl Rng) -> Vec<f64> {
        let mut parameters = vec![0.0; self.filler.len];
        self.filler.fill(&mut parameters, rng);
        let mut evaluator = self.variables.evaluator();
        evaluator.run(&parameters);
        evaluator.output(0).to_vec()
    }
}

/// Fills in the parameters that are not known, each from its prior given those before it.
pub(crate) struct Filler {
    len: usize,
    steps: Vec<Step>,
}

struct Step {
    /// Gives what the method needs.
    plan: Plan,
    outputs: usize,
    method: Method,
    /// For each number that it makes, its place among the parameters and whether that is known.
    places: Vec<(usize, bool)>,
}

enum Method {
    Independent(Sampler),
    /// Normal vectors of this size whose first elements are known, from a mean and a Cholesky factor.
    Conditional(usize),
}

impl Filler {
    pub fn new(program: &Program, extension: Option<&Extension>, known: &[bool]) -> Self {
        let graph = Graph::new();
        let mut lowerer = Lowerer::of_draws(&graph, program, extension);
        let mut steps = Vec::new();
        for &index in &program.order {
            let start: usize = (0..index).map(|before| lowerer.parameter(before).len()).sum();
            let size = lowerer.parameter(index).len();
            for piece in program.parameters[index]
                .pieces
                .iter()
                .filter(|_| known[start..][..size].contains(&false))
            {
                let mut cover =
                    piece.cover.clone().unwrap_or_else(|| (0..size as u32).zip(0..).collect());
                let is_each = piece.is_independent();
                cover.retain(|&(_, place)| !is_each || !known[start + place as usize]);
                let chosen: Vec<u32> = cover.iter().map(|pair| pair.0).collect();
                let law = lowerer.law(Frame::NONE, &piece.law, is_each.then_some(&chosen[..]));
                let places: Vec<_> = cover
                    .iter()
                    .map(|pair| start + pair.1 as usize)
                    .map(|at| (at, known[at]))
                    .collect();
                let (sampler, arguments) = law.sampler();
                let (mut method, mut outputs) = (Method::Independent(sampler), arguments.to_vec());
                if let Law::Joint(joint) = &law
                    && let Some((mean, covariance)) = joint.gaussian()
                {
                    method = Method::Conditional(joint.value_len());
                    outputs = vec![mean, covariance.cholesky(joint.value_len())];
                }
                steps.push(Step {
                    plan: Plan::new(&graph, &outputs),
                    outputs: outputs.len(),
                    method,
                    places,
                });
            }
        }
        Self { len: known.len(), steps }
    }

    pub fn fill(&self, parameters: &mut [f64], rng: &mut impl Rng) {
        for step in &self.steps {
            let mut evaluator = step.plan.evaluator();
            evaluator.run(parameters);
            let outputs: Vec<&[f64]> =
                (0..step.outputs).map(|place| evaluator.output(place)).collect();
            let mut drawn = vec![0.0; step.places.len()];
            match step.method {
                Method::Independent(ref sampler) => sampler.draw(&outputs, rng, &mut drawn),
                Method::Conditional(size) => {
                    let (mean, factor, mut scores) = (outputs[0], outputs[1], vec![0.0; size]);
                    for (i, &(place, known)) in step.places.iter().enumerate() {
                        let k = i % size;
                        let row = &factor[k * size..][..=k];
                        let shift: f64 = row[..k].iter().zip(&scores).map(|(l, z)| l * z).sum();
                        let centre = mean[i % mean.len()] + shift;
                        scores[k] = if known {
                            (parameters[place] - centre) / row[k]
                        } else {
                            rng.sample(StandardNormal)
                        };
                        drawn[i] = centre + row[k] * scores[k];
                    }
                }
            }
            for (&(place, _), value) in
                step.places.iter().zip(drawn).filter(|((_, known), _)| !known)
            {
                parameters[place] = value;
            }
        }
    }
}
