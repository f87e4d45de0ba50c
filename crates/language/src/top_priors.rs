//! The top-level priors, whose arguments are constants: what a check of prior sensitivity varies.

use mixwell_distributions::Distribution;
use mixwell_graph::{Expr, Graph};

use crate::Model;
use crate::lower::{Frame, Law, Lowerer};
use crate::program::{Form, Origin, Program, TermId};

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
                let mut origins = parameter.dims.iter().map(|&dim| program.dim(dim).origin);
                all.push(TopPrior {
                    variable: index,
                    columns,
                    law,
                    marginal,
                    is_by_group: origins
                        .any(|it| matches!(it, Origin::Found | Origin::Stated | Origin::Rows)),
                    is_standard,
                    is_informed: informed[index],
                });
            }
        }
        all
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

/// For each parameter, whether the likelihood depends on it.
fn informed(program: &Program) -> Vec<bool> {
    let mut informed = vec![false; program.parameters.len()];
    let lines = program.observations.iter().flat_map(|line| line.law.terms().chain([line.value]));
    let mut roots: Vec<TermId> = lines.chain(program.targets.iter().copied()).collect();
    while !roots.is_empty() {
        for index in program.parameters_behind(std::mem::take(&mut roots)) {
            if !std::mem::replace(&mut informed[index], true) {
                roots.extend(program.parameters[index].laws().flat_map(|law| law.terms()));
            }
        }
    }
    informed
}
