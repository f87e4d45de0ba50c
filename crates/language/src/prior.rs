//! Draws from the prior: of every parameter, or of the elements that new data adds to some.

use std::sync::Arc;

use mixwell_graph::{Graph, Plan, Series};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use crate::Model;
use crate::error::Result;
use crate::lower::{Extension, Frame, Law, Lowerer};
use crate::program::{Form, Program};
use mixwell_distributions::{Sampler, Structure, draw_class};

/// Draws from a model's prior, one line after another.
pub struct Prior {
    filler: Filler,
    variables: Plan,
}

impl Model {
    /// The prior, to draw from. It must be proper. A `target +=` is no part of it.
    pub fn prior(&self) -> Result<Prior> {
        self.program().require_proper().map_err(|error| error.shown_in(self.text()))?;
        Ok(self.prior_given(&vec![false; self.parameter_len()]))
    }

    /// The prior of the parameters that are not `known`.
    pub fn prior_given(&self, known: &[bool]) -> Prior {
        let (program, graph) = (self.program(), Graph::new());
        let variables = Lowerer::of_draws(&graph, program, None).variables();
        let filler = Filler::new(program, None, known);
        Prior { filler, variables: Plan::new(&graph, &[variables]) }
    }
}

impl Prior {
    /// A whole draw: the parameters, then the saved values.
    pub fn draw(&self, rng: &mut impl Rng) -> Vec<f64> {
        self.complete(vec![0.0; self.filler.len], rng)
    }

    /// The same, from `parameters` that hold those which are known.
    pub fn complete(&self, mut parameters: Vec<f64>, rng: &mut impl Rng) -> Vec<f64> {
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
    /// Structured vectors of which some elements are known, from the scales of their components.
    Structured(Arc<Structure>, usize),
    /// Discrete values, from the log probability of each. A chain has those again after each value.
    Discrete(Arc<[f64]>, Option<Series>),
}

impl Filler {
    pub fn new(program: &Program, extension: Option<&Extension>, known: &[bool]) -> Self {
        let graph = Graph::new();
        let mut lowerer = Lowerer::of_draws(&graph, program, extension);
        let mut steps = Vec::new();
        for &index in &program.order {
            let start: usize = (0..index).map(|before| lowerer.parameter(before).len()).sum();
            let size = lowerer.parameter(index).len();
            let parameter = &program.parameters[index];
            if !known[start..][..size].contains(&false) {
                continue;
            }
            if let Some(discrete) = &parameter.discrete {
                let (count, series) = (discrete.values.len(), lowerer.series_of(index));
                let first =
                    discrete.chain.as_ref().map_or(&parameter.pieces[0].law, |it| &it.first);
                let mut laws = vec![lowerer.law(Frame::NONE, first, None)];
                laws.extend(
                    series.iter().flat_map(|_| 0..count).map(|it| lowerer.law_after(index, it)),
                );
                let outcomes = (0..count).map(|place| graph.scalar(discrete.outcome(place)));
                let each =
                    laws.iter().flat_map(|law| outcomes.clone().map(|it| law.log_density(it)));
                let outputs: Vec<_> = each.collect();
                steps.push(Step {
                    plan: Plan::new(&graph, &outputs),
                    outputs: outputs.len(),
                    method: Method::Discrete(discrete.values.clone(), series),
                    places: (start..start + size).map(|at| (at, known[at])).collect(),
                });
                continue;
            }
            for piece in &parameter.pieces {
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
                if let (Law::Joint(joint), Form::Structured(structure)) = (&law, &piece.law.form)
                    && places.iter().any(|it| it.1)
                {
                    method = Method::Structured(structure.clone(), joint.value_len());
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
                Method::Discrete(ref values, ref series) => {
                    let singles: Vec<u32> = (0..drawn.len() as u32).collect();
                    let all: Vec<&[u32]> = series
                        .as_ref()
                        .map_or_else(|| singles.chunks(1).collect(), |it| it.each().collect());
                    for rows in all {
                        let mut laws = &outputs[..];
                        for row in rows.iter().map(|&row| row as usize) {
                            let chances = laws[..values.len()]
                                .iter()
                                .map(|it| it[row.min(it.len() - 1)].exp());
                            let (place, is_known) = step.places[row];
                            let case = match is_known {
                                true => values.iter().position(|&it| it == parameters[place]),
                                false => draw_class(chances, rng),
                            };
                            drawn[row] = case.map_or(f64::NAN, |case| values[case]);
                            laws = outputs
                                .get((1 + case.unwrap_or(0)) * values.len()..)
                                .unwrap_or(laws);
                        }
                    }
                }
                Method::Structured(ref structure, size) => {
                    let scales = outputs[0].chunks(structure.components()).cycle();
                    let vectors = drawn.chunks_mut(size).zip(step.places.chunks(size));
                    for ((vector, places), scales) in vectors.zip(scales) {
                        vector.iter_mut().zip(places).for_each(|(x, it)| *x = parameters[it.0]);
                        let known = Vec::from_iter(places.iter().map(|it| it.1));
                        structure.complete(scales, &known, rng, vector);
                    }
                }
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
