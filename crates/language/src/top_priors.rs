//! The top-level priors, whose arguments are constants: what a check of prior sensitivity varies.

use std::f64::consts::LN_2;

use mixwell_distributions::Distribution;
use mixwell_graph::{Expr, Graph};

use crate::lower::{Frame, Law, Lowerer};
use crate::program::{Form, Observation, Op, Origin, Parameter, Program, TermId};
use crate::{Model, Variable};

/// A proper prior with constant arguments, for some or all of a parameter's elements.
pub struct TopPrior<'g> {
    /// The parameter's place among the [variables](Model::variables).
    pub variable: usize,
    /// The places of its elements in a draw.
    pub columns: Vec<usize>,
    /// The law itself.
    pub law: Law<'g>,
    /// The law of each element alone, if that is known. Under `ordered` it is that before sorting.
    pub marginal: Option<Distribution<'g>>,
    /// Whether the parameter has an element for each level of a group, or for each row.
    pub is_by_group: bool,
    /// Whether it is a standard or a structured normal vector, as effects are before they are scaled.
    pub is_standard: bool,
    /// Whether the likelihood depends on the parameter, directly or through other priors.
    pub is_informed: bool,
}

impl Model {
    /// The top-level priors, with their arguments in `graph`.
    pub fn top_priors<'g>(&self, graph: &'g Graph) -> Vec<TopPrior<'g>> {
        let (program, mut all) = (self.program(), Vec::new());
        let (mut lowerer, informed) = (Lowerer::of_data(graph, program), informed(program));
        for (index, parameter) in program.parameters.iter().enumerate() {
            let range = self.variables()[index].range();
            for piece in
                parameter.pieces.iter().filter(|it| it.proper && parameter.discrete.is_none())
            {
                if piece.law.terms().any(|term| program.term(term).random) {
                    continue;
                }
                let columns: Vec<usize> = match piece.places() {
                    Some(places) => places.iter().map(|&it| range.start + it as usize).collect(),
                    None => range.clone().collect(),
                };
                let law = lowerer.law(Frame::NONE, &piece.law, piece.chosen().as_deref());
                let marginal = match &law {
                    Law::Each(each) => Some(each.clone()),
                    Law::Joint(joint) => joint.marginal(columns.len()),
                };
                let is_standard = match &law {
                    Law::Each(each) => range.len() > 1 && each.is_standard_normal(),
                    Law::Joint(_) => matches!(piece.law.form, Form::Structured(_)),
                };
                all.push(TopPrior {
                    variable: index,
                    columns,
                    law,
                    marginal,
                    is_by_group: is_by_group(program, parameter),
                    is_standard,
                    is_informed: informed[index],
                });
            }
        }
        all
    }

    /// The plain coordinates at which each scale that is there to spread effects is `factor` times its
    /// prior's median, roughly. There are none if no parameter is by group.
    pub fn scale_coordinates(&self, factor: f64) -> Vec<Option<f64>> {
        let (program, graph) = (self.program(), Graph::new());
        let is_long = |it: &Parameter| it.free_len > 0 && is_by_group(program, it);
        if !program.parameters.iter().any(is_long) {
            return Vec::new();
        }
        let sizes = Vec::from_iter((-40..40).map(|power| f64::from(power).exp()));
        let mut given = vec![None; self.dim()];
        for prior in self.top_priors(&graph).iter().filter(|prior| !prior.is_by_group) {
            let (Law::Each(each), variable) = (&prior.law, &self.variables()[prior.variable])
            else {
                continue;
            };
            let is_noise = |line: &Observation| {
                line.law.terms().any(
                    |it| matches!(program.term(it).op, Op::Parameter(own) if own == prior.variable),
                )
            };
            let lower = each.ends_within([None; 2])[0].and_then(Expr::constant);
            if lower.is_none_or(|all| all[0] != 0.0) || program.observations.iter().any(is_noise) {
                continue;
            }
            let first = |values: Expr| values.constant().map_or(f64::NAN, |all| all[0]);
            let median =
                sizes.partition_point(|&size| first(each.log_cdf(graph.scalar(size))) < -LN_2);
            // An improper prior has no median.
            let median = median.checked_sub(1).map_or(1.0, |below| sizes[below]);
            let free = first(each.unconstrain(graph.scalar(factor * median)));
            let start = variable.coordinates.as_ref().map_or(0, |own| own.start);
            for column in &prior.columns {
                given[start + column - variable.offset] = free.is_finite().then_some(free);
            }
        }
        given
    }

    /// The plain coordinates of the parameters that all groups share, and that have one for each element.
    pub fn shared_coordinates(&self) -> Vec<usize> {
        let pairs = self.program().parameters.iter().zip(self.variables());
        let shared = pairs.filter(|(own, _)| !is_by_group(self.program(), own));
        let plain = |it: &Variable| it.coordinates.clone().filter(|own| own.len() == it.len());
        shared.filter_map(|(_, variable)| plain(variable)).flatten().collect()
    }

    /// Adds the log likelihood to `graph`, whose next inputs become the parameters of one draw. Those
    /// come back too, end to end.
    pub fn lower_likelihood<'g>(&self, graph: &'g Graph) -> (Expr<'g>, Expr<'g>) {
        let mut lowerer = Lowerer::of_draws(graph, self.program(), None);
        let parameters = (0..self.program().parameters.len()).map(|it| lowerer.parameter(it));
        let parameters = graph.concat(&parameters.collect::<Vec<_>>());
        (parameters, lowerer.likelihood(self.options()))
    }
}

fn is_by_group(program: &Program, parameter: &Parameter) -> bool {
    let mut origins = parameter.dims.iter().map(|&dim| program.dim(dim).origin);
    origins.any(|it| matches!(it, Origin::Found | Origin::Stated | Origin::Rows))
}

/// For each parameter, whether the likelihood depends on it.
fn informed(program: &Program) -> Vec<bool> {
    let mut informed = vec![false; program.parameters.len()];
    let lines = program.observations.iter().flat_map(|line| line.law.terms().chain([line.value]));
    let mut roots: Vec<TermId> = lines.chain(program.targets.iter().copied()).collect();
    while !roots.is_empty() {
        for index in program.parameters_behind(std::mem::take(&mut roots)) {
            if !std::mem::replace(&mut informed[index], true) {
                roots.extend(program.parameters[index].prior_terms());
            }
        }
    }
    informed
}
